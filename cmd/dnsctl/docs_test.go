package main

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"github.com/dnsctl/dnsctl/internal/testing/testenv"
)

func newRoot() *cobra.Command {
	root := (&app{console: newConsole(nil, io.Discard, io.Discard)}).rootCommand()
	root.DisableAutoGenTag = true
	root.InitDefaultCompletionCmd()
	return root
}

func readPages(t *testing.T, patterns ...string) map[string]string {
	t.Helper()
	pages := map[string]string{}
	for _, pattern := range patterns {
		files, _ := filepath.Glob(pattern)
		for _, file := range files {
			content, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			pages[strings.TrimPrefix(file, filepath.Dir(pattern)+"/")] = string(content)
		}
	}
	return pages
}

func TestCommandPagesAreCurrent(t *testing.T) {
	const published = "../../docs/commands"
	dir, root := t.TempDir(), newRoot()
	if *update {
		dir = published
	}
	completion, _, _ := root.Find([]string{"completion"})
	completion.ResetCommands()
	if err := doc.GenMarkdownTree(root, dir); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(readPages(t, published+"/*"), readPages(t, dir+"/*")); diff != "" {
		t.Errorf("make docs brings docs/commands up to date:\n%s", diff)
	}
}

var (
	codeBlock   = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```$")
	commandLine = regexp.MustCompile(`(?m)(?:^|^\$ |\| )dnsctl ([^|>#\n]+)`)
	link        = regexp.MustCompile(`\]\(([^)#:]+)[)#]`)
)

// Every spec in the docs is rendered, every command line is parsed, and every link leads somewhere.
func TestDocsHold(t *testing.T) {
	testenv.Setenv(t, testenv.Closed)
	pagesByDir := map[string]map[string]string{"../..": readPages(t, "../../README.md"), "../../docs": readPages(t, "../../docs/*.md")}
	for dir, pages := range pagesByDir {
		for name, page := range pages {
			for _, match := range link.FindAllStringSubmatch(page, -1) {
				if _, err := os.Stat(filepath.Join(dir, match[1])); err != nil {
					t.Errorf("%s: %v", name, err)
				}
			}
			for _, block := range codeBlock.FindAllStringSubmatch(page, -1) {
				checkBlock(t, name, block[1], block[2])
			}
		}
	}
}

func checkBlock(t *testing.T, page, language, code string) {
	t.Helper()
	var stderr bytes.Buffer
	if language == "yaml" && strings.Contains(code, "kind: ClusterDNS") {
		args := []string{"render", "-f", "-"}
		if strings.Contains(code, "kind: OpenShift") {
			args = append(args, "-f", "../../examples/openshift")
		}
		exit := run(t.Context(), args, strings.NewReader(code), io.Discard, &stderr)
		if exit != 0 || stderr.Len() > 0 {
			t.Errorf("%s: %s", page, &stderr)
		}
	}
	if language != "sh" && language != "console" {
		return
	}
	for _, line := range commandLine.FindAllStringSubmatch(strings.ReplaceAll(code, "\\\n", " "), -1) {
		cmd, args, err := newRoot().Find(strings.Fields(strings.ReplaceAll(line[1], "'", "")))
		if err == nil {
			err = cmd.ParseFlags(args)
		}
		if err != nil {
			t.Errorf("%s: dnsctl %s: %v", page, line[1], err)
		}
	}
}

func TestReadmeSessionIsWhatDnsctlPrints(t *testing.T) {
	testenv.Setenv(t, testenv.Closed)
	readme, dir := readPages(t, "../../README.md")["README.md"], t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "examples"), os.DirFS("../../examples")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	if err := os.CopyFS("dns", os.DirFS("examples/zones")); err != nil {
		t.Fatal(err)
	}
	_, session, isThere := strings.Cut(readme, "```console\n$ cp -r examples/zones dns\n$ dnsctl ")
	if !isThere {
		t.Fatal("the README has no such session")
	}
	session, _, _ = strings.Cut(session, "```")
	for step := range strings.SplitSeq(session, "$ dnsctl ") {
		line, want, _ := strings.Cut(step, "\n")
		var output bytes.Buffer
		run(t.Context(), strings.Fields(line), nil, &output, &output)
		if diff := cmp.Diff(strings.TrimSpace(want), strings.TrimSpace(output.String())); diff != "" {
			t.Errorf("dnsctl %s:\n%s", line, diff)
		}
	}
}
