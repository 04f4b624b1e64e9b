package zoneplan_test

import (
	"errors"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/zoneplan"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

const ownNS = "k.dev.z NS ns1.net ns2.net"

// sets reads "NAME TYPE VALUE...", with a semicolon between sets.
func sets(text string) []dnsprovider.RecordSet {
	var all []dnsprovider.RecordSet
	for line := range strings.SplitSeq(text, ";") {
		if words := strings.Fields(line); len(words) > 0 {
			all = append(all, dnsprovider.RecordSet{Name: words[0], Type: words[1], TTL: 300, Values: words[2:]})
		}
	}
	return all
}

// zoneUnder returns the zone k.dev.z, which dnsctl created, under a parent z that holds these sets.
func zoneUnder(parent string, change func(*observe.Zone)) observe.Zone {
	zone := observe.Zone{
		Zone:    dnsprovider.Zone{ID: "Z1", Name: "k.dev.z", Marked: true},
		Servers: observe.Servers{Names: []string{"ns1.net", "ns2.net"}},
		Parent:  &observe.Parent{Zone: dnsprovider.Zone{ID: "Z0", Name: "z"}, Records: rrset.Index(sets(parent))},
	}
	if change != nil {
		change(&zone)
	}
	return zone
}

func withGlue(zone *observe.Zone) {
	zone.Servers = observe.Servers{
		Names: []string{"ns.k.dev.z"}, Addresses: map[string][]netip.Addr{"ns.k.dev.z": {netip.MustParseAddr("192.0.2.53")}},
	}
}

func holding(text string) func(*observe.Zone) {
	return func(zone *observe.Zone) { zone.Records, zone.Contents = rrset.Index(sets(text)), sets(text) }
}

func describe(mark string, findings []finding.Finding) (words []string) {
	for _, f := range findings {
		words = append(words, mark+f.Type+":"+string(f.Reason))
	}
	return words
}

func TestDelegation(t *testing.T) {
	for _, row := range []struct {
		name, parent string
		change       func(*observe.Zone)
		replace      bool
		want         string
	}{
		{name: "a new one", want: "+NS"},
		{name: "with glue", change: withGlue, want: "+NS +A"},
		{name: "one that is in place", parent: ownNS + "; old.k.dev.z A 192.0.2.1"},
		{name: "another zone's", parent: "k.dev.z NS old.net", want: "!NS:not-ours"},
		{name: "another zone's, replaced", parent: "k.dev.z NS old.net", replace: true, want: "+NS"},
		{name: "another zone's DS", parent: "k.dev.z NS old.net; k.dev.z DS 1", replace: true, want: "+NS !DS:untouchable"},
		{name: "a cut further up", parent: "dev.z NS other.net", want: "+NS !NS:hidden"},
		{name: "it would hide a set", parent: "x.k.dev.z A 192.0.2.1", want: "+NS !A:hidden"},
		{
			name: "that the child has otherwise", parent: "x.k.dev.z A 192.0.2.1", change: holding("x.k.dev.z A 192.0.2.2"),
			want: "+NS !A:hidden",
		},
		{
			name: "that the child has too", parent: "x.k.dev.z A 192.0.2.1; _dnsctl.k.dev.z TXT v",
			change: holding("x.k.dev.z A 192.0.2.1"), want: "+NS",
		},
		{name: "servers that lead nowhere", change: func(z *observe.Zone) { z.Servers.Names = []string{"localhost"} }, want: "error"},
		{name: "a server that lacks glue", change: func(z *observe.Zone) { z.Servers.Names = []string{"ns.k.dev.z"} }, want: "error"},
		{name: "a read-only parent", change: func(z *observe.Zone) { z.Parent.ReadOnly = "it is signed" }, want: "error"},
		{name: "a parent that could not be read", change: func(z *observe.Zone) { z.Parent.Err = errors.New("denied") }, want: "error"},
	} {
		delegation := zoneplan.PlanDelegation(zoneUnder(row.parent, row.change), row.replace)
		var words []string
		for _, change := range delegation.Changes {
			words = append(words, "+"+change.New.Type)
		}
		words = append(words, describe("!", delegation.Conflicts)...)
		if delegation.Err != nil {
			words = append(words, "error")
		}
		if got := strings.Join(words, " "); got != row.want {
			t.Errorf("%s: got %q, want %q", row.name, got, row.want)
		}
	}
}

func TestAZoneAndItsDelegationGoTogether(t *testing.T) {
	const stays = "?:zone-in-use"
	isGone := func(z *observe.Zone) { z.ID = "" }
	noParent := &observe.ZoneError{Missing: true}
	patient := zoneplan.Departure{Wait: time.Hour, Leaving: map[rrset.Key]bool{{Name: "api.k.dev.z", Type: "A"}: true}}
	for _, row := range []struct {
		name, parent string
		change       func(*observe.Zone)
		departure    *zoneplan.Departure
		want         string
	}{
		{name: "both", parent: ownNS, change: holding("api.k.dev.z A 192.0.2.1"), want: "-NS -zone"},
		{name: "and the glue", parent: "k.dev.z NS ns.k.dev.z; ns.k.dev.z A 192.0.2.53", change: withGlue, want: "-NS -A -zone"},
		{name: "before the TTL has passed", parent: ownNS, departure: &zoneplan.Departure{Wait: time.Minute}, want: "-NS -zone warning"},
		{name: "no delegation", want: "-zone warning"},
		{name: "no parent at this provider", change: func(z *observe.Zone) { z.Parent.Err = noParent }, want: "-zone warning"},
		{name: "another zone's delegation stays", parent: "k.dev.z NS other.net", want: "-zone"},
		{name: "a private zone has none", change: func(z *observe.Zone) { z.Private, z.Parent = true, nil }, want: "-zone"},

		{name: "dnsctl did not create it", parent: ownNS, change: func(z *observe.Zone) { z.Marked = false }, want: stays},
		{name: "something else is in it", parent: ownNS, change: holding("www.k.dev.z A 192.0.2.1"), want: stays},
		{name: "its NS set names others too", parent: ownNS + " other.net", want: stays},
		{name: "it has a DS set", parent: ownNS + "; k.dev.z DS 1", want: stays},
		{
			name: "its parent is read-only", parent: ownNS, change: func(z *observe.Zone) { z.Parent.ReadOnly = "it is signed" },
			want: stays,
		},
		{name: "it was delegated from elsewhere", change: func(z *observe.Zone) { z.ForeignParent = true }, want: stays},
		{name: "its parent is delegated elsewhere", parent: "dev.z NS other.net", want: stays},
		{name: "its parent could not be read", change: func(z *observe.Zone) { z.Parent.Err = errors.New("denied") }, want: "error"},
		{
			name:   "the named provider has no parent",
			change: func(z *observe.Zone) { z.Parent.Err, z.Parent.Foreign = noParent, true }, want: "error",
		},

		{name: "both are gone", change: isGone},
		{name: "the NS set has outlived it", parent: ownNS, change: isGone, want: "!NS:dangling"},
		{name: "and is adopted", parent: ownNS, change: isGone, departure: &zoneplan.Departure{Adopt: []string{"k.dev.z"}}, want: "-NS"},
		{
			name: "this may be the parent of a zone that is gone", change: holding("c.k.dev.z NS old.net"),
			departure: &zoneplan.Departure{Unsure: []string{"c.k.dev.z"}}, want: "?NS:dangling =:nothing-owned",
		},
	} {
		departure := patient
		if row.departure != nil {
			departure = *row.departure
		}
		if got := describeTeardown(zoneplan.PlanTeardown(zoneUnder(row.parent, row.change), departure)); got != row.want {
			t.Errorf("%s: got %q, want %q", row.name, got, row.want)
		}
	}
}

func describeTeardown(teardown zoneplan.Teardown) string {
	var words []string
	for _, set := range teardown.Undelegate {
		words = append(words, "-"+set.Type)
	}
	if teardown.DeleteZone {
		words = append(words, "-zone")
	}
	words = append(words, describe("!", teardown.Conflicts)...)
	words = append(words, describe("?", teardown.Pending)...)
	words = append(words, describe("=", teardown.Skipped)...)
	if len(teardown.Warnings) > 0 {
		words = append(words, "warning")
	}
	if teardown.Err != nil {
		words = append(words, "error")
	}
	return strings.Join(words, " ")
}

func TestSetUpKeepsOtherNetworks(t *testing.T) {
	zone := zoneUnder("", nil)
	zone.Networks = []dnsprovider.Network{{ID: "vpc-1"}, {ID: "vpc-2"}}
	zone.Wish.Networks = []dnsprovider.Network{{ID: "vpc-2"}, {ID: "vpc-3"}}
	if setUp := zoneplan.PlanSetUp(zone); setUp.Create || len(setUp.Attach) != 1 || setUp.Attach[0].ID != "vpc-3" {
		t.Errorf("got %+v", setUp)
	}
}
