package yamldoc

import (
	"bytes"

	"go.yaml.in/yaml/v3"
)

// estimateEntries returns about how many entries a file has, and the most that the parser holds at a time.
// Those are the largest document's, and all of the file's comments, of which it lets none go.
func estimateEntries(content []byte) (all, largest int) {
	comments := countComments(content)
	// In UTF-16, the bytes of a marker may be parts of other characters.
	isWide := bytes.HasPrefix(content, []byte("\xff\xfe")) || bytes.HasPrefix(content, []byte("\xfe\xff"))
	for len(content) > 0 {
		end := len(content)
		if !isWide {
			end = endOfDocument(content)
		}
		entries := countEntries(content[:end])
		all, largest, content = all+entries, max(largest, entries), content[end:]
	}
	return all + comments, largest + comments
}

// countComments counts each run of # as one, in quotes too. The parser takes as much memory for a comment as for a key.
func countComments(content []byte) (comments int) {
	var previous byte
	for _, b := range content {
		if b == '#' && previous != '#' {
			comments++
		}
		// UTF-16 has these between the characters.
		if b != 0 {
			previous = b
		}
	}
	return comments
}

// endOfDocument returns where the next line starts that is a marker. No quote, bracket or block of text goes on past one.
func endOfDocument(content []byte) int {
	const marker = "\n---"
	for from := 0; ; {
		at := bytes.Index(content[from:], []byte(marker))
		if at < 0 {
			return len(content)
		}
		from += at + len(marker)
		if from < len(content) && bytes.IndexByte([]byte(" \t\r\n"), content[from]) >= 0 {
			return from - len("---")
		}
	}
}

// entriesIn returns how many keys and list items a parsed document has.
func entriesIn(node *yaml.Node) int {
	entries := len(node.Content)
	if node.Kind == yaml.MappingNode {
		entries /= 2
	}
	for _, child := range node.Content {
		entries += entriesIn(child)
	}
	return entries
}

// countEntries returns about how many keys and list items a text has, without parsing it. The parser makes one
// to three nodes of each, and a node takes some 200 bytes where its text may have taken two.
//
// It also counts punctuation in quotes and comments, since only the parser could tell that apart.
func countEntries(content []byte) (entries int) {
	var previous byte
	// After a comma or an opening bracket, an entry has been counted whose colon may be still to come.
	isCounted := false
	// Directly in a list, that colon makes a mapping of the item, whose key is a further entry.
	var open []byte
	for _, b := range content {
		// UTF-16 has these between the characters. YAML has line breaks outside ASCII too.
		if b == 0 {
			continue
		}
		isBlank := b <= ' ' || b >= 0x80
		switch {
		case b == '[' || b == '{':
			open = append(open, b)
			fallthrough
		case b == ',':
			entries++
			isCounted = !bytes.HasSuffix(open, []byte("["))
		case b == ']' || b == '}':
			open = open[:max(len(open)-1, 0)]
			isCounted = false
		case isBlank && previous == ':' && isCounted:
			isCounted = false
		case isBlank && (previous == ':' || previous == '-' || previous == '?'):
			entries++
		}
		previous = b
	}
	return entries
}
