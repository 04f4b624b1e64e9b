package desired

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/inventory"
	"github.com/dnsctl/dnsctl/internal/service/providerurl"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/cloud"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

// SpecError is a spec whose records could never be served, whatever the zone holds.
type SpecError struct{ Err error }

func (e SpecError) Error() string { return e.Err.Error() }

func (e SpecError) Unwrap() error { return e.Err }

// Build returns what a spec wants of a store with these traits. A cluster that publishes nothing
// has no sets, and its state only says where its records of earlier days would be.
func Build(spec cluster.Spec, store dnsprovider.Traits) (State, error) {
	tasks, err := model.Build(spec, store)
	if err != nil {
		return State{}, SpecError{err}
	}
	state := State{
		Cluster: spec.Name, Owner: spec.Owner, Source: spec.Source, InventoryName: model.InventoryName(spec.Name),
		OwnershipText: precreate.OwnershipText(spec.Name), Records: spec.Records,
	}
	if tasks.Zone == nil {
		state.Zone = ZoneWish{ID: spec.Zone.ID, Name: spec.Zone.Name}
		state.Partial = true
		return state, nil
	}

	state.Zone = wishOf(tasks.Zone)
	state.Sets = slices.Concat(taskSets(tasks.Names), unmanagedNames(spec, tasks.Names), placeholderSets(spec))
	state.Pointers, state.KeepsPointersTo = taskSets(tasks.Pointers), tasks.AwaitingPointers
	state.Adoptions = adoptionsOf(spec)
	state.HandoverNames = handoverNames(spec)
	state.APINames = namesInRoles(spec, cluster.PublicAPI, cluster.InternalAPI)
	state.NodeNames = namesInRoles(spec, cluster.InternalAPI, cluster.Controller, cluster.Etcd)
	if spec.API.InternalName == "" || spec.API.InternalName == spec.API.PublicName {
		state.NodeNames = append(state.NodeNames, state.APINames...)
	}
	state.RunsOn = Home{Networks: spec.Zone.Networks, IsInCloud: spec.HasKopsNetwork()}
	if url, err := providerurl.ParseCloud(spec.CloudURL); err == nil {
		state.Login = url.Login()
	}
	if kops := spec.Kops; kops != nil {
		state.Controller = kops.Publisher
		if kops.UnconfirmedBastionName != "" {
			state.Unconfirmed = []string{kops.UnconfirmedBastionName}
		}
	}
	if spec.NameOnly {
		state.Partial = true
		state.Guesses = spec.DefaultNames()
		for i, set := range state.Sets {
			state.Sets[i].Assumed = slices.Contains(state.Guesses, set.Name)
		}
	}
	return state, nil
}

func adoptionsOf(spec cluster.Spec) map[rrset.Key][][]string {
	if len(spec.Adopt) == 0 {
		return nil
	}
	adoptions := map[rrset.Key][][]string{}
	for _, adoption := range spec.Adopt {
		key := rrset.Key{Name: adoption.Name, Type: adoption.Type}
		adoptions[key] = append(adoptions[key], adoption.From)
	}
	return adoptions
}

func namesInRoles(spec cluster.Spec, roles ...cluster.Role) []string {
	var names []string
	for _, endpoint := range spec.Endpoints() {
		if slices.Contains(roles, endpoint.Role) {
			names = append(names, endpoint.Name)
		}
	}
	return names
}

func taskSets(tasks []model.DNSName) []Set {
	sets, kept := make([]Set, len(tasks)), lists.Map(tasks, newTask)
	for i, task := range tasks {
		set := Set{Key: rrset.Key{Name: task.Name, Type: task.Type}, Mode: Keep, Task: &kept[i]}
		if task.Unmanaged {
			set.Mode = Unmanaged
		}
		// Most targets are in the spec itself. The others have to be looked up in the cloud.
		sets[i], _ = set.PointedAt(cloud.LoadBalancer{DNSName: task.Target.Hostname, AliasZoneID: task.Target.AliasZoneID})
	}
	return sets
}

// unmanagedNames returns the names that another tool writes, and for which the spec has no target.
func unmanagedNames(spec cluster.Spec, tasks []model.DNSName) []Set {
	if !spec.API.Unmanaged {
		return nil
	}
	var sets []Set
	// Their types are those of the placeholders that they would get if they were dnsctl's.
	spec.API.Unmanaged = false
	for _, placeholder := range precreate.Placeholders(spec) {
		hasTask := slices.ContainsFunc(tasks, func(task model.DNSName) bool { return task.Unmanaged && task.Name == placeholder.Set.Name })
		if placeholder.Endpoint.Balanced && !hasTask {
			sets = append(sets, Set{Key: rrset.KeyOf(&placeholder.Set), Mode: Unmanaged})
		}
	}
	return sets
}

func placeholderSets(spec cluster.Spec) []Set {
	var sets []Set
	for _, placeholder := range precreate.Placeholders(spec) {
		// A pointer into the placeholder would keep its endpoint in memory too.
		data := placeholder.Set
		sets = append(sets, Set{
			Key: rrset.KeyOf(&data), Mode: Placeholder, Data: &data,
			Ownership: placeholder.Ownership, Listed: placeholder.Endpoint.Role == cluster.Listed,
		})
	}
	return sets
}

// handoverNames returns the API, controller and etcd names under the cluster's name, and those of
// their ownership records.
func handoverNames(spec cluster.Spec) map[string]bool {
	// A run that does not ask for the etcd members must not disown what an earlier run made.
	spec.EtcdMembers = true
	names := map[string]bool{}
	for _, endpoint := range spec.Endpoints() {
		isUnmanaged := endpoint.Balanced && spec.API.Unmanaged
		isPublished := endpoint.Role != cluster.Listed && endpoint.Role != cluster.Bastion
		if isPublished && !isUnmanaged && dnsname.Within(endpoint.Name, spec.Name) {
			names[endpoint.Name] = true
			names[precreate.OwnershipName(endpoint.Name, "AAAA")] = true
		}
	}
	return names
}

// places returns a spec that holds only what messages need.
func (s State) places() cluster.Spec {
	return cluster.Spec{Name: s.Cluster, Source: s.Source, Records: s.Records}
}

// AsFoundIn is for a run that goes by the inventory. The names that are guessed from that of a cluster
// such as prod are not in its zone, and are no fault of the user's.
func (s State) AsFoundIn(zone string) State {
	if s.Partial && !dnsname.Within(s.Cluster, zone) {
		s.Sets, s.Guesses = lists.Filter(s.Sets, func(set Set) bool { return !set.Assumed }), nil
	}
	return s
}

// InLikelyZone is InZone for a run that asks no provider. It matters only to a cluster such as prod,
// whose own name does not lead to its zone.
func (s State) InLikelyZone() State {
	if zone := cmp.Or(s.Zone.Name, s.Anchor()); !dnsname.Within(s.Cluster, zone) {
		if inZone, _, err := s.AsFoundIn(zone).InZone(zone); err == nil {
			return inZone
		}
	}
	return s
}

// Anchor returns the name that the cluster's zone has to hold, where the spec names none. That is the
// cluster's own, unless it is one such as prod, which has nothing in common with those of its records.
func (s State) Anchor() string {
	names := s.Names()
	if len(names) == 0 || dnsname.CommonAncestor(append(names, s.Cluster)) != "" {
		return s.Cluster
	}
	return cmp.Or(strings.TrimPrefix(dnsname.CommonAncestor(s.Names()), "*."), s.Cluster)
}

// SourceOf returns the place in the input that asks for a name.
func (s State) SourceOf(name string) string { return s.places().SourceOf(name) }

// InZone returns the state as it can be in the zone of this name, with a warning for each set that
// had to be left out, or says why the cluster's names could never resolve from there.
func (s State) InZone(zone string) (State, []string, error) {
	if !s.IsReverse() {
		s.InventoryName = inventory.NameIn(s.Cluster, zone)
	}
	if _, err := dnsname.Parse(s.InventoryName); err != nil {
		return s, nil, SpecError{fmt.Errorf("%s: the cluster can have no inventory in %s: %w", s.Source, zone, err)}
	}
	tasks := model.Tasks{Names: lists.Map(s.Sets, func(set Set) model.DNSName { return model.DNSName{Name: set.Name, Type: set.Type} })}
	if err := model.CheckZone(s.places(), tasks, zone); err != nil {
		return s, nil, SpecError{err}
	}

	var warnings []string
	s.Sets = slices.Clone(s.Sets)
	for i, set := range s.Sets {
		if set.Ownership != nil && !dnsname.Within(set.Ownership.Name, zone) {
			s.Sets[i].Ownership = nil
			warnings = append(warnings, fmt.Sprintf(
				"external-dns's ownership record %s is left out, as it lies outside the zone %s; "+
					"external-dns may not replace the placeholder %s %s",
				set.Ownership.Name, zone, set.Name, set.Type))
		}
	}
	return s, warnings, nil
}

// Mentioned returns the names in a spec, also in one that does not build.
func Mentioned(spec cluster.Spec) []string {
	var names []string
	for _, endpoint := range spec.Endpoints() {
		names = append(names, dnsname.Canonical(endpoint.Name))
	}
	for _, record := range spec.Records {
		names = append(names, dnsname.Canonical(record.Name))
	}
	return append(names, pointerNames(spec)...)
}
