package zoneplan

import (
	"fmt"
	"slices"
	"time"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

const (
	nameThatProvider = "name that provider with --delegate=URL"
	removeByHand     = "remove that by hand, and run this again"
)

// Teardown is the removal of a zone's delegation, and then of the zone. An NS set that outlives its
// zone on a cloud's shared name servers lets a stranger take the name over, so both go or neither.
type Teardown struct {
	// Undelegate is what leaves the parent, the NS set first.
	Undelegate []dnsprovider.RecordSet
	DeleteZone bool
	// Overrides is set if the zone goes only because it is adopted: its mark tells of an NS set that was not found.
	Overrides bool
	// Pending says why the zone stays. The clusters' records still go.
	Pending            []finding.Finding
	Conflicts, Skipped []finding.Finding
	Warnings           []string
	Err                error
}

// Departure is what the run knows of the clusters that leave a zone.
type Departure struct {
	// Leaving has the sets that go with them.
	Leaving map[rrset.Key]bool
	// Unsure lists the clusters if none of them names the zone or has an inventory in it. Once a
	// cluster's zone is gone, the longest zone that holds its name is the parent.
	Unsure []string
	// Lost is a cluster that names a parent and may be in the zone, but failed before that was known.
	Lost string
	// Adopt lists the zones that may go although their NS sets were not found, or the other way round.
	Adopt []string
	// Wait is how long the run may wait between the NS set and the zone.
	Wait time.Duration
}

// PlanTeardown says whether the zone and its delegation can go.
func PlanTeardown(zone observe.Zone, departure Departure) Teardown {
	switch {
	case !zone.Exists():
		return PlanOrphanRemoval(zone, slices.Contains(departure.Adopt, zone.Name))
	case len(departure.Unsure) > 0:
		return leaveUncertainZone(zone, departure.Unsure)
	case zone.Traits.ImplicitZones:
		return Teardown{}
	case !zone.Marked:
		return keepZone(zone, "dnsctl did not create it", "delete it by hand, after its NS set in the parent")
	}
	if t := CheckEmpty(zone, departure.Leaving); len(t.Pending) > 0 {
		return t
	}
	switch {
	case zone.Parent == nil:
		return Teardown{DeleteZone: true}
	case departure.Lost != "" && !zone.Parent.Named && !zone.Private:
		return keepZone(zone, departure.Lost+" may know of its delegation, and could not be planned", "run this again once it can be")
	}

	t := planParentsPart(zone, slices.Contains(departure.Adopt, zone.Name))
	if len(t.Undelegate) > 0 && departure.Wait < CacheTime(&t.Undelegate[0]) {
		t.Warnings = append(t.Warnings, CachedWarning(zone.Name, CacheTime(&t.Undelegate[0])-departure.Wait))
	}
	return t
}

// Unless keeps the zone, and so its delegation, if parts of its server's configuration depend on it.
func (t Teardown) Unless(zone observe.Zone, dependents []dnsprovider.Obstacle) Teardown {
	if len(dependents) == 0 {
		return t
	}
	var kept Teardown
	for _, dependent := range dependents {
		kept.Pending = append(kept.Pending, keepZone(zone, dependent.Message, dependent.Fix).Pending...)
	}
	return kept
}

// CacheTime is how long a resolver may remember a set.
func CacheTime(set *dnsprovider.RecordSet) time.Duration { return time.Duration(set.TTL) * time.Second }

// CachedWarning is for a zone that goes while its NS set may still be in caches.
func CachedWarning(zone string, early time.Duration) string {
	return fmt.Sprintf("the zone %s goes %v before resolvers are sure to have forgotten its NS set; "+
		"until then, whoever gets a zone of that name on the same servers can answer for it", zone, early)
}

// CheckEmpty keeps a zone whose Contents are more than what is leaving.
func CheckEmpty(zone observe.Zone, leaving map[rrset.Key]bool) Teardown {
	other := lists.Find(zone.Contents, func(set dnsprovider.RecordSet) bool { return !leaving[rrset.KeyOf(&set)] || set.Policy != "" })
	if other == nil {
		return Teardown{}
	}
	why := fmt.Sprintf("it holds other records, such as %s %s", other.Name, other.Type)
	return keepZone(zone, why, "run this again once they are gone")
}

func planParentsPart(zone observe.Zone, isAdopted bool) Teardown {
	parent := zone.Parent
	hasNoParentHere := observe.AsMissing(parent.Err) != nil && !parent.Foreign
	switch {
	case zone.ForeignParent && !parent.Named && parent.NS(zone.Name) == nil:
		return keepZone(zone, "it was delegated from another provider, whose NS set has to go first", nameParentProvider(zone))
	case observe.IsDenial(parent.Err) && !parent.Named:
		// Nobody asked for the parent, so the clusters' records need not wait for the right to read it.
		return keepZone(zone, "dnsctl could not look for its NS set in a parent: "+parent.Err.Error(),
			"allow that, and run this again with --dns-zone "+zone.ID)
	case parent.Err != nil && !hasNoParentHere:
		return Teardown{Err: parent.Err}
	}
	for _, cut := range CutsAboveDelegation(zone) {
		if cut.Type == "NS" {
			why := "its parent, " + cut.Name + ", is at another provider, whose NS set has to go first"
			return keepZone(zone, why, nameParentProvider(zone))
		}
	}

	t := PlanUndelegation(zone)
	t.DeleteZone = len(t.Pending) == 0
	isUnaccounted := zone.ForeignParent && t.DeleteZone && (len(t.Undelegate) == 0 || !parent.Foreign)
	switch {
	case isUnaccounted && !isAdopted:
		return keepZone(zone, "it was delegated from another provider, and dnsctl has found no NS set at one",
			nameParentProvider(zone)+"\nor, if no other provider has the set any more, add --adopt="+zone.Name)
	case isUnaccounted:
		t.Overrides = true
		t.Warnings = append(t.Warnings, "the zone "+zone.Name+" was delegated from another provider, and goes because it is adopted; "+
			"if any provider still has its NS set, a stranger may take the name over")
	case parent.NS(zone.Name) == nil && !zone.Private:
		t.Warnings = append(t.Warnings,
			"no delegation of "+zone.Name+" was found; if another provider has one, it has to go first: "+nameThatProvider)
	}
	return t
}

// nameParentProvider names the zone too, since the inventories that lead to it go in this run.
func nameParentProvider(zone observe.Zone) string {
	return nameThatProvider + ", and this zone with --dns-zone " + zone.Name
}

// PlanUndelegation removes an NS set that names only this zone's servers, and its glue.
func PlanUndelegation(zone observe.Zone) Teardown {
	parent := zone.Parent
	ns := parent.NS(zone.Name)
	if ns == nil {
		return Teardown{}
	}
	others := lists.Filter(ns.Values, func(server string) bool { return !slices.Contains(zone.Servers.Names, server) })
	switch {
	case len(others) == len(ns.Values):
		// It delegates to another zone of this name.
		return Teardown{}
	case len(others) > 0:
		return keepZone(zone, fmt.Sprintf("its NS set in %s also names %s", parent.Name, others[0]), removeByHand)
	}
	if why := whyNSStays(zone); why != "" {
		return keepZone(zone, why, removeByHand)
	}

	t := Teardown{Undelegate: []dnsprovider.RecordSet{*ns}}
	for _, glue := range rrset.Delegation(zone.Name, zone.Servers.Names, zone.Servers.Addresses)[1:] {
		if old := parent.Records.Get(rrset.KeyOf(&glue)); old != nil && old.ReadOnly == "" && slices.Equal(old.Values, glue.Values) {
			t.Undelegate = append(t.Undelegate, *old)
		}
	}
	return t
}

func whyNSStays(zone observe.Zone) string {
	parent := zone.Parent
	switch readOnly := parent.NS(zone.Name).ReadOnly + parent.ReadOnly; {
	case parent.Records.Get(rrset.Key{Name: zone.Name, Type: "DS"}) != nil:
		return parent.Name + " has a DS set for it"
	case readOnly != "":
		return "its NS set has to go first, but " + readOnly
	}
	return ""
}

// PlanOrphanRemoval is for a zone that was not found. An NS set that still leads to it may serve a
// zone that dnsctl cannot see, so it goes only if it is adopted.
func PlanOrphanRemoval(zone observe.Zone, adopt bool) Teardown {
	parent := zone.Parent
	switch {
	case parent == nil, observe.AsMissing(parent.Err) != nil && !parent.Foreign:
		return Teardown{}
	case parent.Err != nil && parent.Named:
		return Teardown{Err: parent.Err}
	case parent.Err != nil:
		return Teardown{Warnings: []string{fmt.Sprintf("could not look for an NS set that still leads to %s: %v", zone.Name, parent.Err)}}
	}
	ns := parent.NS(zone.Name)
	if ns == nil {
		return Teardown{}
	}
	if why := whyNSStays(zone); why != "" {
		dangling := Dangling(ns, parent.Name, zone.Traits.Name)
		dangling.Reason, dangling.Fix = finding.Untouchable, "if nothing uses those servers, remove it by hand: "+why
		return Teardown{Conflicts: []finding.Finding{dangling}}
	}
	if !adopt {
		return Teardown{Conflicts: []finding.Finding{Dangling(ns, parent.Name, zone.Traits.Name)}}
	}

	t := Teardown{Undelegate: []dnsprovider.RecordSet{*ns}}
	for _, server := range ns.Values {
		for _, set := range parent.Records[server] {
			isGlue := dnsname.Within(server, zone.Name) && (set.Type == "A" || set.Type == "AAAA")
			if isGlue && set.Policy == "" && set.ReadOnly == "" {
				t.Undelegate = append(t.Undelegate, set)
			}
		}
	}
	return t
}

// Dangling is the finding for a parent's NS set whose zone the store does not have.
func Dangling(ns *dnsprovider.RecordSet, parent, store string) finding.Finding {
	return finding.About(ns, finding.Dangling,
		fmt.Sprintf("%s in %s delegates a zone that %s does not have; it was deleted, or is in another account or at another provider",
			rrset.Describe(ns), parent, store),
		"if nothing uses those servers, remove it before a stranger takes the name over: adopt "+ns.Name+" in a teardown of that zone")
}

// leaveUncertainZone is for a zone that may only be the parent of the clusters' own, which is gone.
func leaveUncertainZone(zone observe.Zone, clusters []string) Teardown {
	var t Teardown
	switch parent := zone.Parent; {
	case zone.Marked && len(zone.Contents) == 0 && !zone.Private && parent != nil && parent.Err == nil && parent.NS(zone.Name) == nil:
		// The inventory goes first, so a teardown that was cut off has lost its evidence.
		t = keepZone(zone, "it is empty and has no NS set in "+parent.Name+", as after a teardown that was cut off, "+
			"but nothing shows that it is this cluster's", "to delete it, name it with --dns-zone "+zone.Name)
	case !zone.Traits.ImplicitZones:
		t.Skipped = []finding.Finding{{
			Name: zone.Name, Reason: finding.NothingOwned,
			Message: "the zone is left: nothing shows that it is this cluster's", Fix: "if it is, name it with --dns-zone",
		}}
	}
	for _, cluster := range clusters {
		for _, cut := range observe.Cuts(zone.Records, zone.Name, cluster) {
			if dangling := Dangling(&cut, zone.Name, zone.Traits.Name); cut.Type == "NS" && !slices.Contains(t.Pending, dangling) {
				t.Pending = append(t.Pending, dangling)
			}
		}
	}
	return t
}

func keepZone(zone observe.Zone, why, fix string) Teardown {
	return Teardown{Pending: []finding.Finding{{Name: zone.Name, Reason: finding.ZoneInUse, Message: "the zone stays: " + why, Fix: fix}}}
}
