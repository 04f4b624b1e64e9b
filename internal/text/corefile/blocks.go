// Package corefile reads a Corefile with CoreDNS's own tokeniser, follows its imports, and edits
// dnsctl's marked server blocks in it. It opens no file itself and expands no variable.
package corefile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/coredns/caddy/caddyfile"

	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// Place is a line of a file. File is "" in a text that was read by itself, and Line is 0 for a
// block that is still to be written.
type Place struct {
	File string
	Line int
}

func (p Place) String() string {
	switch {
	case p.File == "":
		return fmt.Sprintf("line %d", p.Line)
	case p.Line == 0:
		return p.File
	}
	return fmt.Sprintf("%s: line %d", p.File, p.Line)
}

// Server is one server block.
type Server struct {
	Place
	// Keys are the words before the opening brace, such as "dns://example.com:53".
	Keys []string
	// Addresses are what the keys stand for over plain DNS.
	Addresses []Address
	Plugins   []Plugin
	// Braced is false for the short form, whose block runs to the end of the file.
	Braced bool
	// Label is that of the markers around the block, if Load found any.
	Label string

	lastLine int
}

// Plugin is one use of a plugin in a server block.
type Plugin struct {
	Place
	Name      string
	Arguments []string
	// Options are the words of each line between its braces.
	Options [][]string

	lastLine int
}

// Option returns the words after an option's name, on all of its lines, and whether it is there.
func (p Plugin) Option(name string) (words []string, found bool) {
	for _, option := range p.Options {
		if option[0] == name {
			words, found = append(words, option[1:]...), true
		}
	}
	return words, found
}

// Named returns the block's uses of a plugin.
func (s Server) Named(plugin string) []Plugin {
	return lists.Filter(s.Plugins, func(p Plugin) bool { return p.Name == plugin })
}

// Has reports whether the block uses a plugin.
func (s Server) Has(plugin string) bool {
	return slices.ContainsFunc(s.Plugins, func(p Plugin) bool { return p.Name == plugin })
}

// Arguments returns the words that follow a plugin's name, on all of its lines.
func (s Server) Arguments(plugin string) []string {
	var arguments []string
	for _, p := range s.Named(plugin) {
		arguments = append(arguments, p.Arguments...)
	}
	return arguments
}

// Outline is what a Corefile defines at its top level.
type Outline struct {
	Servers []Server
	// Imports are the patterns of the import lines that stand outside any block.
	Imports []string
}

// Uses reports whether any block has the plugin.
func (o Outline) Uses(plugin string) bool {
	return slices.ContainsFunc(o.Servers, func(s Server) bool { return s.Has(plugin) })
}

// Read returns the outline of one file, with its imports as they are written.
func Read(content string) (Outline, error) {
	return readOutline(tokenLines(content))
}

func readOutline(lines []line) (Outline, error) {
	var outline Outline
	for len(lines) > 0 {
		if first := lines[0].words; first[0] == "import" {
			outline.Imports = append(outline.Imports, first[1:]...)
			lines = lines[1:]
			continue
		}
		server, rest, err := readServer(lines)
		if err != nil {
			return Outline{}, err
		}
		outline.Servers, lines = append(outline.Servers, server), rest
	}
	return outline, nil
}

type line struct {
	Place
	words []string
	// dir is the directory of the line's file, and label that of the markers around it.
	dir, label string
}

// tokenLines groups the tokens by line, with each brace as a line of its own.
func tokenLines(content string) []line {
	var lines []line
	tokens := caddyfile.NewDispenser("Corefile", strings.NewReader(content))
	for tokens.Next() {
		last := len(lines) - 1
		if last < 0 || lines[last].Line != tokens.Line() || isBrace(tokens.Val()) || isBrace(lines[last].words[0]) {
			lines, last = append(lines, line{Place: Place{Line: tokens.Line()}}), last+1
		}
		lines[last].words = append(lines[last].words, tokens.Val())
	}
	return lines
}

func isBrace(word string) bool { return word == "{" || word == "}" }

func readServer(lines []line) (Server, []line, error) {
	server := Server{Place: lines[0].Place, Label: lines[0].label}
	for more := true; more && len(lines) > 0 && !isBrace(lines[0].words[0]); lines = lines[1:] {
		for _, word := range lines[0].words {
			word, more = strings.CutSuffix(word, ",")
			server.Keys = append(server.Keys, word)
			server.Addresses = append(server.Addresses, addressesOf(word)...)
		}
	}
	server.Braced = len(lines) > 0 && lines[0].words[0] == "{"
	if server.Braced {
		lines = lines[1:]
	}
	depth := 0
	for i, l := range lines {
		switch word := l.words[0]; {
		case word == "{":
			depth++
		case word == "}" && depth > 0:
			depth--
			if len(server.Plugins) > 0 {
				server.Plugins[len(server.Plugins)-1].lastLine = l.Line
			}
		case word == "}" && server.Braced:
			server.lastLine = l.Line
			return server, lines[i+1:], nil
		case word == "}":
			return Server{}, nil, fmt.Errorf("%s: this } closes nothing", l.Place)
		case depth == 0:
			server.Plugins = append(server.Plugins, Plugin{Place: l.Place, Name: word, Arguments: l.words[1:]})
		case len(server.Plugins) > 0:
			plugin := &server.Plugins[len(server.Plugins)-1]
			plugin.Options = append(plugin.Options, l.words)
		}
	}
	if server.Braced || depth > 0 {
		return Server{}, nil, fmt.Errorf("%s: this block is never closed", server.Place)
	}
	return server, nil, nil
}
