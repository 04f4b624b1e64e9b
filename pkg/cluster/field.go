package cluster

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxProblems bounds the errors that one run reports.
const maxProblems = 20

// report collects what is wrong with the input, so that one run names all of it.
type report struct {
	errors   []error
	warnings []string
	said     map[string]bool
}

func (r *report) isNew(message string) bool {
	if r.said == nil {
		r.said = map[string]bool{}
	}
	repeated := r.said[message]
	r.said[message] = true
	return !repeated
}

func (r *report) fail(err error) {
	if len(r.errors) < maxProblems && r.isNew(err.Error()) {
		r.errors = append(r.errors, err)
	}
}

// field is a place in a document, which may be absent. Reading it as the wrong kind of value
// reports an error with its place and gives a zero value, so readers need no error handling.
type field struct {
	node   *yaml.Node // nil when absent or null
	at     *yaml.Node // the nearest node that is there
	path   string
	file   string
	report *report
}

func (f field) child(path string, node *yaml.Node) field {
	f.path, f.node = strings.TrimPrefix(path, "."), nil
	if node != nil {
		f.at = node
		if node.Kind == yaml.AliasNode {
			node = node.Alias
		}
		if node.ShortTag() != "!!null" {
			f.node = node
		}
	}
	return f
}

func (f field) present() bool { return f.node != nil }

func (f field) place() string {
	return fmt.Sprintf("%s:%d", f.file, f.at.Line)
}

func (f field) describe(format string, args ...any) string {
	prefix := fmt.Sprintf("%s:%d: ", f.place(), f.at.Column)
	if f.path != "" {
		prefix += f.path + ": "
	}
	return prefix + fmt.Sprintf(format, args...)
}

func (f field) fail(format string, args ...any) {
	f.report.fail(fmt.Errorf("%s", f.describe(format, args...)))
}

// check fails the field with err, unless that is nil.
func (f field) check(err error) {
	if err != nil {
		f.fail("%v", err)
	}
}

func (f field) warn(format string, args ...any) {
	message := f.describe(format, args...)
	if f.report.isNew(message) {
		f.report.warnings = append(f.report.warnings, message)
	}
}

// is reports whether the field is present and of this kind, and fails it if it is of another.
func (f field) is(kind yaml.Kind) bool {
	if f.present() && f.node.Kind != kind {
		kinds := map[yaml.Kind]string{yaml.ScalarNode: "a single value", yaml.SequenceNode: "a list", yaml.MappingNode: "a mapping"}
		f.fail("expected %s, found %s", kinds[kind], kinds[f.node.Kind])
	}
	return f.present() && f.node.Kind == kind
}

type entry struct {
	key, value field
	merged     bool
}

// entries lists a mapping so that the last entry of a key is the one that counts.
func (f field) entries() []entry {
	if !f.is(yaml.MappingNode) {
		return nil
	}
	var inherited, own []entry
	for pair := range slices.Chunk(f.node.Content, 2) {
		key, value := pair[0], pair[1]
		if key.ShortTag() != "!!merge" {
			path := fmt.Sprintf("%s.%.100s", f.path, key.Value)
			own = append(own, entry{key: f.child(path, key), value: f.child(path, value)})
			continue
		}
		for _, source := range slices.Backward(f.child(f.path, value).oneOrMore()) {
			for _, e := range source.entries() {
				e.merged = true
				inherited = append(inherited, e)
			}
		}
	}
	return append(inherited, own...)
}

// get follows a path of keys, such as "api.loadBalancer". As in kops, the last of a repeated key wins.
func (f field) get(path string) field {
	for key := range strings.SplitSeq(path, ".") {
		next, given := f.child(f.path+"."+key, nil), false
		for _, e := range f.entries() {
			if e.key.at.Value != key {
				continue
			}
			if given {
				e.key.warn("given twice; the last one counts")
			}
			next, given = e.value, !e.merged
		}
		f = next
	}
	return f
}

// only fails each key that is repeated or not among these.
func (f field) only(known ...string) {
	given := map[string]bool{}
	for _, e := range f.entries() {
		key := e.key.at.Value
		if given[key] {
			e.key.check(errGivenTwice)
		}
		given[key] = !e.merged
		if slices.Contains(known, key) {
			continue
		}
		if i := slices.IndexFunc(known, func(k string) bool { return resembles(k, key) }); i >= 0 {
			e.key.fail("unknown field; did you mean %s?", known[i])
		} else {
			e.key.fail("unknown field; the fields here are %s", strings.Join(known, ", "))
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

func (f field) list() []field {
	if !f.is(yaml.SequenceNode) {
		return nil
	}
	items := make([]field, len(f.node.Content))
	for i, node := range f.node.Content {
		items[i] = f.child(fmt.Sprintf("%s[%d]", f.path, i), node)
	}
	return items
}

// oneOrMore is list, but takes a lone value for a list of one.
func (f field) oneOrMore() []field {
	if f.present() && f.node.Kind != yaml.SequenceNode {
		return []field{f}
	}
	return f.list()
}

// text returns a value as it was typed, so that 1.20 is not read as 1.2.
func (f field) text() string {
	if !f.is(yaml.ScalarNode) {
		return ""
	}
	return f.node.Value
}

func (f field) boolean(fallback bool) bool {
	if !f.is(yaml.ScalarNode) {
		return fallback
	}
	value := fallback
	if err := f.node.Decode(&value); err != nil {
		f.fail("expected true or false without quotes, found %.100q", f.node.Value)
	}
	return value
}

// oneOf returns the value if it is one of these, and the first of them if it is empty.
func (f field) oneOf(values ...string) string {
	text := f.text()
	if slices.Contains(values, text) {
		return text
	}
	if text != "" {
		f.check(notOneOf(text, values))
	}
	return values[0]
}

// required reads a value that must be there.
func required[T any](f field, parse func(string) (T, error)) (value T) {
	if !f.present() {
		f.fail("a value is missing")
	}
	if !f.is(yaml.ScalarNode) {
		return value
	}
	value, err := parse(f.node.Value)
	f.check(err)
	return value
}

// optional reads a value, or gives the fallback for one that is absent or empty.
func optional[T any](f field, parse func(string) (T, error), fallback T) T {
	if f.text() == "" {
		return fallback
	}
	return required(f, parse)
}

// each reads every value of a list.
func each[T any](f field, parse func(string) (T, error)) []T {
	var values []T
	for _, item := range f.oneOrMore() {
		values = append(values, required(item, parse))
	}
	return values
}
