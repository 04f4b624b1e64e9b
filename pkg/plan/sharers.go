package plan

import (
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// This file keeps a revert or a saved delete from taking a shared set away from a cluster that is stale.

// sharedKeys returns the sets that the cluster has in common with another of the run, which changes them for both.
func (p *Plan) sharedKeys() []rrset.Key {
	shared := lists.Filter(p.Skipped, func(f Finding) bool { return f.Reason == Shared && f.Fix == "" })
	return lists.Map(shared, func(f Finding) rrset.Key { return rrset.Key{Name: f.Name, Type: f.Type} })
}

// stopForSharers makes each plan stale that changes a set which a stale one shares. It reports whether there was any.
func (z *zoneRun) stopForSharers(plans []*Plan) bool {
	staying := map[rrset.Key]string{}
	for _, p := range z.plans {
		if p.hasRecordsToWrite() && !p.Writable() && !p.isInPlace {
			for _, key := range p.shares {
				staying[key] = p.Spec.Name
			}
		}
	}
	hasStopped := false
	for _, p := range lists.Filter(plans, (*Plan).Writable) {
		at := slices.IndexFunc(p.Changes, func(c Change) bool { return c.IsRecord() && !c.Applied && staying[c.key()] != "" })
		if at >= 0 {
			p.stale(p.Changes[at], "is shared with "+staying[p.Changes[at].key()]+", whose plan cannot be applied")
			hasStopped = true
		}
	}
	return hasStopped
}
