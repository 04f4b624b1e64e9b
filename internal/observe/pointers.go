package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/inventory"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// This file finds the zone of each PTR set, and the name that it has there.

const parallelLookups = 32

// AliasFinder asks DNS about reverse names that are in someone else's zone.
type AliasFinder interface {
	// AliasOf returns the target of the name's CNAME, or "" if it has none.
	AliasOf(ctx context.Context, name string) (string, error)
}

// pointer is a PTR set on its way from its address's name to where resolvers will look for it.
type pointer struct {
	desired.Set
	of *Cluster
	// zone holds the set's name, if err is nil. isForward is set if that is the cluster's forward zone.
	zone      dnsprovider.Zone
	isForward bool
	err       error
	// inventory is what the zone has under the cluster's name.
	inventory inventory.Inventory
	// hasMoved is set while the name is one that has not been looked at yet.
	hasMoved bool
}

// placePointers gives each PTR set to the cluster's state for the zone that holds it.
func (r *reader) placePointers(ctx context.Context, clusters []*Cluster) {
	var all []*pointer
	for _, c := range clusters {
		for _, set := range c.State.Pointers {
			all = append(all, &pointer{Set: set, of: c, hasMoved: true})
			// Each label of a reverse name could be where its zone starts.
			r.searches[c.reverseProvider()] += strings.Count(set.Name, ".") / 2
		}
	}
	for moving := all; len(moving) > 0; moving = lists.Filter(moving, func(p *pointer) bool { return p.hasMoved }) {
		parallel.Each(moving, parallelLookups, func(p *pointer) {
			p.hasMoved = false
			p.zone, p.err = r.chooseReverseZone(ctx, p.of, p.Name)
			p.preferForwardZone()
		})
		placed := lists.Filter(moving, func(p *pointer) bool { return p.err == nil })
		r.followStoredAliases(ctx, lists.Filter(placed, func(p *pointer) bool { return !p.isForward }))
		followForwardAliases(ctx, lists.Filter(placed, func(p *pointer) bool { return p.isForward }))
		parallel.Each(lists.Filter(moving, r.mayAskDNS), parallelLookups, func(p *pointer) { p.followServedAlias(ctx) })
	}
	for _, ofOneCluster := range lists.GroupBy(all, func(p *pointer) *Cluster { return p.of }) {
		ofOneCluster[0].of.takePointers(ofOneCluster, r.Removal)
	}
}

func (c *Cluster) reverseProvider() dnsprovider.Provider { return cmp.Or(c.Reverse, c.Provider) }

// chooseReverseZone returns the longest zone that holds a name. One of the forward zone's visibility
// comes first, since its clients are the same.
func (r *reader) chooseReverseZone(ctx context.Context, c *Cluster, name string) (dnsprovider.Zone, error) {
	provider := c.reverseProvider()
	missing := &ZoneError{Message: provider.Traits().Name + " has no reverse zone for it", Missing: true, Fix: missingZoneFix}
	if provider.Traits().ImplicitZones {
		missing.Message = provider.Traits().Name + " cannot hold a reverse zone"
		missing.Fix = "name a provider that can in spec.reverseProvider"
		return dnsprovider.Zone{}, missing
	}
	names, err := r.holding(ctx, provider, name)
	if err != nil {
		return dnsprovider.Zone{}, err
	}
	var best []dnsprovider.Zone
	for _, candidate := range names {
		zones, err := r.reverseZonesCalled(ctx, c, candidate)
		if err != nil {
			return dnsprovider.Zone{}, err
		}
		if alike := c.likeForwardZone(provider, zones); len(alike) > 0 {
			best = alike
			break
		}
		if len(best) == 0 {
			best = zones
		}
	}
	usable := lists.Filter(best, isUsable)
	switch {
	case len(best) == 0:
		return dnsprovider.Zone{}, missing
	case len(usable) == 0:
		// It answers in the place of any shorter zone.
		return dnsprovider.Zone{}, &ZoneError{
			Message: fmt.Sprintf("the zone %s (%s) is %s, so no record would be served", best[0].Name, best[0].ID, best[0].Unusable),
			Fix: "name the provider that the answers come from in spec.reverseProvider; " +
				"or, if that zone is not on the cluster's network, list the network in spec.zone.networks",
		}
	case len(usable) == 1:
		return usable[0], nil
	}
	return dnsprovider.Zone{}, &ZoneError{
		Message: fmt.Sprintf("%d zones are called %s: %s", len(usable), usable[0].Name, listZones(usable)),
		Fix:     "remove those that are not in use, or list the cluster's network in spec.zone.networks",
	}
}

const missingZoneFix = "have that zone made, name the provider that has it in spec.reverseProvider, or take reverse out of the spec"

// reverseZonesCalled leaves out the zones whose records the cluster's nodes would never get.
func (r *reader) reverseZonesCalled(ctx context.Context, c *Cluster, name string) ([]dnsprovider.Zone, error) {
	provider := c.reverseProvider()
	zones, err := r.ask(ctx, provider, dnsprovider.ZoneQuery{Name: name})
	if err != nil {
		return nil, err
	}
	var seen []dnsprovider.Zone
	for _, zone := range zones {
		if networks := c.networksFor(zone); len(networks) > 0 {
			zone, err = r.detail(ctx, provider, zone)
			if err != nil {
				return nil, err
			}
			if len(desired.Unattached(zone.Networks, networks)) == len(desired.Unattached(nil, networks)) {
				continue
			}
		}
		seen = append(seen, zone)
	}
	return seen, nil
}

// networksFor returns those on which a reverse zone should answer, if it is one that has networks.
func (c *Cluster) networksFor(reverse dnsprovider.Zone) []dnsprovider.Network {
	if _, hasNetworks := c.reverseProvider().(dnsprovider.NetworkAttacher); !hasNetworks || !reverse.Private {
		return nil
	}
	return slices.Concat(c.State.Zone.Networks, c.State.RunsOn.Networks)
}

func (c *Cluster) isPrivate() bool { return c.Zone.Private || c.State.Zone.Private }

func (c *Cluster) likeForwardZone(provider dnsprovider.Provider, zones []dnsprovider.Zone) []dnsprovider.Zone {
	return lists.Filter(zones, func(zone dnsprovider.Zone) bool {
		return !provider.Traits().Visibility || zone.Private == c.isPrivate()
	})
}

// preferForwardZone is for a CNAME that leads into the cluster's own zone (RFC 2317, section 5.2).
func (p *pointer) preferForwardZone() {
	forward := p.of.Zone
	isNoLonger := p.err == nil && len(p.zone.Name) <= len(forward.Name) || AsMissing(p.err) != nil
	p.isForward = forward.Name != "" && dnsname.Within(p.Name, forward.Name) && isNoLonger
	if p.isForward {
		p.zone, p.err = forward, nil
	}
}

// followStoredAliases reads what the zones hold at and above the names. The reading of each zone starts from that.
func (r *reader) followStoredAliases(ctx context.Context, pointers []*pointer) {
	placeOf := func(p *pointer) Place { return PlaceOf(p.of.reverseProvider(), p.zone) }
	byZone := lists.GroupBy(pointers, placeOf)
	for _, inOneZone := range byZone {
		if place := placeOf(inOneZone[0]); r.readAhead[place] == nil {
			r.readAhead[place] = &Zone{Records: rrset.ByName{}}
		}
	}
	parallel.Each(byZone, ParallelZones, func(inOneZone []*pointer) {
		zone, known := inOneZone[0].zone, r.readAhead[placeOf(inOneZone[0])]
		names := []string{zone.Name}
		for _, p := range inOneZone {
			names = append(names, dnsname.PathBelow(p.Name, zone.Name)...)
			names = append(names, ownerNames([]string{inventory.QualifiedName(p.of.State.Cluster, zone.Name)})...)
		}
		reader := &glimpsing{Provider: inOneZone[0].of.reverseProvider(), glimpses: known.Glimpses}
		err := fill(ctx, reader, zone, known.Records, names)
		known.Glimpses = reader.glimpses
		for _, p := range inOneZone {
			p.err = err
			if err == nil {
				p.inventory = known.Inventory(p.of.stateIn(zone))
				p.followStoredAlias(known.Records)
			}
		}
	})
}

// followForwardAliases keeps nothing of what it reads, since a cluster's sets have to be read with its inventory.
func followForwardAliases(ctx context.Context, pointers []*pointer) {
	byZone := lists.GroupBy(pointers, func(p *pointer) Place { return PlaceOf(p.of.Provider, p.zone) })
	parallel.Each(byZone, ParallelZones, func(inOneZone []*pointer) {
		zone := inOneZone[0].zone
		names := []string{zone.Name}
		for _, p := range inOneZone {
			names = append(names, dnsname.PathBelow(p.Name, zone.Name)...)
		}
		records, err := Records(ctx, inOneZone[0].of.Provider, zone, names)
		for _, p := range inOneZone {
			p.err = err
			if err == nil {
				p.followStoredAlias(records)
			}
		}
	})
}

func (p *pointer) followStoredAlias(records rrset.ByName) {
	cuts := Cuts(records, p.zone.Name, p.Name)
	alias := records.Get(rrset.Key{Name: p.Name, Type: "CNAME"})
	switch {
	case len(cuts) > 0:
		p.err = &ZoneError{
			Message: fmt.Sprintf("the zone %s hands it on with %s %s", p.zone.Name, cuts[0].Name, rrset.Describe(&cuts[0])),
			Fix:     missingZoneFix, Missing: true,
		}
	case alias != nil && alias.Alias == nil:
		p.moveTo(rrset.Target(alias))
	}
}

// mayAskDNS is true for a name that is in no zone of the provider. The zone above a classless delegation
// is often that of the network's ISP, and only its servers can tell where it leads.
func (r *reader) mayAskDNS(p *pointer) bool {
	isElsewhere := AsMissing(p.err) != nil && dnsname.Address(p.Name).Is4() && !dnsname.IsPrivateReverse(p.Name)
	return isElsewhere && !r.Removal && p.of.Aliases != nil && desired.AsksForPointers(p.of.Spec)
}

func (p *pointer) followServedAlias(ctx context.Context) {
	target, err := p.of.Aliases.AliasOf(ctx, p.Name)
	switch missing := AsMissing(p.err); {
	case err != nil:
		p.err = &ZoneError{
			Message: fmt.Sprintf("%s, and DNS did not show whether it has a classless delegation: %v", missing.Message, err),
			Fix:     missing.Fix,
		}
	case target != "":
		p.moveTo(target)
	}
}

func (p *pointer) moveTo(target string) {
	_, err := dnsname.Parse(target)
	switch {
	case err != nil || inventory.IsName(target):
		err = errors.New("its CNAME leads to a name that cannot hold a PTR record")
	case len(p.Aliases) >= dnswalk.MaxCNAMEs:
		err = errors.New("its CNAMEs make a loop, or are more than resolvers follow")
	default:
		p.Set, p.hasMoved, p.err = p.MovedTo(target), true, nil
		return
	}
	p.err = &ZoneError{Message: err.Error(), Fix: "mend the CNAME at " + p.Name}
}
