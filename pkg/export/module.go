package export

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// module is a Terraform file that is being written.
type module struct {
	// unwritten is the text since the last flush. The tree that hclwrite makes of a block is many times as large.
	unwritten bytes.Buffer
	hasText   bool
	// labels has the label of each thing that has one, and taken the addresses that are in use.
	labels map[thing]string
	taken  map[string]bool
}

// thing is a block or a local value. Two of one kind and identity are the same.
type thing struct {
	// kind is how its address starts, such as aws_route53_zone, data.aws_lb or local.
	kind, identity string
}

func newModule() *module {
	return &module{labels: map[thing]string{}, taken: map[string]bool{}}
}

// addParagraph takes whole lines, and puts a blank one before them unless they are the first.
func (m *module) addParagraph(text []byte) {
	if m.hasText && len(text) > 0 {
		m.unwritten.WriteByte('\n')
	}
	m.unwritten.Write(text)
	m.hasText = m.hasText || len(text) > 0
}

func (m *module) flush(w io.Writer) error {
	_, err := m.unwritten.WriteTo(w)
	return err
}

// label names a thing after the hint, and reports whether it had no label before. Where another has
// that one, a hash of the identity follows, which unlike a count stays the same as the input grows.
func (m *module) label(t thing, hint string) (label string, isNew bool) {
	if label, isKnown := m.labels[t]; isKnown {
		return label, false
	}
	label = identifier(hint)
	for m.taken[t.kind+"."+label] {
		label += fmt.Sprintf("-%.4x", sha256.Sum256([]byte(t.identity)))
	}
	m.labels[t], m.taken[t.kind+"."+label] = label, true
	return label, true
}

// identifier spells text with the characters that a label may have.
func identifier(text string) string {
	label := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '_' {
			return r
		}
		return '-'
	}, strings.ReplaceAll(text, "*", "wildcard"))
	if !hclsyntax.ValidIdentifier(label) {
		return "_" + label
	}
	return label
}

// declare writes a resource or a data source unless it is there, and returns its address.
func (m *module) declare(t thing, hint string, fill func(body)) string {
	label, isNew := m.label(t, hint)
	if isNew {
		m.write(t.kind, label, fill)
	}
	return t.kind + "." + label
}

func (m *module) write(kind, label string, fill func(body)) {
	if source, isData := strings.CutPrefix(kind, "data."); isData {
		m.add(fill, "data", source, label)
	} else {
		m.add(fill, "resource", kind, label)
	}
}

// add puts a block after whatever is declared while it is filled.
func (m *module) add(fill func(body), blockType string, labels ...string) {
	block := hclwrite.NewBlock(blockType, labels)
	fill(body{block.Body()})
	file := hclwrite.NewEmptyFile()
	file.Body().AppendBlock(block)
	text := file.Bytes()
	// Formatting again takes as long as all the rest, and only an expression of several lines needs it.
	if slices.ContainsFunc(block.BuildTokens(nil), isMultilineCode) {
		text = hclwrite.Format(text)
	}
	m.addParagraph(text)
}

func isMultilineCode(token *hclwrite.Token) bool {
	return token.Type == hclsyntax.TokenIdent && bytes.ContainsRune(token.Bytes, '\n')
}

// body is the inside of a block.
type body struct{ *hclwrite.Body }

// text sets an argument to a string, unless that is empty.
func (b body) text(name, value string) {
	if value != "" {
		b.SetAttributeValue(name, cty.StringVal(value))
	}
}

// code sets an argument to an expression. Any text of a user's in it must have been through quote.
// One of a single line is written as it is, and so must be spaced as terraform fmt would.
func (b body) code(name, format string, args ...any) {
	b.SetAttributeRaw(name, hclwrite.Tokens{{Type: hclsyntax.TokenIdent, Bytes: fmt.Appendf(nil, format, args...)}})
}

func (b body) tags(tags map[string]string) {
	values := map[string]cty.Value{}
	for key, value := range tags {
		values[key] = cty.StringVal(value)
	}
	b.SetAttributeValue("tags", cty.MapVal(values))
}

func (b body) block(name string) body { return body{b.AppendNewBlock(name, nil).Body()} }

func (b body) comment(text string) {
	b.AppendUnstructuredTokens(hclwrite.Tokens{{Type: hclsyntax.TokenComment, Bytes: []byte(comment("#", "%s", text))}})
}

// quote returns a string literal, in which ${ and %{ start no template.
func quote(text string) string { return string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes()) }

// quoteAll returns a list of string literals, one a line if there are several.
func quoteAll(texts []string) string {
	if len(texts) == 1 {
		return "[" + quote(texts[0]) + "]"
	}
	return "[\n" + strings.Join(lists.Map(texts, quote), ",\n") + ",\n]"
}
