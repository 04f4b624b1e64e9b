package corefile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/text/marked"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// This file finds markers that were moved inside a server block, or that hold what other blocks need. An edit that went
// by them would leave a Corefile with which CoreDNS does not start.

// What a marker inside a block does to a zone's block that is added, and to one that is replaced or removed.
const (
	harmToNew = "would be written into it"
	harmToOld = "cannot be told from the rest"
)

// checkStandAlone is for a text to which the zones' blocks were added. Each goes next to a marker, wherever the marker is.
func checkStandAlone(edited string, zones ...string) error {
	return checkMarkers(edited, zones, harmToNew)
}

// checkRemovable is for an edit that replaces or removes what lies between the zones' markers.
func checkRemovable(content string, zones ...string) error {
	if err := checkMarkers(content, zones, harmToOld); err != nil {
		return err
	}
	text, _ := marked.Parse(content, "#")
	pairs := markerLines(text)
	zones = lists.SortedSet(zones)
	for _, block := range text.Blocks {
		if _, isEdited := slices.BinarySearch(zones, block.Label); !isEdited {
			continue
		}
		if err := checkHoldsNothingShared(text, block, Place{Line: pairs[block.Label].opening}); err != nil {
			return err
		}
	}
	return nil
}

func checkHoldsNothingShared(text marked.Text, block marked.Block, at Place) error {
	inside, _ := Read(text.Content[block.BodyStart:block.BodyEnd])
	if len(inside.Imports) > 0 || slices.ContainsFunc(inside.Servers, Server.isSnippet) {
		return fmt.Errorf("%s: dnsctl's markers for %s hold a snippet or an import, which other blocks may need; "+
			"move it outside them", at, block.Label)
	}
	if other := lists.Find(inside.Servers, func(s Server) bool { return s.isForAnotherZone(block.Label) }); other != nil {
		return fmt.Errorf("%s: dnsctl's markers for %s hold the block for %s, which would be lost; "+
			"give any other zone a block of its own, outside them", at, block.Label, strings.Join(other.Keys, " "))
	}
	return nil
}

// isForAnotherZone reports whether any of the block's keys is, on whichever transport.
func (s Server) isForAnotherZone(zone string) bool {
	isOther := func(key string) bool {
		return slices.ContainsFunc(addressesOf(withoutTransport(key)), func(a Address) bool { return a.Zone != zone })
	}
	return s.Braced && slices.ContainsFunc(s.Keys, isOther)
}

// checkMarkers finds nothing in a file that is broken already, so that a block can still go from that.
func checkMarkers(content string, zones []string, harm string) error {
	text, _ := marked.Parse(content, "#")
	outline, _ := Read(content)
	pairs := markerLines(text)
	for _, zone := range zones {
		if outer := outline.cutBy(pairs[zone]); outer != nil {
			return markerInside(outer, zone, harm)
		}
	}
	return nil
}

func markerInside(outer *Server, zone, harm string) error {
	return fmt.Errorf("%s: this block has a marker inside it, so the block for %s %s; "+
		"put each pair of dnsctl's markers around one whole block", outer.Place, zone, harm)
}

// misplacedMarkers are those of one file that stand inside a server block.
type misplacedMarkers struct {
	// cutting has such a block for each zone whose markers they are.
	cutting map[string]*Server
	// around has it for each offset beside them at which a new block could be put.
	around map[int]*Server
	// inBlockAt has the first line of each such server block.
	inBlockAt map[int]bool
}

func findMisplaced(text marked.Text, outline Outline, pairs map[string]markerPair) misplacedMarkers {
	found := misplacedMarkers{map[string]*Server{}, map[int]*Server{}, map[int]bool{}}
	for _, block := range text.Blocks {
		pair := pairs[block.Label]
		cut := outline.cutBy(pair)
		if cut == nil {
			continue
		}
		found.cutting[block.Label] = cut
		for offset, line := range map[int]int{block.Start: pair.opening, block.End: pair.closing} {
			if outer := outline.around(line); outer != nil {
				found.around[offset], found.inBlockAt[outer.Line] = outer, true
			}
		}
	}
	return found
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

// cutBy returns a block that has one of the markers inside it, or nil. A snippet may hold whole server blocks, which
// read as its plugins, so both markers may stand between those.
func (o Outline) cutBy(pair markerPair) *Server {
	first, second := o.around(pair.opening), o.around(pair.closing)
	isCut := func(p Plugin) bool {
		isInside := func(line int) bool { return p.Line < line && line < p.lastLine }
		return isInside(pair.opening) || isInside(pair.closing)
	}
	if first != nil && first == second && first.isSnippet() && !slices.ContainsFunc(first.Plugins, isCut) {
		return nil
	}
	return cmp.Or(first, second)
}

func (s Server) isSnippet() bool { return len(s.Keys) == 1 && isSnippetName(s.Keys[0]) }

// around returns the block of one file's outline that has this line between its first and its last, or nil.
func (o Outline) around(line int) *Server {
	next, _ := slices.BinarySearchFunc(o.Servers, line, func(s Server, line int) int { return s.Line - line })
	if next == 0 || o.Servers[next-1].lastLine <= line {
		return nil
	}
	return &o.Servers[next-1]
}
