package corefile

import (
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/text/marked"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// Draft is a file that has been parsed once, for the blocks of many zones. It takes only the plain
// cases. Config.Put takes all, and says what is wrong.
type Draft struct {
	file   File
	text   marked.Text
	marked map[string]marked.Block
	strays map[string]marked.Block
	// own has the file's blocks without its imports. It is nil if no block can be added.
	own *Index
}

// NewDraft returns one that is safe for concurrent use.
func NewDraft(file File, owns Owns) *Draft {
	d := &Draft{file: file, marked: map[string]marked.Block{}}
	lines, err := linesOf(file)
	if err != nil || checkQuotes(file.Text) != nil {
		return d
	}
	outline, err := readOutline(lines)
	if err != nil {
		return d
	}
	d.text, _ = marked.Parse(file.Text, "#") // linesOf has parsed it.
	for _, block := range d.text.Blocks {
		d.marked[block.Label] = block
	}
	d.own, d.strays = NewIndex(Config{Outline: outline}), straysIn(d.text, outline, owns)
	return d
}

// IsStray reports whether the zone's block has lost its markers.
func (d *Draft) IsStray(zone string) bool {
	_, found := d.strays[zone]
	return found
}

// Try returns the Diff that config.Put would make in the file, which is empty if the text would stay
// as it is. ok is false if only Put can tell. config may be that Around the block's zone.
func (d *Draft) Try(config Config, block Block) (diff []string, ok bool) {
	if d.own == nil || d.IsStray(block.Zone) || strings.ContainsFunc(block.Path, isSyntax) {
		return nil, false
	}
	others := lists.Filter(d.own.Around(block.Zone).Servers, func(s Server) bool { return s.Label != block.Zone })
	if checkInFile(others, block) != nil || config.checkPut(d.file, block) != nil {
		return nil, false
	}
	old, exists := d.marked[block.Zone]
	if !exists {
		opening, closing := d.text.Markers(block.Zone)
		return diffBlock(nil, slices.Concat([]string{opening}, block.lines(), []string{closing})), true
	}

	// Markers around anything but one whole block change how the rest of the file reads.
	body := d.text.Content[old.BodyStart:old.BodyEnd]
	alone, err := Read(body)
	inside := d.own.labelled[block.Zone]
	if err != nil || len(alone.Servers) != 1 || !alone.Servers[0].Braced || len(alone.Imports) > 0 || len(inside) != 1 {
		return nil, false
	}
	diff = diffBlock(splitLines(body), block.lines())
	return diff, len(diff) > 0 || body == d.text.Body(block.lines())
}

// Put returns the file with blocks that Try has taken, each for another zone.
func (d *Draft) Put(blocks []Block) string {
	if len(blocks) == 0 {
		return d.file.Text
	}
	bodies := map[string][]string{}
	for _, block := range blocks {
		bodies[block.Zone] = block.lines()
	}
	return d.text.PutAll(bodies)
}
