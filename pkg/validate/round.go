package validate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/util/memo"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

const dnsPort = 53

// Options say where DNS questions go. The zero value uses the Internet's roots and the system's resolver.
type Options struct {
	// Roots maps the root servers' names to their addresses.
	Roots map[string][]netip.Addr
	// Port is where the servers that a walk finds listen.
	Port     uint16
	Resolver netip.AddrPort
	// NameServers stand in for the zone's own in Status, and for a private zone.
	NameServers []netip.AddrPort
	// RecursiveOnly sends questions to the resolver alone.
	RecursiveOnly bool
	// IgnoreDNS turns every DNS check that fails or is unknown into a warning.
	IgnoreDNS bool
}

// ParseRootHints reads Options.Roots from a file in the format of named.root.
func ParseRootHints(file io.Reader) (map[string][]netip.Addr, error) {
	hosts, err := dnswalk.ParseHints(file)
	roots := map[string][]netip.Addr{}
	for _, host := range hosts {
		roots[host.Name] = host.Glue
	}
	return roots, err
}

// round is one look at DNS. Clusters that share a zone share its answers.
type round struct {
	Options
	// servedOnly is set for Served.
	servedOnly bool
	walkers    memo.Map[string, *dnswalk.Walker]
	zones      memo.Map[zoneKey, providedZone]
	checked    memo.Map[zoneKey, dnsChecks]
	stores     memo.Map[zoneKey, map[string][]dnsprovider.RecordSet]
	panels     memo.Map[zoneKey, panel]
}

type zoneKey struct {
	provider dnsprovider.Provider
	id       string
	private  bool
}

func keyOf(p *plan.Plan) zoneKey { return zoneKey{p.Provider, p.Zone.ID, p.Zone.Private} }

func newRound(opts Options) *round { return &round{Options: opts} }

// walker gives each zone a budget of queries of its own.
func (r *round) walker(zone string) *dnswalk.Walker {
	walker, _ := r.walkers.Get(zone, func() (*dnswalk.Walker, error) {
		var roots []dnswalk.Host
		for _, name := range slices.Sorted(maps.Keys(r.Roots)) {
			roots = append(roots, dnswalk.Host{Name: name, Glue: r.Roots[name]})
		}
		if roots == nil {
			roots = dnswalk.RootServers()
		}
		return dnswalk.New(roots, cmp.Or(r.Port, dnsPort)), nil
	})
	return walker
}

func (r *round) resolverAddress() (netip.AddrPort, error) {
	if r.Resolver.IsValid() {
		return r.Resolver, nil
	}
	if config, err := dns.ClientConfigFromFile("/etc/resolv.conf"); err == nil && len(config.Servers) > 0 {
		if addr, err := netip.ParseAddr(config.Servers[0]); err == nil {
			return netip.AddrPortFrom(addr, dnsPort), nil
		}
	}
	return netip.AddrPort{}, errors.New("the system's resolver is not known; give --resolver")
}

// providedZone is a zone as its provider has it.
type providedZone struct {
	name string
	// servers is empty where the provider does not know which servers answer for it.
	servers []string
	// addresses are those of the servers that lie inside the zone.
	addresses map[string][]netip.Addr
	// soa is nil where the store has none.
	soa *dns.SOA
	// serialCounts is true where each change raises the serial, which the clouds do not do.
	serialCounts bool
	// serialIsClock is true where each answer has a serial of its own.
	serialIsClock bool
}

func (r *round) describe(ctx context.Context, p *plan.Plan) (providedZone, error) {
	return r.zones.Get(keyOf(p), func() (providedZone, error) {
		found, err := p.Provider.Zones(ctx, dnsprovider.ZoneQuery{ID: p.Zone.ID})
		if err != nil || len(found) != 1 {
			return providedZone{}, cmp.Or(err, fmt.Errorf("the zone %s has just been deleted", p.Zone.Name))
		}
		traits := p.Provider.Traits()
		zone := providedZone{name: p.Zone.Name, servers: found[0].NameServers, serialCounts: !traits.Visibility, serialIsClock: traits.ImplicitZones}
		if len(zone.servers) == 0 || slices.Equal(zone.servers, []string{"localhost"}) {
			zone.servers, zone.addresses = slices.Sorted(maps.Keys(p.Spec.Zone.NameServers)), p.Spec.Zone.NameServers
			return zone, nil
		}
		inside := slices.DeleteFunc(slices.Clone(zone.servers), func(name string) bool { return !dnsname.Within(name, zone.name) })
		sets, err := p.Provider.Get(ctx, p.Zone, append(inside, zone.name))
		zone.read(sets)
		return zone, err
	})
}

func (z *providedZone) read(sets []dnsprovider.RecordSet) {
	z.addresses = map[string][]netip.Addr{}
	for _, set := range sets {
		for _, value := range set.Values {
			if addr, err := netip.ParseAddr(value); err == nil && set.Type != "TXT" && slices.Contains(z.servers, set.Name) {
				z.addresses[set.Name] = append(z.addresses[set.Name], addr)
			}
			if set.Type == "SOA" {
				rr, _ := dns.NewRR(fmt.Sprintf(". %d SOA %s", set.TTL, value)) // An unreadable SOA counts as none.
				z.soa, _ = rr.(*dns.SOA)
			}
		}
	}
}

// listOf joins a few items, and counts the rest.
func listOf[T any](items []T) string {
	const shown = 8
	var texts []string
	for _, item := range items[:min(len(items), shown)] {
		texts = append(texts, fmt.Sprint(item))
	}
	if len(items) > shown {
		texts = append(texts, fmt.Sprintf("and %d more", len(items)-shown))
	}
	return cmp.Or(strings.Join(texts, ", "), "none")
}

// contrast is the body of a finding.
func contrast(headline, expected string, seen ...string) string {
	return headline + "\nexpected  " + expected + "\nseen      " + strings.Join(seen, "\n          ")
}
