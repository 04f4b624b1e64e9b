package observe

import (
	"context"
	"fmt"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// picksAsKopsOnGCE reports whether kops looks for the cluster's zone by name on Cloud DNS, as dnsctl has.
func (c *Cluster) picksAsKopsOnGCE() bool {
	isKopsOnGCE := c.Spec.Kops != nil && c.Spec.Cloud.Name == "gce"
	return isKopsOnGCE && c.Provider.Traits().Name == "clouddns" && c.State.Zone.ID == ""
}

// compareWithKops returns a warning if kops on GCE would not use the chosen zone. It takes the
// longest name, or the one in dnsZone, and there looks neither at a zone's visibility nor at its kind.
// The choice has made the same listings, so this sends no request.
func (c *zoneChoice) compareWithKops(ctx context.Context, chosen dnsprovider.Zone) ([]string, error) {
	names, err := c.candidateNames(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		zones, err := c.ask(ctx, c.provider, dnsprovider.ZoneQuery{Name: name})
		if err != nil {
			return nil, err
		}
		if name == chosen.Name && chosen.ID == "" {
			zones = append(zones, dnsprovider.Zone{ID: "the new one", Name: name, Private: chosen.Private})
		}
		if len(zones) > 0 {
			return disagreement(c.cluster, chosen, zones), nil
		}
	}
	return nil, nil
}

// disagreement takes the zones among which kops chooses.
func disagreement(cluster string, chosen dnsprovider.Zone, forKops []dnsprovider.Zone) []string {
	var kopsWould string
	switch {
	case len(forKops) > 1:
		kopsWould = "refuse to choose among " + listZones(forKops)
	case forKops[0].Name != chosen.Name:
		kopsWould = "use " + listZones(forKops)
	default:
		return nil
	}
	return []string{fmt.Sprintf("dnsctl puts %s in the %s zone %s, but kops ignores visibility on GCE and would %s; "+
		"set dnsZone in the manifest to the number of the zone that both are to use",
		cluster, Visibility(chosen.Private), chosen.Name, kopsWould)}
}
