// Package corefile reads a Corefile with CoreDNS's own tokeniser and edits dnsctl's marked server
// blocks in it. It opens no file and expands no variable.
package corefile

import (
	"fmt"
	"strings"

	"github.com/coredns/caddy/caddyfile"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
)

// Server is one server block.
type Server struct {
	Line int
	// Keys are the words before the opening brace, such as "dns://example.com:53".
	Keys []string
	// Plugins holds each plugin's name and the arguments on its line.
	Plugins [][]string
	// Braced is false for the short form, whose block runs to the end of the file.
	Braced bool
}

// Outline is what a Corefile defines at its top level.
type Outline struct {
	Servers []Server
	// Imports are the patterns of the import lines that stand outside any block.
	Imports []string
}

// Read returns the outline of a Corefile.
func Read(content string) (Outline, error) {
	var outline Outline
	lines := tokenLines(content)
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
	number int
	words  []string
}

// tokenLines groups the tokens by line, with each brace as a line of its own.
func tokenLines(content string) []line {
	var lines []line
	tokens := caddyfile.NewDispenser("Corefile", strings.NewReader(content))
	for tokens.Next() {
		last := len(lines) - 1
		if last < 0 || lines[last].number != tokens.Line() || isBrace(tokens.Val()) || isBrace(lines[last].words[0]) {
			lines, last = append(lines, line{number: tokens.Line()}), last+1
		}
		lines[last].words = append(lines[last].words, tokens.Val())
	}
	return lines
}

func isBrace(word string) bool { return word == "{" || word == "}" }

func readServer(lines []line) (Server, []line, error) {
	server := Server{Line: lines[0].number}
	for more := true; more && len(lines) > 0 && !isBrace(lines[0].words[0]); lines = lines[1:] {
		for _, word := range lines[0].words {
			word, more = strings.CutSuffix(word, ",")
			server.Keys = append(server.Keys, word)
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
		case word == "}" && server.Braced:
			return server, lines[i+1:], nil
		case word == "}":
			return Server{}, nil, fmt.Errorf("line %d: this } closes nothing", l.number)
		case depth == 0:
			server.Plugins = append(server.Plugins, l.words)
		}
	}
	if server.Braced || depth > 0 {
		return Server{}, nil, fmt.Errorf("line %d: this block is never closed", server.Line)
	}
	return server, nil, nil
}

// Address is the zone and port that a server block's key stands for.
type Address struct {
	Zone string
	// Port is "" where the key leaves it to CoreDNS's default.
	Port string
}

// Addresses returns what the block serves over plain DNS.
func (s Server) Addresses() []Address {
	var addresses []Address
	for _, key := range s.Keys {
		key = strings.TrimPrefix(key, "dns://")
		if strings.Contains(key, "://") || strings.HasPrefix(key, "(") {
			continue
		}
		zone, port, _ := strings.Cut(key, ":")
		addresses = append(addresses, Address{dnsname.Canonical(zone), port})
	}
	return addresses
}
