package plan

import (
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

// placePlaceholders writes each placeholder that would hide no real answer.
func (d *draft) placePlaceholders() {
	occupied := d.occupiedNames()
	targeted := d.targetedNames()
	reported := map[string]bool{}
	for _, placeholder := range d.placeholders {
		set := &placeholder.Set
		if d.Goal == Converge && targeted[set.Name] {
			continue
		}
		answer := d.realAddress(set.Name)
		if answer == nil {
			answer = d.coveringWildcard(set.Name, occupied)
		}
		if answer == nil {
			d.create(set, set.Name)
			if placeholder.Ownership != nil {
				d.create(placeholder.Ownership, set.Name)
			}
			continue
		}

		message := "needs no placeholder: it has " + describe(answer)
		if answer.Name != set.Name {
			message = "needs no placeholder: " + answer.Name + " answers for it"
			d.withdraw(placeholder)
		}
		switch {
		case reported[set.Name]:
		case d.Goal == Precreate:
			d.skip(&dnsprovider.RecordSet{Name: set.Name}, Answered, message, "")
		case answer.Name == set.Name && d.owns(answer) && !d.isWaiting(set.Name):
			d.skip(answer, NoTarget, describe(answer)+" stays: the spec gives no target for it", "")
		}
		reported[set.Name] = true
	}
}

// targetedNames returns those that get a real address from the spec.
func (d *draft) targetedNames() map[string]bool {
	targeted := map[string]bool{}
	for _, set := range d.sets {
		targeted[set.Name] = targeted[set.Name] || rdata.IsAddressOrCNAME(set.Type)
	}
	return targeted
}

func (d *draft) isWaiting(name string) bool {
	for _, task := range d.waiting {
		if task.Name == name {
			return true
		}
	}
	return false
}

// create writes a placeholder, or its ownership record, if the place is free.
func (d *draft) create(set *dnsprovider.RecordSet, endpoint string) {
	if !slices.ContainsFunc(d.after(set.Name), func(other dnsprovider.RecordSet) bool { return collides(set.Type, other.Type) }) {
		d.edits[keyOf(set)] = set
		d.claims[keyOf(set)] = entry{digest: digest(set), handover: d.handover[endpoint]}
	}
}

// withdraw removes a placeholder of ours that hides a wildcard.
func (d *draft) withdraw(placeholder precreate.Placeholder) {
	for _, set := range []*dnsprovider.RecordSet{&placeholder.Set, placeholder.Ownership} {
		if set == nil || d.Goal != Converge {
			continue
		}
		if _, listed := d.claims[keyOf(set)]; listed {
			d.drop(keyOf(set))
		}
	}
}

// claimStandingPlaceholders lists the spec's placeholders that kops or another run wrote.
func (d *draft) claimStandingPlaceholders() {
	for _, placeholder := range d.placeholders {
		key := keyOf(&placeholder.Set)
		_, edited := d.edits[key]
		if set := d.before.plain(key); !edited && precreate.IsPlaceholder(set) && set.ReadOnly == "" {
			d.claims[key] = entry{digest: digest(set), handover: d.handover[key.name]}
		}
	}
}

// realAddress returns a set that will lead somewhere from this name, or nil.
func (d *draft) realAddress(name string) *dnsprovider.RecordSet {
	for _, set := range d.after(name) {
		if rdata.IsAddressOrCNAME(set.Type) && !precreate.IsPlaceholder(&set) {
			return &set
		}
	}
	return nil
}

// occupiedNames returns the names under the cluster's that are known to exist, placeholders aside.
// A name exists if it or any name below it holds a record.
func (d *draft) occupiedNames() map[string]bool {
	ownership := map[setKey]bool{}
	for _, placeholder := range d.placeholders {
		if placeholder.Ownership != nil {
			ownership[keyOf(placeholder.Ownership)] = true
		}
	}
	occupied := map[string]bool{d.spec.Name: true}
	for _, name := range append(d.namesToRead(), d.neighbours...) {
		if slices.ContainsFunc(d.after(name), func(set dnsprovider.RecordSet) bool {
			return !precreate.IsPlaceholder(&set) && !ownership[keyOf(&set)]
		}) {
			for _, node := range dnsname.PathBelow(name, d.spec.Name) {
				occupied[node] = true
			}
		}
	}
	return occupied
}

// coveringWildcard returns the wildcard under the cluster's name that answers for a name. Only
// the one at the nearest ancestor that exists can (RFC 4592).
func (d *draft) coveringWildcard(name string, occupied map[string]bool) *dnsprovider.RecordSet {
	if occupied[name] {
		return nil
	}
	for _, node := range dnsname.PathBelow(name, d.spec.Name) {
		if parent := dnsname.Parent(node); occupied[parent] {
			return d.realAddress("*." + parent)
		}
	}
	return nil
}
