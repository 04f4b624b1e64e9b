package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

// This file stands in for the planner where the plans were saved: it says whether their changes still hold.

// readSaved returns the zone with what is at and above the names that the plans change.
func (z *zoneRun) readSaved(ctx context.Context, plans []*Plan) (zone observe.Zone, err error) {
	var names []string
	for _, p := range plans {
		for _, change := range p.recordChanges() {
			names = append(names, change.Name)
			names = append(names, dnsname.PathBelow(change.Name, z.zone.Name)...)
		}
	}
	if z.zone.Traits.HoldsDNAME {
		names = append(names, z.zone.Name)
	}
	zone = z.zone
	zone.Records, err = observe.Records(ctx, z.provider(), zone.Zone, names)
	return zone, err
}

// checkSaved gives a Stale conflict to each plan that no longer holds, and to those in a batch with one.
func (z *zoneRun) checkSaved(now rrset.ByName, plans []*Plan) {
	for _, batch := range lists.GroupBy(plans, func(p *Plan) string { return p.batch }) {
		edited := map[rrset.Key]bool{}
		for _, p := range batch {
			for _, change := range p.recordChanges() {
				edited[change.key()] = true
			}
		}
		for _, p := range batch {
			p.checkSavedRecords(now, edited)
		}
	}
	z.spreadStaleness(plans)
}

// spreadStaleness stops the plans that cannot go ahead without one that is stale.
func (z *zoneRun) spreadStaleness(plans []*Plan) {
	z.stopPartners(plans)
	for z.stopForSharers(plans) {
		z.stopPartners(plans)
	}
}

// stopPartners makes each plan stale that is in a batch with one that cannot be applied.
func (z *zoneRun) stopPartners(plans []*Plan) {
	isApplying := slices.ContainsFunc(plans, func(p *Plan) bool { return p.applied })
	stopped := map[string]*Plan{}
	for _, p := range z.plans {
		isLeftOut := isApplying && !p.applied
		if p.hasRecordsToWrite() && (!p.Writable() || isLeftOut) {
			stopped[p.batch] = p
		}
	}
	for _, p := range plans {
		if other := stopped[p.batch]; other != nil && p.Writable() && p.hasRecordsToWrite() {
			p.stale(Change{Cluster: p.Spec.Name, Name: p.Spec.Name},
				"a name passes between this cluster and "+other.Spec.Name+", whose plan cannot be applied")
		}
	}
}

// checkSavedRecords also puts the sets as they were just read in the place of their copies.
func (p *Plan) checkSavedRecords(now rrset.ByName, edited map[rrset.Key]bool) {
	for i, change := range p.Changes {
		if !change.IsRecord() || !p.checkBefore(change, now) {
			continue
		}
		p.Changes[i].Before = now.Get(change.key())
		obstacles := observe.Cuts(now, p.Zone.Name, change.Name)
		if change.After == nil {
			if observe.IsGlue(obstacles, change.Before) {
				p.stale(change, "has become the glue of a delegation since the plan was made")
			}
			continue
		}
		for _, set := range now[change.Name] {
			isReplaced := edited[rrset.KeyOf(&set)] && set.Policy == ""
			if !isReplaced && obstructs(&set, change.After) {
				obstacles = append(obstacles, set)
			}
		}
		if len(obstacles) > 0 {
			since := "was added after the plan was made"
			if p.isInverted {
				since = "is in the way of what the name held before"
			}
			p.stale(change, fmt.Sprintf("%s %s %s", obstacles[0].Name, rrset.Describe(&obstacles[0]), since))
		}
	}
}

// obstructs reports whether a set would have changed the plan to write another at its name.
func obstructs(set, written *dnsprovider.RecordSet) bool {
	isRealAddress := rdata.IsAddressOrCNAME(set.Type) && !precreate.IsPlaceholder(set)
	return rrset.Collide(set.Type, written.Type) || precreate.IsPlaceholder(written) && isRealAddress
}

// rejectSavedLosses stops a plan that deletes a set which another cluster of the run is to take, in
// a batch of its own. Only an earlier release can have saved that.
func (z *zoneRun) rejectSavedLosses() {
	takers := map[rrset.Key][]*Plan{}
	for _, p := range z.plans {
		for _, change := range p.recordChanges() {
			if change.Adopted {
				takers[change.key()] = append(takers[change.key()], p)
			}
		}
		for _, conflict := range p.Conflicts {
			if key := (rrset.Key{Name: conflict.Name, Type: conflict.Type}); conflict.Reason == NotOurs {
				takers[key] = append(takers[key], p)
			}
		}
	}
	for _, p := range lists.Filter(z.plans, (*Plan).Writable) {
		for _, change := range p.recordChanges() {
			taker := lists.Find(takers[change.key()], func(other *Plan) bool { return other != p })
			if taker != nil && change.After == nil && change.From == "" {
				p.stale(change, "this plan would delete a name that "+(*taker).Spec.Name+" wants")
			}
		}
	}
}

func (p *Plan) checkBefore(change Change, now rrset.ByName) bool {
	held := now.Get(change.key())
	if held.Equal(change.Before) {
		return true
	}
	change.Before = held
	p.addStale(staleFinding(change))
	return false
}

func (p *Plan) stale(change Change, message string) {
	finding := staleFinding(change)
	finding.Message = message
	p.addStale(finding)
}

func (p *Plan) addStale(finding Finding) {
	if p.isInverted {
		finding.Message = strings.Replace(finding.Message, "after the plan was made", "after the run", 1)
		finding.Fix = "revert the later runs first, or apply the earlier spec"
	}
	p.Conflicts = append(p.Conflicts, finding)
}
