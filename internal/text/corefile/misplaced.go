package corefile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/text/marked"
)

// This file finds markers that were moved inside a server block. An edit that went by them would leave a Corefile
// with which CoreDNS does not start.

const misplacedFix = "put each pair of dnsctl's markers around one whole block"

// checkStandsAlone is for a text to which the zone's block was added. That goes next to a marker, wherever the marker is.
func checkStandsAlone(edited, zone string) error {
	text, _ := marked.Parse(edited, "#") // It was parsed before the edit.
	outline, err := Read(edited)
	if err != nil {
		return err
	}
	if outer := outline.around(markerLines(text)[zone].opening); outer != nil {
		return fmt.Errorf("%s: this block has a marker inside it, so the block for %s would be written into it; %s",
			outer.Place, zone, misplacedFix)
	}
	return nil
}

// checkStaysReadable lets a block go from a file that was broken already.
func checkStaysReadable(before, after, zone string) error {
	_, errBefore := Read(before)
	if _, errAfter := Read(after); errBefore == nil && errAfter != nil {
		return fmt.Errorf("the markers of %s are around only a part of a block, so removing it would leave a stray brace; %s",
			zone, misplacedFix)
	}
	return nil
}

func hasMisplacedMarker(text marked.Text, outline Outline) bool {
	for _, lines := range markerLines(text) {
		if outline.around(lines.opening) != nil || outline.around(lines.closing) != nil {
			return true
		}
	}
	return false
}

type markerPair struct{ opening, closing int }

// markerLines returns the numbers of the lines, by label.
func markerLines(text marked.Text) map[string]markerPair {
	number, offset := 1, 0
	lineAt := func(next int) int {
		number, offset = number+strings.Count(text.Content[offset:next], "\n"), next
		return number
	}
	pairs := map[string]markerPair{}
	for _, block := range text.Blocks {
		pairs[block.Label] = markerPair{lineAt(block.Start), lineAt(block.BodyEnd)}
	}
	return pairs
}

// around returns the block of one file's outline that has this line between its first and its last, or nil.
func (o Outline) around(line int) *Server {
	next, _ := slices.BinarySearchFunc(o.Servers, line, func(s Server, line int) int { return s.Line - line })
	if next == 0 || o.Servers[next-1].lastLine <= line {
		return nil
	}
	return &o.Servers[next-1]
}
