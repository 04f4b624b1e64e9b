package corefile

import (
	"maps"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/text/marked"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// Draft is a file that has been parsed once, for the blocks of many zones. It takes only the plain
// cases. Config.Put and Remove take all, and say what is wrong.
type Draft struct {
	file   File
	text   marked.Text
	marked map[string]marked.Block
	pairs  map[string]markerPair
	strays map[string]stray
	// misplaced has the markers that stand inside a server block. No edit at one of those is plain.
	misplaced misplacedMarkers
	// own has the file's blocks without its imports.
	own *Index
	// With a markerErr no edit is plain. With one of the others only a removal is.
	markerErr, braceErr, quoteErr error
}

// NewDraft returns one that is safe for concurrent use.
func NewDraft(file File, owns Owns) *Draft {
	d := &Draft{file: file, marked: map[string]marked.Block{}}
	d.text, d.markerErr = marked.Parse(file.Text, "#")
	if d.markerErr != nil {
		return d
	}
	for _, block := range d.text.Blocks {
		d.marked[block.Label] = block
	}
	lines, _ := linesOf(file) // Only its markers can be at fault.
	outline, err := readOutline(lines)
	d.braceErr, d.quoteErr = err, checkQuotes(file.Text)
	d.pairs = markerLines(d.text)
	d.strays, d.misplaced = straysIn(d.text, outline, owns), findMisplaced(d.text, outline, d.pairs)
	d.own = NewIndex(Config{Outline: outline})
	return d
}

// Text returns the file as it was read.
func (d *Draft) Text() string { return d.file.Text }

// IsBroken reports whether a brace or a quote lacks its pair.
func (d *Draft) IsBroken() bool { return d.braceErr != nil || d.quoteErr != nil }

// Try returns the Diff that config.Put would make in the file, which is empty if the text would stay
// as it is. ok is false if only Put can tell. config may be that Around the block's zone.
func (d *Draft) Try(config Config, block Block) (diff []string, ok bool) {
	if d.IsStray(block.Zone) || !d.hasRoom(config, block) {
		return nil, false
	}
	old, exists := d.marked[block.Zone]
	if !exists {
		opening, closing := d.text.Markers(block.Zone)
		standsAlone := d.misplaced.around[d.text.PlaceFor(block.Zone)] == nil
		return diffBlock(nil, slices.Concat([]string{opening}, block.lines(), []string{closing})), standsAlone
	}

	if !d.holdsOneServer(old) {
		return nil, false
	}
	body := d.text.Content[old.BodyStart:old.BodyEnd]
	diff = diffBlock(splitLines(body), block.lines())
	return diff, len(diff) > 0 || body == d.text.Body(block.lines())
}

func (d *Draft) hasRoom(config Config, block Block) bool {
	return d.canJudge(block) && d.quoteErr == nil && d.checkInFile(block) == nil && config.checkPut(d.file, block) == nil
}

func (d *Draft) canJudge(block Block) bool {
	return d.markerErr == nil && d.braceErr == nil && !strings.ContainsFunc(block.Path, isSyntax)
}

func (d *Draft) checkInFile(block Block) error {
	inFile := d.Claimed(d.own.Around(block.Zone), block.Zone)
	return checkInFile(lists.Filter(inFile.Servers, func(s Server) bool { return s.Label != block.Zone }), block)
}

// holdsOneServer is false of markers around anything but one whole server block for their own zone.
func (d *Draft) holdsOneServer(block marked.Block) bool {
	alone, err := Read(d.text.Content[block.BodyStart:block.BodyEnd])
	if err != nil || len(alone.Servers) != 1 || len(alone.Imports) > 0 {
		return false
	}
	server := alone.Servers[0]
	if !server.Braced || server.isSnippet() || server.isForAnotherZone(block.Label) {
		return false
	}
	if d.IsBroken() {
		// A broken file may not show the block at all, which can still be removed from it.
		return d.misplaced.cutting[block.Label] == nil
	}
	return len(d.own.labelled[block.Label]) == 1
}

// Put returns the file with blocks that Try or TryClaiming has taken, each for another zone.
func (d *Draft) Put(blocks []Block) string {
	if len(blocks) == 0 {
		return d.file.Text
	}
	bodies := map[string][]string{}
	for _, block := range blocks {
		bodies[block.Zone] = block.lines()
	}
	return d.claiming(slices.Collect(maps.Keys(bodies))).PutAll(bodies)
}

// TryRemove returns the Diff that Remove would make in the file. ok is false if only Remove can tell.
func (d *Draft) TryRemove(zone string) (diff []string, ok bool) {
	if d.markerErr != nil {
		return nil, false
	}
	if d.IsStray(zone) {
		return diffBlock(d.linesOf(d.strays[zone].Block), nil), d.canClaim(zone)
	}
	old, exists := d.marked[zone]
	if !exists {
		return nil, true
	}
	if !d.holdsOneServer(old) {
		return nil, false
	}
	return diffBlock(d.linesOf(old), nil), true
}

func (d *Draft) linesOf(block marked.Block) []string {
	return splitLines(d.text.Content[block.Start:block.End])
}

// Remove returns the file without the blocks of zones that TryRemove has taken. Those with no markers go first.
func (d *Draft) Remove(zones []string) string {
	if len(zones) == 0 {
		return d.file.Text
	}
	isMarked := func(zone string) bool { return !d.IsStray(zone) }
	return d.claiming(zones).RemoveAll(slices.Concat(lists.Filter(zones, d.IsStray), lists.Filter(zones, isMarked)))
}
