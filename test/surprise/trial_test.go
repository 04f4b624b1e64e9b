//go:build e2e

package surprise

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/test/harness"
)

// trial is one seed on one server.
type trial struct {
	*testing.T
	server server
	world  *world
	dir    string
	// served are the files that the server last started from, and answers what it said then.
	served  map[string]string
	answers answers
	// transcript is what a failure prints.
	transcript strings.Builder
}

// try runs a seed's commands, and judges each by the answers before and after it.
func try(t *testing.T, s server, seed int, seen tally) {
	tr := &trial{T: t, server: s, world: drawWorld(seed), dir: t.TempDir()}
	commands := tr.world.drawCommands()
	s.configure(tr.world)
	for name, text := range tr.world.files {
		harness.WriteFile(t, filepath.Join(tr.dir, name), strings.ReplaceAll(text, dirMark, tr.dir))
	}
	tr.note("At the start", tr.files())
	t.Cleanup(func() {
		if t.Failed() || *onlySeed != 0 {
			tr.note("At the end", tr.files())
			fmt.Printf("to run this again: -run '^%s$' -seed=%d\n%s", filepath.Dir(t.Name()), seed, &tr.transcript)
		}
	})

	for _, c := range commands {
		seen.add(tr.step(c)...)
	}
	seen.add(tr.world.features...)
}

// step plans a command, runs it, and holds the server's answers against the plan.
func (tr *trial) step(c command) []situation {
	harness.WriteFile(tr, filepath.Join(tr.dir, specFile), c.specs)
	fmt.Fprintf(&tr.transcript, "\n$ cat %s\n%s", specFile, c.specs)
	planArgs, writeArgs := c.lines(tr.world.provider)
	if !c.isSaved {
		tr.addRecord(c.others)
	}
	files := tr.files()
	planned := tr.run(planArgs)
	if !maps.Equal(tr.files(), files) {
		tr.Fatal("the plan changed a file")
	}
	if c.isSaved {
		tr.addRecord(c.others)
	}

	before := tr.ask()
	done := tr.run(writeArgs)
	verdict := judge(planned, done, before, tr.ask(), tr.server.isPlain())
	if len(verdict.faults) > 0 {
		tr.Fatalf("after dnsctl %s:\n%s", strings.Join(writeArgs, " "), verdict)
	}
	return append(verdict.reasons, situationsOf(c, done)...)
}

// addRecord is another person's edit. It needs its zone to exist.
func (tr *trial) addRecord(a *addition) {
	if a == nil {
		return
	}
	if text, exists := tr.files()[zoneFile(a.zone)]; exists {
		harness.WriteFile(tr, filepath.Join(tr.dir, zoneFile(a.zone)), text+a.String())
		fmt.Fprintf(&tr.transcript, "\nSomeone adds to %s: %s", a.zone, a)
	}
}

// ask starts the server, asks it for all of the world's names, and stops it. From the same files it would say the same.
func (tr *trial) ask() answers {
	if files := tr.files(); !maps.Equal(files, tr.served) {
		tr.served = files
		if !tr.Run("server", func(t *testing.T) { tr.answers = tr.server.ask(t, tr.dir, tr.world.namesToAsk()) }) {
			tr.FailNow()
		}
	}
	return tr.answers
}

func (tr *trial) run(args []string) report {
	cli := harness.CLI{T: tr, Dir: tr.dir, Wrapper: []string{*binary}}
	result := cli.Run(slices.Concat(args, []string{"-o", "json"})...)
	fmt.Fprintf(&tr.transcript, "\n$ dnsctl %s\n%sexit %d\n", strings.Join(args, " "), result.Stderr, result.Code)

	var shown report
	if err := json.Unmarshal([]byte(result.Stdout), &shown); err != nil {
		tr.Fatalf("dnsctl printed no JSON document: %v\n%s", err, result.Stdout)
	}
	tr.transcript.WriteString(shown.String())
	return shown
}

// files returns the text of all that a server may read.
func (tr *trial) files() map[string]string {
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(tr.dir), zoneDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			files[path] = harness.ReadFile(tr, filepath.Join(tr.dir, path))
		}
		return err
	})
	if err != nil {
		tr.Fatal(err)
	}
	return files
}

func (tr *trial) note(heading string, files map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(&tr.transcript, "\n%s, %s:\n%s", heading, name, files[name])
	}
}
