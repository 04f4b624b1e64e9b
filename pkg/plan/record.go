package plan

import (
	"io"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// SaveRecord writes what Apply and ApplyPending have done, for a later revert. It has the changes
// that landed, also of a cluster that failed afterwards. A change whose fate is unknown is there too,
// and is not Applied. A record cannot be applied.
func SaveRecord(w io.Writer, plans []*Plan) error {
	file := newSavedFile(plans)
	file.Version, file.Record = latestVersion, true
	batches := landedBatches(plans)
	for i, p := range plans {
		saved := p.saved()
		if batch := batches[p]; batch != p {
			saved.Batch = batch.Spec.Name
		}
		file.Clusters = append(file.Clusters, saved)
		if saved.Zone != nil {
			file.addFindings(i, p)
		}
	}
	return file.write(w, plans, func(index int) []Change {
		if file.Clusters[index].Zone == nil {
			return nil
		}
		return plans[index].madeChanges()
	})
}

// madeChanges has one change for each set. A run that waited for a load balancer may have written one twice.
func (p *Plan) madeChanges() []Change {
	made := lists.Filter(p.Changes, func(c Change) bool { return c.Applied || c.IsRecord() && p.isInDoubt })
	changes := lists.Filter(made, func(c Change) bool { return !c.IsRecord() })
	for _, ofOneSet := range lists.GroupBy(lists.Filter(made, Change.IsRecord), func(c Change) rrset.Key { return c.key() }) {
		net := ofOneSet[len(ofOneSet)-1]
		net.Before, net.Adopted = ofOneSet[0].Before, ofOneSet[0].Adopted
		if !net.Before.Equal(net.After) {
			net.Action = actionOf(net.Before, net.After)
			changes = append(changes, net)
		}
	}
	return changes
}

// landedBatches gives each plan the first of those whose changes have landed together with its own, in any write.
func landedBatches(plans []*Plan) map[*Plan]*Plan {
	type batchID struct {
		in    *zoneRun
		batch string
	}
	members := map[batchID][]*Plan{}
	for _, p := range plans {
		for _, batch := range p.sentIn {
			members[batchID{p.in, batch}] = append(members[batchID{p.in, batch}], p)
		}
	}

	first := map[*Plan]*Plan{}
	for _, p := range slices.SortedStableFunc(slices.Values(plans), byName) {
		for queue := []*Plan{p}; len(queue) > 0; queue = queue[1:] {
			if first[queue[0]] != nil {
				continue
			}
			first[queue[0]] = p
			for _, batch := range queue[0].sentIn {
				queue = append(queue, members[batchID{p.in, batch}]...)
				delete(members, batchID{p.in, batch})
			}
		}
	}
	return first
}
