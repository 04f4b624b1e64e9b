package main

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/test/harness"
)

// maxMiB is the target for any input under the stated limits.
const maxMiB = 1024

// cell is what one run cost.
type cell struct {
	title     string
	requests  int
	wall, cpu time.Duration
	peakMiB   float64
	exitCode  int
	stderr    string
	misses    []string
	// repeats counts the further runs, of which cpu is the least.
	repeats int
}

func (c cell) String() string {
	text := fmt.Sprintf("%-22s %8d %8.2f %8.2f %8.0f", c.title, c.requests, c.wall.Seconds(), c.cpu.Seconds(), c.peakMiB)
	if c.repeats > 0 {
		text += fmt.Sprintf("  (least CPU of %d runs)", c.repeats+1)
	}
	if len(c.misses) > 0 {
		text += "  MISS: " + strings.Join(c.misses, "; ")
	}
	return text
}

// atMost marks the cell if a figure is over its target.
func (c *cell) atMost(target, got float64, what string) {
	if got > target {
		c.misses = append(c.misses, fmt.Sprintf("%.4g %s, over %.4g", got, what, target))
	}
}

// mustExit marks the cell if the run ended in another way.
func (c *cell) mustExit(code int) {
	if c.exitCode != code {
		lines := strings.Split(strings.TrimSpace(c.stderr), "\n")
		c.misses = append(c.misses, fmt.Sprintf("exit %d: %.200s", c.exitCode, lines[len(lines)-1]))
	}
}

// bench is a directory and the servers that run in it. It is a harness.T.
type bench struct {
	dir      string
	cleanups []func()
}

func newBench() *bench {
	b := &bench{}
	dir, err := os.MkdirTemp("", "dnsctl-grid")
	b.must(err)
	b.dir = dir
	b.Cleanup(func() { _ = os.RemoveAll(dir) })
	return b
}

func (*bench) Helper() {}

func (b *bench) Cleanup(cleanup func()) { b.cleanups = append(b.cleanups, cleanup) }

func (b *bench) Fatalf(format string, args ...any) {
	b.close()
	log.Fatalf(format, args...)
}

func (b *bench) close() {
	for _, cleanup := range slices.Backward(b.cleanups) {
		cleanup()
	}
}

func (b *bench) must(err error) {
	if err != nil {
		b.Fatalf("%v", err)
	}
}

func (b *bench) write(name, content string) {
	harness.WriteFile(b, filepath.Join(b.dir, name), content)
}

// run measures a command. A child of this process would be charged with the fakes' memory, so GNU time starts it.
func (b *bench) run(title string, env []string, command ...string) cell {
	peakFile := filepath.Join(b.dir, "peak")
	cmd := exec.Command("/usr/bin/time", append([]string{"--quiet", "-o", peakFile, "-f", "%M"}, command...)...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = b.dir, &stderr
	cmd.Env = slices.Concat(testenv.Env(testenv.Closed), env, []string{"PATH=" + os.Getenv("PATH")})
	start := time.Now()
	err := cmd.Run()
	if _, ran := errors.AsType[*exec.ExitError](err); !ran {
		b.must(err)
	}

	state := cmd.ProcessState
	c := cell{
		title: title, wall: time.Since(start), cpu: state.UserTime() + state.SystemTime(),
		exitCode: state.ExitCode(), stderr: stderr.String(),
	}
	var peakKiB float64
	_, err = fmt.Sscan(harness.ReadFile(b, peakFile), &peakKiB)
	b.must(err)
	c.peakMiB = peakKiB / 1024
	c.atMost(maxMiB, c.peakMiB, "MiB")
	return c
}

func (b *bench) apply(title string, s server, file string) cell {
	return b.change(title, s, "apply", "-f", file)
}

// change measures a command of dnsctl's that writes, which has to succeed.
func (b *bench) change(title string, s server, args ...string) cell {
	c := b.run(title, s.env, slices.Concat([]string{harness.Repo("bin/dnsctl")}, args, []string{"--yes"}, s.flags)...)
	c.mustExit(0)
	if s.count != nil {
		s.count(&c)
	}
	return c
}
