package gce

import (
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
)

// IsLoadBalancer reports whether a forwarding rule of the project, in any region, has this address.
func (f *Finder) IsLoadBalancer(ctx context.Context, project string, addr netip.Addr) (bool, error) {
	fronts, err := f.fronts.Get(project, func() ([]netip.Prefix, error) { return f.listFronts(ctx, project) })
	if err != nil {
		return false, fmt.Errorf("the forwarding rules of %s could not be listed: %w", project, err)
	}
	return slices.ContainsFunc(fronts, func(front netip.Prefix) bool { return front.Contains(addr) }), nil
}

func (f *Finder) listFronts(ctx context.Context, project string) ([]netip.Prefix, error) {
	path := fmt.Sprintf("projects/%s/aggregated/forwardingRules", url.PathEscape(project))
	var fronts []netip.Prefix
	for query := ""; ; {
		var page struct {
			Items map[string]struct {
				Rules []forwardingRule `json:"forwardingRules"`
			} `json:"items"`
			Unreachables []string `json:"unreachables"`
			Next         string   `json:"nextPageToken"`
		}
		if err := f.get(ctx, "compute.forwardingRules.list", path+query, &page, "items"); err != nil {
			return nil, err
		}
		if len(page.Unreachables) > 0 {
			return nil, fmt.Errorf("%s cannot be reached", page.Unreachables[0])
		}
		for _, scope := range page.Items {
			for _, rule := range scope.Rules {
				fronts = append(fronts, rule.front())
			}
		}
		if page.Next == "" {
			return fronts, nil
		}
		query = "?pageToken=" + url.QueryEscape(page.Next)
	}
}

// front returns the rule's addresses. A regional rule for IPv6 has a range of them.
func (r forwardingRule) front() netip.Prefix {
	if addr, err := netip.ParseAddr(r.Address); err == nil {
		return netip.PrefixFrom(addr, addr.BitLen())
	}
	prefix, _ := netip.ParsePrefix(r.Address) // The zero Prefix holds no address.
	return prefix
}
