package serving

import (
	"fmt"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/text/corefile"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// This file compares where a new block listens, and for whom, with the blocks that are there.

func (r *reviewer) checkNewListener(before corefile.Config, at listener) {
	routes := routesOf(before, func(string) bool { return true })
	neighbours := lists.Filter(routes, func(way route) bool { return way.isAt(at) })
	// The socket of a block that binds to one address gets every query to it, and refuses those for other zones.
	unbound := lists.Find(routes, func(way route) bool { return way.isAt(listener{port: at.port}) })
	if unbound != nil && len(neighbours) == 0 {
		r.displace(fmt.Sprintf("bind %s would take every query to that address away from %s", at.host, blockName(*unbound.server)),
			"leave bind out of plugins= in the provider's URL")
	}

	// With no block above the zone, the port is a guess.
	isAbove := func(way route) bool { return dnsname.Within(r.zone, way.Zone) }
	other := lists.Find(routes, func(way route) bool { return !way.IsOn(at.port) })
	if other != nil && !slices.ContainsFunc(routes, isAbove) {
		r.warn(fmt.Sprintf("the new block for %s listens on %s, and %s on %s; port= in the provider's URL chooses another",
			r.zone, at, blockName(*other.server), other.listener()))
	}

	if above := routes.lookUp(at, r.zone); len(above) > 0 {
		neighbours = above
	}
	for _, plugin := range []string{"acl", "view"} {
		if guarded := lists.Find(neighbours, func(way route) bool { return way.server.Has(plugin) }); guarded != nil {
			r.warn(fmt.Sprintf("the %s of %s does not hold for the new block, which answers every client for %s",
				plugin, blockName(*guarded.server), r.zone))
		}
	}
}

// warnOfListenersLeftOut is for the sockets on which a block above the zone goes on getting its queries.
func (r *reviewer) warnOfListenersLeftOut() {
	for _, way := range r.after {
		taken := r.after.lookUp(way.listener(), r.zone)
		if len(taken) > 0 && taken[len(taken)-1] == way && r.homeIn(*way.server) == nil {
			r.warn(fmt.Sprintf("the new block for %s does not listen on %s, where %s goes on getting its queries",
				r.zone, way.listener(), blockName(*way.server)))
		}
	}
}
