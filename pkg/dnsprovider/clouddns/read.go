package clouddns

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"

	dns "google.golang.org/api/dns/v1"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/service/gcpclient"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// branchesPerPage sets how many pages a listing may take before reading branch by branch is
// cheaper: one for every few branches that it saves.
const branchesPerPage = 4

var errNoSuffixFilter = errors.New("the service refuses the filter has_suffix")

// Get implements dnsprovider.Provider. Listings have no order to seek in, so it lists the smallest
// domain around the names. If that is large, it reads each branch under it in the same way.
func (p *Provider) Get(ctx context.Context, zone dnsprovider.Zone, names []string) ([]dnsprovider.RecordSet, error) {
	names = lists.SortedSet(names)
	switch len(names) {
	case 0:
		return nil, nil
	case 1:
		return p.list(ctx, p.listing(zone).Name(names[0]+"."), isAmong(names), func(int, int) bool { return true })
	}

	domain := dnsname.CommonAncestor(names)
	branches := map[string][]string{}
	for _, name := range names {
		path := append([]string{name}, dnsname.PathBelow(name, domain)...)
		branches[path[len(path)-1]] = append(branches[path[len(path)-1]], name)
	}

	complete := true
	sets, err := p.listBelow(ctx, zone, domain, isAmong(names), func(pages, _ int) bool {
		complete = (pages+1)*branchesPerPage <= len(branches)
		return complete
	})
	if complete && !errors.Is(err, errNoSuffixFilter) {
		return sets, err
	}
	sets = nil
	for _, branch := range slices.Sorted(maps.Keys(branches)) {
		more, err := p.Get(ctx, zone, branches[branch])
		if err != nil {
			return nil, err
		}
		sets = append(sets, more...)
	}
	return sets, nil
}

func isAmong(sorted []string) func(string) bool {
	return func(name string) bool {
		_, found := slices.BinarySearch(sorted, name)
		return found
	}
}

// Below implements dnsprovider.Browser.
func (p *Provider) Below(ctx context.Context, zone dnsprovider.Zone, name string, limit int) ([]dnsprovider.RecordSet, error) {
	// The filter goes by text, so it also lets through xa.example.com for a.example.com.
	isBelow := func(held string) bool { return dnsname.Within(held, name) }
	needsMore := func(_, found int) bool { return found < limit }
	sets, err := p.listBelow(ctx, zone, name, isBelow, needsMore)
	if errors.Is(err, errNoSuffixFilter) {
		return p.list(ctx, p.listing(zone), isBelow, needsMore)
	}
	return sets, err
}

func (p *Provider) listing(zone dnsprovider.Zone) *dns.ResourceRecordSetsListCall {
	return p.service.ResourceRecordSets.List(p.project, zone.ID)
}

// listBelow lists one domain of a zone. If the service refuses the filter for that, the error is
// errNoSuffixFilter, and the filter is not tried again.
func (p *Provider) listBelow(
	ctx context.Context, zone dnsprovider.Zone, domain string, keep func(name string) bool, goOn func(pages, found int) bool,
) ([]dnsprovider.RecordSet, error) {
	if domain == zone.Name {
		return p.list(ctx, p.listing(zone), keep, goOn)
	}
	if p.refusesSuffix.Load() {
		return nil, errNoSuffixFilter
	}
	sets, err := p.list(ctx, p.listing(zone).Filter(fmt.Sprintf("name=has_suffix(%q)", domain+".")), keep, goOn)
	if gcpclient.Status(err) == http.StatusBadRequest {
		p.refusesSuffix.Store(true)
		return nil, errNoSuffixFilter
	}
	return sets, err
}

// list asks goOn before each further page.
func (p *Provider) list(
	ctx context.Context, call *dns.ResourceRecordSetsListCall, keep func(name string) bool, goOn func(pages, found int) bool,
) ([]dnsprovider.RecordSet, error) {
	var sets []dnsprovider.RecordSet
	for pages := 1; ; pages++ {
		page, err := readPage(ctx, call)
		if err != nil {
			return nil, err
		}
		for _, stored := range page.Rrsets {
			if set := decodeSet(stored); keep(set.Name) {
				sets = append(sets, set)
			}
		}
		if page.NextPageToken == "" || !goOn(pages, len(sets)) {
			return sets, nil
		}
		call.PageToken(page.NextPageToken)
	}
}

func readPage(ctx context.Context, call *dns.ResourceRecordSetsListCall) (*dns.ResourceRecordSetsListResponse, error) {
	return gcpclient.Call(ctx, "dns.resourceRecordSets.list", gcpclient.Transient, func() (*dns.ResourceRecordSetsListResponse, error) {
		page, err := call.Context(ctx).Do()
		// The client takes any JSON object for a listing, and then every name would look free.
		if err == nil && page.Kind != "dns#resourceRecordSetsListResponse" && page.Rrsets == nil {
			return nil, gcpclient.ErrNotGoogles
		}
		return page, err
	})
}

func decodeSet(stored *dns.ResourceRecordSet) dnsprovider.RecordSet {
	set := dnsprovider.RecordSet{
		Name: dnsname.Canonical(stored.Name), Type: stored.Type, TTL: uint32(min(stored.Ttl, math.MaxUint32)),
		Values: []string{}, Stored: stored,
	}
	for _, text := range stored.Rrdatas {
		set.Values = append(set.Values, rdata.RFC1035.Decode(set.Type, text))
	}
	slices.Sort(set.Values)
	switch policy := stored.RoutingPolicy; {
	case policy == nil:
	case policy.Wrr != nil:
		set.Policy = "weighted routing policy"
	case policy.Geo != nil:
		set.Policy = "geolocation routing policy"
	default:
		set.Policy = "routing policy"
	}
	return set
}
