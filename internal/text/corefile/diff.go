package corefile

import (
	"maps"
	"slices"

	"github.com/dnsctl/dnsctl/internal/text/marked"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// Diff lists the lines of dnsctl's blocks that an edit removes ("- ") and adds ("+ ").
func Diff(before, after string, owns Owns) []string { return DiffByZone(before, after, owns).Lines() }

// Diffs has the Diff of each zone whose block an edit changes.
type Diffs map[string][]string

// DiffByZone is Diff in its parts.
func DiffByZone(before, after string, owns Owns) Diffs {
	old, next := possibleBlocks(before, owns), possibleBlocks(after, owns)
	diffs := Diffs{}
	for _, zone := range slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(next)) {
		if diff := diffBlock(linesNotIn(next[zone], old[zone]), linesNotIn(old[zone], next[zone])); len(diff) > 0 {
			diffs[zone] = diff
		}
	}
	return diffs
}

// possibleBlocks returns the lines of each zone's marked block and of its lookalikes. One of those counts as dnsctl's
// once the others have gone, and must not then look as if the edit had added it.
func possibleBlocks(content string, owns Owns) map[string][][]string {
	text, _ := marked.Parse(content, "#") // Put and Remove report broken markers.
	places := slices.Clone(text.Blocks)
	for _, alike := range lookalikes(text, outlineOf(text), owns) {
		places = append(places, lists.Map(alike, func(s stray) marked.Block { return s.Block })...)
	}
	blocks := map[string][][]string{}
	for _, place := range places {
		blocks[place.Label] = append(blocks[place.Label], splitLines(content[place.Start:place.End]))
	}
	return blocks
}

// linesNotIn returns the lines of the blocks that have no equal among the others. Each of those stands for one block.
func linesNotIn(others, blocks [][]string) (lines []string) {
	others = slices.Clone(others)
	for _, block := range blocks {
		equal := slices.IndexFunc(others, func(other []string) bool { return slices.Equal(other, block) })
		if equal < 0 {
			lines = append(lines, block...)
		} else {
			others = slices.Delete(others, equal, equal+1)
		}
	}
	return lines
}

// Lines joins the parts in the order of their zones.
func (d Diffs) Lines() (lines []string) {
	for _, zone := range slices.Sorted(maps.Keys(d)) {
		lines = append(lines, d[zone]...)
	}
	return lines
}

// diffBlock leaves out the lines that both sides start or end with.
func diffBlock(removed, added []string) []string {
	for len(removed) > 0 && len(added) > 0 && removed[0] == added[0] {
		removed, added = removed[1:], added[1:]
	}
	for len(removed) > 0 && len(added) > 0 && removed[len(removed)-1] == added[len(added)-1] {
		removed, added = removed[:len(removed)-1], added[:len(added)-1]
	}
	var diff []string
	for _, line := range removed {
		diff = append(diff, "- "+line)
	}
	for _, line := range added {
		diff = append(diff, "+ "+line)
	}
	return diff
}
