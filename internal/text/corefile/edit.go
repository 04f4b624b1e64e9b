package corefile

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/dnsctl/dnsctl/internal/text/marked"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// Settings shape the server blocks that dnsctl writes.
type Settings struct {
	// Port is 0 for CoreDNS's default.
	Port int
	// Plugins are further lines for each block, such as "log" or "cache 30".
	Plugins []string

	// bind holds the lines that are taken over from the main block.
	bind []string
}

// Check refuses settings that would break the Corefile or reach outside the block.
func (s Settings) Check() error {
	if s.Port < 0 || s.Port > 65535 {
		return fmt.Errorf("port %d is not from 1 to 65535", s.Port)
	}
	seen := map[string]bool{}
	for _, plugin := range s.Plugins {
		words := strings.Fields(plugin)
		switch {
		case len(words) == 0 || strings.ContainsFunc(plugin, isSyntax):
			return fmt.Errorf("plugin %q must be a name and its arguments on one line, with no brace, quote or #", plugin)
		case words[0] == "file":
			return fmt.Errorf("plugin %q: dnsctl writes the file line itself", plugin)
		case seen[words[0]]:
			return fmt.Errorf("plugin %q is listed twice", words[0])
		}
		seen[words[0]] = true
	}
	return nil
}

func isSyntax(r rune) bool {
	return strings.ContainsRune(`{}#"\`, r) || !unicode.IsPrint(r)
}

func (s Settings) address(zone string) Address {
	if s.Port == 0 {
		return Address{Zone: zone}
	}
	return Address{zone, strconv.Itoa(s.Port)}
}

// Block is a server block of dnsctl's.
type Block struct {
	Zone string
	// Path is where CoreDNS sees the zone's file.
	Path string
	Settings
}

func (b Block) lines() []string {
	key, file := b.Zone, b.Path
	if port := b.address(b.Zone).Port; port != "" {
		key += ":" + port
	}
	if strings.Contains(file, " ") {
		file = `"` + file + `"`
	}
	// The file plugin looks for a new serial only once a minute unless told otherwise.
	lines := []string{key + " {", "    file " + file + " {", "        reload 2s", "    }"}
	for _, plugin := range slices.Concat(b.bind, lists.Map(b.Plugins, strings.TrimSpace)) {
		lines = append(lines, "    "+plugin)
	}
	return append(lines, "}")
}

func (b Block) servers() []Server {
	outline, _ := Read(strings.Join(b.lines(), "\n")) // Settings.Check keeps the lines readable.
	return outline.Servers
}

// Put returns the Corefile with the block between its markers.
func Put(content string, block Block) (string, error) {
	if strings.ContainsFunc(block.Path, isSyntax) {
		return "", fmt.Errorf("a Corefile cannot name the path %q", block.Path)
	}
	text, err := marked.Parse(content, "#")
	if err != nil {
		return "", err
	}
	if _, isRewritten := text.Find(block.Zone); isRewritten {
		if err := checkRemovable(content, block.Zone); err != nil {
			return "", err
		}
	}
	if err := checkRoom(text, block); err != nil {
		return "", err
	}
	edited := text.Put(block.Zone, block.lines())
	if err := checkStandAlone(edited, block.Zone); err != nil {
		return "", err
	}
	return edited, nil
}

// Remove returns the Corefile without the zone's block.
func Remove(content, zone string, owns Owns) (string, error) {
	text, err := marked.Parse(Claim(content, zone, owns), "#")
	if err == nil {
		err = checkRemovable(text.Content, zone)
	}
	if err != nil {
		return "", err
	}
	return text.Remove(zone), nil
}

// Blank is Remove for a review. It leaves blank lines, so that a message has the lines' numbers of the file as it is.
func Blank(content, zone string, owns Owns) (string, error) {
	if _, err := Remove(content, zone, owns); err != nil {
		return "", err
	}
	return blanked(content, ownBlocks(content, owns)[zone]), nil
}

// checkRoom says why CoreDNS could not read the block after the rest of the text.
func checkRoom(text marked.Text, block Block) error {
	others := text.Content
	if own, ok := text.Find(block.Zone); ok {
		others = blanked(others, own)
	}
	if err := checkQuotes(others); err != nil {
		return err
	}
	outline, err := Read(others)
	if err != nil {
		return err
	}
	return checkInFile(outline.Servers, block)
}

func checkQuotes(content string) error {
	if lines := tokenLines(content + "\nnext"); !slices.Equal(lines[len(lines)-1].words, []string{"next"}) {
		return fmt.Errorf("%s: a quote is never closed, so it would swallow any block added after it", lines[len(lines)-1].Place)
	}
	return nil
}

// checkInFile leaves out the blocks with an import. Where those listen is known only to Config.Put.
func checkInFile(servers []Server, block Block) error {
	return checkBeside(lists.Filter(servers, func(s Server) bool { return !s.Braced || !s.Has("import") }), block)
}

func checkBeside(servers []Server, block Block) error {
	port := block.address(block.Zone).EffectivePort()
	isSame := func(a Address) bool { return a.Zone == block.Zone && a.EffectivePort() == port }
	for _, server := range servers {
		if !server.Braced {
			return fmt.Errorf("%s: this block has no braces, so it would swallow any block added after it; "+
				"put { } around its plugins", server.Place)
		}
		// A running CoreDNS would survive a second block, and then fail to start.
		if slices.ContainsFunc(server.Addresses, isSame) && slices.ContainsFunc(block.servers(), server.mayShareHost) {
			return fmt.Errorf("%s: there is already a block for %s on port %s, and CoreDNS does not start with two; "+
				"remove it, or choose another port", server.Place, block.Zone, port)
		}
	}
	return nil
}

// Put returns the text of one of the configuration's files with the block in it. It refuses a block
// with which CoreDNS would not start, whichever of the files is the cause.
func (c Config) Put(into File, block Block) (string, error) {
	text, err := Put(into.Text, block)
	if err != nil {
		return "", fmt.Errorf("%s: %w", into.Name, err)
	}
	if err := c.checkPut(into, block); err != nil {
		return "", err
	}
	return text, nil
}

func (c Config) checkPut(into File, block Block) error {
	isOther := func(s Server) bool { return s.File != into.Name || s.Label != block.Zone }
	if err := checkBeside(lists.Filter(c.Servers, isOther), block); err != nil {
		return err
	}
	return c.CheckNotImported(block.Path)
}

// CheckNotImported refuses a zone file that CoreDNS would take for a part of its Corefile.
func (c Config) CheckNotImported(zonePath string) error {
	for _, pattern := range c.Patterns {
		if matches, _ := path.Match(pattern, zonePath); matches {
			return fmt.Errorf("%s: import %s would also take in the zone file %s, and CoreDNS would not start; "+
				"narrow the pattern, as in *.server", c.Files[0].Name, pattern, zonePath)
		}
	}
	return nil
}

// With returns the configuration as it is once the blocks, each for another zone, are in it.
func (c Config) With(blocks ...Block) Config {
	replaced := map[string]bool{}
	for _, block := range blocks {
		replaced[block.Zone] = true
	}
	c.Servers = lists.Filter(c.Servers, func(s Server) bool { return !replaced[s.Label] })
	for _, block := range blocks {
		for _, server := range block.servers() {
			server.Place, server.Label = Place{File: "the new block for " + block.Zone}, block.Zone
			c.Servers = append(c.Servers, server)
		}
	}
	return c
}
