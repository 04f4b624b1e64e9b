//go:build e2e

package test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/providertest"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/rfc2136"
	"github.com/dnsctl/dnsctl/test/harness"
)

// This file holds the rfc2136 provider to its contracts, on each real server.

type primaryKind struct {
	name  string
	start func(harness.T, string, harness.PrimaryOptions) *harness.Primary
}

var exampleZone = dnsprovider.Zone{ID: "example.com", Name: "example.com"}

func onEachPrimary(t *testing.T, test func(*testing.T, primaryKind)) {
	t.Helper()
	for _, server := range []primaryKind{{"BIND", harness.StartBIND}, {"Knot", harness.StartKnot}, {"PowerDNS", harness.StartPowerDNS}} {
		t.Run(server.name, func(t *testing.T) { test(t, server) })
	}
}

// signedAndNot gives the test a way to start each server with these lines in example.com.
func signedAndNot(t *testing.T, test func(t *testing.T, start func(t *testing.T, lines string) *harness.Primary)) {
	t.Helper()
	onEachPrimary(t, func(t *testing.T, server primaryKind) {
		for name, isSigned := range map[string]bool{"unsigned": false, "signed": true} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, func(t *testing.T, lines string) *harness.Primary {
					t.Helper()
					return server.start(t, t.TempDir(), harness.PrimaryOptions{Zones: exampleWith(lines), Signed: isSigned})
				})
			})
		}
	})
}

func emptyZones(names ...string) map[string]string {
	zones := map[string]string{}
	for _, name := range names {
		zones[name] = harness.EmptyZone(name)
	}
	return zones
}

func exampleWith(lines string) map[string]string {
	return map[string]string{"example.com": harness.EmptyZone("example.com") + "$TTL 60\n" + lines + "\n"}
}

func providerFor(server *harness.Primary) *rfc2136.Provider {
	return got(rfc2136.New(rfc2136.Options{Server: server.Addr, KeyFile: server.KeyFile}))
}

func exampleSet(name, recordType string, values ...string) *dnsprovider.RecordSet {
	return &dnsprovider.RecordSet{Name: name + ".example.com", Type: recordType, TTL: 60, Values: lists.SortedSet(values)}
}

// requireStored compares what Get gives for names in example.com with lines of the form NAME TTL TYPE DATA.
func requireStored(t *testing.T, provider dnsprovider.Provider, names string, want ...string) {
	t.Helper()
	full := lists.Map(strings.Fields(names), func(name string) string { return name + ".example.com" })
	sets, err := provider.Get(t.Context(), exampleZone, full)
	lines := lists.Map(sets, func(set dnsprovider.RecordSet) string {
		return fmt.Sprintf("%s %d %s %s", strings.TrimSuffix(set.Name, ".example.com"), set.TTL, set.Type, set.Data())
	})
	if err != nil || !slices.Equal(lists.SortedSet(lines), lists.SortedSet(want)) {
		t.Errorf("Get of %s = %q, %v; want %q", names, lines, err, want)
	}
}

func TestE2ERFC2136Conformance(t *testing.T) {
	signedAndNot(t, func(t *testing.T, start func(*testing.T, string) *harness.Primary) {
		// One server does for all the cases, since each gets the zone back as it was.
		server := start(t, "")
		provider := providerFor(server)
		providertest.Run(t, func(t *testing.T) providertest.Store {
			var leftovers []dnsprovider.Change
			for _, set := range got(provider.Below(t.Context(), exampleZone, exampleZone.Name, 1<<30)) {
				if set.Name != exampleZone.Name && set.Name != "ns1.example.com" {
					leftovers = append(leftovers, dnsprovider.Change{Old: &set})
				}
			}
			got(provider.Apply(t.Context(), exampleZone, leftovers))
			return providertest.Store{
				Provider: provider, Zone: exampleZone, Served: harness.Served(server.Addr), SameStore: providerFor(server),
				OtherStore: got(rfc2136.New(rfc2136.Options{Server: "127.0.0.1:1", KeyFile: server.KeyFile})),
			}
		})
	})
}

const oddRecords = `* A 192.0.2.1
same A 192.0.2.1
more A 192.0.2.1
more TXT "x"
x.empty A 192.0.2.2
*.apps CNAME missing.empty
real.apps CNAME missing.empty
dangling CNAME missing.empty
loop CNAME loop
cut NS ns.cut
cut DS 1 13 2 0000000000000000000000000000000000000000000000000000000000000000
ns.cut A 192.0.2.53
tocut CNAME x.cut
moved DNAME example.net.
Mixed CNAME LB.Example.NET.
`

func TestE2ERFC2136ReadsWhatIsStoredWithoutATransfer(t *testing.T) {
	onEachPrimary(t, func(t *testing.T, server primaryKind) {
		for _, isSigned := range []bool{false, true} {
			zones := exampleWith(oddRecords + "kid NS ns1.kid\nns1.kid A 127.0.0.1")
			zones["kid.example.com"] = harness.EmptyZone("kid.example.com") + "www A 192.0.2.9\n"
			primary := server.start(t, t.TempDir(), harness.PrimaryOptions{Zones: zones, Signed: isSigned, NoTransfer: true})
			provider, soa := providerFor(primary), got(harness.Ask(primary.Addr, "example.com", "SOA"))

			requireStored(t, provider, "* same more free deep.free *.free empty",
				"* 60 A 192.0.2.1", "same 60 A 192.0.2.1", "more 60 A 192.0.2.1", `more 60 TXT "x"`)
			requireStored(t, provider, "*.apps real.apps free.apps *.free.apps",
				"*.apps 60 CNAME missing.empty.example.com", "real.apps 60 CNAME missing.empty.example.com")
			requireStored(t, provider, "dangling loop x.loop tocut mixed", "dangling 60 CNAME missing.empty.example.com",
				"loop 60 CNAME loop.example.com", "tocut 60 CNAME x.cut.example.com", "mixed 60 CNAME lb.example.net")
			requireStored(t, provider, "cut ns.cut free.cut",
				"cut 60 NS ns.cut.example.com", "cut 60 DS 1 13 2 "+strings.Repeat("0", 64), "ns.cut 60 A 192.0.2.53")
			requireStored(t, provider, "moved x.moved", "moved 60 DNAME example.net")
			// The server answers for these from the child zone.
			requireStored(t, provider, "www.kid free.kid")
			sets, err := provider.Get(t.Context(), exampleZone, []string{"kid.example.com"})
			if !strings.Contains(fmt.Sprint(err), "AXFR") {
				t.Errorf("Get of an NS set that the child zone hides = %v, %v; want an error that asks for a transfer", sets, err)
			}
			// A signer raises the serial by itself.
			if now := got(harness.Ask(primary.Addr, "example.com", "SOA")); !isSigned && !slices.Equal(now, soa) {
				t.Errorf("reading has changed the SOA record from %q to %q", soa, now)
			}
		}
	})
}

func TestE2ERFC2136Writes(t *testing.T) {
	signedAndNot(t, func(t *testing.T, start func(*testing.T, string) *harness.Primary) {
		server := start(t, `split TXT "ab" "cd"
upper TXT "ABC"
mixed CNAME LB.Example.NET.
shared A 192.0.2.1
shared TXT "theirs"
rare A 192.0.2.1
rare TYPE65300 \# 1 00
cut NS ns.cut
cut DS 1 13 2 0000000000000000000000000000000000000000000000000000000000000000
ns.cut A 192.0.2.53`)
		provider := providerFor(server)
		try := func(changes ...dnsprovider.Change) error {
			_, err := provider.Apply(t.Context(), exampleZone, changes)
			return err
		}
		swap := func(old, next *dnsprovider.RecordSet) {
			t.Helper()
			if err := try(dnsprovider.Change{Old: old, New: next}); err != nil {
				t.Errorf("%v to %v: %v", old, next, err)
			}
		}
		withTTL := func(set *dnsprovider.RecordSet) *dnsprovider.RecordSet {
			set.TTL = 300
			return set
		}

		swap(exampleSet("split", "TXT", "abcd"), withTTL(exampleSet("split", "TXT", "abcd")))
		swap(exampleSet("mixed", "CNAME", "lb.example.net"), exampleSet("mixed", "CNAME", "b.example.net"))
		swap(exampleSet("mixed", "CNAME", "b.example.net"), withTTL(exampleSet("mixed", "CNAME", "b.example.net")))
		swap(nil, exampleSet("1", "PTR", "a.example.net", "b.example.net"))
		requireStored(t, provider, "split mixed 1",
			`split 300 TXT "abcd"`, "mixed 300 CNAME b.example.net", "1 60 PTR a.example.net, b.example.net")

		// BIND deletes a DS set along with its NS set, but not if that is replaced.
		swap(exampleSet("cut", "NS", "ns.cut.example.com"), exampleSet("cut", "NS", "ns.example.net"))
		if err := try(dnsprovider.Change{Old: exampleSet("cut", "NS", "ns.example.net")}); !errors.Is(err, dnsprovider.ErrConflict) {
			t.Errorf("deleting an NS set that has a DS set: %v", err)
		}
		requireStored(t, provider, "cut ns.cut",
			"cut 60 NS ns.example.net", "cut 60 DS 1 13 2 "+strings.Repeat("0", 64), "ns.cut 60 A 192.0.2.53")

		if err := try(dnsprovider.Change{Old: exampleSet("upper", "TXT", "abc")}); !errors.Is(err, dnsprovider.ErrConflict) {
			t.Errorf("deleting a TXT set in another letter case: %v", err)
		}
		for _, name := range []string{"shared", "rare"} {
			address, alias := exampleSet(name, "A", "192.0.2.1"), exampleSet(name, "CNAME", "a.example.net")
			err := try(dnsprovider.Change{Old: address}, dnsprovider.Change{New: alias})
			if left := got(provider.Below(t.Context(), exampleZone, name+".example.com", 9)); err == nil || len(left) != 2 {
				t.Errorf("a CNAME beside someone else's set: %v, and it leaves %v", err, left)
			}
		}

		var addresses []string
		for i := range 100 {
			addresses = append(addresses, fmt.Sprint("192.0.2.", i))
		}
		swap(nil, exampleSet("many", "A", addresses...))
		harness.Answers(t, server.Addr, "mixed.example.com", "CNAME", "300 b.example.net")
	})
}

func TestE2ERFC2136WritesCNAMEsUnderKnotsGrantByType(t *testing.T) {
	// Only in a signed zone is a whole name deleted.
	for types, isSigned := range map[string]bool{"A, CNAME, TXT": false, "A, CNAME, TXT, ANY": true} {
		primary := harness.StartKnot(t, t.TempDir(), harness.PrimaryOptions{Zones: exampleWith(""), Signed: isSigned, KnotTypes: types})
		provider := providerFor(primary)
		address, first, second := exampleSet("api", "A", "192.0.2.1"), exampleSet("api", "CNAME", "a.example.net"),
			exampleSet("api", "CNAME", "b.example.net")
		second.TTL = 30
		longer := *second
		longer.TTL = 300
		for _, step := range []struct {
			changes []dnsprovider.Change
			want    string
		}{
			{[]dnsprovider.Change{{New: address}}, "api 60 A 192.0.2.1"},
			{[]dnsprovider.Change{{Old: address}, {New: first}}, "api 60 CNAME a.example.net"},
			{[]dnsprovider.Change{{Old: first, New: second}}, "api 30 CNAME b.example.net"},
			{[]dnsprovider.Change{{Old: second, New: &longer}}, "api 300 CNAME b.example.net"},
		} {
			if _, err := provider.Apply(t.Context(), exampleZone, step.changes); err != nil {
				t.Fatalf("%s, to %s: %v", types, step.want, err)
			}
			requireStored(t, provider, "api", step.want)
		}
	}
}

func TestE2ERFC2136TakesTheLargestBatchThatCheckPasses(t *testing.T) {
	onEachPrimary(t, func(t *testing.T, server primaryKind) {
		provider := providerFor(server.start(t, t.TempDir(), harness.PrimaryOptions{Zones: exampleWith("")}))
		var changes []dnsprovider.Change
		for provider.Check(changes) == nil {
			changes = append(changes, dnsprovider.Change{New: exampleSet(fmt.Sprint("n", len(changes)), "TXT", strings.Repeat("x", 250))})
		}
		changes = changes[:len(changes)-1]
		if _, err := provider.Apply(t.Context(), exampleZone, changes); err != nil || len(changes)*300 < dns.MaxMsgSize-3000 {
			t.Fatalf("%d sets: %v", len(changes), err)
		}
		// A second batch makes the transfer take several messages.
		for _, change := range changes {
			change.New.Name = "m" + change.New.Name[1:]
		}
		got(provider.Apply(t.Context(), exampleZone, changes))
		if sets := got(provider.Below(t.Context(), exampleZone, exampleZone.Name, 1<<30)); len(sets) != 2*len(changes)+3 {
			t.Errorf("the zone has %d sets, want %d", len(sets), 2*len(changes)+3)
		}
	})
}
