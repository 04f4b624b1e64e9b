package yamldoc

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Field is a place in a document, which may be absent. Reading it as the wrong kind of value
// reports an error with its place and gives a zero value, so readers need no error handling.
type Field struct {
	// Path leads from the document to the field, as in spec.records[0].name.
	Path   string
	node   *yaml.Node // nil when absent or null
	at     *yaml.Node // the nearest node that is there
	file   string
	report *Report
	fold   func(key string) string // nil where keys must match exactly
	// refusesTemplates is set by Rendered.
	refusesTemplates bool
	// misread is the document's fault that CheckSyntax reports.
	misread error
}

func (f Field) child(path string, node *yaml.Node) Field {
	f.Path, f.node = strings.TrimPrefix(path, "."), nil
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

// ReportingTo returns the field with another report, for itself and all below it.
func (f Field) ReportingTo(report *Report) Field {
	f.report = report
	return f
}

// Absent returns a field at the same place that has no value.
func (f Field) Absent() Field { return f.child(f.Path, nil) }

// Present reports whether the field is there and not null.
func (f Field) Present() bool { return f.node != nil }

// IsMapping reports whether the field has keys.
func (f Field) IsMapping() bool { return f.Present() && f.node.Kind == yaml.MappingNode }

// IsList reports whether the field is a list.
func (f Field) IsList() bool { return f.Present() && f.node.Kind == yaml.SequenceNode }

// IsEmpty reports whether the field is absent, or is "", [] or {}.
func (f Field) IsEmpty() bool { return !f.Present() || f.node.Value == "" && len(f.node.Content) == 0 }

// File returns the name of the field's file.
func (f Field) File() string { return f.file }

// Place returns the file and line.
func (f Field) Place() string { return fmt.Sprintf("%s:%d", f.file, f.at.Line) }

// Fail reports an error at the field.
func (f Field) Fail(format string, args ...any) {
	f.report.Fail(&Fault{f, fmt.Sprintf(format, args...)})
}

// Check fails the field with err, unless that is nil.
func (f Field) Check(err error) {
	if err != nil {
		f.Fail("%v", err)
	}
}

// Warn reports a warning at the field.
func (f Field) Warn(format string, args ...any) {
	if f.report.takesWarnings() {
		fault := Fault{f, fmt.Sprintf(format, args...)}
		f.report.warn(fault.Error())
	}
}

// is reports whether the field is present and of this kind, and fails it if it is of another.
func (f Field) is(kind yaml.Kind) bool {
	if f.refusesTemplates && f.Present() && isTemplate(f.node) {
		f.Fail(unrendered)
		return false
	}
	if !f.Present() || f.node.Kind == kind {
		return f.Present()
	}
	kinds := map[yaml.Kind]string{yaml.ScalarNode: "a single value", yaml.SequenceNode: "a list", yaml.MappingNode: "a mapping"}
	found := kinds[f.node.Kind]
	if anyOddSpace.MatchString(f.node.Value) {
		found += " with " + describeOddSpace(f.node.Value)
	}
	f.Fail("expected %s, found %s", kinds[kind], found)
	return false
}

// List returns a list's items.
func (f Field) List() []Field {
	if !f.is(yaml.SequenceNode) {
		return nil
	}
	items := make([]Field, len(f.node.Content))
	for i := range items {
		items[i] = f.item(i)
	}
	return items
}

func (f Field) item(i int) Field { return f.child(fmt.Sprintf("%s[%d]", f.Path, i), f.node.Content[i]) }

// ReadList reads a list's items in turn. It stops once the report takes no more errors, since the
// input is then refused whatever the rest holds.
func ReadList[T any](f Field, read func(item Field) T) []T {
	if !f.is(yaml.SequenceNode) {
		return nil
	}
	var values []T
	for i := 0; i < len(f.node.Content) && f.report.takesErrors(); i++ {
		values = append(values, read(f.item(i)))
	}
	return values
}

// OneOrMore is List, but takes a lone value for a list of one.
func (f Field) OneOrMore() []Field {
	if f.Present() && !f.IsList() {
		return []Field{f}
	}
	return f.List()
}

// Text returns a value as it was typed, so that 1.20 is not read as 1.2.
func (f Field) Text() string {
	if !f.is(yaml.ScalarNode) {
		return ""
	}
	return f.node.Value
}

// Boolean returns the value, or the fallback if there is none.
func (f Field) Boolean(fallback bool) bool {
	if !f.is(yaml.ScalarNode) {
		return fallback
	}
	value := fallback
	if err := f.node.Decode(&value); err != nil {
		f.Fail("expected true or false without quotes, found %.100q", f.node.Value)
	}
	return value
}

// OneOf returns the value if it is one of these, and the first of them if it is empty.
func (f Field) OneOf(values ...string) string {
	text := f.Text()
	if slices.Contains(values, text) {
		return text
	}
	if text != "" {
		f.Check(NotOneOf(text, values))
	}
	return values[0]
}

// NotOneOf is the error for a text that is none of the values.
func NotOneOf(text string, values []string) error {
	return fmt.Errorf("%.100q is not one of %s", text, strings.Join(values, ", "))
}

// Required reads a value that must be there.
func Required[T any](f Field, parse func(string) (T, error)) (value T) {
	if !f.Present() {
		f.Fail("a value is missing")
	}
	if !f.is(yaml.ScalarNode) {
		return value
	}
	value, err := parse(f.node.Value)
	f.Check(err)
	return value
}

// Optional reads a value, or gives the fallback for one that is absent or empty.
func Optional[T any](f Field, parse func(string) (T, error), fallback T) T {
	if f.Text() == "" {
		return fallback
	}
	return Required(f, parse)
}

// Each reads every value of a list.
func Each[T any](f Field, parse func(string) (T, error)) []T {
	var values []T
	for _, item := range f.OneOrMore() {
		values = append(values, Required(item, parse))
	}
	return values
}
