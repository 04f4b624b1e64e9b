package yamldoc

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const lastCounts = "given twice; the last one counts"

// Entry is one key of a mapping.
type Entry struct {
	Key, Value Field
	// merged marks one that came through <<, which another may override in silence.
	merged bool
}

// Name returns the key as it was typed.
func (e Entry) Name() string { return e.Key.at.Value }

// Folding returns the field with keys, in it and below it, that match if fold makes the same of them.
func (f Field) Folding(fold func(key string) string) Field {
	f.fold = fold
	return f
}

func (f Field) folded(key string) string {
	if f.fold == nil {
		return key
	}
	return f.fold(key)
}

// Entries yields a mapping's entries so that the last of a key is the one that counts. A list of them
// would take more memory than the parsed mapping does.
func (f Field) Entries() iter.Seq[Entry] { return f.entriesWhere(func(string) bool { return true }) }

// entriesOf yields those of one key, and so costs no memory for the others.
func (f Field) entriesOf(key string) iter.Seq[Entry] {
	key = f.folded(key)
	return f.entriesWhere(func(name string) bool { return f.folded(name) == key })
}

func (f Field) entriesWhere(isWanted func(name string) bool) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		if !f.is(yaml.MappingNode) {
			return
		}
		for _, source := range f.mergedSources() {
			for e := range source.entriesWhere(isWanted) {
				e.merged = true
				if !yield(e) {
					return
				}
			}
		}
		for pair := range slices.Chunk(f.node.Content, 2) {
			key, value := pair[0], pair[1]
			if isMerge(key) || !isWanted(key.Value) {
				continue
			}
			path := fmt.Sprintf("%s.%.100s", f.Path, key.Value)
			if !yield(Entry{Key: f.child(path, key), Value: f.child(path, value)}) {
				return
			}
		}
	}
}

func isMerge(key *yaml.Node) bool { return key.ShortTag() == "!!merge" }

// mergedSources returns what a mapping takes in through <<, with the one that counts last.
func (f Field) mergedSources() []Field {
	var sources []Field
	for pair := range slices.Chunk(f.node.Content, 2) {
		if isMerge(pair[0]) {
			listed := f.child(f.Path, pair[1]).OneOrMore()
			slices.Reverse(listed)
			sources = append(sources, listed...)
		}
	}
	return sources
}

// Distinct lists only the entries that count, and warns of each repeated key.
func (f Field) Distinct() []Entry {
	var distinct []Entry
	places := map[string]int{}
	for e := range f.Entries() {
		key := f.folded(e.Name())
		i, repeated := places[key]
		if !repeated {
			places[key] = len(distinct)
			distinct = append(distinct, e)
			continue
		}
		if !distinct[i].merged {
			e.Key.Warn(lastCounts)
		}
		distinct[i] = e
	}
	return distinct
}

// Get follows a path of keys, such as "api.loadBalancer". As in kops, the last of a repeated key wins.
func (f Field) Get(path string) Field {
	for key := range strings.SplitSeq(path, ".") {
		next, given := f.child(f.Path+"."+key, nil), false
		for e := range f.entriesOf(key) {
			if given {
				e.Key.Warn(lastCounts)
			}
			next, given = e.Value, !e.merged
		}
		f = next
	}
	return f
}

// Has reports whether a mapping has this key, even with no value.
func (f Field) Has(key string) bool { return len(slices.Collect(f.entriesOf(key))) > 0 }

// Header reads apiVersion or kind from a document that may belong to another tool.
func (f Field) Header(key string) string {
	value, given := "", false
	for e := range f.entriesOf(key) {
		if !e.Value.Present() {
			continue
		}
		if given {
			e.Key.Fail("given twice; is a --- missing between two documents?")
		}
		value, given = e.Value.node.Value, !e.merged
	}
	return value
}

// Only fails each key that is repeated or not among these.
func (f Field) Only(known ...string) {
	given := map[string]bool{}
	for e := range f.Entries() {
		key := e.Name()
		if given[key] {
			e.Key.Fail("given twice")
		}
		given[key] = !e.merged
		if slices.Contains(known, key) {
			continue
		}
		if i := slices.IndexFunc(known, func(k string) bool { return resembles(k, key) }); i >= 0 {
			e.Key.Fail("unknown field; did you mean %s?", known[i])
		} else {
			e.Key.Fail("unknown field; the fields here are %s", strings.Join(known, ", "))
		}
	}
}

// resembles reports whether two keys differ only in case, separators or a plural.
func resembles(a, b string) bool {
	fold := func(key string) string {
		return strings.TrimSuffix(strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(key)), "s")
	}
	return fold(a) == fold(b)
}
