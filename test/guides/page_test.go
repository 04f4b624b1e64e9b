// Package guides runs the pages of docs/guides as a reader would. A page has four kinds of step:
//
//   - A block whose introduction ends in "`NAME`:" is written to the file NAME.
//   - In a console block, each line after "$ " goes to a shell, and must print what follows it. It must
//     also exit 0, unless the next command is "echo $?".
//   - Each line of an sh block is another tool's command, and the test plays that tool's part.
//   - A comment "<!-- test: EVENT -->" is something that happens without a command.
//
// After make build coredns, this brings the output on the pages up to date:
//
//	go test -C test -count=1 -tags e2e ./guides -update
package guides

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dnsctl/dnsctl/test/harness"
)

var update = flag.Bool("update", false, "write what the commands print to the pages")

var (
	// A block that shows Markdown has a fence of four backticks.
	step = regexp.MustCompile("(?ms)(?:`([\\w./-]+)`:\n\n)?^(?:```(\\w*)\n(.*?)^```|````(console)\n(.*?)^````)$" +
		"|^<!-- test: ([^\n]*) -->$")
	prompt    = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)\n`)
	timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d`)
	// A terminal erases these lines, and how many there are depends on timing.
	progress = regexp.MustCompile(`(?m)^\[[\dhms]+\] .*\n`)
)

// reader follows one page, in an empty directory.
type reader struct {
	t   *testing.T
	dir string
	env []string
	// others play the other tools' commands and the events. Each must be on the page.
	others map[string]func()
	// masks are pairs of what only a test would see, and what the page has in its place.
	masks []string

	exports  string
	lastExit int
	lastRun  string
}

// wrapper gives dnsctl the test's port for DNS, which no variable can set.
const wrapper = `#!/bin/sh
case $1 in
apply|audit|delete|precreate|prune|plan|status|validate) exec '%[1]s' "$@" --dns-port=%[2]d;;
*) exec '%[1]s' "$@";;
esac
`

// newReader has a dnsctl on its PATH that asks only this Internet.
func newReader(t *testing.T, n *harness.Internet, resolver string) *reader {
	t.Helper()
	servers, bin := t.TempDir(), t.TempDir()
	n.Start(t, servers)
	// A file that this process has open for writing while it forks can't be run, so a child writes it.
	script := fmt.Sprintf(wrapper, harness.Repo("bin/dnsctl"), n.Port)
	harness.CLI{T: t, Dir: bin, Wrapper: []string{"sh", "-c"}, Env: []string{"PATH=" + os.Getenv("PATH")}}.
		Exits(0, `printf %s "$0" > dnsctl && chmod +x dnsctl`, script)
	return &reader{t: t, dir: t.TempDir(), env: []string{
		"PATH=" + bin + ":" + os.Getenv("PATH") + ":/usr/sbin",
		"DNSCTL_ROOT_HINTS=" + filepath.Join(servers, "root.hints"),
		"DNSCTL_RESOLVER=" + resolver,
	}}
}

func (r *reader) follow(name string) {
	r.t.Helper()
	path := harness.Repo("docs/guides/" + name)
	page, played := harness.ReadFile(r.t, path), map[string]bool{}
	play := func(what string) {
		if r.others[what] == nil {
			r.t.Fatalf("%s: the test does not know what this does: %s", name, what)
		}
		r.others[what]()
		played[what] = true
	}
	seen := step.ReplaceAllStringFunc(page, func(text string) string {
		match := step.FindStringSubmatch(text)
		switch file, language, code, event := match[1], match[2]+match[4], match[3]+match[5], match[6]; {
		case event != "":
			play(event)
		case language == "console":
			return strings.Replace(text, code, r.session(code), 1)
		case file != "":
			harness.WriteFile(r.t, filepath.Join(r.dir, file), code)
		case language == "sh":
			for line := range strings.Lines(code) {
				play(strings.TrimSpace(line))
			}
		default:
			r.t.Fatalf("%s: this block is neither a file nor commands:\n%s", name, text)
		}
		return text
	})
	r.requireExitShown()
	for what := range r.others {
		if !played[what] {
			r.t.Errorf("%s lacks: %s", name, what)
		}
	}
	if *update {
		harness.WriteFile(r.t, path, seen)
	} else if diff := cmp.Diff(strings.Split(page, "\n"), strings.Split(seen, "\n")); diff != "" {
		r.t.Errorf("%s is not what the commands print (-page +printed); -update rewrites it:\n%s", name, diff)
	}
}

// session returns a console block as it is when its commands are run.
func (r *reader) session(code string) string {
	var seen strings.Builder
	for _, match := range prompt.FindAllStringSubmatch(code, -1) {
		seen.WriteString(match[0] + r.run(match[1]))
	}
	return seen.String()
}

// run gives each command a shell of its own, with the exports and the exit code of those before it.
func (r *reader) run(command string) string {
	if command != "echo $?" {
		r.requireExitShown()
	}
	shell := harness.CLI{T: r.t, Dir: r.dir, Env: r.env, Wrapper: []string{"sh", "-c"}}
	result := shell.Run(fmt.Sprintf("exec 2>&1\n%s(exit %d)\n%s", r.exports, r.lastExit, command))
	r.lastExit, r.lastRun = result.Code, "$ "+command+"\n"+result.Stdout
	if strings.HasPrefix(command, "export ") {
		r.exports += command + "\n"
	}
	output := timestamp.ReplaceAllString(progress.ReplaceAllString(result.Stdout, ""), "2026-01-02 03:04")
	return strings.NewReplacer(r.masks...).Replace(output)
}

// requireExitShown holds with -update too, so that a command that has begun to fail can't pass for new output.
func (r *reader) requireExitShown() {
	if r.lastExit != 0 {
		r.t.Fatalf("the page does not show that this exits %d:\n%s", r.lastExit, r.lastRun)
	}
}

func (r *reader) file(name string) string { return harness.ReadFile(r.t, filepath.Join(r.dir, name)) }
