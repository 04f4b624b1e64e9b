package dnscheck

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/netip"
	"slices"
	"sync/atomic"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/memo"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
)

const dnsPort = 53

// Options say where DNS questions go. The zero value uses the Internet's roots and the system's resolver.
type Options struct {
	// Roots maps the root servers' names to their addresses.
	Roots map[string][]netip.Addr
	// Port is where the servers that a walk finds listen.
	Port     uint16
	Resolver netip.AddrPort
	// NameServers are the servers that the user named.
	NameServers []netip.AddrPort
	// RecursiveOnly sends questions to the resolver alone.
	RecursiveOnly bool
}

// Client is one look at DNS. It remembers the replies, so call Again to see a change.
type Client struct {
	Options
	walker   *dnswalk.Walker
	resolver memo.Map[struct{}, netip.AddrPort]
	// reachesRoot is what canWalk found.
	reachesRoot memo.Map[struct{}, bool]
	denial      atomic.Pointer[Denial]
}

// New returns a first look.
func New(opts Options) *Client {
	roots := dnswalk.RootServers()
	if len(opts.Roots) > 0 {
		roots = lists.Map(slices.Sorted(maps.Keys(opts.Roots)), func(name string) dnswalk.Host {
			return dnswalk.Host{Name: name, Glue: opts.Roots[name]}
		})
	}
	return &Client{Options: opts, walker: dnswalk.New(roots, cmp.Or(opts.Port, dnsPort))}
}

func (c *Client) with(walker *dnswalk.Walker) *Client {
	return &Client{Options: c.Options, walker: walker}
}

// Afresh returns a later look that asks every server.
func (c *Client) Afresh() *Client { return c.with(c.walker.Afresh()) }

// Glance returns a wait's first look, which passes over most servers far from the zone.
func (c *Client) Glance() *Client { return c.with(c.walker.Glance()) }

// Again returns a wait's next look, which lets one server speak for those that agreed with it.
func (c *Client) Again() *Client { return c.with(c.walker.Again()) }

// InFull returns this look with the questions that it left out.
func (c *Client) InFull() *Client { return c.with(c.walker.InFull()) }

// Last returns a wait's last look, which takes nothing over.
func (c *Client) Last() *Client { return c.with(c.walker.Last()) }

// Walker returns what sends this look's questions.
func (c *Client) Walker() *dnswalk.Walker { return c.walker }

// ResolverAddress returns the resolver that was named, or else the first of the system's that is up.
func (c *Client) ResolverAddress(ctx context.Context) (netip.AddrPort, error) {
	if c.Resolver.IsValid() {
		return c.Resolver, nil
	}
	return c.resolver.Get(struct{}{}, func() (netip.AddrPort, error) {
		candidates := systemResolvers()
		if len(candidates) == 0 {
			return netip.AddrPort{}, errors.New("the system's resolver is not known; give --resolver")
		}
		// The last is taken whether it is up or not, so a lone one is not put to the test.
		last := len(candidates) - 1
		isUp := func(address netip.AddrPort) bool {
			reply := c.Ask(ctx, dnswalk.Question{Server: address, Type: dns.TypeNS, Recursive: true})[0]
			return reply.Err == nil && (reply.RecursionAvailable || reply.usable())
		}
		return *cmp.Or(lists.Find(candidates[:last], isUp), &candidates[last]), nil
	})
}

func systemResolvers() []netip.AddrPort {
	config, err := dns.ClientConfigFromFile("/etc/resolv.conf")
	if err != nil {
		return nil
	}
	var resolvers []netip.AddrPort
	for _, server := range config.Servers {
		if addr, err := netip.ParseAddr(server); err == nil {
			resolvers = append(resolvers, netip.AddrPortFrom(addr, dnsPort))
		}
	}
	return resolvers
}

// Reply is a server's message, or the reason that there is none.
type Reply struct {
	*dns.Msg
	Err error
}

// Ask sends the questions side by side, and returns a reply for each.
func (c *Client) Ask(ctx context.Context, questions ...dnswalk.Question) []Reply {
	return parallel.Map(questions, func(q dnswalk.Question) Reply {
		msg, err := c.walker.Ask(ctx, q)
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
