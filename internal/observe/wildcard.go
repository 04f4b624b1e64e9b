package observe

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Cutoff is a name that comes into existence under a wildcard, which then no longer answers for it
// or for anything below it (RFC 4592).
type Cutoff struct {
	Wildcard, Name string
}

// String is the warning.
func (c Cutoff) String() string {
	return fmt.Sprintf("the wildcard %s stops answering for %s and for the names below it, once a record is there or below; "+
		"those that are in use need records of their own", c.Wildcard, c.Name)
}

// NewName is a name that a cluster's changes give its first record.
type NewName struct {
	Cluster, Name string
}

// Cutoffs returns those that each new name causes. It reads nothing for a name whose parent and
// wildcard are known, and otherwise asks once for all the wildcards.
func Cutoffs(ctx context.Context, provider dnsprovider.Provider, zone Zone, names []NewName) (map[NewName]Cutoff, error) {
	tree := TreeOf(zone.Records)
	tree.Add(zone.Name)
	var wildcards []string
	for _, created := range names {
		for _, node := range tree.absent(created.Name) {
			wildcards = append(wildcards, wildcardBeside(node))
		}
	}
	records := maps.Clone(zone.Records)
	if err := fill(ctx, provider, zone.Zone, records, ownerNames(wildcards)); err != nil {
		return nil, err
	}
	tree = TreeOf(records)
	tree.Add(zone.Name)

	cutoffs := map[NewName]Cutoff{}
	var doubtful []string
	for _, created := range names {
		absent := tree.absent(created.Name)
		if len(absent) == 0 || len(records[wildcardBeside(absent[len(absent)-1])]) == 0 {
			continue
		}
		top := absent[len(absent)-1]
		cutoffs[created] = Cutoff{wildcardBeside(top), top}
		// Outside the cluster's name, records that were not read may already make the name exist.
		if !dnsname.Within(top, created.Cluster) {
			doubtful = append(doubtful, top)
		}
	}
	exists, err := haveDescendants(ctx, provider, zone.Zone, lists.SortedSet(doubtful))
	maps.DeleteFunc(cutoffs, func(_ NewName, cutoff Cutoff) bool { return exists[cutoff.Name] })
	return cutoffs, err
}

// absent returns the name and its ancestors, nearest first, as far as they are not known to exist.
func (t Tree) absent(name string) []string {
	path := dnsname.PathBelow(name, "")
	if end := slices.IndexFunc(path, func(node string) bool { return t[node] }); end >= 0 {
		return path[:end]
	}
	return path
}

// haveDescendants returns a tree in which each of the names is, if anything is at or below it. For
// many names, one reading of all that they share costs less.
func haveDescendants(ctx context.Context, provider dnsprovider.Provider, zone dnsprovider.Zone, names []string) (Tree, error) {
	const few = 8
	tree, limit := Tree{}, 1
	browser, ok := provider.(dnsprovider.Browser)
	if !ok {
		return tree, nil
	}
	if len(names) > few {
		names, limit = []string{dnsname.CommonAncestor(names)}, everySet
	}
	for _, name := range names {
		sets, err := browser.Below(ctx, zone, name, limit)
		if err != nil {
			return nil, err
		}
		for _, set := range sets {
			tree.Add(set.Name)
		}
	}
	return tree, nil
}
