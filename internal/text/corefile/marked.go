package corefile

import (
	"maps"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/text/marked"
)

// ReadUnmarked returns the outline of all but dnsctl's blocks.
func ReadUnmarked(content string) (Outline, error) {
	text, err := marked.Parse(content, "#")
	if err != nil {
		return Outline{}, err
	}
	return Read(blanked(content, text.Blocks...))
}

// blanked puts blank lines in place of blocks, which keeps the line numbers.
func blanked(content string, blocks ...marked.Block) string {
	for _, block := range slices.Backward(blocks) {
		content = content[:block.Start] + strings.Repeat("\n", strings.Count(content[block.Start:block.End], "\n")) + content[block.End:]
	}
	return content
}

// Files returns the file from which each marked block serves its zone.
func Files(content string) map[string]string {
	files := map[string]string{}
	text, _ := marked.Parse(content, "#") // Put and Remove report broken markers.
	for _, block := range text.Blocks {
		outline, _ := Read(content[block.BodyStart:block.BodyEnd])
		if len(outline.Servers) == 1 && len(outline.Servers[0].Arguments("file")) == 1 {
			files[block.Label] = outline.Servers[0].Arguments("file")[0]
		}
	}
	return files
}

// Restore returns the Corefile with the zone's marked block as it was in an earlier one.
func Restore(content, earlier, zone string) (string, error) {
	text, err := marked.Parse(content, "#")
	if err != nil {
		return "", err
	}
	if lines := blockLines(earlier)[zone]; lines != nil {
		return text.Put(zone, lines[1:len(lines)-1]), nil
	}
	return text.Remove(zone), nil
}

// blockLines returns each block's lines, with its markers.
func blockLines(content string) map[string][]string {
	blocks := map[string][]string{}
	text, _ := marked.Parse(content, "#") // The callers' texts have been through Put or Remove.
	for _, block := range text.Blocks {
		for line := range strings.Lines(content[block.Start:block.End]) {
			blocks[block.Label] = append(blocks[block.Label], strings.TrimRight(line, "\r\n"))
		}
	}
	return blocks
}

// Diff lists the lines of marked blocks that an edit removes ("- ") and adds ("+ ").
func Diff(before, after string) []string {
	old, next := blockLines(before), blockLines(after)
	var diff []string
	labels := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(next))
	slices.Sort(labels)
	for _, label := range slices.Compact(labels) {
		removed, added := old[label], next[label]
		for len(removed) > 0 && len(added) > 0 && removed[0] == added[0] {
			removed, added = removed[1:], added[1:]
		}
		for len(removed) > 0 && len(added) > 0 && removed[len(removed)-1] == added[len(added)-1] {
			removed, added = removed[:len(removed)-1], added[:len(added)-1]
		}
		for _, line := range removed {
			diff = append(diff, "- "+line)
		}
		for _, line := range added {
			diff = append(diff, "+ "+line)
		}
	}
	return diff
}
