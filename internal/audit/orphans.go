package audit

import (
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/scan"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/cluster"
)

// orphans finds the clusters that the input does not account for. The input says nothing of those
// whose owners it does not have.
func (a Auditor) orphans() []Finding {
	specs, isOurs := map[string][]cluster.Spec{}, map[string]bool{}
	for _, spec := range a.Input {
		specs[spec.Name] = append(specs[spec.Name], spec)
		isOurs[spec.Owner] = true
	}
	homes := map[string][]*scan.Zone{}
	for _, zone := range a.Store.Sound() {
		for _, c := range zone.Clusters {
			if !c.IsReverse() {
				homes[c.Name] = append(homes[c.Name], zone)
			}
		}
	}

	var findings []Finding
	for _, zone := range a.Store.Sound() {
		for i, c := range zone.Clusters {
			if c.Err != nil || !isOurs[c.Inventory.Owner] {
				continue
			}
			if why := a.whyOrphan(c, zone, specs[c.Name], homes[c.Name]); why != "" {
				finding := warning(Orphan, zone, rrset.Key{Name: c.Name}, why, "delete the cluster from this zone")
				finding.Cluster, finding.DeleteMends = &zone.Clusters[i], true
				findings = append(findings, finding)
			}
		}
	}
	return findings
}

// whyOrphan takes the specs of the cluster's name, and the zones in which it has records.
func (a Auditor) whyOrphan(c scan.Cluster, zone *scan.Zone, specs []cluster.Spec, homes []*scan.Zone) string {
	if len(specs) == 0 {
		return "has records here, and no document in the input"
	}
	own := lists.Filter(specs, func(spec cluster.Spec) bool { return spec.Owner == c.Inventory.Owner })
	mayBeHere := func(spec cluster.Spec) bool { return spec.Unpublished == "" && !a.meansOtherZone(spec, zone, homes) }
	switch {
	case c.IsReverse():
		// Its forward zone's inventory leads the next apply here.
		return ""
	case len(own) == 0 || slices.ContainsFunc(own, mayBeHere):
		return ""
	case own[0].Unpublished != "":
		return "has records here, but by " + own[0].Source + " it publishes no DNS: " + own[0].Unpublished
	}
	return "has records here, but by " + own[0].Source + " they belong in another zone"
}

// meansOtherZone is false unless that is certain.
func (a Auditor) meansOtherZone(spec cluster.Spec, zone *scan.Zone, homes []*scan.Zone) bool {
	traits := a.Store.Provider.Traits()
	isLonger := func(home *scan.Zone) bool {
		return home.Name != zone.Name && dnsname.Within(home.Name, zone.Name) && home.Private == zone.Private
	}
	switch wish := spec.Zone; {
	case traits.ImplicitZones:
		return false
	case wish.ID != "":
		// A zone may have more than one id, as on Cloud DNS, so it counts only if another has this one.
		return wish.ID != zone.ID && slices.ContainsFunc(homes, func(home *scan.Zone) bool { return home.ID == wish.ID })
	case traits.Visibility && wish.Private != zone.Private:
		return true
	case wish.Name != "":
		return wish.Name != zone.Name
	}
	return slices.ContainsFunc(homes, isLonger)
}
