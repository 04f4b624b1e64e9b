// Package yamldoc reads YAML and JSON documents by field, and gives each fault its file and line.
package yamldoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"go.yaml.in/yaml/v3"

	"github.com/dnsctl/dnsctl/internal/inputlimit"
)

// Reader reads the files of one run.
type Reader struct {
	Report *Report
	// MaxAliased bounds what aliases may add to all of the files, in nodes and bytes of text.
	MaxAliased int
	// IsForeign, if not nil, picks documents that may never be read. An odd space in the syntax of such a
	// one is reported only by CheckSyntax.
	IsForeign func(document Field) bool
	aliased   int
	// held is the entries of the documents that may be in memory, and releasable those that Release takes off.
	held, releasable int
}

// Documents yields a file's documents, up to the first that is not valid, whose fault goes to the
// report. It yields an error only for a limit, past which nothing more should be read.
func (r *Reader) Documents(name string, content []byte) iter.Seq2[Field, error] {
	// Files that were joined with cat keep their byte-order marks, which the parser skips only at the start.
	content = bytes.ReplaceAll(content, []byte("\n\ufeff"), []byte("\n"))
	return func(yield func(Field, error) bool) {
		entries, largest := estimateEntries(content)
		// A file that does not fit as a whole is read for as long as its largest document would.
		fits := r.held+entries <= inputlimit.Entries
		mayNotFit := func() bool { return !fits && r.held+largest > inputlimit.Entries }
		refuse := func() {
			yield(Field{}, fmt.Errorf("%s has about %d keys, list items and comments in %.1f MiB: %w",
				name, entries, float64(len(content))/(1<<20), inputlimit.ErrEntries))
		}
		if mayNotFit() {
			refuse()
			return
		}
		sizes := map[*yaml.Node]int{}
		for document, err := range parse(content) {
			if err != nil {
				r.Report.Fail(explain(name, content, err))
				return
			}
			anchors := len(sizes)
			r.measure(document, sizes)
			r.hold(document, len(sizes) > anchors)
			// Brackets in quotes can make the estimate too low.
			if r.held > inputlimit.Entries {
				entries = max(entries, entriesIn(document))
				refuse()
				return
			}
			if r.aliased > r.MaxAliased {
				yield(Field{}, fmt.Errorf("%s:%d: YAML aliases expand past the limit of %d MiB", name, document.Line, r.MaxAliased>>20))
				return
			}
			root := Field{file: name, report: r.Report}.child("", document.Content[0])
			if node := misreadForSpace(document); node != nil {
				if root.misread = oddSpaceIn(name, node); r.IsForeign == nil || !r.IsForeign(root) {
					r.Report.Fail(root.misread)
					return
				}
			}
			if !yield(root, nil) {
				return
			}
			if mayNotFit() {
				refuse()
				return
			}
		}
	}
}

func (r *Reader) hold(document *yaml.Node, hasAnchors bool) {
	r.releasable = entriesIn(document)
	r.held += r.releasable
	// The parser keeps what has an anchor, for the file's later documents.
	if hasAnchors {
		r.releasable = 0
	}
}

// Release says that the caller keeps nothing of the latest document, which then does not count towards the limit on entries.
func (r *Reader) Release() {
	r.held, r.releasable = r.held-r.releasable, 0
}

// CheckSyntax reports the fault that Documents held back for a foreign document, if there is one.
func (f Field) CheckSyntax() {
	if f.misread != nil {
		f.report.Fail(f.misread)
	}
}

// parse yields each document, and ends after an error.
func parse(content []byte) iter.Seq2[*yaml.Node, error] {
	return func(yield func(*yaml.Node, error) bool) {
		decoder := yaml.NewDecoder(bytes.NewReader(content))
		for {
			var document yaml.Node
			err := decoder.Decode(&document)
			if errors.Is(err, io.EOF) || !yield(&document, err) || err != nil {
				return
			}
		}
	}
}

// measure returns a node's size with its aliases expanded, without expanding them.
func (r *Reader) measure(node *yaml.Node, sizes map[*yaml.Node]int) int {
	tooMuch := r.MaxAliased + 1
	if node.Kind == yaml.AliasNode {
		size, complete := sizes[node.Alias]
		if !complete { // The alias is inside its own anchor.
			size = tooMuch
		}
		r.aliased = min(r.aliased+size, tooMuch)
		return size
	}
	size := 1 + len(node.Value)
	for _, child := range node.Content {
		size = min(size+r.measure(child, sizes), tooMuch)
	}
	if node.Anchor != "" {
		sizes[node] = size
	}
	return size
}
