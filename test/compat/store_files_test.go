//go:build compat

package compat

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/test/harness"
)

const emptyZone = "; Kept by hand.\n$TTL 300\n@ SOA ns.example.net. hostmaster 1 1h 10m 1w 60\n@ NS ns.example.net.\n"

type zoneFiles struct {
	t   *testing.T
	dir string
}

func newZoneFiles(t *testing.T, dir string) store {
	s := zoneFiles{t, filepath.Join(dir, "zones")}
	harness.WriteFile(t, filepath.Join(s.dir, topZone+".zone"), emptyZone)
	// With no final newline, a block's begin marker has one more word to carry.
	harness.WriteFile(t, filepath.Join(s.dir, "Corefile"), "example.com {\n    file example.com.zone\n}")
	return s
}

func (zoneFiles) url() string   { return "coredns+file://zones" }
func (zoneFiles) env() []string { return nil }

func (s zoneFiles) records(zone string) []string {
	return parseZone(s.t, zone, s.content()[zone+".zone"])
}

func (s zoneFiles) content() map[string]string {
	files, err := os.ReadDir(s.dir)
	if err != nil {
		s.t.Fatal(err)
	}
	content := map[string]string{}
	for _, file := range files {
		if file.Name() != ".dnsctl.lock" {
			content[file.Name()] = harness.ReadFile(s.t, filepath.Join(s.dir, file.Name()))
		}
	}
	return content
}

func (s zoneFiles) replacePlaceholder(name, address string) {
	path := filepath.Join(s.dir, topZone+".zone")
	harness.WriteFile(s.t, path, withAddress(harness.ReadFile(s.t, path), name, address))
}

func parseZone(t *testing.T, zone, text string) []string {
	t.Helper()
	var records []string
	parser := dns.NewZoneParser(strings.NewReader(text), zone+".", zone)
	for record, ok := parser.Next(); ok; record, ok = parser.Next() {
		withoutClass := strings.Replace(record.String(), "\tIN\t", "\t", 1)
		records = append(records, strings.ReplaceAll(withoutClass, "\t", " "))
	}
	if err := parser.Err(); err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return records
}

// withAddress returns a zone file's text with the address in place of the name's placeholder.
func withAddress(text, name, address string) string {
	placeholder := regexp.MustCompile(`(?m)^(` + regexp.QuoteMeta(name) + `\.\s.*)203\.0\.113\.123$`)
	return placeholder.ReplaceAllString(text, "${1}"+address)
}
