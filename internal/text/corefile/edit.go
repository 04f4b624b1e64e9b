package corefile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/dnsctl/dnsctl/internal/text/marked"
)

const defaultPort = "53"

// Settings shape the server blocks that dnsctl writes.
type Settings struct {
	// Port is 0 for CoreDNS's default.
	Port int
	// Plugins are further lines for each block, such as "log" or "cache 30".
	Plugins []string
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

// Put returns the Corefile with one marked block that serves the zone from the file at path.
func Put(content, zone, path string, settings Settings) (string, error) {
	if strings.ContainsFunc(path, isSyntax) {
		return "", fmt.Errorf("a Corefile cannot name the path %q", path)
	}
	text, err := marked.Parse(content, "#")
	if err != nil {
		return "", err
	}
	if err := checkRoom(text, zone, settings); err != nil {
		return "", err
	}

	key := zone
	if port := settings.address(zone).Port; port != "" {
		key += ":" + port
	}
	if strings.Contains(path, " ") {
		path = `"` + path + `"`
	}
	// The file plugin looks for a new serial only once a minute unless told otherwise.
	lines := []string{key + " {", "    file " + path + " {", "        reload 2s", "    }"}
	for _, plugin := range settings.Plugins {
		lines = append(lines, "    "+strings.TrimSpace(plugin))
	}
	return text.Put(zone, append(lines, "}")), nil
}

// Remove returns the Corefile without the zone's marked block.
func Remove(content, zone string) (string, error) {
	text, err := marked.Parse(content, "#")
	return text.Remove(zone), err
}

// checkRoom looks at everything but the zone's own block.
func checkRoom(text marked.Text, zone string, settings Settings) error {
	others := text.Content
	if block, ok := text.Find(zone); ok {
		others = blanked(others, block)
	}
	return CheckBeside(others, zone, settings)
}

// CheckBeside says why CoreDNS could not read a block for the zone after this text.
func CheckBeside(content, zone string, settings Settings) error {
	if lines := tokenLines(content + "\nnext"); !slices.Equal(lines[len(lines)-1].words, []string{"next"}) {
		return fmt.Errorf("line %d: a quote is never closed, so it would swallow any block added after it", lines[len(lines)-1].number)
	}
	outline, err := Read(content)
	if err != nil {
		return err
	}
	for _, server := range outline.Servers {
		if !server.Braced {
			return fmt.Errorf("line %d: this block has no braces, so it would swallow any block added after it; "+
				"put { } around its plugins", server.Line)
		}
	}
	return outline.CheckFree(zone, settings)
}

// CheckFree refuses a second block for a zone and port. A running CoreDNS would survive that, and
// then fail to start.
func (o Outline) CheckFree(zone string, settings Settings) error {
	port := cmp.Or(settings.address(zone).Port, defaultPort)
	for _, server := range o.Servers {
		if slices.ContainsFunc(server.Addresses(), func(a Address) bool { return a.Zone == zone && cmp.Or(a.Port, defaultPort) == port }) {
			return fmt.Errorf("line %d: there is already a block for %s on port %s, and CoreDNS does not start with two; "+
				"remove it, or choose another port", server.Line, zone, port)
		}
	}
	return nil
}
