// Package marked edits dnsctl's blocks in a text file and leaves every other byte as it is.
//
// A block runs from a comment line "dnsctl:begin LABEL" to a comment line "dnsctl:end LABEL".
package marked

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	begin = "dnsctl:begin"
	end   = "dnsctl:end"
	// noEOL on a begin marker says that the file lacked a final newline, and must again when the
	// last block goes.
	noEOL = "no-eol"
)

// Block is the place of one block in a text, as byte offsets. Start and End include the markers.
type Block struct {
	Label                          string
	Start, BodyStart, BodyEnd, End int
	noEOL                          bool
}

// Text is a file and its blocks.
type Text struct {
	Content string
	Blocks  []Block
	comment string
}

// Parse finds the blocks of a file whose comments start with comment.
func Parse(content, comment string) (Text, error) {
	if strings.ContainsRune(content, 0) {
		return Text{}, errors.New("it holds NUL bytes, as UTF-16 does, and CoreDNS cannot read that: save it as UTF-8")
	}
	text := Text{Content: content, comment: comment}
	var open *Block
	labels := map[string]bool{}
	offset, number, openedAt := 0, 0, 0
	for line := range strings.Lines(content) {
		start := offset
		offset += len(line)
		number++
		words := markerWords(line, comment)
		if words == nil {
			continue
		}
		kind, label, options := words[0], words[1], words[2:]
		switch {
		case len(options) > 0 && !slices.Equal(options, []string{noEOL}):
			return Text{}, fmt.Errorf("line %d: this marker was edited, or written by a newer dnsctl", number)
		case kind == begin && open != nil:
			return Text{}, unpaired(openedAt, begin, end, open.Label)
		case kind == begin && labels[label]:
			return Text{}, fmt.Errorf("line %d: a second block is marked %q; remove one of the two", number, label)
		case kind == begin:
			open = &Block{Label: label, Start: start, BodyStart: offset, noEOL: len(options) > 0}
			labels[label], openedAt = true, number
		case open == nil || open.Label != label:
			return Text{}, unpaired(number, end, begin, label)
		default:
			open.BodyEnd, open.End = start, offset
			text.Blocks, open = append(text.Blocks, *open), nil
		}
	}
	if open != nil {
		return Text{}, unpaired(openedAt, begin, end, open.Label)
	}
	return text, nil
}

func unpaired(line int, found, missing, label string) error {
	return fmt.Errorf(`line %d: the marker "%s %s" has no "%s %[3]s"; put the missing one back, or remove the block`,
		line, found, label, missing)
}

// markerWords returns the kind, label and options of a marker line, and nil for any other line.
func markerWords(line, comment string) []string {
	rest, isComment := strings.CutPrefix(strings.TrimLeft(line, " \t\ufeff"), comment)
	if !isComment {
		return nil
	}
	words := strings.Fields(rest)
	if len(words) < 2 || words[0] != begin && words[0] != end {
		return nil
	}
	return words
}

// Find returns the block with this label.
func (t Text) Find(label string) (Block, bool) {
	for _, block := range t.Blocks {
		if block.Label == label {
			return block, true
		}
	}
	return Block{}, false
}

// Put returns the file with these lines as the labelled block. New blocks go at the end, in the
// order of their labels.
func (t Text) Put(label string, lines []string) string {
	eol, body := firstEOL(t.Content), t.Body(lines)
	if block, ok := t.Find(label); ok {
		return t.Content[:block.BodyStart] + body + t.Content[block.BodyEnd:]
	}
	at, lackedEOL := t.placeFor(label)
	head := t.Content[:at]
	if lacksEOL(head) {
		head += eol
	}
	opening, closing := t.markers(label, lackedEOL)
	return head + opening + eol + body + closing + eol + t.Content[at:]
}

// PutAll gives the file that a Put for each label does, in their order.
func (t Text) PutAll(bodies map[string][]string) string {
	isNew := maps.Clone(bodies)
	for _, block := range t.Blocks {
		delete(isNew, block.Label)
	}
	added := slices.Sorted(maps.Keys(isNew))
	var out strings.Builder
	eol, lackedEOL := firstEOL(t.Content), false
	add := func(label string) {
		if lacksEOL(out.String()) {
			out.WriteString(eol)
			lackedEOL = true
		}
		opening, closing := t.markers(label, lackedEOL)
		out.WriteString(opening + eol + t.Body(bodies[label]) + closing + eol)
	}

	at := 0
	if len(t.Blocks) == 0 {
		at, _ = out.WriteString(t.Content)
	}
	for _, block := range t.Blocks {
		out.WriteString(t.Content[at:block.Start])
		lackedEOL = lackedEOL || block.noEOL
		for ; len(added) > 0 && added[0] < block.Label; added = added[1:] {
			add(added[0])
		}
		body := t.Content[block.BodyStart:block.BodyEnd]
		if lines, ok := bodies[block.Label]; ok {
			body = t.Body(lines)
		}
		out.WriteString(t.Content[block.Start:block.BodyStart] + body + t.Content[block.BodyEnd:block.End])
		at = block.End
	}
	for _, label := range added {
		add(label)
	}
	return out.String() + t.Content[at:]
}

// Body returns the lines as they would stand between a block's markers.
func (t Text) Body(lines []string) string {
	eol := firstEOL(t.Content)
	return strings.Join(lines, eol) + eol
}

// Markers returns the two lines that Put would write around a new block.
func (t Text) Markers(label string) (opening, closing string) {
	_, lackedEOL := t.placeFor(label)
	return t.markers(label, lackedEOL)
}

func (t Text) markers(label string, lackedEOL bool) (opening, closing string) {
	opening = t.comment + " " + begin + " " + label
	if lackedEOL {
		opening += " " + noEOL
	}
	return opening, t.comment + " " + end + " " + label
}

// PlaceFor returns the offset at which Put would add a block with a new label.
func (t Text) PlaceFor(label string) int {
	at, _ := t.placeFor(label)
	return at
}

// placeFor returns where a new block goes, and whether the file had no final newline of its own.
func (t Text) placeFor(label string) (at int, lackedEOL bool) {
	at = len(t.Content)
	for _, block := range t.Blocks {
		lackedEOL = lackedEOL || block.noEOL
		at = block.Start
		if block.Label > label {
			break
		}
		at = block.End
	}
	return at, lackedEOL || lacksEOL(t.Content[:at])
}

func lacksEOL(text string) bool { return text != "" && !strings.HasSuffix(text, "\n") }

// Mark returns the file with markers around the whole lines from each block's Start to its End. No two may overlap.
func (t Text) Mark(blocks ...Block) string {
	var out strings.Builder
	eol, at := firstEOL(t.Content), 0
	for _, block := range slices.SortedFunc(slices.Values(blocks), func(a, b Block) int { return a.Start - b.Start }) {
		body := t.Content[block.Start:block.End]
		if lacksEOL(body) {
			body += eol
		}
		opening, closing := t.Marks(block.Label)
		out.WriteString(t.Content[at:block.Start] + opening + eol + body + closing + eol)
		at = block.End
	}
	return out.String() + t.Content[at:]
}

// Marks returns the two lines that Mark would write around a block.
func (t Text) Marks(label string) (opening, closing string) { return t.markers(label, false) }

// Remove returns the file without the labelled block.
func (t Text) Remove(label string) string {
	block, ok := t.Find(label)
	if !ok {
		return t.Content
	}
	head, tail := t.Content[:block.Start], t.Content[block.End:]
	if block.noEOL && tail == "" && len(t.Blocks) == 1 {
		return strings.TrimSuffix(head, firstEOL(t.Content[block.Start:]))
	}
	return head + tail
}

// RemoveAll gives the file that a Remove for each label does, in their order.
func (t Text) RemoveAll(labels []string) string {
	turns := map[string]int{}
	for i, label := range slices.Backward(labels) {
		turns[label] = i + 1
	}
	var out strings.Builder
	var last Block
	at := 0
	for _, block := range t.Blocks {
		if turns[block.Label] > turns[last.Label] {
			last = block
		}
	}
	for _, block := range t.Blocks {
		if turns[block.Label] > 0 && block != last {
			out.WriteString(t.Content[at:block.Start])
			at = block.End
		}
	}
	// The last one to go decides on the file's final newline.
	rest, _ := Parse(out.String()+t.Content[at:], t.comment) // Only whole blocks have gone.
	return rest.Remove(last.Label)
}

func firstEOL(text string) string {
	if first, _, ok := strings.Cut(text, "\n"); ok && strings.HasSuffix(first, "\r") {
		return "\r\n"
	}
	return "\n"
}
