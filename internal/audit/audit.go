// Package audit finds what is dead, dangling or drifted in scanned zones. It claims only what it can
// prove; pkg/fleet documents the findings.
package audit

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/internal/scan"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
	"github.com/dnsctl/dnsctl/pkg/cloud"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// The ids of the findings.
const (
	DanglingDelegation = "dangling-delegation"
	StaleDelegation    = "stale-delegation"
	DanglingCNAME      = "dangling-cname"
	DanglingAlias      = "dangling-alias"
	StuckPlaceholder   = "stuck-placeholder"
	Hidden             = "hidden"
	Drift              = "drift"
	Inventory          = "inventory"
	Orphan             = "orphan"
)

// Finding is about one set of a zone.
type Finding struct {
	dnscheck.Check
	rrset.Key
	ID   string
	Zone *scan.Zone
	// Cluster is nil for a set that is no cluster's.
	Cluster *scan.Cluster
	// ApplyMends is set if applying the cluster's spec is a fix, and DeleteMends if deleting the cluster is.
	ApplyMends, DeleteMends bool
}

// Auditor looks at one store.
type Auditor struct {
	Store *scan.Store
	DNS   *dnscheck.Client
	Cloud cloud.Finder
	// Input has the clusters that should exist. With none, no cluster is an orphan.
	Input    []cluster.Spec
	Now      time.Time
	Progress func(message string)
}

// Findings returns those of all the zones that could be read, in no order.
func (a Auditor) Findings(ctx context.Context) []Finding {
	findings := slices.Concat(a.delegations(ctx), a.pointers(ctx), a.orphans())
	for _, zone := range a.Store.Sound() {
		findings = append(findings, storedFindings(zone, a.Now)...)
	}

	clusters := map[*scan.Zone]owners{}
	for i, finding := range findings {
		if clusters[finding.Zone] == nil {
			clusters[finding.Zone] = ownersIn(finding.Zone)
		}
		if finding.Cluster == nil {
			findings[i].Cluster = clusters[finding.Zone].of(finding.Name)
		}
	}
	return findings
}

// owners has the cluster of each name of a zone: the one that lists it, or else the one that is so called.
type owners map[string]*scan.Cluster

func ownersIn(zone *scan.Zone) owners {
	found := owners{}
	for i, c := range zone.Clusters {
		// A cluster that is named after its zone has no claim on all that is in it.
		if c.Name != zone.Name {
			found[c.Name] = &zone.Clusters[i]
		}
		for _, set := range c.Sets {
			found[set.Name] = &zone.Clusters[i]
		}
	}
	for i, c := range zone.Clusters {
		for key := range c.Inventory.Claims {
			found[key.Name] = &zone.Clusters[i]
		}
	}
	return found
}

// of goes up from a name to the nearest that has a cluster, and returns nil if none has.
func (o owners) of(name string) *scan.Cluster {
	for _, node := range dnsname.PathBelow(name, "") {
		if c := o[node]; c != nil && (node == name || node == c.Name) {
			return c
		}
	}
	return nil
}

// questionsPerLook bounds the replies that are remembered at one time.
const questionsPerLook = 1000

// askAbout returns what ask finds for each item, asking side by side.
func askAbout[Item, Result any](a Auditor, items []Item, what string, ask func(*dnscheck.Client, Item) Result) []Result {
	tick := parallel.Counter(len(items), "asked about %d of %d "+what, a.Progress)
	var results []Result
	client := a.DNS
	for chunk := range slices.Chunk(items, questionsPerLook) {
		results = append(results, parallel.Map(chunk, func(item Item) Result {
			defer tick()
			return ask(client, item)
		})...)
		client = client.Afresh()
	}
	return results
}

// zoneLines writes a set as a zone file has it, each record on an indented line of its own.
func zoneLines(set dnsprovider.RecordSet) string {
	lines := ""
	for _, value := range set.Values {
		lines += fmt.Sprintf("\n  %s. %d IN %s %s", set.Name, set.TTL, set.Type, rdata.RFC1035.Encode(set.Type, value))
	}
	return lines
}

// linesOf is zoneLines for what a scan has kept of a set.
func linesOf(set scan.Set) string {
	values := lists.Map(set.Addresses, netip.Addr.String)
	switch {
	case set.IsAlias:
		return fmt.Sprintf("\n  %s. %s alias %s.", set.Name, set.Type, set.Target)
	case set.Target != "":
		values = []string{set.Target}
	case len(values) == 0:
		return fmt.Sprintf("\n  %s. %d IN %s", set.Name, set.TTL, set.Type)
	}
	return zoneLines(dnsprovider.RecordSet{Name: set.Name, Type: set.Type, TTL: set.TTL, Values: values})
}

// place names a zone in a sentence.
func place(zone *scan.Zone) string {
	if zone.Name == "" {
		return "the store"
	}
	return zone.Name
}
