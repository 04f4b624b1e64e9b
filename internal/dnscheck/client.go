package dnscheck

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/netip"
	"slices"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/util/memo"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
)

const dnsPort = 53

// Why the resolver is all there is to ask.
const (
	WhyRecursiveOnly = "--recursive-only was given"
	WhyNoRoot        = "no root server could be asked"
)

// Client says where DNS questions go. It remembers the replies, so make a new one to see a change.
// The zero value uses the Internet's roots and the system's resolver.
type Client struct {
	// Roots maps the root servers' names to their addresses.
	Roots map[string][]netip.Addr
	// Port is where the servers that a walk finds listen.
	Port     uint16
	Resolver netip.AddrPort
	// NameServers are the servers that the user named.
	NameServers []netip.AddrPort
	// RecursiveOnly sends questions to the resolver alone.
	RecursiveOnly bool

	walkers memo.Map[string, *dnswalk.Walker]
}

// Walker gives each zone a budget of queries of its own.
func (c *Client) Walker(zone string) *dnswalk.Walker {
	walker, _ := c.walkers.Get(zone, func() (*dnswalk.Walker, error) {
		return dnswalk.New(c.rootServers(), cmp.Or(c.Port, dnsPort)), nil
	})
	return walker
}

func (c *Client) rootServers() []dnswalk.Host {
	if len(c.Roots) == 0 {
		return dnswalk.RootServers()
	}
	var roots []dnswalk.Host
	for _, name := range slices.Sorted(maps.Keys(c.Roots)) {
		roots = append(roots, dnswalk.Host{Name: name, Glue: c.Roots[name]})
	}
	return roots
}

// ResolverAddress returns the resolver that was named, or else the system's first.
func (c *Client) ResolverAddress() (netip.AddrPort, error) {
	if c.Resolver.IsValid() {
		return c.Resolver, nil
	}
	config, err := dns.ClientConfigFromFile("/etc/resolv.conf")
	if err == nil && len(config.Servers) > 0 {
		if addr, err := netip.ParseAddr(config.Servers[0]); err == nil {
			return netip.AddrPortFrom(addr, dnsPort), nil
		}
	}
	return netip.AddrPort{}, errors.New("the system's resolver is not known; give --resolver")
}

// Reply is a server's message, or the reason that there is none.
type Reply struct {
	*dns.Msg
	Err error
}

// Ask sends the questions side by side, and returns a reply for each.
func Ask(ctx context.Context, walker *dnswalk.Walker, questions ...dnswalk.Question) []Reply {
	return parallel.Map(questions, func(q dnswalk.Question) Reply {
		msg, err := walker.Ask(ctx, q)
		return Reply{msg, err}
	})
}

// Failure is nil for a reply that says what exists or that nothing does.
func (r Reply) Failure() error {
	if r.Err == nil && r.Rcode != dns.RcodeSuccess && r.Rcode != dns.RcodeNameError {
		return errors.New("answers " + dns.RcodeToString[r.Rcode])
	}
	return r.Err
}

func (r Reply) usable() bool { return r.Failure() == nil }
