package route53

import (
	"maps"
	"slices"
	"sort"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// passed is what one Scan saw: its pages' names and bounds, and not their sets.
type passed struct {
	names []string
	// pages are in the dotted order of their first names, as Scan reads them.
	pages []page
}

func (s *passed) add(listed page) {
	s.names = slices.AppendSeq(s.names, maps.Keys(listed.sets))
	s.pages = append(s.pages, page{first: listed.first, next: listed.next})
}

// glimpses returns one for all the pages, since a fleet's plan asks each glimpse about each of its names.
func (s *passed) glimpses() []dnsprovider.Glimpse {
	if len(s.pages) == 0 {
		return nil
	}
	return []dnsprovider.Glimpse{{Names: s.names, Covers: s.covers, CoversAllUnder: s.coversAllUnder}}
}

func (s *passed) covers(name string) bool {
	at := positionOf(name)
	return slices.ContainsFunc(s.near(at), func(p page) bool { return p.includes(at) })
}

func (s *passed) coversAllUnder(name string) bool {
	at := positionOf(name)
	return slices.ContainsFunc(s.near(at), func(p page) bool {
		return p.includes(at) && (p.next == nil || !dnsname.Within(p.next.name, name))
	})
}

// near returns the pages that may include a position. They overlap only where the orders of a listing disagree.
func (s *passed) near(at position) []page {
	end := sort.Search(len(s.pages), func(i int) bool { return s.pages[i].first.dotted > at.dotted })
	start := max(end-1, 0)
	for start > 0 && (s.pages[start-1].next == nil || at.dotted < s.pages[start-1].next.dotted) {
		start--
	}
	return s.pages[start:end]
}
