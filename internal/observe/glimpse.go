package observe

import (
	"context"
	"slices"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Glimpses are what the reads of a zone showed beside the names that they asked for.
type Glimpses []dnsprovider.Glimpse

func (g Glimpses) cover(name string) bool {
	return slices.ContainsFunc(g, func(glimpse dnsprovider.Glimpse) bool { return glimpse.Covers(name) })
}

func (g Glimpses) coverAllUnder(name string) bool {
	return slices.ContainsFunc(g, func(glimpse dnsprovider.Glimpse) bool { return glimpse.CoversAllUnder(name) })
}

// UnreadBranches returns the names that a record below them makes exist, where no such record was read.
func (z Zone) UnreadBranches() []string {
	var branches []string
	for _, glimpse := range z.Glimpses {
		branches = append(branches, glimpse.EmptyNonTerminals...)
	}
	if len(branches) == 0 {
		return nil
	}
	read := TreeOf(z.Records)
	return lists.Filter(branches, func(name string) bool { return !read[name] })
}

// Tree returns the names that are known to exist.
func (z Zone) Tree() Tree {
	tree := TreeOf(z.Records)
	for _, name := range z.UnreadBranches() {
		tree.Add(name)
	}
	return tree
}

// glimpsing is a provider whose Get keeps the glimpses, if its store gives any.
type glimpsing struct {
	dnsprovider.Provider
	glimpses Glimpses
}

func (g *glimpsing) Get(ctx context.Context, zone dnsprovider.Zone, names []string) ([]dnsprovider.RecordSet, error) {
	scanner, ok := g.Provider.(dnsprovider.Scanner)
	if !ok {
		return g.Provider.Get(ctx, zone, names)
	}
	sets, glimpses, err := scanner.Scan(ctx, zone, names)
	g.glimpses = append(g.glimpses, glimpses...)
	return sets, err
}
