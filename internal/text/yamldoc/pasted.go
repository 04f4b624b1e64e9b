package yamldoc

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Text that was pasted from a web page or a chat brings characters that look right and are not YAML.
// The parser's words for them point elsewhere, so this file names them.

// oddSpace matches the characters that look like a space, or like nothing, and that YAML takes for letters.
const oddSpace = `[\x{a0}\x{2000}-\x{200b}\x{202f}\x{205f}\x{3000}]`

var (
	anyOddSpace = regexp.MustCompile(oddSpace)
	// These match the plain keys and values that the parser makes of lines with an odd space in their syntax.
	misreadKey     = regexp.MustCompile(`^-?` + oddSpace + `|:` + oddSpace + `|` + oddSpace + `$`)
	misreadItem    = regexp.MustCompile(`^` + oddSpace + `*-` + oddSpace + `|^` + oddSpace + `+- `)
	misreadMapping = regexp.MustCompile(`^` + oddSpace + `*[\w./-]+:` + oddSpace)
)

// suspect is one kind of pasted text.
type suspect struct {
	// pattern's first group is the text itself.
	pattern *regexp.Regexp
	// mend returns what was meant in place of a match of the pattern.
	mend     func(match []byte) []byte
	describe func(text string) string
}

var suspects = []suspect{
	{
		regexp.MustCompile("(?m)^\ufeff?[ \t]*(```|~~~)"),
		func(match []byte) []byte { return []byte(strings.TrimRight(string(match), "`~") + "#") },
		func(text string) string { return "a Markdown fence (" + text + "); remove this line" },
	},
	{
		regexp.MustCompile(`(?m)^[ -]*(\t)[ \t]*`),
		func(match []byte) []byte { return bytes.ReplaceAll(match, []byte("\t"), []byte("  ")) },
		func(string) string { return "a tab; indent with spaces" },
	},
	{
		regexp.MustCompile(`(?m)(?:^ *-?|[:,"'\]}] *)(` + oddSpace + `)(?: |` + oddSpace + `)*`),
		func(match []byte) []byte { return anyOddSpace.ReplaceAll(match, []byte(" ")) },
		describeOddSpace,
	},
	{variable, func([]byte) []byte { return []byte("x") }, func(string) string { return unrendered }},
	{action, func([]byte) []byte { return nil }, func(string) string { return unrendered }},
}

// describeOddSpace names the first odd space in the text.
func describeOddSpace(text string) string {
	space, _ := utf8.DecodeRuneInString(anyOddSpace.FindString(text))
	name := "a Unicode space"
	switch space {
	case '\u00a0', '\u2007', '\u202f':
		name = "a no-break space"
	case '\u200b':
		return "a zero-width space (U+200B); remove it"
	}
	return fmt.Sprintf("%s (%U); type a plain space in its place", name, space)
}

// explain names the cause of a syntax error. A suspect is the cause only if mending it gets the parser
// past the error, since a tab or a fence may stand in a block of text with every right.
func explain(name string, content []byte, err error) error {
	for _, s := range suspects {
		line, column, text := s.nearest(content, lineOf(err))
		if text != "" && getsPast(err, s.pattern.ReplaceAllFunc(content, s.mend)) {
			return fmt.Errorf("%s:%d:%d: %s", name, line, column, s.describe(text))
		}
	}
	if match := unknownAnchor.FindStringSubmatch(err.Error()); match != nil {
		return fmt.Errorf("%s: not valid YAML or JSON: %san alias has no anchor; put a value that starts with * in quotes",
			name, lineWith(content, "*"+match[1]))
	}
	return fmt.Errorf("%s: not valid YAML or JSON: %s", name, strings.TrimPrefix(err.Error(), "yaml: "))
}

// unknownAnchor matches the one syntax error that quotes the file. What it quotes may be a password.
var unknownAnchor = regexp.MustCompile(`(?s)unknown anchor '(.*)' referenced`)

// lineWith returns the start of a message about the first line that has this text, or "".
func lineWith(content []byte, text string) string {
	before, _, found := bytes.Cut(content, []byte(text))
	if !found {
		return ""
	}
	return fmt.Sprintf("line %d: ", bytes.Count(before, []byte("\n"))+1)
}

// lineOf returns the line in a syntax error, or 0.
func lineOf(err error) (line int) {
	_, _ = fmt.Sscanf(err.Error(), "yaml: line %d:", &line) // The parser gives no number for the first line.
	return line
}

// nearest finds the first match from the line before the reported one on, or else the last.
// The parser reports either the line where it gave up, or where the value that it was reading starts.
func (s suspect) nearest(content []byte, reported int) (line, column int, text string) {
	number := 0
	for row := range bytes.Lines(content) {
		number++
		if at := s.pattern.FindSubmatchIndex(row); at != nil {
			line, column, text = number, utf8.RuneCount(row[:at[2]])+1, string(row[at[2]:at[3]])
			if number >= reported-1 {
				break
			}
		}
	}
	return line, column, text
}

func getsPast(earlier error, mended []byte) bool {
	for _, err := range parse(mended) {
		if err != nil {
			return err.Error() != earlier.Error() && lineOf(err) >= lineOf(earlier)
		}
	}
	return true
}

// misreadForSpace finds a node that is valid YAML only because an odd space counts as a letter. A
// field that is indented with one lands in the wrong mapping under another name, and would be lost.
func misreadForSpace(parent *yaml.Node) *yaml.Node {
	for i, node := range parent.Content {
		if node.Kind != yaml.ScalarNode {
			if found := misreadForSpace(node); found != nil {
				return found
			}
			continue
		}
		if node.Style != 0 || !anyOddSpace.MatchString(node.Value) {
			continue
		}
		isKey := parent.Kind == yaml.MappingNode && i%2 == 0
		startsLine := parent.Kind == yaml.DocumentNode || parent.Kind == yaml.MappingNode && !isKey && node.Line > parent.Content[i-1].Line
		if isKey && misreadKey.MatchString(node.Value) ||
			startsLine && (misreadItem.MatchString(node.Value) || misreadMapping.MatchString(node.Value)) {
			return node
		}
	}
	return nil
}

func oddSpaceIn(name string, node *yaml.Node) error {
	before := node.Value[:anyOddSpace.FindStringIndex(node.Value)[0]]
	return fmt.Errorf("%s:%d:%d: %s", name, node.Line, node.Column+utf8.RuneCountInString(before), describeOddSpace(node.Value))
}
