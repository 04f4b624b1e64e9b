package audit

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/internal/inventory"
	"github.com/dnsctl/dnsctl/internal/scan"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

// This file has the findings that a zone's records show by themselves.

// bootTime is ample for a cluster to come up and replace its placeholders.
const bootTime = time.Hour

func storedFindings(zone *scan.Zone, now time.Time) []Finding {
	findings := stuckPlaceholders(zone, now)
	for _, set := range zone.Hidden {
		findings = append(findings, warning(Hidden, zone, set.Key,
			"is never answered with: resolvers are sent to the servers of "+set.Cut,
			fmt.Sprintf("if it is needed, put it in the zone %s; then remove from %s%s", set.Cut, place(zone), linesOf(set.Set))))
	}
	for i := range zone.Clusters {
		c := &zone.Clusters[i]
		for _, finding := range slices.Concat(unreadableInventory(zone, c), drift(zone, c)) {
			finding.Cluster = c
			findings = append(findings, finding)
		}
	}
	return findings
}

func warning(id string, zone *scan.Zone, key rrset.Key, message, fix string) Finding {
	return Finding{ID: id, Zone: zone, Key: key, Check: dnscheck.Check{Status: dnscheck.Warn, Message: message, Fix: fix}}
}

func reapply(id string, zone *scan.Zone, key rrset.Key, message string) Finding {
	finding := warning(id, zone, key, message, "apply the cluster's spec, and take over what is in its way")
	finding.ApplyMends = true
	return finding
}

func unreadableInventory(zone *scan.Zone, c *scan.Cluster) []Finding {
	switch {
	case c.Err == nil:
		return nil
	case errors.Is(c.Err, inventory.ErrNewer):
		return []Finding{warning(Inventory, zone, rrset.KeyOf(c.Stored), "was written by a newer dnsctl", "upgrade dnsctl")}
	}
	return []Finding{reapply(Inventory, zone, rrset.KeyOf(c.Stored), "is mangled: "+c.Err.Error())}
}

func drift(zone *scan.Zone, c *scan.Cluster) []Finding {
	var findings []Finding
	for _, key := range rrset.SortedKeys(c.Inventory.Claims) {
		claim, set := c.Inventory.Claims[key], c.Set(key)
		switch {
		case !dnsname.Within(key.Name, zone.Name):
			// On a store with no zones, the scan may have been of a smaller domain than the cluster's.
		case set != nil && set.Digest == claim.Digest, wasHandedOver(c, key):
		case set == nil:
			findings = append(findings, reapply(Drift, zone, key, "is in the inventory, and is gone"))
		default:
			findings = append(findings, reapply(Drift, zone, key, "was changed after dnsctl wrote it"))
		}
	}
	return findings
}

// wasHandedOver reports whether a listed set was there to be replaced, and has been.
func wasHandedOver(c *scan.Cluster, key rrset.Key) bool {
	claim := c.Inventory.Claims[key]
	if !rdata.IsAddressOrCNAME(key.Type) {
		// This is external-dns's ownership record, with which it does as it likes.
		return claim.Handover
	}
	placeholder := dnsprovider.RecordSet{Name: key.Name, Type: key.Type, TTL: precreate.TTL, Values: []string{precreate.Value(key.Type)}}
	wasPlaceholder := claim.Handover || claim.Digest == inventory.Digest(&placeholder)
	hasAddress := slices.ContainsFunc(c.Sets, func(set scan.Set) bool { return set.Name == key.Name && rdata.IsAddressOrCNAME(set.Type) })
	return wasPlaceholder && hasAddress
}

func stuckPlaceholders(zone *scan.Zone, now time.Time) []Finding {
	stuck := func(set scan.Set, message string) Finding {
		const fix = "if the cluster runs, check its DNS controller and apply its spec; if it is gone, delete it"
		finding := warning(StuckPlaceholder, zone, set.Key, message, fix)
		finding.ApplyMends, finding.DeleteMends = true, true
		return finding
	}
	var findings []Finding
	clusters := ownersIn(zone)
	for _, set := range zone.Placeholders {
		switch c := clusters.of(set.Name); {
		case c == nil:
			findings = append(findings, warning(StuckPlaceholder, zone, set.Key, "is a placeholder of no known cluster",
				"give the name its address, or remove from "+place(zone)+linesOf(set)))
		case c.Stored == nil || c.Err != nil:
			findings = append(findings, stuck(set, "is a placeholder that no inventory lists"))
		case now.Sub(c.Inventory.CreatedAt()) > bootTime:
			findings = append(findings, stuck(set, "is still a placeholder, in a cluster that was created at "+c.Inventory.Created))
		}
	}
	return findings
}
