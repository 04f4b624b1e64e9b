package providertest

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// waitLimit is well over the minute in which the clouds promise to serve a change.
const waitLimit = 5 * time.Minute

func (s *session) below(browser dnsprovider.Browser, name string, limit int) []dnsprovider.RecordSet {
	s.Helper()
	sets, err := browser.Below(s.Context(), s.Zone, name, limit)
	s.must(fmt.Sprintf("Below(%s, %d)", name, limit), err)
	return sets
}

func browses(s *session) {
	browser := need[dnsprovider.Browser](s)
	s.apply(
		create(s.set("dev", "A", "192.0.2.1")), create(s.set("dev", "TXT", "one")),
		create(s.set("api.dev", "A", "192.0.2.2")), create(s.set("api.internal.c1.dev", "A", "192.0.2.3")),
	)
	inside := slices.Clone(s.model)
	// These names start or end like dev, and are its neighbours in a listing.
	for _, name := range []string{"xdev", "dev-b", "dev2", "dev.other"} {
		s.apply(create(s.set(name, "A", "192.0.2.4")))
	}
	s.same("Below", s.below(browser, s.name("dev"), everything), inside)
	s.same("Below of a name with no sets of its own", s.below(browser, s.name("c1.dev"), everything), inside[3:])
	s.same("Below of an absent name", s.below(browser, s.name("absent"), everything), nil)
	for limit := 1; limit <= len(inside); limit++ {
		if sets := s.below(browser, s.name("dev"), limit); len(sets) < limit {
			s.Fatalf("Below with a limit of %d returned only %d of %d sets", limit, len(sets), len(inside))
		}
	}
	all := s.below(browser, s.domain(), everything)
	for _, set := range s.model {
		if !slices.ContainsFunc(all, func(listed dnsprovider.RecordSet) bool { return listed.Equal(&set) }) {
			s.Fatalf("Below of %s lacks %s %s", s.domain(), set.Name, set.Type)
		}
	}
}

func listsWhole(s *session) {
	lister := need[dnsprovider.Lister](s)
	s.apply(create(s.set("dev", "A", "192.0.2.1", "192.0.2.2")), create(s.set("dev", "TXT", "one")))
	for _, name := range []string{"api.dev", "api.internal.c1.dev", "dev-b"} {
		s.apply(create(s.set(name, "A", "192.0.2.3")))
	}
	var listed []dnsprovider.RecordSet
	s.must("List", lister.List(s.Context(), s.Zone, func(set dnsprovider.RecordSet) {
		if set.Name != s.Zone.Name && slices.Contains(s.names, set.Name) {
			listed = append(listed, set)
		}
	}))
	s.same("List", listed, s.model)
}

func scans(s *session) {
	scanner := need[dnsprovider.Scanner](s)
	for _, name := range []string{"*", "dev", "*.dev", "api.c1.dev", "dev-b", "www"} {
		s.apply(create(s.set(name, "A", "192.0.2.1")))
	}
	asked := []string{s.name("c1.dev"), s.name("dev")}
	sets, glimpses, err := scanner.Scan(s.Context(), s.Zone, asked)
	s.must("Scan", err)
	s.same("Scan", sets, s.get(asked...))
	for _, glimpse := range glimpses {
		// In a zone that is in use, other people's names come and go, and have no place in a message.
		seen := lists.Filter(glimpse.Names, func(name string) bool { return dnsname.Within(name, s.domain()) })
		for _, name := range s.names {
			isCovered := glimpse.Covers(name) || slices.ContainsFunc(dnsname.PathBelow(name, ""), glimpse.CoversAllUnder)
			if isCovered && !slices.Contains(seen, name) {
				s.Fatalf("a glimpse covers %s, and has only %v", name, seen)
			}
		}
		for _, name := range seen {
			if len(s.get(name)) == 0 {
				s.Fatalf("a glimpse has %s, which has no set", name)
			}
		}
	}
}

func (s *session) isOn(network dnsprovider.Network) bool {
	s.Helper()
	// A store may fill in the region.
	return slices.ContainsFunc(s.reread().Networks, func(attached dnsprovider.Network) bool { return attached.ID == network.ID })
}

func attachesNetwork(s *session) {
	attacher := need[dnsprovider.NetworkAttacher](s)
	if len(s.Networks) < 2 {
		s.Skip("Store.Networks does not have two networks")
	}
	first, second := s.Networks[0], s.Networks[1]
	private := s.createZone(dnsprovider.NewZone{Name: s.Zone.Name, Private: true, Networks: s.Networks[:1]})
	if !private.Zone.Private || private.Zone.ID == s.Zone.ID || !private.isOn(first) {
		s.Fatalf("CreateZone gives %+v, want a private zone on %s beside the public one", private.Zone, first)
	}

	// The caller's copy of the zone may be out of date.
	zone := private.Zone
	zone.Networks = nil
	s.mustFailForCertain("AttachNetwork with a context that had ended", attacher.AttachNetwork(s.cancelled(), zone, second))
	if private.isOn(second) {
		s.Fatal("a cancelled AttachNetwork has attached the network")
	}
	for range 2 {
		s.must("AttachNetwork", attacher.AttachNetwork(s.Context(), zone, second))
		if networks := private.reread().Networks; len(networks) != 2 || !private.isOn(first) || !private.isOn(second) {
			s.Fatalf("the zone is on %v, want %s and %s", networks, first, second)
		}
	}
}

// requireServed requires that PlanServing has changes for the other state, and none for this one.
func (s *session) requireServed(zone string, served bool, when string) {
	s.Helper()
	for _, serve := range []bool{!served, served} {
		changes, err := need[dnsprovider.ZoneServer](s).PlanServing(s.Context(), zone, serve)
		s.must("PlanServing", err)
		if wantChanges := serve != served; (len(changes) > 0) != wantChanges {
			s.Fatalf("%s, PlanServing(%s, %v) = %+v", when, zone, serve, changes)
		}
		s.requireDiffs(changes)
	}
}

func (s *session) requireDiffs(changes []dnsprovider.ConfigChange) {
	s.Helper()
	for _, change := range changes {
		if change.Object == "" || len(change.Diff) == 0 || slices.ContainsFunc(change.Diff, isNoDiffLine) {
			s.Fatalf(`the change %+v needs an Object, and lines that start with "+ " or "- "`, change)
		}
	}
}

func isNoDiffLine(line string) bool {
	return !strings.HasPrefix(line, "+ ") && !strings.HasPrefix(line, "- ")
}

func (s *session) serve() {
	s.Helper()
	receipt, err := need[dnsprovider.ZoneServer](s).Serve(s.Context(), s.Zone)
	s.must("Serve", err)
	s.wait(receipt)
	s.requireServed(s.Zone.Name, true, "after Serve")
}

func servesZone(s *session) {
	server := need[dnsprovider.ZoneServer](s)
	s.serve()
	s.requireServed(s.name("new"), false, "before the zone exists")

	created := s.createZone(s.newZone("new"))
	_, err := server.Serve(s.cancelled(), created.Zone)
	s.mustFailForCertain("Serve with a context that had ended", err)
	created.serve()
	created.serve()
	s.requireServed(s.Zone.Name, true, "after another zone's Serve")

	deleter, ok := s.Provider.(dnsprovider.ZoneDeleter)
	if !ok {
		return
	}
	set := created.set("api", "A", "192.0.2.1")
	created.apply(create(set))
	s.mustFailForCertain("DeleteZone of a zone that holds a set", created.deleteZone())
	s.requireServed(created.Zone.Name, true, "after a refused DeleteZone")
	created.apply(dnsprovider.Change{Old: created.read(set)})
	receipt, err := deleter.DeleteZone(s.Context(), created.Zone)
	s.must("DeleteZone", err)
	created.wait(receipt)
	s.requireServed(created.Zone.Name, false, "after DeleteZone")
	s.requireServed(s.Zone.Name, true, "after another zone's DeleteZone")
}

func advises(s *session) {
	addresses := []netip.Addr{netip.MustParseAddr("192.0.2.53"), netip.MustParseAddr("2001:db8::53")}
	advice := need[dnsprovider.ApexAdviser](s).ApexAdvice(s.Zone.Name, map[string][]netip.Addr{"ns1." + s.Zone.Name: addresses})
	for _, addr := range addresses {
		if !strings.Contains(advice, addr.String()) {
			s.Fatalf("the advice lacks %s:\n%s", addr, advice)
		}
	}
}

func reviews(s *session) {
	reviewer := need[dnsprovider.Reviewer](s)
	kept, fresh := s.set("kept", "A", "192.0.2.1"), s.set("fresh", "A", "192.0.2.2")
	s.apply(create(kept))
	for what, changes := range map[string][]dnsprovider.Change{
		"a set that stays and a new one": {{Old: s.read(kept), New: kept}, create(fresh)},
		"a deletion":                     {{Old: s.read(kept)}},
		"a stale old":                    {{Old: s.set("kept", "A", "192.0.2.9"), New: kept}},
	} {
		passed := slices.Clone(changes)
		_, err := reviewer.Review(s.Context(), s.Zone, passed)
		s.must("Review of "+what, err)
		if !slices.Equal(passed, changes) {
			s.Fatalf("Review of %s has changed its argument", what)
		}
		s.record(changes, false)
	}
	if _, ok := s.Provider.(dnsprovider.ZoneCreator); ok {
		planned := dnsprovider.Zone{Name: s.name("new")}
		_, err := reviewer.Review(s.Context(), planned, []dnsprovider.Change{create(s.set("api.new", "A", "192.0.2.1"))})
		s.must("Review in a zone that is still to be created", err)
	}
}

// wait does nothing unless the provider is a Waiter.
func (s *session) wait(receipt dnsprovider.Receipt) {
	s.Helper()
	if waiter, ok := s.Provider.(dnsprovider.Waiter); ok {
		ctx, cancel := context.WithTimeout(s.Context(), waitLimit)
		defer cancel()
		s.must(fmt.Sprintf("Wait(%+v)", receipt), waiter.Wait(ctx, s.Zone, receipt))
	}
}

func waits(s *session) {
	need[dnsprovider.Waiter](s)
	s.wait(dnsprovider.Receipt{})
	changes := []dnsprovider.Change{create(s.set("api", "A", "192.0.2.1"))}
	receipt, err := s.Provider.Apply(s.Context(), s.Zone, changes)
	s.must("Apply", err)
	s.wait(receipt)
	s.wait(receipt)
	s.record(changes, true)
}

func locates(s *session) {
	locator := need[dnsprovider.Locator](s)
	zone, toCreate := s.reread(), dnsprovider.Zone{}
	zonePlace, storePlace := locator.Locate(zone), locator.Locate(toCreate)
	if name := s.Provider.Traits().Name; name == "" || !strings.HasPrefix(zonePlace, name) || !strings.HasPrefix(storePlace, name) {
		s.Fatalf("Locate gives %q and %q, which must start with the provider's name, %q", zonePlace, storePlace, name)
	}
	s.apply(create(s.set("api", "A", "192.0.2.1")))
	for what, provider := range map[string]dnsprovider.Provider{"after a write": s.Provider, "on SameStore": s.SameStore} {
		if provider == nil {
			continue
		}
		_, err := provider.Zones(s.Context(), dnsprovider.ZoneQuery{ID: zone.ID})
		s.must("Zones "+what, err)
		again := s.locator(provider)
		if again.Locate(zone) != zonePlace || again.Locate(toCreate) != storePlace {
			s.Fatalf("%s, Locate gives %q and %q, want %q and %q", what, again.Locate(zone), again.Locate(toCreate), zonePlace, storePlace)
		}
	}
	if s.OtherStore != nil && s.locator(s.OtherStore).Locate(toCreate) == storePlace {
		s.Fatalf("Locate gives %q on OtherStore too", storePlace)
	}
}

func (s *session) locator(provider dnsprovider.Provider) dnsprovider.Locator {
	s.Helper()
	locator, ok := provider.(dnsprovider.Locator)
	if !ok {
		s.Fatalf("Store.Provider is a Locator, and the %T to compare it with is not", provider)
	}
	return locator
}
