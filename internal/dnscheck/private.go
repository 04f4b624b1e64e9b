package dnscheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
)

// Server is one address of a name server.
type Server struct {
	Name    string
	Address netip.AddrPort
	// Err says why it has no address.
	Err error
}

// Label names the server in a message.
func (s Server) Label() string {
	if !s.Address.IsValid() || s.Name == s.Address.String() {
		return s.Name
	}
	return fmt.Sprintf("%s (%s)", s.Name, s.Address.Addr())
}

// NamedServers returns those that the user named.
func (c *Client) NamedServers() []Server {
	return lists.Map(c.NameServers, func(address netip.AddrPort) Server { return Server{Name: address.String(), Address: address} })
}

// PrivateServers returns the servers that the spec gives a private zone. One that has no address
// there is looked up as a client on that network would, at the resolver.
func (c *Client) PrivateServers(ctx context.Context, zone Zone) []Server {
	return slices.Concat(parallel.Map(zone.Servers, func(name string) []Server {
		addresses := zone.Addresses[name]
		if len(addresses) == 0 {
			addresses = c.AskResolverForAddresses(ctx, name)
		}
		if len(addresses) == 0 {
			return []Server{{Name: name, Err: fmt.Errorf("has no address in the spec or at the resolver, so it %w", dnswalk.ErrNoRoute)}}
		}
		return c.serversAt(name, addresses)
	})...)
}

func (c *Client) serversAt(name string, addresses []netip.Addr) []Server {
	return lists.Map(addresses, func(addr netip.Addr) Server { return Server{Name: name, Address: c.walker.At(addr)} })
}

// checkPrivate asks only whom the user or the spec named. A cloud's private zones are served by its
// resolvers, which claim no authority.
func (c *Client) checkPrivate(ctx context.Context, zone Zone) Checks {
	checks := SkipAll("the zone is private")
	checks.NegativeTTL = negativeTTL(zone.SOA)
	switch {
	case len(c.NameServers) > 0:
		checks.NameServers = worstOf(c.checkPrivateServers(ctx, c.NamedServers(), zone.Name))
	case zone.HasOwnServers:
		results := c.checkPrivateServers(ctx, c.PrivateServers(ctx, zone), zone.Name)
		checks.NameServers = worstOf(results)
		// Clients move on from a server that gives them nothing.
		isServed := slices.ContainsFunc(results, func(result privateResult) bool { return result.Status == Pass })
		if isServed && !anyDenies(results) && checks.NameServers.Status != Pass {
			checks.NameServers.Status = Warn
		}
	}
	if c.Resolver.IsValid() && checks.NameServers.Status != Fail {
		checks.Resolver = c.askResolver(ctx, zone.Name).agreement(zone.Servers)
	}
	return checks
}

type privateResult struct {
	Check
	err error
}

func anyDenies(results []privateResult) bool {
	return slices.ContainsFunc(results, func(result privateResult) bool { return errors.Is(result.err, errNoSuchZone) })
}

func worstOf(results []privateResult) Check {
	worst := Check{Status: Pass}
	for _, result := range results {
		if result.Status != Pass && worst.Status != Fail {
			worst = result.Check
		}
	}
	return worst
}

var errNoSuchZone = errors.New("has no such zone")

func (c *Client) checkPrivateServers(ctx context.Context, servers []Server, zone string) []privateResult {
	return parallel.Map(servers, func(server Server) privateResult {
		soa := Reply{Err: server.Err}
		if server.Err == nil {
			soa = c.Ask(ctx, dnswalk.Question{Server: server.Address, Name: zone, Type: dns.TypeSOA, Recursive: true})[0]
		}
		if soa.hasSOA(zone) {
			return privateResult{Check: Check{Status: Pass}}
		}
		verdict, err := Fail, cmp.Or(soa.Failure(), errNoSuchZone)
		// An address that the user typed may be a slip, where one of the spec's is the zone's server.
		if dnswalk.Unasked(soa.Err) || soa.Err != nil && len(c.NameServers) > 0 {
			verdict = Unknown
		}
		headline := fmt.Sprintf("%s does not answer for %s", server.Label(), zone)
		return privateResult{err: err, Check: Check{
			Status:  verdict,
			Message: contrast(headline, "the zone's SOA", fmt.Sprint(server.Label(), " ", err)),
			Fix:     "have it serve the zone, or attach the zone to its network",
		}}
	})
}
