// Package harness runs the built dnsctl and real servers, all on loopback.
package harness

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dnsctl/dnsctl/internal/testing/testenv"
)

// patience bounds each wait for a server. Nothing is judged by how long it takes.
const patience = 90 * time.Second

// T is the part of testing.TB that the harness needs, so that the demo can use it too.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// Repo returns a path inside the checkout.
func Repo(path string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", path)
}

// Result is how a run of dnsctl ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// CLI runs bin/dnsctl in Dir. Env is added to an environment that reaches nothing but loopback.
type CLI struct {
	T   T
	Dir string
	Env []string
	// Wrapper, if set, is the command to run in place of bin/dnsctl.
	Wrapper []string
}

// Command prepares a run.
func (c CLI) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(Repo("bin/dnsctl"), args...)
	if c.Wrapper != nil {
		cmd = exec.Command(c.Wrapper[0], slices.Concat(c.Wrapper[1:], args)...)
	}
	cmd.Dir, cmd.Env = c.Dir, append(testenv.Env(testenv.Closed), c.Env...)
	return cmd
}

// Run runs dnsctl to its end.
func (c CLI) Run(args ...string) Result {
	c.T.Helper()
	var stdout, stderr bytes.Buffer
	cmd := c.Command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		c.T.Fatalf("%v; make build creates it", err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Exits runs dnsctl and requires an exit code.
func (c CLI) Exits(code int, args ...string) Result {
	c.T.Helper()
	result := c.Run(args...)
	if result.Code != code {
		c.T.Fatalf("dnsctl %q exited %d, want %d\n%s%s", args, result.Code, code, result.Stdout, result.Stderr)
	}
	return result
}

// Process is a server that ends with the test.
type Process struct {
	t      T
	cmd    *exec.Cmd
	exited chan struct{}
	mu     sync.Mutex
	output bytes.Buffer
}

// Start runs a server in dir and waits until ready returns nil. A missing program fails the test.
func Start(t T, dir string, ready func() error, program string, args ...string) *Process {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = dir, serverEnv()
	p := launch(t, cmd)
	Eventually(t, func() error {
		if !p.Running() {
			t.Fatalf("%s exited:\n%s", program, p.Output())
		}
		if err := ready(); err != nil {
			return fmt.Errorf("%s is not ready: %w\n%s", program, err, p.Output())
		}
		return nil
	})
	return p
}

func launch(t T, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = p, p, time.Second
	if err := cmd.Start(); err != nil {
		t.Fatalf("starting %s: %v", cmd.Path, err)
	}
	go func() {
		_ = cmd.Wait() // Exits looks at how it ended.
		close(p.exited)
	}()
	t.Cleanup(p.Stop)
	return p
}

// Background starts dnsctl and returns at once.
func (c CLI) Background(args ...string) *Process {
	c.T.Helper()
	return launch(c.T, c.Command(args...))
}

// Running reports whether the process has not ended yet.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Says waits until the process has printed this.
func (p *Process) Says(text string) {
	p.t.Helper()
	Eventually(p.t, func() error {
		if !strings.Contains(p.Output(), text) {
			return fmt.Errorf("no %q in\n%s", text, p.Output())
		}
		return nil
	})
}

// Signal sends the process a signal.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.t.Fatalf("%v:\n%s", err, p.Output())
	}
}

// Exits waits for the process to end, and requires an exit code.
func (p *Process) Exits(code int) {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Fatalf("still running:\n%s", p.Output())
	}
	if got := p.cmd.ProcessState.ExitCode(); got != code {
		p.t.Fatalf("exited %d, want %d:\n%s", got, code, p.Output())
	}
}

// serverEnv leaves out the empty variables, which Python's AWS library would take for values.
func serverEnv() []string {
	env := append(testenv.Env(testenv.Closed), "PATH="+os.Getenv("PATH"), "HOME="+os.Getenv("HOME"))
	return slices.DeleteFunc(env, func(pair string) bool { return strings.HasSuffix(pair, "=") })
}

func (p *Process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(data)
}

// Output returns what the process has printed so far.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// Stop kills the process and waits for it. It is safe to repeat.
func (p *Process) Stop() {
	_ = p.cmd.Process.Kill() // It may have ended already.
	<-p.exited
}

// Eventually repeats check until it returns nil.
func Eventually(t T, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("still after %v: %v", patience, err)
		}
	}
}

// WriteFile writes a file, and the directories above it.
func WriteFile(t T, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		t.Fatalf("%v", err)
	}
}

// ReadFile returns a file's content.
func ReadFile(t T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return string(content)
}
