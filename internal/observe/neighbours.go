package observe

import (
	"context"
	"errors"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// fewNames is how many subtrees are listed one by one. For more, one listing of all that they share costs less.
const fewNames = 8

// findNeighbours looks under each name that a wildcard seems to answer for, since a record
// anywhere there makes the name exist and turns the wildcard off. Few zones need this.
func findNeighbours(ctx context.Context, provider dnsprovider.Provider, zone Zone, states []desired.State, scope Scope) ([]string, error) {
	browser, ok := provider.(dnsprovider.Browser)
	if !ok || !zone.Exists() {
		return nil, nil
	}
	planned := map[string]bool{}
	for _, state := range states {
		for _, set := range state.In(desired.Write) {
			planned[set.Name] = true
		}
	}
	var nodes []string
	for _, state := range states {
		for _, name := range openNames(state, scope) {
			for _, node := range dnsname.PathBelow(name, state.Cluster) {
				if wildcard := wildcardBeside(node); planned[wildcard] || len(zone.Records[wildcard]) > 0 {
					nodes = append(nodes, node)
				}
			}
		}
	}

	nodes = zone.withUnknownSubtree(lists.SortedSet(nodes), scope)
	if len(nodes) == 0 {
		return nil, nil
	}
	unseen := lists.Filter(nodes, func(node string) bool { return !zone.Glimpses.coverAllUnder(node) })
	names, err := namesBelow(ctx, browser, zone.Zone, unseen)
	// Without a listing, the names that were read and the glimpses have to do.
	if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return nil, err
	}
	for _, glimpse := range zone.Glimpses {
		names = append(names, glimpse.Names...)
	}
	return sampleOfEach(nodes, names), nil
}

// namesBelow returns a sample of the names at and under each node, perhaps among others.
func namesBelow(ctx context.Context, browser dnsprovider.Browser, zone dnsprovider.Zone, nodes []string) ([]string, error) {
	nameOf := func(set dnsprovider.RecordSet) string { return set.Name }
	// One listing serves a fleet, unless that is a small part of a large zone. Then it is cut short, and little is lost.
	if len(nodes) > fewNames {
		limit := len(nodes) * sampleSize
		sets, err := browser.Below(ctx, zone, dnsname.CommonAncestor(nodes), limit)
		if err != nil || len(sets) < limit {
			return lists.Map(sets, nameOf), err
		}
	}
	var names []string
	for _, node := range nodes {
		sets, err := browser.Below(ctx, zone, node, sampleSize)
		if err != nil {
			return names, err
		}
		names = append(names, lists.Map(sets[:min(len(sets), sampleSize)], nameOf)...)
	}
	return names, nil
}

// sampleOfEach returns up to sampleSize of the names at and under each node.
func sampleOfEach(nodes, names []string) []string {
	room := map[string]int{}
	for _, node := range nodes {
		room[node] = sampleSize
	}
	var sample []string
	for _, name := range lists.SortedSet(names) {
		for node := name; node != ""; node = dnsname.Parent(node) {
			if room[node] > 0 {
				room[node]--
				sample = append(sample, name)
			}
		}
	}
	return sample
}

// withUnknownSubtree drops the names of which the reads so far tell enough: whether they exist, and in a
// run that may change the records that were read, whether they would without those.
func (z Zone) withUnknownSubtree(nodes []string, scope Scope) []string {
	if len(nodes) == 0 {
		return nil
	}
	exists, glimpsed := Tree{}, Tree{}
	if scope.Answers {
		exists = TreeOf(z.Records)
	}
	for _, name := range z.UnreadBranches() {
		exists.Add(name)
	}
	for _, glimpse := range z.Glimpses {
		for _, name := range glimpse.Names {
			glimpsed.Add(name)
		}
	}
	return lists.Filter(nodes, func(node string) bool { return !exists[node] && (glimpsed[node] || !z.Glimpses.coverAllUnder(node)) })
}
