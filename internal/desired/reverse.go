package desired

import (
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/inventory"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
)

// IsReverse reports whether this is a cluster's state in one of its reverse zones.
func (s State) IsReverse() bool { return s.Horizon != "" }

// InReverseZone returns the cluster's state for a zone of its PTR sets, which has none of them yet.
func (s State) InReverseZone(zone dnsprovider.Zone, isForwardPrivate bool) State {
	horizon := "public"
	if isForwardPrivate {
		horizon = "private"
	}
	return State{
		Cluster: s.Cluster, Owner: s.Owner, Source: s.Source, InventoryName: inventory.QualifiedName(s.Cluster, zone.Name),
		Zone: ZoneWish{ID: zone.ID, Private: zone.Private}, Horizon: horizon,
		Adoptions: s.Adoptions, Partial: s.Partial, KeepsPointersTo: s.KeepsPointersTo,
	}
}

// IsNamesakes reports whether a reverse zone's inventory is that of another cluster with this one's name, such as
// a prod in another zone. A name that both forward zones hold is that of one cluster, which has moved.
func (s State) IsNamesakes(inv inventory.Inventory) bool {
	hasMoved := dnsname.Within(s.Cluster, s.Forward) && dnsname.Within(s.Cluster, inv.Forward)
	return s.Forward != "" && inv.Forward != "" && s.Forward != inv.Forward && !hasMoved
}

// MovedTo returns a PTR set at the name that its address's CNAME leads to (RFC 2317).
func (s Set) MovedTo(name string) Set {
	data := *s.Data
	s.Aliases = slices.Concat(s.Aliases, []string{s.Name})
	s.Name, data.Name = name, name
	s.Data = &data
	return s
}

// Address returns the address that a PTR set is for.
func (s Set) Address() string { return dnsname.Address(s.Task.Name).String() }

// AsksForPointers reports whether a user has said that the cluster has PTR records. Only then is DNS
// asked where those belong; an installer's default must not make a plan wait for a network.
func AsksForPointers(spec cluster.Spec) bool {
	asks := func(r cluster.Record) bool { return r.Reverse }
	return spec.API.Reverse || spec.ReverseProvider != "" || slices.ContainsFunc(spec.Records, asks)
}

// pointerNames returns the reverse names of a spec's addresses. One that does not build has none.
func pointerNames(spec cluster.Spec) []string {
	isDefault := func(r cluster.Record) bool { return r.ReverseIfZone }
	if !AsksForPointers(spec) && !spec.API.ReverseIfZone && !slices.ContainsFunc(spec.Records, isDefault) {
		return nil
	}
	tasks, _ := model.Build(spec, dnsprovider.Traits{})
	var names []string
	for _, pointer := range tasks.Pointers {
		names = append(names, pointer.Name)
	}
	return names
}
