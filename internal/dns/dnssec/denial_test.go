package dnssec

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/miekg/dns"
)

func TestCanonicalOrder(t *testing.T) {
	// The example of RFC 4034, 6.1.
	names := strings.Fields(`example. a.example. yljkjljk.a.example. Z.a.example. zABC.a.EXAMPLE. z.example.
		\001.z.example. *.z.example. \200.z.example.`)
	sorted := slices.Clone(names)
	slices.Reverse(sorted)
	slices.SortFunc(sorted, compareNames)
	if !slices.Equal(sorted, names) {
		t.Errorf("got %q", sorted)
	}
}

func parse(t *testing.T, lines ...string) denials {
	t.Helper()
	var found denials
	for _, line := range lines {
		rr, err := dns.NewRR(line)
		if err != nil {
			t.Fatal(err)
		}
		if nsec, ok := rr.(*dns.NSEC); ok {
			found.nsec = append(found.nsec, nsec)
		} else {
			found.nsec3 = append(found.nsec3, rr.(*dns.NSEC3))
		}
	}
	return found
}

// matching is the NSEC3 record of a name in the root zone, and spans nothing that the rows ask about.
func matching(name, types string) string {
	hash := dns.HashName(name, dns.SHA1, 0, "")
	return fmt.Sprintf("%s. NSEC3 1 0 0 - %sV %s", hash, hash[:31], types)
}

func spanningAll(flags int) string {
	return fmt.Sprintf("%s. NSEC3 1 %d 0 - %s A", strings.Repeat("0", 32), flags, strings.Repeat("V", 32))
}

func TestWhatADenialProvesOfADSSet(t *testing.T) {
	for name, row := range map[string]struct {
		records []string
		want    absence
	}{
		"nothing":                           {nil, unproven},
		"an unsigned delegation":            {[]string{"zone. NSEC zz. NS RRSIG NSEC"}, unsignedCut},
		"a DS that was left out":            {[]string{"zone. NSEC zz. NS DS RRSIG NSEC"}, unproven},
		"the child's own top":               {[]string{"zone. NSEC a.zone. NS SOA RRSIG NSEC"}, unproven},
		"an ordinary name":                  {[]string{"zone. NSEC zz. A RRSIG NSEC"}, noCut},
		"compact denial":                    {[]string{`zone. NSEC \000.zone. RRSIG NSEC`}, noCut},
		"an empty non-terminal":             {[]string{"a. NSEC b.zone. A RRSIG NSEC"}, noCut},
		"past the last name":                {[]string{"a. NSEC . A RRSIG NSEC"}, noCut},
		"another span":                      {[]string{"a. NSEC b. A RRSIG NSEC"}, unproven},
		"NSEC3, an unsigned delegation":     {[]string{matching("zone.", "NS")}, unsignedCut},
		"NSEC3, an empty non-terminal":      {[]string{matching("zone.", "")}, noCut},
		"NSEC3, opt-out":                    {[]string{matching(".", "NS SOA"), spanningAll(optOut)}, unsignedCut},
		"NSEC3, no such name":               {[]string{matching(".", "NS SOA"), spanningAll(0)}, noCut},
		"NSEC3, no closest encloser":        {[]string{spanningAll(optOut)}, unproven},
		"NSEC3, nothing for the next label": {[]string{matching(".", "NS SOA")}, unproven},
	} {
		if got := parse(t, row.records...).absenceOfDS("zone"); got != row.want {
			t.Errorf("%s: got %d, want %d", name, got, row.want)
		}
	}
}
