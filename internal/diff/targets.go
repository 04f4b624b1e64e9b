package diff

import (
	"fmt"
	"maps"
	"slices"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

// findCuts reports each delegation or DNAME inside the zone that hides a name of the cluster.
func (c *clusterDraft) findCuts() {
	reported := map[string]bool{}
	for _, name := range append(c.Names(), c.InventoryName) {
		for _, cut := range observe.Cuts(c.zone.before, c.zone.name, name) {
			switch {
			case reported[cut.Name]:
			case cut.Type == "DNAME":
				c.conflict(&cut, finding.Hidden,
					rrset.Describe(&cut)+" redirects every name below it, so records for "+name+" would be hidden",
					"remove it, or use other names")
			default:
				c.conflict(&cut, finding.Hidden,
					fmt.Sprintf("%s cuts %s off from the zone %s, so records for %s would be hidden there",
						rrset.Describe(&cut), cut.Name, c.zone.name, name),
					fmt.Sprintf("use the zone that serves it (--dns-zone %s), or remove this %s set", cut.Name, cut.Type))
			}
			reported[cut.Name] = true
		}
	}
}

// updateOwnSets goes before placeTargets, so that it is the holder of a shared set that changes it.
func (c *clusterDraft) updateOwnSets() {
	for _, set := range c.In(desired.Write) {
		current := c.zone.before.Get(set.Key)
		if current == nil || current.ReadOnly != "" || !c.found.Holds(current) || current.Equal(set.Data) {
			continue
		}
		if !c.zone.setAfter(set.Key).Equal(set.Data) {
			c.write(set.Data, false)
		}
	}
}

// placeTargets writes each set whose target is known.
func (c *clusterDraft) placeTargets() {
	wanted := map[string][]*dnsprovider.RecordSet{}
	for _, set := range c.In(desired.Write) {
		wanted[set.Data.Name] = append(wanted[set.Data.Name], set.Data)
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if c.clearWay(name, wanted[name]) {
			for _, set := range wanted[name] {
				c.place(set)
			}
		}
	}
	for _, set := range c.In(desired.Keep) {
		c.checkWayForLoadBalancer(set)
	}
}

// clearWay removes what cannot stay beside the wanted sets, and reports whether all of it can go.
func (c *clusterDraft) clearWay(name string, wanted []*dnsprovider.RecordSet) bool {
	wantsAddress := slices.ContainsFunc(wanted, func(set *dnsprovider.RecordSet) bool { return rdata.IsAddressOrCNAME(set.Type) })
	var inTheWay []*dnsprovider.RecordSet
	isClear := true
	for _, set := range c.zone.after(name) {
		isWanted := slices.ContainsFunc(wanted, func(want *dnsprovider.RecordSet) bool { return want.Equal(&set) })
		collides := slices.ContainsFunc(wanted, func(want *dnsprovider.RecordSet) bool { return rrset.Collide(want.Type, set.Type) })
		isOtherFamily := wantsAddress && rdata.IsAddressOrCNAME(set.Type)
		switch {
		case isWanted:
		case collides, isOtherFamily && (set.Policy != "" || precreate.IsPlaceholder(&set)):
			inTheWay = append(inTheWay, &set)
			isClear = c.mayTake(&set, wanted) && isClear
		case isOtherFamily && !slices.ContainsFunc(c.zone.wantsAt(name), func(w want) bool { return w.by != c && w.Data.Equal(&set) }):
			c.skip(&set, finding.NotOurs,
				rrset.Describe(&set)+" stays beside the spec's addresses, and is not ours", "if it is stale, remove it by hand")
		}
	}
	if isClear {
		for _, set := range inTheWay {
			c.remove(set)
		}
	}
	return isClear
}

// mayTake reports a conflict for a set that the cluster may not replace.
func (c *clusterDraft) mayTake(set *dnsprovider.RecordSet, wanted []*dnsprovider.RecordSet) bool {
	if !c.canChange(set) {
		return false
	}
	if c.owns(set) || c.adopts(set) {
		return true
	}
	key := rrset.KeyOf(set)
	message, fix := rrset.Describe(set)+" is in the way, and is not ours", "to take it over: --adopt="+set.Name
	if claim, listed := c.found.Claims[key]; listed && !claim.Handover {
		message += ": it was changed after dnsctl wrote it"
	} else if holders := c.zone.holdersOf(key); len(holders) > 0 {
		message += ": it is " + holders[0].by.Cluster + "'s"
		if !holders[0].by.isActive || holders[0].by.isDoomed {
			message += ", which cannot give it up in this run"
			fix = "mend what stops " + holders[0].by.Cluster + ", and apply both clusters together"
		}
	}
	for _, want := range wanted {
		if want.Type == set.Type && want.Data() == set.Data() {
			message += "; " + hiddenDifference(set, want)
		}
	}
	conflict := finding.About(set, finding.NotOurs, message+c.whySpecDoesNotAdopt(set), fix)
	conflict.Adopt, conflict.SeeksOwner = adoptionOf(set), len(c.zone.holdersOf(key)) == 0
	c.addConflict(conflict)
	return false
}

// hiddenDifference tells apart two sets that read the same in a plan.
func hiddenDifference(set, want *dnsprovider.RecordSet) string {
	if set.Alias != nil && want.Alias != nil {
		return fmt.Sprintf("its alias zone is %s and EvaluateTargetHealth is %t, where the spec has %s and %t",
			set.Alias.ZoneID, set.Alias.EvaluateTargetHealth, want.Alias.ZoneID, want.Alias.EvaluateTargetHealth)
	}
	return fmt.Sprintf("its TTL is %d, where the spec has %d", set.TTL, want.TTL)
}

// place writes a set unless it is there already. One that someone else made is not claimed just
// because it is right.
func (c *clusterDraft) place(set *dnsprovider.RecordSet) {
	key := rrset.KeyOf(set)
	current := c.zone.setAfter(key)
	writer := c.zone.edits[key].by
	switch {
	case !current.Equal(set):
		c.write(set, false)
	case writer == c:
	case writer != nil:
		c.reportShared(set, writer)
	case c.adopts(current) && current.ReadOnly == "" && len(c.zone.holdersOf(key)) == 0:
		c.write(set, false)
		c.skip(set, finding.Adopted, rrset.Describe(set)+" is already right, and becomes dnsctl's", "")
	}
}

// reportShared gives no fix, which is how Apply tells that the cluster counts on another's write.
func (c *clusterDraft) reportShared(set *dnsprovider.RecordSet, writer *clusterDraft) {
	c.skip(set, finding.Shared, rrset.Describe(set)+" is shared with "+writer.Cluster+", which writes it", "")
}

// checkWayForLoadBalancer reports early what will be in the way whichever load balancer turns up.
func (c *clusterDraft) checkWayForLoadBalancer(waiting desired.Set) {
	target := waiting.Task.Target()
	wantsAlias := waiting.Type != "CNAME" && (target.Class != "" || target.Hostname != "" || len(target.Tags) > 0)
	for _, set := range c.zone.after(waiting.Name) {
		mayBeRight := set.Type == waiting.Type && set.Policy == "" && (set.Alias != nil) == wantsAlias
		// Another cluster of the run keeps its set only until the load balancer is there.
		willPass := len(c.zone.holdersOf(rrset.KeyOf(&set))) > 0
		if rrset.Collide(waiting.Type, set.Type) && !mayBeRight && !willPass && !precreate.IsPlaceholder(&set) {
			c.mayTake(&set, nil)
		}
	}
}

// reportUnmanaged says what another tool has made of the load balancers' names so far.
func (c *clusterDraft) reportUnmanaged() {
	unmanaged := c.In(desired.Unmanaged)
	for _, name := range c.WithSets(unmanaged).Names() {
		sets := lists.Filter(c.zone.after(name), func(set dnsprovider.RecordSet) bool { return rdata.IsAddressOrCNAME(set.Type) })
		if len(sets) == 0 {
			c.skip(&dnsprovider.RecordSet{Name: name}, finding.Unmanaged, "left to another tool, which has not written it yet", "")
		}
		for _, set := range sets {
			message, fix := rrset.Describe(&set)+" is left to another tool", ""
			want := lists.Find(unmanaged, func(wanted desired.Set) bool { return wanted.Key == rrset.KeyOf(&set) && wanted.Data != nil })
			if precreate.IsPlaceholder(&set) {
				message += ", and is still a placeholder"
				fix = "have that tool overwrite it (allow_overwrite in Terraform)"
			} else if want != nil && want.Data.Alias == nil && !slices.Equal(want.Data.Values, set.Values) {
				message += fmt.Sprintf(", and is not the spec's %v", want.Data.Values)
			}
			c.skip(&set, finding.Unmanaged, message, fix)
		}
	}
}
