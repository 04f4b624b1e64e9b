package plan

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dnsctl/dnsctl/internal/text/jsondoc"
)

// This file reads a saved plan's text. An empty entry takes far more memory than its text, so each is
// refused as it is read. The checks that need the whole file are in load.go.

var errTooLarge = fmt.Errorf("it is larger than the limit of %d MiB", maxSavedBytes>>20)

// entryError is an entry of a list that no dnsctl could have written.
type entryError struct {
	list  string
	index int
	fault string
}

func (e entryError) Error() string { return fmt.Sprintf("%s[%d] %s", e.list, e.index, e.fault) }

const (
	badCluster = "has a name that is not valid, or outside its zone"
	badChange  = "is not a change that dnsctl makes"
	badFinding = "has no reason"
)

func decodeSaved(r io.Reader) (savedFile, error) {
	if isTooLarge(r) {
		return savedFile{}, errTooLarge
	}
	var file savedFile
	text := &savedText{source: transform.NewReader(r, unicode.BOMOverride(transform.Nop))}
	err := jsondoc.Read(text, file.fields(), "version")
	switch {
	case text.err != nil:
		return savedFile{}, text.err
	case errors.Is(err, io.EOF):
		return savedFile{}, errors.New("it is empty; the run that was to write it may have been killed")
	// A newer format may not fit these types.
	case file.Version > latestVersion:
		return savedFile{}, errors.New("it was written by a newer dnsctl; upgrade dnsctl")
	case errors.As(err, &entryError{}) && file.Version >= firstVersion:
		return savedFile{}, err
	case err != nil:
		return savedFile{}, fmt.Errorf("it is not a saved plan: %w", err)
	case file.Version < firstVersion || file.Clusters == nil || file.Version == firstVersion && len(file.Clusters) == 0:
		return savedFile{}, errors.New("it is not a saved plan; dnsctl plan --out writes one")
	}
	return file, nil
}

// fields has the keys that write gives. They may come in any order, so no check here depends on another key.
func (f *savedFile) fields() map[string]jsondoc.Field {
	hasReason := func(saved savedFinding) bool { return saved.Reason != "" }
	return map[string]jsondoc.Field{
		"version":   jsondoc.ValueInto(&f.Version),
		"goal":      jsondoc.ValueInto(&f.Goal),
		"record":    jsondoc.ValueInto(&f.Record),
		"clusters":  entries(&f.Clusters, "clusters", badCluster, func(s savedCluster) bool { return isName(s.Name) }),
		"changes":   entries(&f.Changes, "changes", badChange, func(s savedChange) bool { return s.Action != "" && s.Name != "" }),
		"conflicts": entries(&f.Conflicts, "conflicts", badFinding, hasReason),
		"pending":   entries(&f.Pending, "pending", badFinding, hasReason),
		"skipped":   entries(&f.Skipped, "skipped", badFinding, hasReason),
		"effects":   entries(&f.Effects, "effects", "has no kind", func(e Effect) bool { return e.Kind != "" }),
	}
}

func entries[T any](into *[]T, list, fault string, isSound func(T) bool) jsondoc.Field {
	return jsondoc.ListInto(into, func(index int, entry T) error {
		if !isSound(entry) {
			return entryError{list, index, fault}
		}
		return nil
	})
}

// isTooLarge knows that of a file without reading it.
func isTooLarge(r io.Reader) bool {
	file, isFile := r.(fs.File)
	if !isFile {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Size() > maxSavedBytes
}

// savedText ends at the limit, and tells a failure to read from a fault in what was read.
type savedText struct {
	source io.Reader
	size   int
	err    error
}

func (t *savedText) Read(into []byte) (int, error) {
	n, err := t.source.Read(into)
	t.size += n
	if t.size > maxSavedBytes {
		n, err = 0, errTooLarge
	}
	if err != nil && !errors.Is(err, io.EOF) {
		t.err = err
	}
	return n, err
}
