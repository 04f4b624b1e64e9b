package plan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

// findCuts reports each delegation or DNAME inside the zone that hides a name of the cluster.
func (d *draft) findCuts() {
	reported := map[string]bool{}
	for _, name := range append(d.names(), d.inventoryKey().name) {
		for _, ancestor := range append(dnsname.PathBelow(name, d.zone), d.zone) {
			for _, set := range d.before[ancestor] {
				if cuts := set.Type == "NS" && ancestor != d.zone || set.Type == "DNAME" && ancestor != name; !cuts || reported[ancestor] {
					continue
				}
				reported[ancestor] = true
				if set.Type == "DNAME" {
					d.conflict(&set, Hidden, describe(&set)+" redirects every name below it, so records for "+name+" would be hidden", "remove it, or use other names")
					continue
				}
				d.conflict(&set, Hidden,
					fmt.Sprintf("%s cuts %s off from the zone %s, so records for %s would be hidden there", describe(&set), ancestor, d.zone, name),
					fmt.Sprintf("use the zone that serves it (--dns-zone %s), or remove this %s set", ancestor, set.Type))
			}
		}
	}
}

// placeTargets writes each set whose target is known.
func (d *draft) placeTargets() {
	wanted := records{}
	for _, set := range d.sets {
		wanted[set.Name] = append(wanted[set.Name], set)
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if d.clearWay(name, wanted[name]) {
			for _, set := range wanted[name] {
				d.place(&set)
			}
		}
	}
	for _, task := range d.waiting {
		d.checkWaiting(task)
	}
}

// clearWay removes what cannot stay beside the wanted sets, and reports whether all of it can go.
func (d *draft) clearWay(name string, wanted []dnsprovider.RecordSet) bool {
	var inTheWay []*dnsprovider.RecordSet
	conflicts := len(d.conflicts)
	setsAddress := slices.ContainsFunc(wanted, func(set dnsprovider.RecordSet) bool { return rdata.IsAddressOrCNAME(set.Type) })
	for _, set := range d.after(name) {
		switch {
		case slices.ContainsFunc(wanted, func(want dnsprovider.RecordSet) bool { return want.Equal(&set) }):
		case slices.ContainsFunc(wanted, func(want dnsprovider.RecordSet) bool { return collides(want.Type, set.Type) }),
			setsAddress && rdata.IsAddressOrCNAME(set.Type) && (set.Policy != "" || precreate.IsPlaceholder(&set)):
			if d.mayTake(&set, wanted) {
				inTheWay = append(inTheWay, &set)
			}
		case setsAddress && rdata.IsAddressOrCNAME(set.Type):
			d.skip(&set, NotOurs, describe(&set)+" stays beside the spec's addresses, and is not ours", "if it is stale, remove it by hand")
		}
	}
	if len(d.conflicts) > conflicts {
		return false
	}
	for _, set := range inTheWay {
		d.edits[keyOf(set)] = nil
		delete(d.claims, keyOf(set))
	}
	return true
}

// collides reports whether a name cannot hold sets of both types.
func collides(a, b string) bool {
	return a == b || a == "CNAME" || b == "CNAME"
}

// mayTake reports a conflict for a set that dnsctl may not replace.
func (d *draft) mayTake(set *dnsprovider.RecordSet, wanted []dnsprovider.RecordSet) bool {
	if !d.canChange(set) {
		return false
	}
	if d.owns(set) || d.adopts(set.Name) {
		return true
	}
	message := describe(set) + " is in the way, and is not ours"
	if claim, listed := d.found.entries[keyOf(set)]; listed && !claim.handover {
		message += ": it was changed after dnsctl wrote it"
	}
	for _, want := range wanted {
		if want.Type == set.Type && want.Data() == set.Data() {
			message += "; " + hiddenDifference(set, &want)
		}
	}
	d.conflict(set, NotOurs, message, "to take it over: --adopt="+set.Name)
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

func (d *draft) place(set *dnsprovider.RecordSet) {
	key := keyOf(set)
	switch current := d.before.plain(key); {
	case !current.Equal(set):
		d.edits[key] = set
	case !d.adopts(set.Name) || current.ReadOnly != "":
		// A record that someone else made is not claimed just because it is right.
		return
	}
	d.claims[key] = entry{digest: digest(set)}
}

// checkWaiting reports early what will be in the way whichever load balancer turns up.
func (d *draft) checkWaiting(task model.DNSName) {
	wantsAlias := task.Type != "CNAME" && (task.Target.Class != "" || task.Target.Hostname != "")
	for _, set := range d.after(task.Name) {
		mayBeRight := set.Type == task.Type && set.Policy == "" && (set.Alias != nil) == wantsAlias
		if collides(task.Type, set.Type) && !mayBeRight && !precreate.IsPlaceholder(&set) {
			d.mayTake(&set, nil)
		}
	}
}

// reportUnmanaged says what another tool has made of the load balancers' names so far.
func (d *draft) reportUnmanaged() {
	for _, name := range slices.Sorted(maps.Keys(d.unmanaged)) {
		sets := slices.DeleteFunc(d.after(name), func(set dnsprovider.RecordSet) bool { return !rdata.IsAddressOrCNAME(set.Type) })
		if len(sets) == 0 {
			d.skip(&dnsprovider.RecordSet{Name: name}, Unmanaged, "left to another tool, which has not written it yet", "")
		}
		for _, set := range sets {
			message, fix := describe(&set)+" is left to another tool", ""
			if precreate.IsPlaceholder(&set) {
				message += ", and is still a placeholder"
				fix = "have that tool overwrite it (allow_overwrite in Terraform)"
			} else if want := d.unmanagedValues(keyOf(&set)); want != nil && !slices.Equal(want, set.Values) {
				message += fmt.Sprintf(", and is not the spec's %v", want)
			}
			d.skip(&set, Unmanaged, message, fix)
		}
	}
}

func (d *draft) unmanagedValues(key setKey) []string {
	for _, task := range d.tasks.Names {
		if task.Unmanaged && key == (setKey{task.Name, task.Type}) {
			return task.Target.Values
		}
	}
	return nil
}
