package zonetext_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/internal/text/zonetext"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

const soa = "@ 60 IN SOA ns hostmaster 7 1h 10m 1w 60\n"

var (
	source = zonetext.Source{Origin: "example.com", Path: "zone"}
	api    = &dnsprovider.RecordSet{Name: "api.example.com", Type: "A", TTL: 10, Values: []string{"192.0.2.1"}}
)

func apply(content string, change dnsprovider.Change) (string, error) {
	zone, err := zonetext.Parse(content, source)
	if err != nil {
		return "", err
	}
	return zone.Apply([]dnsprovider.Change{change})
}

func TestAddingAndRemovingChangesOnlyTheSerial(t *testing.T) {
	for content, serials := range map[string][2]string{
		soa:                                   {" 7 ", " 9 "},
		strings.TrimSpace(soa):                {" 7 ", " 9 "},
		soa + "; a last comment":              {" 7 ", " 9 "},
		soa + "$ORIGIN other.example.com.\n":  {" 7 ", " 9 "},
		soa + "$GENERATE 1-3 h$ A 10.0.0.$\n": {" 7 ", " 9 "},
		"$TTL 1h\r\n@ soa soa soa (\r\n;7 8\r\n\t41\r\n 41 41 41 41)\r\n NS ns": {"\t41", "\t43"},
		"; SOA a b 5\nEXAMPLE.com. 60 SOA ns a\\;b 5 5 5 5 5\n":                 {`\;b 5`, `\;b 7`},
		"@ 60 SOA ns h 4294967294 1 1 1 1\n":                                    {"4294967294", "1"},
	} {
		added, err := apply(content, dnsprovider.Change{New: api})
		if err != nil {
			t.Errorf("%q: %v", content, err)
			continue
		}
		if crlf := strings.Count(added, "\r\n"); crlf > 0 && crlf != strings.Count(added, "\n") {
			t.Errorf("mixed line endings in %q", added)
		}
		removed, err := apply(added, dnsprovider.Change{Old: api})
		if want := strings.Replace(content, serials[0], serials[1], 1); err != nil || removed != want {
			t.Errorf("got %q, %v\nwant %q", removed, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	const block = "; dnsctl:begin records\na.example.com. 99 IN A 192.0.2.9\n; dnsctl:end records\n"
	for content, want := range map[string]string{
		"":                                   "no SOA record",
		"\ufeff" + soa:                       "byte-order mark",
		"\xff\xfe@\x00":                      "UTF-16",
		soa + soa:                            "line 2: a second SOA",
		"$ORIGIN other.org.\n" + soa:         "the SOA record is for other.org",
		soa + "; dnsctl:begin records\n":     `line 2: the marker "dnsctl:begin records" has no "dnsctl:end records"`,
		soa + "; dnsctl:end records\n":       "has no",
		soa + block + block:                  "a second block",
		soa + "; dnsctl:begin records v9\n":  "newer dnsctl",
		soa + block + "  60 TXT inherited\n": "zone:5: this record takes its name or TTL from dnsctl's block",
		soa + block + "www A 192.0.2.80\n":   "zone:5: this record takes its name or TTL from dnsctl's block",
		soa + block + "www A 192.0.2.80":     "zone:5: this record takes its name or TTL from dnsctl's block",
		"@ 60 SOA ns h(7 7 7 7 7 7)\n":       "zone:1: dnsctl cannot tell which word of the SOA record is its serial",
		"@ 60 SOA ns h (7\n7 7 7 7 7)\n":     "the SOA serial is not written out",
		"@ 60 SOA ns ( h\n7 7 7 7 7 7)\n":    "zone:2: dnsctl cannot tell which word of the SOA record is its serial",
		soa + "API 10 CNAME elsewhere\n":     "CNAME beside other records",
	} {
		if _, err := apply(content, dnsprovider.Change{New: api}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", content, err, want)
		}
	}
}

func TestIncludedRecordsAreSeenAndLeftAlone(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "more"), []byte("api 10 A 192.0.2.1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	zone, err := zonetext.Parse(soa+"$INCLUDE more\n",
		zonetext.Source{Origin: "example.com", Path: filepath.Join(dir, "zone"), Includes: true})
	if err != nil {
		t.Fatal(err)
	}
	if sets := zone.Get([]string{api.Name}); len(sets) != 1 || !sets[0].Equal(api) || sets[0].ReadOnly == "" {
		t.Errorf("got %+v, want a read-only %v", sets, api)
	}
}

func TestAZoneIsParsedAgainOnlyIfItMayHaveChanged(t *testing.T) {
	dir := t.TempDir()
	source := zonetext.Source{Origin: "example.com", Path: filepath.Join(dir, "zone"), Includes: true}
	var zone *zonetext.Zone
	for i, step := range []struct {
		text, included, want string
		isKept               bool
	}{
		{"api 10 A 192.0.2.1\n", "", "192.0.2.1", false},
		{"api 10 A 192.0.2.1\n", "", "192.0.2.1", true},
		{"api 10 A 192.0.2.2\n", "", "192.0.2.2", false},
		{"$INCLUDE more\n", "api 10 A 192.0.2.3\n", "192.0.2.3", false},
		{"$INCLUDE more\n", "api 10 A 192.0.2.4\n", "192.0.2.4", false},
	} {
		if err := os.WriteFile(filepath.Join(dir, "more"), []byte(step.included), 0o600); err != nil {
			t.Fatal(err)
		}
		next, err := zonetext.Reparse(zone, soa+step.text, source)
		if err != nil {
			t.Fatal(err)
		}
		if got := next.Get([]string{api.Name})[0].Values[0]; got != step.want || (next == zone) != step.isKept {
			t.Errorf("step %d: got %s, kept %t; want %s, %t", i, got, next == zone, step.want, step.isKept)
		}
		zone = next
	}
}

func TestAnUnknownTypeIsReadAsRFC3597WritesIt(t *testing.T) {
	zone, err := zonetext.Parse(soa+`api 10 TYPE65300 \# 2 abcd`, source)
	if err != nil {
		t.Fatal(err)
	}
	if set := zone.Get([]string{api.Name})[0]; set.Type != "TYPE65300" || set.Values[0] != `\# 2 abcd` {
		t.Errorf("got %+v", set)
	}
}

func TestBelowGoesByWholeLabels(t *testing.T) {
	zone, err := zonetext.Parse(soa+"xa TXT 1\nb.a TXT 1\nA TXT 1\n-a TXT 1\n*.b.a TXT 1\na.b TXT 1\nb.a A 192.0.2.1\n", source)
	if err != nil {
		t.Fatal(err)
	}
	for domain, want := range map[string]string{
		"a.example.com":   "*.b.a a b.a b.a ",
		"b.example.com":   "a.b ",
		"x.a.example.com": "",
		"":                "*.b.a -a a.b a b.a b.a example.com xa ",
	} {
		got := ""
		for _, set := range zone.Below(domain) {
			got += strings.TrimSuffix(set.Name, ".example.com") + " "
		}
		if got != want {
			t.Errorf("below %q: got %q, want %q", domain, got, want)
		}
	}
}

func TestFormatOneOpens(t *testing.T) {
	content, err := os.ReadFile("testdata/v1.zone")
	if err != nil {
		t.Fatal(err)
	}
	zone, err := zonetext.Parse(string(content), zonetext.Source{Origin: "k8s.example.com"})
	if err != nil {
		t.Fatal(err)
	}
	sets := zone.Contents()
	for _, set := range sets {
		if set.ReadOnly != "" {
			t.Errorf("%s: %s", set.Name, set.ReadOnly)
		}
	}
	if !zone.Marked() || len(sets) != 6 {
		t.Errorf("marked %t with %d sets, want a marked zone with 6", zone.Marked(), len(sets))
	}
}

func FuzzEditKeepsTheUsersText(f *testing.F) {
	f.Add(soa + "www A 192.0.2.80")
	f.Add("$TTL 1h\r\n@ SOA ns h ( 1 ; serial\r\n 2 3 4 5 )\r\n TXT \"a ; b\" (\r\n c )\r\n")
	digits := regexp.MustCompile(`\d+`)
	f.Fuzz(func(t *testing.T, content string) {
		added, err := apply(content, dnsprovider.Change{New: api})
		if err != nil || strings.Contains(content, "dnsctl:") {
			return
		}
		removed, err := apply(added, dnsprovider.Change{Old: api})
		if err != nil || digits.ReplaceAllString(removed, "N") != digits.ReplaceAllString(content, "N") {
			t.Errorf("got %q, %v", removed, err)
		}
	})
}
