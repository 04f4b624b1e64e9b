package observe_test

import (
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

func records(lines ...string) rrset.ByName {
	var sets []dnsprovider.RecordSet
	for _, line := range lines {
		name, recordType, _ := strings.Cut(line, " ")
		sets = append(sets, dnsprovider.RecordSet{Name: name, Type: recordType})
	}
	return rrset.Index(sets)
}

func TestWhichNameAnswers(t *testing.T) {
	held := records("*.z A", "*.c.z A", "host.c.z TXT", "deep.empty.c.z A")
	held["absent.c.z"] = nil
	tree := observe.TreeOf(held)
	for name, want := range map[string]string{
		"host.c.z":     "host.c.z",
		"empty.c.z":    "empty.c.z",
		"absent.c.z":   "*.c.z",
		"a.b.c.z":      "*.c.z",
		"x.host.c.z":   "*.host.c.z",
		"x.empty.c.z":  "*.empty.c.z",
		"beside-top.z": "beside-top.z",
	} {
		if got := tree.Source(name, "c.z"); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestCuts(t *testing.T) {
	held := records("z NS", "cut.z NS", "moved.z DNAME")
	for name, want := range map[string]string{"z": "", "x.z": "", "cut.z": "NS", "a.b.cut.z": "NS", "moved.z": "", "x.moved.z": "DNAME"} {
		got := ""
		for _, cut := range observe.Cuts(held, "z", name) {
			got += cut.Type
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
