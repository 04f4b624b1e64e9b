package serving

import (
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/text/corefile"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// listener is one socket of CoreDNS's. Each has its own set of blocks.
type listener struct {
	// host is an address or an interface, or "" for every address.
	host, port string
}

// route is one way into a block.
type route struct {
	corefile.Address
	host   string
	server *corefile.Server
}

func (r route) listener() listener { return listener{r.host, r.EffectivePort()} }

func (r route) isAt(at listener) bool { return r.host == at.host && r.IsOn(at.port) }

func (l listener) String() string {
	if l.host == "" {
		return "port " + l.port
	}
	return "port " + l.port + " of " + l.host
}

// isView reports whether the block gets only the queries that an expression picks.
func (r route) isView() bool { return r.server.Has("view") }

// router has the routes that bear on one zone, in the Corefile's order.
type router []route

func routerFor(config corefile.Config, zone string) router {
	return routesOf(config, func(other string) bool { return overlap(zone, other) })
}

func routesOf(config corefile.Config, wanted func(zone string) bool) router {
	var routes router
	for i, server := range config.Servers {
		for _, address := range server.Addresses {
			if !wanted(address.Zone) {
				continue
			}
			for _, host := range server.Hosts() {
				routes = append(routes, route{address, host, &config.Servers[i]})
			}
		}
	}
	return routes
}

// lookUp returns the routes that a query for the name may take: any views, and then the one block
// that gets all that they leave.
func (r router) lookUp(at listener, name string) []route {
	routes := lists.Filter(r, func(r route) bool { return r.isAt(at) && dnsname.Within(name, r.Zone) })
	slices.SortStableFunc(routes, func(a, b route) int { return len(b.Zone) - len(a.Zone) })
	if last := slices.IndexFunc(routes, func(r route) bool { return !r.isView() }); last >= 0 {
		return routes[:last+1]
	}
	return routes
}

// overlap reports whether one of two zones holds the other.
func overlap(a, b string) bool { return dnsname.Within(a, b) || dnsname.Within(b, a) }

func withinAny(name string, zones []string) bool {
	return slices.ContainsFunc(zones, func(zone string) bool { return dnsname.Within(name, zone) })
}
