package rfc2136

import (
	"context"
	"sync"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/memo"
	"github.com/dnsctl/dnsctl/internal/util/snapshot"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Below implements dnsprovider.Browser, by a transfer of the whole zone.
func (p *Provider) Below(ctx context.Context, zone dnsprovider.Zone, name string, _ int) ([]dnsprovider.RecordSet, error) {
	shared := snapshot.Get(ctx, p, func() *sharedTransfers { return &sharedTransfers{} })
	var found subtrees
	var err error
	if shared.isFirstLook(zone.Name) {
		// Most zones get only one look, which need not hold a large zone in memory.
		found, err = p.transferBelow(ctx, zone.Name, name)
	} else {
		found, err = shared.zones.GetUntilFound(zone.Name, func() (subtrees, error) { return p.transferBelow(ctx, zone.Name, "") })
	}
	if err != nil {
		return nil, err
	}
	return setsOf(zone.Name, found[name]), nil
}

// subtrees has, for each name, the records at and under it.
type subtrees map[string][]dns.RR

// sharedTransfers lets the reads of one snapshot look under many names of a zone, without a transfer for each.
type sharedTransfers struct {
	looked sync.Map
	zones  memo.Map[string, subtrees]
}

func (s *sharedTransfers) isFirstLook(zone string) bool {
	_, wasLookedAt := s.looked.LoadOrStore(zone, nil)
	return !wasLookedAt
}

// transferBelow keeps the zone's records at and under top. Those of one set may come far apart (RFC 5936).
func (p *Provider) transferBelow(ctx context.Context, zone, top string) (subtrees, error) {
	s, err := p.begin(ctx, zone)
	if err != nil {
		return nil, err
	}
	defer s.end()
	found := subtrees{}
	err = s.transfer(ctx, func(rr dns.RR) {
		owner := ownerOf(rr)
		if !dnsname.Within(owner, top) {
			return
		}
		for _, name := range append(dnsname.PathBelow(owner, top), top) {
			found[name] = append(found[name], rr)
		}
	})
	return found, err
}
