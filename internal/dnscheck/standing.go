package dnscheck

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
)

// Standing is what one server of a delegation is known to do.
type Standing int

// The standings. Of a server's several addresses, the first standing in this order counts.
const (
	// Serving answers for the zone with authority.
	Serving Standing = iota
	// Unheard could not be asked, or gave a reply that proves nothing.
	Unheard
	// Lame replies without authority, or has a name that does not exist.
	Lame
)

// Delegate is one server of a delegation.
type Delegate struct {
	Standing Standing
	// Seen names the server and says what it did.
	Seen string
}

// AskDelegates asks each server of an NS set about the zone. glue has the addresses that the parent holds.
func (c *Client) AskDelegates(ctx context.Context, zone string, servers []string, glue map[string][]netip.Addr) []Delegate {
	if len(servers) > dnswalk.MaxServers {
		return []Delegate{{Unheard, fmt.Sprintf("it has %d servers, which is %v", len(servers), dnswalk.ErrLimit)}}
	}
	delegates := parallel.Map(servers, func(server string) Delegate { return c.askDelegate(ctx, zone, server, glue[server]) })
	isUnheard := func(delegate Delegate) bool { return delegate.Standing == Unheard }
	if slices.ContainsFunc(delegates, isUnheard) && !c.canWalk(ctx) {
		reply := c.askThroughResolver(ctx, zone, dns.TypeSOA)
		if reply.usable() && len(dnswalk.Records[*dns.SOA](reply.Answer, zone)) > 0 {
			delegates = append(delegates, Delegate{Serving, "the resolver gets the zone's SOA"})
		}
	}
	return delegates
}

func (c *Client) askDelegate(ctx context.Context, zone, server string, addresses []netip.Addr) Delegate {
	if c.RecursiveOnly {
		return Delegate{Unheard, server + " was not asked: " + whyRecursiveOnly}
	}
	if len(addresses) == 0 {
		resolution := c.walker.Resolve(ctx, server)
		if resolution.Err != nil {
			return c.unresolvedDelegate(ctx, server, resolution.Err)
		}
		addresses = resolution.Addresses
	}

	addresses = addresses[:min(len(addresses), dnswalk.MaxServers)]
	replies := c.Ask(ctx, lists.Map(addresses, func(addr netip.Addr) dnswalk.Question {
		return dnswalk.Question{Server: c.walker.At(addr), Name: zone, Type: dns.TypeSOA}
	})...)
	var heard []Delegate
	for i, reply := range replies {
		if !c.walker.LacksFamily(addresses[i], reply.Err) {
			standing, what := c.standingOf(ctx, reply)
			heard = append(heard, Delegate{standing, fmt.Sprintf("%s (%s) %s", server, addresses[i], what)})
		}
	}
	if len(heard) == 0 {
		return Delegate{Unheard, fmt.Sprintf("%s %v", server, dnswalk.ErrNoRoute)}
	}
	return slices.MinFunc(heard, func(a, b Delegate) int { return int(a.Standing - b.Standing) })
}

func (c *Client) unresolvedDelegate(ctx context.Context, server string, failure error) Delegate {
	switch end := c.FindEnd(ctx, server); {
	case !end.IsGone():
		return Delegate{Unheard, fmt.Sprintf("%s does not resolve: %v", server, failure)}
	case c.ResolverKnows(ctx, server):
		return Delegate{Unheard, server + " is known only to the resolver"}
	default:
		return Delegate{Lame, fmt.Sprintf("%s does not exist: NXDOMAIN at %s", server, end.DeniedBy)}
	}
}

func (c *Client) standingOf(ctx context.Context, reply Reply) (Standing, string) {
	switch failure := reply.failureOfAuthority(); {
	case reply.Err != nil:
		return Unheard, reply.Err.Error()
	case failure == nil && reply.Rcode == dns.RcodeSuccess:
		return Serving, "answers with authority"
	case reply.RecursionAvailable && !c.canWalk(ctx):
		return Unheard, "cannot be reached: the network sends its questions to a resolver"
	case failure == nil:
		return Lame, errDenies.Error()
	default:
		return Lame, failure.Error()
	}
}
