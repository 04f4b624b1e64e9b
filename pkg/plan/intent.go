package plan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/pkg/cloud"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

// intent is all that the planner knows apart from the zone's records.
type intent struct {
	Options
	spec  cluster.Spec
	tasks model.Tasks
	zone  string
	// isZoneFile is true for the one kind of store that can have a DNAME at the top of a zone.
	isZoneFile bool
	// neighbours are other names that were found to exist near a wildcard.
	neighbours []string
	// sets are the tasks whose targets are known, and waiting the others.
	sets         []dnsprovider.RecordSet
	waiting      []model.DNSName
	placeholders []precreate.Placeholder
	// unmanaged names belong to another tool.
	unmanaged map[string]bool
	// fleet holds what any cluster of the run wants in this zone.
	fleet map[setKey]*dnsprovider.RecordSet
	// handover names are those that the cluster's own controllers publish.
	handover map[string]bool
}

func newIntent(spec cluster.Spec, tasks model.Tasks, opts Options) *intent {
	in := &intent{
		Options: opts, spec: spec, tasks: tasks, placeholders: precreate.Placeholders(spec),
		unmanaged: map[string]bool{}, handover: map[string]bool{},
	}
	for _, task := range tasks.Names {
		switch set := setOf(task, cloud.LoadBalancer{DNSName: task.Target.Hostname, AliasZoneID: task.Target.AliasZoneID}); {
		case task.Unmanaged:
		case set != nil:
			in.sets = append(in.sets, *set)
		default:
			in.waiting = append(in.waiting, task)
		}
	}
	// A run without --etcd-members must not disown what a run with it made.
	spec.EtcdMembers = true
	for _, endpoint := range spec.Endpoints() {
		if endpoint.Balanced && spec.API.Unmanaged {
			in.unmanaged[endpoint.Name] = true
		} else if endpoint.Role != cluster.Listed && endpoint.Role != cluster.Bastion && dnsname.Within(endpoint.Name, spec.Name) {
			in.handover[endpoint.Name] = true
		}
	}
	return in
}

// setOf returns the set that a task stands for, or nil if that depends on what is not known.
func setOf(task model.DNSName, balancer cloud.LoadBalancer) *dnsprovider.RecordSet {
	set := &dnsprovider.RecordSet{Name: task.Name, Type: task.Type, TTL: task.TTL, Values: task.Target.Values}
	switch {
	case len(set.Values) > 0:
	case task.Type == "CNAME" && balancer.DNSName != "":
		set.Values = []string{balancer.DNSName}
	case balancer.AliasZoneID != "":
		set.Values, set.Alias = []string{}, &dnsprovider.Alias{DNSName: balancer.DNSName, ZoneID: balancer.AliasZoneID}
	default:
		if set.Values = (cluster.Target{Addresses: balancer.Addresses}).Values(task.Type); len(set.Values) == 0 {
			return nil
		}
	}
	return set
}

// keys returns every name and type that the spec asks dnsctl to write.
func (in *intent) keys() map[setKey]bool {
	keys := map[setKey]bool{}
	for _, task := range in.tasks.Names {
		if !task.Unmanaged {
			keys[setKey{task.Name, task.Type}] = true
		}
	}
	for _, placeholder := range in.placeholders {
		keys[keyOf(&placeholder.Set)] = true
		if placeholder.Ownership != nil {
			keys[keyOf(placeholder.Ownership)] = true
		}
	}
	if in.spec.NameOnly && in.Goal == Remove {
		for _, name := range []string{in.spec.API.PublicName, in.spec.API.InternalName, "kops-controller.internal." + in.spec.Name} {
			if !in.unmanaged[name] {
				keys[setKey{name, "A"}], keys[setKey{name, "AAAA"}] = true, true
			}
		}
	}
	return keys
}

// names returns the spec's names, sorted.
func (in *intent) names() []string {
	names := slices.Collect(maps.Keys(in.unmanaged))
	for key := range in.keys() {
		names = append(names, key.name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// namesToRead adds the inventory, the places where a delegation could hide a name, and the
// wildcards that could answer for a placeholder.
func (in *intent) namesToRead() []string {
	names := append(in.names(), model.InventoryName(in.spec.Name))
	if in.Goal == Remove {
		return names
	}
	for _, name := range names {
		names = append(names, dnsname.PathBelow(dnsname.Parent(name), in.zone)...)
	}
	if in.isZoneFile {
		names = append(names, in.zone)
	}
	for _, placeholder := range in.placeholders {
		for _, name := range dnsname.PathBelow(placeholder.Set.Name, in.spec.Name) {
			names = append(names, "*."+dnsname.Parent(name))
		}
	}
	// A wildcard two characters too long to exist is a name that Route 53 would refuse to seek to.
	return slices.DeleteFunc(names, func(name string) bool {
		_, err := dnsname.ParseOwner(name)
		return err != nil
	})
}

// checkFits refuses a cluster that could be created but never replaced or removed in one batch.
func (in *intent) checkFits(provider dnsprovider.Provider) error {
	inv := newInventory(in.spec.Owner, in.Now)
	sets := map[setKey]*dnsprovider.RecordSet{}
	for _, placeholder := range in.placeholders {
		sets[keyOf(&placeholder.Set)] = &placeholder.Set
		if placeholder.Ownership != nil {
			sets[keyOf(placeholder.Ownership)] = placeholder.Ownership
		}
	}
	for _, set := range in.sets {
		sets[keyOf(&set)] = &set
	}
	for _, task := range in.waiting {
		sets[setKey{task.Name, task.Type}] = &dnsprovider.RecordSet{Name: task.Name, Type: task.Type}
	}
	var changes []dnsprovider.Change
	for _, key := range slices.SortedFunc(maps.Keys(sets), setKey.compare) {
		inv.entries[key] = entry{digest: digest(sets[key])}
		changes = append(changes, dnsprovider.Change{Old: sets[key], New: sets[key]})
	}
	listing := inv.encode(in.spec.Name)
	if err := provider.Check(append(changes, dnsprovider.Change{Old: listing, New: listing})); err != nil {
		return fmt.Errorf("%s: %s cannot replace the cluster's %d record sets and their inventory in one batch: %w",
			in.spec.Source, provider.Traits().Name, len(sets), err)
	}
	return nil
}
