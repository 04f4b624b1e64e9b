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

// place is a name in a zone.
type place struct{ zone, name string }

// noteServing spares the review that follows a plan's read a second query for each name.
func (s *session) noteServing(nodes []*node) {
	for _, n := range nodes {
		if n.standing == hidden {
			s.served.Delete(place{s.zone, n.name})
		} else {
			s.served.Store(place{s.zone, n.name}, nil)
		}
	}
}

// ReviewServing implements dnsprovider.ServingReviewer. A server answers from the longest zone that it
// has for a name, whether or not an NS set leads there. It trusts the last read of a name that was not hidden.
func (p *Provider) ReviewServing(ctx context.Context, query dnsprovider.ServingQuery) (dnsprovider.ServingReview, error) {
	var review dnsprovider.ServingReview
	if query.IsDeleted || query.Zone.ID == "" {
		return review, nil
	}
	s, err := p.begin(ctx, query.Zone.Name)
	if err != nil {
		return review, err
	}
	defer s.end()
	paths := lists.Map(query.Sets, func(set dnsprovider.RecordSet) []string {
		if _, isServed := s.served.Load(place{s.zone, set.Name}); isServed {
			return nil
		}
		return dnsname.PathBelow(set.Name, s.zone)
	})
	replies, err := s.ask(ctx, questionsFor(lists.SortedSet(slices.Concat(paths...)), dns.TypeSOA))
	if err != nil {
		return review, err
	}
	isApex := func(name string) bool { return soaIn(replies[question{name, dns.TypeSOA}], name) != nil }
	for i, set := range query.Sets {
		if at := slices.IndexFunc(paths[i], isApex); at >= 0 {
			review.Hidden = append(review.Hidden, s.hiddenBy(paths[i][at], set))
		}
	}
	return review, nil
}

func (s *session) hiddenBy(other string, set dnsprovider.RecordSet) dnsprovider.Obstacle {
	return dnsprovider.Obstacle{
		Name: set.Name, Type: set.Type,
		Message: fmt.Sprintf("the server %s answers from its zone %s, so records for that in %s would be hidden", s.server, other, s.zone),
		Fix:     fmt.Sprintf("keep these names in that zone (--dns-zone %s), or remove it from the server", other),
	}
}
