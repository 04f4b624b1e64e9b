// Package zoneplan decides what happens to a zone itself: its creation, its networks, its place in
// a server's configuration, its delegation and its teardown. Each is decided once for all of the
// zone's clusters. It does no I/O.
package zoneplan

import (
	"strings"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// SetUp is what has to be done before records are written, and is safe to repeat.
type SetUp struct {
	Create   bool
	Attach   []dnsprovider.Network
	Serve    []dnsprovider.ConfigChange
	Warnings []string
}

// PlanSetUp returns what the zone lacks of its clusters' wishes.
func PlanSetUp(zone observe.Zone) SetUp {
	setUp := SetUp{Create: !zone.Exists(), Attach: desired.Unattached(zone.Networks, zone.Wish.Networks), Serve: zone.Serving}
	if setUp.Create && !zone.Traits.AssignsNameServers && !zone.Private && len(zone.Wish.NameServers) == 0 {
		setUp.Warnings = append(setUp.Warnings,
			"the new zone "+zone.Name+" names localhost as its name server; set spec.zone.nameServers if it is to be delegated")
	}

	const shown = 3
	lead := "on the networks that it is attached to, the private zone " + zone.Name + " hides "
	if zone.ShadowErr != nil {
		setUp.Warnings = append(setUp.Warnings, lead+"any public names under it; dnsctl could not look for them")
	} else if len(zone.Shadowed) > 0 {
		examples := strings.Join(zone.Shadowed[:min(len(zone.Shadowed), shown)], ", ")
		setUp.Warnings = append(setUp.Warnings, lead+"public names that it lacks, such as "+examples)
	}
	return setUp
}
