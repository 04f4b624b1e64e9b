package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/memo"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
)

// ZoneError says that the provider was asked, and has no single zone that suits the cluster.
type ZoneError struct {
	Message string
	Fix     string
	missing bool
}

func (e *ZoneError) Error() string { return e.Message + "; " + e.Fix }

// zoneFinder asks each provider each question once.
type zoneFinder struct {
	answers     memo.Map[zoneQuestion, []dnsprovider.Zone]
	names       memo.Map[dnsprovider.Provider, map[string]bool]
	parents     memo.Map[parentQuestion, records]
	delegations memo.Map[zoneQuestion, []dnsprovider.RecordSet]
	serving     memo.Map[zoneQuestion, []dnsprovider.ConfigChange]
	// listFirst marks providers with so many zones to search for that one listing costs less.
	listFirst map[dnsprovider.Provider]bool
}

type zoneQuestion struct {
	provider dnsprovider.Provider
	query    dnsprovider.ZoneQuery
}

func (f *zoneFinder) ask(ctx context.Context, provider dnsprovider.Provider, query dnsprovider.ZoneQuery) ([]dnsprovider.Zone, error) {
	zones, err := f.answers.Get(zoneQuestion{provider, query}, func() ([]dnsprovider.Zone, error) { return provider.Zones(ctx, query) })
	if _, denied := errors.AsType[*dnsprovider.DeniedError](err); denied && query.ID == "" {
		err = fmt.Errorf("%w; give the zone's id (--dns-zone ID), which needs no right to list zones", err)
	}
	return slices.Clone(zones), err
}

// detail returns the zone with its name servers and networks.
func (f *zoneFinder) detail(ctx context.Context, provider dnsprovider.Provider, zone dnsprovider.Zone) (dnsprovider.Zone, error) {
	zones, err := f.ask(ctx, provider, dnsprovider.ZoneQuery{ID: zone.ID})
	if err == nil && len(zones) != 1 {
		err = fmt.Errorf("the zone %s (%s) has just been deleted", zone.Name, zone.ID)
	}
	if err != nil {
		return dnsprovider.Zone{}, err
	}
	return zones[0], nil
}

func (f *zoneFinder) servingChanges(ctx context.Context, provider dnsprovider.Provider, server dnsprovider.ZoneServer, zone string) ([]dnsprovider.ConfigChange, error) {
	return f.serving.Get(zoneQuestion{provider, dnsprovider.ZoneQuery{Name: zone}},
		func() ([]dnsprovider.ConfigChange, error) { return server.PlanServing(ctx, zone, true) })
}

// holding returns the names that a zone around this name could have, longest first.
func (f *zoneFinder) holding(ctx context.Context, provider dnsprovider.Provider, name string) ([]string, error) {
	names := dnsname.PathBelow(name, "")
	if !f.listFirst[provider] {
		return names, nil
	}
	exists, err := f.names.Get(provider, func() (map[string]bool, error) {
		zones, err := f.ask(ctx, provider, dnsprovider.ZoneQuery{})
		exists := map[string]bool{}
		for _, zone := range zones {
			exists[zone.Name] = true
		}
		return exists, err
	})
	return slices.DeleteFunc(names, func(name string) bool { return !exists[name] }), err
}

// zoneChoice is one cluster's search for its zone.
type zoneChoice struct {
	*zoneFinder
	provider dnsprovider.Provider
	cluster  string
	task     *model.DNSZone
	// anyVisibility is set where the cluster is known by name only.
	anyVisibility bool
	// networks is asked only if it is needed to break a tie.
	networks func() ([]dnsprovider.Network, error)
}

func (c zoneChoice) choose(ctx context.Context) (dnsprovider.Zone, error) {
	if c.task.ZoneID != "" {
		return c.byID(ctx)
	}
	names := []string{c.task.DNSName}
	switch implicit := c.provider.Traits().ImplicitZones; {
	case c.task.DNSName != "":
	case implicit && c.anyVisibility:
		names = []string{cmp.Or(dnsname.Parent(c.cluster), c.cluster)}
	case implicit:
		return dnsprovider.Zone{}, &ZoneError{
			Message: c.provider.Traits().Name + " has no zones to choose from",
			Fix:     "name the zone that the server is set up for, with spec.zone.name or --dns-zone",
		}
	default:
		var err error
		if names, err = c.holding(ctx, c.provider, c.cluster); err != nil {
			return dnsprovider.Zone{}, err
		}
	}
	var suitable, unsuitable []dnsprovider.Zone
	for _, name := range names {
		zones, err := c.ask(ctx, c.provider, dnsprovider.ZoneQuery{Name: name})
		if err != nil {
			return dnsprovider.Zone{}, err
		}
		if c.anyVisibility {
			if inUse, err := c.withInventory(ctx, zones); err != nil {
				return dnsprovider.Zone{}, err
			} else if len(inUse) > 0 {
				return c.single(ctx, inUse)
			}
		}
		matching := slices.DeleteFunc(slices.Clone(zones), func(zone dnsprovider.Zone) bool { return !c.suits(zone) })
		if len(suitable) == 0 {
			suitable, unsuitable = matching, append(unsuitable, zones...)
		}
		if len(suitable) > 0 && !c.anyVisibility {
			break
		}
	}
	if len(suitable) == 0 && c.anyVisibility {
		suitable = slices.DeleteFunc(unsuitable, func(zone dnsprovider.Zone) bool { return zone.Name != unsuitable[0].Name })
	}
	if len(suitable) == 0 {
		return dnsprovider.Zone{}, c.missing(unsuitable)
	}
	return c.single(ctx, suitable)
}

func (c zoneChoice) suits(zone dnsprovider.Zone) bool {
	return !c.provider.Traits().Visibility || zone.Private == c.task.Private
}

func (c zoneChoice) byID(ctx context.Context) (dnsprovider.Zone, error) {
	zones, err := c.ask(ctx, c.provider, dnsprovider.ZoneQuery{ID: c.task.ZoneID})
	switch {
	case err != nil:
		return dnsprovider.Zone{}, err
	case len(zones) == 0:
		return dnsprovider.Zone{}, &ZoneError{
			Message: fmt.Sprintf("%s has no zone with the id %s", c.provider.Traits().Name, c.task.ZoneID),
			Fix:     "dnsctl zones lists them, and --dns-zone picks one",
		}
	case zones[0].Unusable != "":
		return c.single(ctx, zones)
	case !c.suits(zones[0]) && !c.anyVisibility:
		return dnsprovider.Zone{}, &ZoneError{
			Message: fmt.Sprintf("the zone %s (%s) is %s, and the spec asks for a %s one",
				zones[0].Name, zones[0].ID, visibility(zones[0].Private), visibility(c.task.Private)),
			Fix: "pick another zone, or change the spec's DNS topology or spec.zone.private",
		}
	}
	return zones[0], nil
}

// withInventory keeps the zones that dnsctl has written this cluster to.
func (c zoneChoice) withInventory(ctx context.Context, zones []dnsprovider.Zone) ([]dnsprovider.Zone, error) {
	var inUse []dnsprovider.Zone
	for _, zone := range zones {
		if zone.Unusable != "" {
			continue
		}
		sets, err := c.provider.Get(ctx, zone, []string{model.InventoryName(c.cluster)})
		if err != nil {
			return nil, err
		}
		if len(sets) > 0 {
			inUse = append(inUse, zone)
		}
	}
	return inUse, nil
}

// single returns the only candidate, or the only one on the cluster's network.
func (c zoneChoice) single(ctx context.Context, candidates []dnsprovider.Zone) (dnsprovider.Zone, error) {
	usable := slices.DeleteFunc(slices.Clone(candidates), func(zone dnsprovider.Zone) bool { return zone.Unusable != "" })
	if len(usable) == 0 {
		return dnsprovider.Zone{}, &ZoneError{
			Message: fmt.Sprintf("the zone %s (%s) is %s, so records in it would never be served", candidates[0].Name, candidates[0].ID, candidates[0].Unusable),
			Fix:     "pick the zone that the answers come from, with --provider and --dns-zone",
		}
	}
	if candidates = usable; len(candidates) > 1 && c.task.Private {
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

func (c zoneChoice) onNetwork(ctx context.Context, candidates []dnsprovider.Zone) ([]dnsprovider.Zone, error) {
	networks, err := c.networks()
	if err != nil || len(networks) == 0 {
		return nil, err
	}
	var attached []dnsprovider.Zone
	for _, candidate := range candidates {
		zone, err := c.detail(ctx, c.provider, candidate)
		if err != nil {
			return nil, err
		}
		if len(unattached(zone, networks)) < len(networks) {
			attached = append(attached, zone)
		}
	}
	return attached, nil
}

func (c zoneChoice) missing(unsuitable []dnsprovider.Zone) error {
	kind := "zone"
	if c.provider.Traits().Visibility && !c.anyVisibility {
		kind = visibility(c.task.Private) + " zone"
	}
	err := &ZoneError{
		Message: fmt.Sprintf("%s has no %s that holds %s", c.provider.Traits().Name, kind, c.cluster),
		Fix:     "dnsctl zones lists what there is",
		missing: true,
	}
	flags := "--create-zone --dns-zone NAME"
	if c.task.DNSName != "" {
		err.Message, flags = fmt.Sprintf("%s has no %s called %s", c.provider.Traits().Name, kind, c.task.DNSName), "--create-zone"
	}
	if len(unsuitable) > 0 {
		err.Message += ", only " + listZones(unsuitable)
	}
	if _, ok := c.provider.(dnsprovider.ZoneCreator); ok {
		err.Fix += ", and precreate or apply with " + flags + " creates it"
	}
	return err
}

func unattached(zone dnsprovider.Zone, networks []dnsprovider.Network) []dnsprovider.Network {
	var missing []dnsprovider.Network
	for _, network := range networks {
		same := func(other dnsprovider.Network) bool { return other.ID == network.ID }
		if !slices.ContainsFunc(zone.Networks, same) && !slices.ContainsFunc(missing, same) {
			missing = append(missing, network)
		}
	}
	return missing
}

func listZones(zones []dnsprovider.Zone) string {
	texts := make([]string, len(zones))
	for i, zone := range zones {
		texts[i] = fmt.Sprintf("%s (%s %s)", zone.ID, visibility(zone.Private), zone.Name)
	}
	return strings.Join(texts, ", ")
}

func visibility(private bool) string {
	if private {
		return "private"
	}
	return "public"
}
