package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// outFile is the file of --out. What an earlier run left there never outlives this one, since a
// pipeline would take it for this run's.
type outFile struct {
	path string
	// args is the command line, which may name the same file as an input.
	args      []string
	isWritten bool
}

func (f *outFile) addFlag(cmd *cobra.Command, usage string) {
	cmd.Flags().StringVar(&f.path, "out", "", usage)
	completeWith(cmd, "out", filesEndingIn("json"))
}

func (f *outFile) isAlsoInput() bool {
	out, err := os.Stat(f.path)
	namesIt := func(arg string) bool {
		if strings.HasPrefix(arg, "-") {
			_, arg, _ = strings.Cut(strings.Replace(arg, "-f", "-f=", 1), "=")
		}
		named, err := os.Stat(arg)
		return err == nil && os.SameFile(named, out)
	}
	return err == nil && len(lists.Filter(f.args, namesIt)) > 1
}

var (
	savedPlanKeys = regexp.MustCompile(`(?s)^\s*\{.*"clusters":`)
	recordKey     = regexp.MustCompile(`"record":\s*true`)
	// preciousText has a pattern for each kind of file that a run may read.
	preciousText = []*regexp.Regexp{
		// A spec, a kubeconfig or a zone.
		regexp.MustCompile(`\bkind"?\s*:|\sSOA\s`),
		// A record, as in a file that a zone includes, or in root hints.
		regexp.MustCompile(`(?im)^\S*(\s+(IN|\d\w*))*\s+(A\s+\d+\.|AAAA\s+\w*:|(NS|CNAME|PTR|MX|SRV|TXT|CAA)\s+\S)`),
		// A block, as in a TSIG key or in what a Corefile imports.
		regexp.MustCompile(`(?m)^[^\s{"].*\s\{(\s|$)`),
		// Credentials.
		regexp.MustCompile(`"private_key"|aws_secret_access_key|PRIVATE KEY-----`),
	}
)

// start returns enough of the file's text to tell what it is.
func (f *outFile) start() []byte {
	const enough = 64 << 10
	if !f.isRegular() {
		return nil
	}
	file, err := os.Open(f.path)
	if err != nil {
		return nil
	}
	defer file.Close()
	// What cannot be read looks like nothing in particular.
	text, _ := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), enough))
	return text
}

// isPrecious reports whether the file is one that only a slip would name.
func (f *outFile) isPrecious() bool {
	text := f.start()
	isInput := slices.ContainsFunc(preciousText, func(kind *regexp.Regexp) bool { return kind.Match(text) })
	return !savedPlanKeys.Match(text) && (isInput || len(text) > 0 && filepath.Base(f.path) == "Corefile")
}

// isRegular is false for a pipe or a device, which takes one text and holds no older one.
func (f *outFile) isRegular() bool {
	info, err := os.Stat(f.path)
	return err == nil && info.Mode().IsRegular()
}

// clear empties the file first of all. That also shows, before any record changes, that it can be written.
func (f *outFile) clear() error {
	_, missing := os.Stat(f.path)
	switch {
	case f.path == "":
		return nil
	case f.isAlsoInput():
		return errors.New("--out names a file that this run reads; give it another")
	case f.isPrecious():
		return errors.New("--out names a spec, a zone file, a Corefile or a key; give it another")
	case missing == nil && !f.isRegular() && !isDirectory(f.path):
		return nil
	}
	return f.put(func(io.Writer) error { return nil })
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// put replaces the file's content by what fill writes.
func (f *outFile) put(fill func(io.Writer) error) error {
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644)
	if err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	err = fill(file)
	closeErr := file.Close()
	if err := cmp.Or(err, closeErr); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	return nil
}

func (f *outFile) write(plans []*plan.Plan, save func(io.Writer, []*plan.Plan) error) error {
	err := f.put(func(w io.Writer) error { return save(w, plans) })
	f.isWritten = err == nil
	return err
}

// removeUnlessWritten ends a run that had nothing to save. It leaves a link, such as /dev/stdout. After a
// fault in the command line it also leaves a record, which cannot be applied and may be the only way back.
func (f *outFile) removeUnlessWritten() {
	info, err := os.Lstat(f.path)
	if f.isWritten || err != nil || !info.Mode().IsRegular() || f.isAlsoInput() || f.isPrecious() || recordKey.Match(f.start()) {
		return
	}
	if err := os.Remove(f.path); err != nil {
		slog.Warn("--out still holds what an earlier run wrote", "error", err)
	}
}
