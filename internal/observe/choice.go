package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/inventory"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// ZoneError says that the provider was asked, and has no single zone that suits the cluster.
type ZoneError struct {
	Message, Fix string
	// Missing is true if it has none, rather than several or one that is of no use.
	Missing bool
}

func (e *ZoneError) Error() string { return e.Message + "; " + e.Fix }

// FixedZonesAdvice is for a zone that is missing from a store with Traits.FixedZones.
const FixedZonesAdvice = "the server is not authoritative for such a zone; name the zone's primary server in the URL, " +
	"or add the zone to this server's configuration, which dnsctl cannot do"

// AsMissing returns the error if it says that there is no such zone, and otherwise nil.
func AsMissing(err error) *ZoneError {
	if zoneErr, ok := errors.AsType[*ZoneError](err); ok && zoneErr.Missing {
		return zoneErr
	}
	return nil
}

// zoneChoice is one cluster's search for its zone.
type zoneChoice struct {
	*catalogue
	provider dnsprovider.Provider
	cluster  string
	wish     desired.ZoneWish
	// inventoryOf is the cluster, where that is known by name alone. The zone that has its inventory
	// is then the one, whatever its visibility.
	inventoryOf string
	// networks is asked only if it is needed to break a tie.
	networks func() ([]dnsprovider.Network, error)
	// mayBeNamed is true for a cluster's own zone, which the user can give by its ID. A parent is always looked for.
	mayBeNamed bool
	// found is filled by choose.
	found search
}

// search is what came of looking for a cluster's inventory.
type search struct {
	hasInventory bool
	closed       []closedZone
}

func (c *zoneChoice) anyVisibility() bool { return c.inventoryOf != "" }

func (c *zoneChoice) choose(ctx context.Context) (dnsprovider.Zone, error) {
	if c.wish.ID != "" {
		return c.byID(ctx)
	}
	names, err := c.candidateNames(ctx)
	if err != nil {
		return dnsprovider.Zone{}, c.failedListing(err)
	}
	var suitable, unsuitable []dnsprovider.Zone
	for _, name := range names {
		zones, err := c.ask(ctx, c.provider, dnsprovider.ZoneQuery{Name: name})
		if err != nil {
			return dnsprovider.Zone{}, c.failedListing(err)
		}
		if c.anyVisibility() && len(names) == 1 && len(zones) == 1 {
			// It is the one with or without an inventory, so the read for that is saved.
			return c.single(ctx, zones)
		}
		inUse, err := c.withInventory(ctx, zones)
		if err != nil {
			return dnsprovider.Zone{}, err
		}
		if len(inUse) > 0 {
			c.found.hasInventory = true
			return c.single(ctx, inUse)
		}
		if len(suitable) == 0 {
			suitable = lists.Filter(zones, c.suits)
			unsuitable = append(unsuitable, zones...)
		}
		if len(suitable) > 0 && !c.anyVisibility() {
			break
		}
	}
	if len(suitable) == 0 && c.anyVisibility() {
		suitable = lists.Filter(unsuitable, func(zone dnsprovider.Zone) bool { return zone.Name == unsuitable[0].Name })
	}
	if len(suitable) == 0 {
		return dnsprovider.Zone{}, c.missing(ctx, names, unsuitable)
	}
	return c.single(ctx, suitable)
}

// failedListing adds the way round a denial, if there is one.
func (c *zoneChoice) failedListing(err error) error {
	if IsDenial(err) && c.mayBeNamed {
		return fmt.Errorf("%w; give the zone's id (--dns-zone ID), which needs no right to list zones", err)
	}
	return err
}

// candidateNames returns the names that the zone could have, longest first.
func (c *zoneChoice) candidateNames(ctx context.Context) ([]string, error) {
	traits := c.provider.Traits()
	switch {
	case c.wish.Name != "":
		return []string{c.wish.Name}, nil
	case !traits.ImplicitZones:
		return c.holding(ctx, c.provider, c.cluster)
	case c.anyVisibility():
		return []string{cmp.Or(dnsname.Parent(c.cluster), c.cluster)}, nil
	}
	return nil, &ZoneError{
		Message: traits.Name + " has no zones to choose from",
		Fix:     "name the zone that the server is set up for, with spec.zone.name or --dns-zone",
	}
}

func (c *zoneChoice) suits(zone dnsprovider.Zone) bool {
	return !c.provider.Traits().Visibility || zone.Private == c.wish.Private
}

func (c *zoneChoice) byID(ctx context.Context) (dnsprovider.Zone, error) {
	zones, err := c.ask(ctx, c.provider, dnsprovider.ZoneQuery{ID: c.wish.ID})
	switch {
	case err != nil:
		return dnsprovider.Zone{}, err
	case len(zones) == 0:
		return dnsprovider.Zone{}, &ZoneError{
			Message: fmt.Sprintf("%s has no zone with the id %s", c.provider.Traits().Name, c.wish.ID),
			Fix:     "dnsctl zones --provider URL lists them, and --dns-zone picks one",
			Missing: true,
		}
	case zones[0].Unusable != "":
		return c.single(ctx, zones)
	case !c.suits(zones[0]) && !c.anyVisibility():
		return dnsprovider.Zone{}, &ZoneError{
			Message: fmt.Sprintf("the zone %s (%s) is %s, and the spec asks for a %s one",
				zones[0].Name, zones[0].ID, Visibility(zones[0].Private), Visibility(c.wish.Private)),
			Fix: "pick another zone, or change the spec's DNS topology or spec.zone.private",
		}
	}
	return zones[0], nil
}

// withInventory keeps the zones that dnsctl has written this cluster to, and notes those that it may not read.
func (c *zoneChoice) withInventory(ctx context.Context, zones []dnsprovider.Zone) ([]dnsprovider.Zone, error) {
	var inUse []dnsprovider.Zone
	for _, zone := range zones {
		if c.inventoryOf == "" || zone.Unusable != "" {
			continue
		}
		sets, err := c.provider.Get(ctx, zone, []string{inventory.NameIn(c.inventoryOf, zone.Name)})
		switch {
		case IsDenial(err):
			c.found.closed = append(c.found.closed, closedZone{zone, err})
		case err != nil:
			return nil, err
		case len(sets) > 0:
			inUse = append(inUse, zone)
		}
	}
	return inUse, nil
}

// single returns the only candidate, or the only one on the cluster's network.
func (c *zoneChoice) single(ctx context.Context, candidates []dnsprovider.Zone) (dnsprovider.Zone, error) {
	usable := lists.Filter(candidates, func(zone dnsprovider.Zone) bool { return zone.Unusable == "" })
	if len(usable) == 0 {
		return dnsprovider.Zone{}, &ZoneError{
			Message: fmt.Sprintf("the zone %s (%s) is %s, so records in it would never be served",
				candidates[0].Name, candidates[0].ID, candidates[0].Unusable),
			Fix: "pick the zone that the answers come from, with --provider and --dns-zone",
		}
	}
	candidates = usable
	if len(candidates) > 1 && c.wish.Private {
		attached, err := c.onNetwork(ctx, candidates)
		if err != nil {
			return dnsprovider.Zone{}, err
		}
		if len(attached) > 0 {
			candidates = attached
		}
	}
	if len(candidates) == 1 {
		return candidates[0], nil
	}
	fix := "pick one by its id, with --dns-zone or spec.zone.id"
	// --dns-zone takes what has a dot for a name.
	if strings.Contains(candidates[0].ID, ".") {
		fix = "pick one with spec.zone.id, or remove the others"
	}
	return dnsprovider.Zone{}, &ZoneError{
		Message: fmt.Sprintf("%d zones are called %s: %s", len(candidates), candidates[0].Name, listZones(candidates)),
		Fix:     fix,
	}
}

func (c *zoneChoice) onNetwork(ctx context.Context, candidates []dnsprovider.Zone) ([]dnsprovider.Zone, error) {
	networks, err := c.networks()
	if err != nil || len(networks) == 0 {
		return nil, err
	}
	var attached []dnsprovider.Zone
	var denial error
	for _, candidate := range candidates {
		zone, err := c.detail(ctx, c.provider, candidate)
		switch {
		case IsDenial(err):
			denial = err
		case err != nil:
			return nil, err
		case len(desired.Unattached(zone.Networks, networks)) < len(networks):
			attached = append(attached, zone)
		}
	}
	// A network has at most one zone of a name, so one that is on it rules out those that may not be read.
	if len(attached) == 0 {
		return nil, denial
	}
	return attached, nil
}

func (c *zoneChoice) missing(ctx context.Context, names []string, unsuitable []dnsprovider.Zone) error {
	kind := "zone"
	if c.provider.Traits().Visibility && !c.anyVisibility() {
		kind = Visibility(c.wish.Private) + " zone"
	}
	err := &ZoneError{
		Message: fmt.Sprintf("%s has no %s that holds %s", c.provider.Traits().Name, kind, c.cluster),
		Fix:     "dnsctl zones --provider URL lists what there is",
		Missing: true,
	}
	flags := "--create-zone --dns-zone NAME"
	if c.wish.Name != "" {
		err.Message = fmt.Sprintf("%s has no %s called %s", c.provider.Traits().Name, kind, c.wish.Name)
		flags = "--create-zone"
	}
	if len(unsuitable) > 0 {
		err.Message += ", only " + listZones(unsuitable)
	}
	if _, ok := c.provider.(dnsprovider.ZoneCreator); ok {
		err.Fix += ", and precreate or apply with " + flags + " creates it"
	}
	if c.provider.Traits().FixedZones {
		err.Fix = FixedZonesAdvice
	}
	if adviser, ok := c.provider.(dnsprovider.AbsenceAdviser); ok {
		err.Fix = cmp.Or(adviser.AbsenceAdvice(ctx, names), err.Fix)
	}
	return err
}

func listZones(zones []dnsprovider.Zone) string {
	texts := make([]string, len(zones))
	for i, zone := range zones {
		texts[i] = fmt.Sprintf("%s (%s %s)", zone.ID, Visibility(zone.Private), zone.Name)
	}
	return strings.Join(texts, ", ")
}

// Visibility returns the word for a zone that is private, or is not.
func Visibility(private bool) string {
	if private {
		return "private"
	}
	return "public"
}
