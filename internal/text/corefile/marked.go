package corefile

import (
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/text/marked"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// Owns reports whether a path is where dnsctl keeps the zone's file. A block that serves the zone from
// there is dnsctl's even without its markers, which a tool that rewrites the Corefile drops.
type Owns func(zone, path string) bool

// blanked puts blank lines in place of blocks, which keeps the line numbers.
func blanked(content string, blocks ...marked.Block) string {
	for _, block := range slices.Backward(blocks) {
		content = content[:block.Start] + strings.Repeat("\n", strings.Count(content[block.Start:block.End], "\n")) + content[block.End:]
	}
	return content
}

// Zones returns the zones that dnsctl's blocks serve from its own files, in order.
func Zones(content string, owns Owns) []string {
	var zones []string
	for zone, lines := range ownLines(content, owns) {
		outline, _ := Read(strings.Join(lines, "\n")) // Put and Remove report a block that cannot be read.
		if len(outline.Servers) == 1 && outline.Servers[0].servesOwnFile(zone, owns) {
			zones = append(zones, zone)
		}
	}
	slices.Sort(zones)
	return zones
}

func (s Server) servesOwnFile(zone string, owns Owns) bool {
	file := s.Arguments("file")
	return len(file) == 1 && owns(zone, file[0])
}

// stray is the place of one of dnsctl's blocks that has lost its markers.
type stray struct {
	marked.Block
	line int
}

// strays returns them by zone.
func strays(text marked.Text, owns Owns) map[string]stray {
	return straysIn(text, outlineOf(text), owns)
}

// outlineOf leaves it to Put and Remove to report a file that cannot be read.
func outlineOf(text marked.Text) Outline {
	lines, _ := linesOf(File{Text: text.Content})
	outline, _ := readOutline(lines)
	return outline
}

// straysIn takes the last lookalike of each zone that has no marked block.
func straysIn(text marked.Text, outline Outline, owns Owns) map[string]stray {
	found := map[string]stray{}
	for zone, blocks := range lookalikes(text, outline, owns) {
		found[zone] = blocks[len(blocks)-1]
	}
	for _, block := range text.Blocks {
		delete(found, block.Label)
	}
	return found
}

// lookalikes returns, by zone, the blocks with no markers that dnsctl may have written. One that shares a line or its keys
// with anything else is none.
func lookalikes(text marked.Text, outline Outline, owns Owns) map[string][]stray {
	starts := []int{0}
	for line := range strings.Lines(text.Content) {
		starts = append(starts, starts[len(starts)-1]+len(line))
	}
	found := map[string][]stray{}
	for _, server := range outline.Servers {
		if server.Label != "" || !server.Braced || len(server.Keys) != 1 || len(server.Addresses) != 1 {
			continue
		}
		zone := server.Addresses[0].Zone
		if !server.servesOwnFile(zone, owns) {
			continue
		}
		start, end := starts[server.Line-1], starts[server.lastLine]
		block := marked.Block{Label: zone, Start: start, BodyStart: start, BodyEnd: end, End: end}
		if alone, err := Read(text.Content[block.Start:block.End]); err == nil && len(alone.Servers) == 1 && len(alone.Imports) == 0 {
			found[zone] = append(found[zone], stray{block, server.Line})
		}
	}
	return found
}

// Claim returns the Corefile with the markers back around the zone's block, if it has lost them.
func Claim(content, zone string, owns Owns) string { return claimAll(content, []string{zone}, owns) }

func claimAll(content string, zones []string, owns Owns) string {
	text, _ := marked.Parse(content, "#") // Put and Remove report broken markers.
	if lost := placesOf(strays(text, owns), zones); len(lost) > 0 {
		return text.Mark(lost...)
	}
	return content
}

// placesOf passes over the zones that are no strays.
func placesOf(strays map[string]stray, zones []string) (places []marked.Block) {
	for _, zone := range lists.SortedSet(zones) {
		if lost, found := strays[zone]; found {
			places = append(places, lost.Block)
		}
	}
	return places
}

// Restore returns the Corefile with the zones' blocks as they were in an earlier one.
func Restore(content, earlier string, zones []string, owns Owns) (string, error) {
	if len(zones) == 0 {
		return content, nil
	}
	old := ownBlocks(earlier, owns)
	bodies, added := map[string][]string{}, []string{}
	for _, zone := range zones {
		if block, found := old[zone]; found {
			bodies[zone] = splitLines(earlier[block.BodyStart:block.BodyEnd])
		} else {
			added = append(added, zone)
		}
	}
	// Whoever has edited the file since may have dropped markers, or moved them.
	text, err := marked.Parse(claimAll(content, zones, owns), "#")
	if err != nil {
		return "", err
	}
	if err := checkRemovable(text.Content, zones...); err != nil {
		return "", err
	}
	text, _ = marked.Parse(text.PutAll(bodies), "#") // Only whole blocks were added.
	restored := text.RemoveAll(added)
	if err := checkStandAlone(restored, zones...); err != nil {
		return "", err
	}
	return restored, nil
}

// Edited returns those of the zones whose blocks differ between two Corefiles.
func Edited(before, after string, zones []string, owns Owns) []string {
	old, next := ownLines(before, owns), ownLines(after, owns)
	return slices.DeleteFunc(slices.Clone(zones), func(zone string) bool { return slices.Equal(old[zone], next[zone]) })
}

// ownBlocks returns the places of dnsctl's blocks, with or without markers, by zone.
func ownBlocks(content string, owns Owns) map[string]marked.Block {
	blocks := map[string]marked.Block{}
	text, _ := marked.Parse(content, "#") // Put and Remove report broken markers.
	for _, block := range text.Blocks {
		blocks[block.Label] = block
	}
	for zone, lost := range strays(text, owns) {
		blocks[zone] = lost.Block
	}
	return blocks
}

// ownLines returns the lines of each of dnsctl's blocks, with such markers as it has.
func ownLines(content string, owns Owns) map[string][]string {
	lines := map[string][]string{}
	for zone, block := range ownBlocks(content, owns) {
		lines[zone] = splitLines(content[block.Start:block.End])
	}
	return lines
}

func splitLines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines
}
