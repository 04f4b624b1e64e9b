package rfc2136

import (
	"context"
	"fmt"
	"slices"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Get implements dnsprovider.Provider. It leaves out RRSIG, NSEC and NSEC3 sets. Knot shows no name's
// full list of types, so there a set of a rare type is missed if the name has another.
//
// It transfers the zone only if one of the names is hidden, as by a cut, and has more than a referral shows.
func (p *Provider) Get(ctx context.Context, zone dnsprovider.Zone, names []string) ([]dnsprovider.RecordSet, error) {
	sets, _, err := p.Scan(ctx, zone, names)
	return sets, err
}

// Scan implements dnsprovider.Scanner. The answers also tell whether anything is below a name without records.
func (p *Provider) Scan(ctx context.Context, zone dnsprovider.Zone, names []string) ([]dnsprovider.RecordSet, []dnsprovider.Glimpse,
	error) {
	s, err := p.begin(ctx, zone.Name)
	if err != nil {
		return nil, nil, err
	}
	defer s.end()
	nodes, err := s.readOneVersion(ctx, names)
	if err != nil {
		return nil, nil, err
	}
	s.noteServing(nodes)
	return setsOf(zone.Name, recordsIn(nodes)), []dnsprovider.Glimpse{glimpseOf(nodes)}, nil
}

func glimpseOf(nodes []*node) dnsprovider.Glimpse {
	isAbsent := map[string]bool{}
	for _, n := range withStanding(nodes, absent) {
		isAbsent[n.name] = true
	}
	covers := func(name string) bool {
		return slices.ContainsFunc(dnsname.PathBelow(name, ""), func(above string) bool { return isAbsent[above] })
	}
	return dnsprovider.Glimpse{EmptyNonTerminals: namesOf(withStanding(nodes, empty)), Covers: covers, CoversAllUnder: covers}
}

// maxReads bounds the cost where the names never stop changing. Writes are conditional all the same.
const maxReads = 4

// readOneVersion reads again if an update may have landed between two queries. That could show a
// cluster's inventory from before it and the records from after, which would seem another's.
func (s *session) readOneVersion(ctx context.Context, names []string) ([]*node, error) {
	var last []dnsprovider.RecordSet
	for count := 1; ; count++ {
		nodes, err := s.read(ctx, names)
		if err != nil {
			return nil, err
		}
		// In a busy zone the serial never rests, so two reads that agree count too.
		sets := setsOf(s.zone, recordsIn(nodes))
		if count == maxReads || count > 1 && areSame(sets, last) {
			return nodes, nil
		}
		q := question{s.zone, dns.TypeSOA}
		replies, err := s.ask(ctx, []question{q})
		if err != nil {
			return nil, err
		}
		if soa := soaIn(replies[q], s.zone); soa != nil && soa.Serial == s.soa.Serial {
			return nodes, nil
		}
		last = sets
	}
}

// read returns a node for each name in the zone, with the records that are stored there.
func (s *session) read(ctx context.Context, names []string) ([]*node, error) {
	names = lists.Filter(lists.SortedSet(names), func(name string) bool { return dnsname.Within(name, s.zone) })
	nodes, err := s.look(ctx, names)
	if err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context, []*node) error{s.checkSources, s.askEachType, s.uncover} {
		if err := step(ctx, nodes); err != nil {
			return nil, err
		}
	}
	return nodes, nil
}

// look asks for all that each name has, and makes sure that the server still has the zone.
func (s *session) look(ctx context.Context, names []string) ([]*node, error) {
	soa, apex := question{s.zone, dns.TypeSOA}, question{s.zone, dns.TypeANY}
	replies, err := s.ask(ctx, append([]question{soa, apex}, questionsFor(names, dns.TypeANY)...))
	if err != nil {
		return nil, err
	}
	if s.soa = soaIn(replies[soa], s.zone); s.soa == nil {
		return nil, s.notAuthoritative()
	}
	s.showsAllTypes = hasType(replies[apex].Answer, dns.TypeSOA) && hasType(replies[apex].Answer, dns.TypeNS)
	return lists.Map(names, func(name string) *node { return nodeOf(s.zone, name, replies[question{name, dns.TypeANY}]) }), nil
}

// checkSources finds the answers that are not from a name's own records in this zone. A positive answer
// does not say which zone it is from, nor whether a wildcard gave it.
func (s *session) checkSources(ctx context.Context, nodes []*node) error {
	nodes = withStanding(nodes, answered)
	var apexes, twins []string
	for _, n := range nodes {
		apexes = append(apexes, s.possibleApexes(n)...)
		if twin := twinOf(s.zone, n.name); twin != "" {
			twins = append(twins, twin)
		}
	}
	apexes, twins = lists.SortedSet(apexes), lists.SortedSet(twins)
	replies, err := s.ask(ctx, append(questionsFor(apexes, dns.TypeSOA), questionsFor(twins, dns.TypeANY)...))
	if err != nil {
		return err
	}

	isApex := func(name string) bool { return soaIn(replies[question{name, dns.TypeSOA}], name) != nil }
	var doubtful []*node
	for _, n := range nodes {
		twin := twinOf(s.zone, n.name)
		switch {
		case slices.ContainsFunc(s.possibleApexes(n), isApex):
			n.standing, n.records = hidden, nil
		case twin != "" && n.mayBeFrom(nodeOf(s.zone, twin, replies[question{twin, dns.TypeANY}])):
			doubtful = append(doubtful, n)
		}
	}
	inUse, err := s.failing(ctx, doubtful, func(test *dns.Msg, n *node) { test.NameNotUsed(bare(n.name, dns.TypeANY)) })
	for _, n := range doubtful {
		if !inUse[n] {
			n.standing, n.records = absent, nil
		}
	}
	return err
}

// possibleApexes returns where another zone could begin that has answered for the node.
func (s *session) possibleApexes(n *node) []string {
	if s.showsAllTypes && !hasType(n.records, dns.TypeSOA) {
		return dnsname.PathBelow(dnsname.Parent(n.name), s.zone)
	}
	return dnsname.PathBelow(n.name, s.zone)
}

// askEachType completes the nodes on a server that has given one set of each.
func (s *session) askEachType(ctx context.Context, nodes []*node) error {
	if s.showsAllTypes {
		return nil
	}
	nodes = lists.Filter(withStanding(nodes, answered), func(n *node) bool { return !hasType(n.records, dns.TypeCNAME) })
	lacking := func(n *node) []question {
		types := typesLacking(n.records, commonTypes)
		if n.name == s.zone {
			// A DS set for the apex is the parent's.
			types = typesLacking(n.records, append(slices.DeleteFunc(types, func(t uint16) bool { return t == dns.TypeDS }), dns.TypeSOA))
		}
		return lists.Map(types, func(rrtype uint16) question { return question{n.name, rrtype} })
	}
	replies, err := s.ask(ctx, slices.Concat(lists.Map(nodes, lacking)...))
	if err != nil {
		return err
	}
	for _, n := range nodes {
		for _, q := range lacking(n) {
			n.records = append(n.records, recordsAt(replies[q].Answer, q.name, q.qtype)...)
		}
	}
	return nil
}

// uncover gives the hidden nodes their stored records. Mostly there are none, or just the NS set and
// glue of a referral, which prerequisites can confirm. Anything else takes a transfer.
func (s *session) uncover(ctx context.Context, nodes []*node) error {
	nodes = withStanding(nodes, hidden)
	cuts := lists.Filter(nodes, func(n *node) bool { return hasType(n.records, dns.TypeNS) })
	replies, err := s.ask(ctx, questionsFor(namesOf(cuts), dns.TypeDS))
	if err != nil {
		return err
	}
	for _, n := range cuts {
		n.records = append(n.records, recordsAt(replies[question{n.name, dns.TypeDS}].Answer, n.name, dns.TypeDS)...)
	}

	unexplained, err := s.failing(ctx, nodes, requireAsSeen)
	if err != nil || len(unexplained) == 0 {
		return err
	}
	byName := map[string]*node{}
	for _, n := range nodes {
		n.records, byName[n.name] = nil, n
	}
	err = s.transfer(ctx, func(rr dns.RR) {
		if n := byName[ownerOf(rr)]; n != nil {
			n.records = append(n.records, rr)
		}
	})
	if err != nil {
		name := lists.Filter(nodes, func(n *node) bool { return unexplained[n] })[0].name
		return fmt.Errorf("%s has records in %s that a delegation, a DNAME or another zone hides from queries: %w", name, s.zone, err)
	}
	return nil
}

func requireAsSeen(test *dns.Msg, n *node) {
	if len(n.records) == 0 {
		test.NameNotUsed(bare(n.name, dns.TypeANY))
		return
	}
	test.Used(lists.Map(n.records, dns.Copy))
	test.RRsetNotUsed(bare(n.name, typesLacking(n.records, commonTypes)...))
}
