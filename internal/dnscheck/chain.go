package dnscheck

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnssec"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// Chain is the judgement of the way from the root to a public zone, on which the states of its names
// rest. It has the verdicts that CheckZone gives.
type Chain struct {
	Zone   string
	checks []Check
	// Servers are the zone's, and any copy that resolvers are sent to. If ViaResolver, it is the resolver.
	Servers     []Server
	ViaResolver bool
	// Rivals are servers of another zone of this name, if they are all that is wrong with the way.
	Rivals []Server
	// HasVersions is true if the servers' SOA records differ, so that they hold several versions of the zone.
	HasVersions bool
	// Laggard is a working server with the lowest serial, which is the last to get a change, or nil.
	Laggard *Server
	// DeadNames are the name servers that a resolver may look up in vain on the way.
	DeadNames dnswalk.DeadNames
	trust     dnssec.Trust
}

// Chain follows the way from the root to the zone. It asks the resolver only if the walk cannot be
// made, or meets a zone whose servers are all silent.
func (c *Client) Chain(ctx context.Context, zone Zone) Chain {
	s := c.survey(ctx, zone, false)
	chain := Chain{Zone: zone.Name, Servers: c.serversOf(s)}
	if s.whyResolverAlone == "" {
		chain.checks, chain.trust, chain.DeadNames = s.chainChecks(), s.trust, s.deadNames()
		if chain.Obstacle() != nil {
			chain.Rivals = c.rivalsOf(*s)
		}
		chain.HasVersions = slices.ContainsFunc(s.workingAddresses(), func(addr netip.Addr) bool {
			return !dns.IsDuplicate(s.probes[addr].soa, s.servedSOA())
		})
		chain.Laggard = s.laggardAmong(chain.Servers)
		return chain
	}

	// Without a provider the zone is not known, and the resolver's answers for the names are all there is.
	chain.checks = []Check{{Status: Warn, Message: resolverCaveat(s.whyResolverAlone)}}
	if !zone.FromDNS {
		checks := c.checkThroughResolver(ctx, zone, s.whyResolverAlone)
		chain.checks = []Check{checks.Delegation, checks.DNSSEC}
	}
	if len(s.workingAddresses()) == 0 {
		address, err := c.ResolverAddress(ctx)
		chain.Servers, chain.ViaResolver = []Server{{Name: "the resolver", Address: address, Err: err}}, true
	}
	return chain
}

// ZoneOf finds from DNS alone the zone that holds a name. It puts a question that the caller has
// anyway, so that the answers are there afterwards.
func (c *Client) ZoneOf(ctx context.Context, name string, qtype uint16) Zone {
	if c.RecursiveOnly {
		return Zone{FromDNS: true}
	}
	return Zone{Name: c.walker.ZoneOf(ctx, name, c.walker.Paths(ctx, name, qtype)), FromDNS: true}
}

func (c *Client) serversOf(s *survey) []Server {
	var servers []Server
	for _, name := range s.Servers {
		if err := s.hosts[name].Err; err != nil {
			servers = append(servers, Server{Name: name, Err: fmt.Errorf("does not resolve: %w", err)})
		}
		servers = append(servers, c.serversAt(name, s.hosts[name].Addresses)...)
	}
	expected := s.expectedAddresses()
	copies := lists.Filter(s.reachedAddresses(), func(addr netip.Addr) bool { return !slices.Contains(expected, addr) })
	return append(servers, c.serversAt("a copy", copies)...)
}

func (s *survey) laggardAmong(servers []Server) *Server {
	working := lists.Filter(servers, func(server Server) bool { return s.works(server.Address.Addr()) })
	if len(working) == 0 {
		return nil
	}
	serialAt := func(server Server) uint32 { return s.probes[server.Address.Addr()].soa.Serial }
	return new(slices.MinFunc(working, func(a, b Server) int { return cmp.Compare(serialAt(a), serialAt(b)) }))
}

// chainChecks are the checks that decide whether a resolver reaches the zone.
func (s *survey) chainChecks() []Check {
	return []Check{s.delegation(), s.nameservers(), s.dnssec()}
}

func (c *Client) rivalsOf(s survey) []Server {
	trusted := s.reachedAddresses()
	s.trustsRivals = true
	if (Chain{checks: s.chainChecks()}).Obstacle() != nil {
		return nil
	}
	return c.serversAt("another server", lists.Filter(s.reachedAddresses(),
		func(addr netip.Addr) bool { return !slices.Contains(trusted, addr) }))
}

// IsSigned reports whether resolvers demand signatures of the zone.
func (c Chain) IsSigned() bool { return c.trust.IsSecure() }

// Obstacle returns the first check that fails, or else the first that is unknown, or nil.
func (c Chain) Obstacle() *Check { return cmp.Or(c.first(Fail), c.first(Unknown)) }

func (c Chain) first(verdict Verdict) *Check {
	return lists.Find(c.checks, func(check Check) bool { return check.Status == verdict })
}

// Warnings has a line for each check that finds the way fragile.
func (c Chain) Warnings() []string {
	return lists.Map(lists.Filter(c.checks, func(check Check) bool { return check.Status == Warn }), Check.Headline)
}

// CheckSignature returns why validating resolvers reject a server's answer for a name in the zone, or nil.
func (c *Client) CheckSignature(ctx context.Context, chain Chain, server Server, reply *dns.Msg, name string, qtype uint16) *Check {
	step := dnswalk.Step{Level: chain.Zone, Host: server.Name, Addr: server.Address.Addr(), Outcome: dnswalk.Answers, Reply: reply}
	return c.checkAnswer(ctx, chain.trust, step, name, qtype)
}

// checkAnswer takes the trust as far as the step's level.
func (c *Client) checkAnswer(ctx context.Context, trust dnssec.Trust, step dnswalk.Step, name string, qtype uint16) *Check {
	err := trust.Verify(step.Reply, name, qtype)
	if err == nil {
		return nil
	}
	down := func(to string) dnssec.Trust {
		nodes := c.askNodes(ctx, []dnswalk.Step{step}, to)
		return trust.Down(lists.Filter(nodes, func(node dnssec.Node) bool { return len(node.Name) > len(step.Level) }))
	}
	// The server may have answered from a zone further down, which has keys of its own or none.
	if zone := c.walker.ZoneOf(ctx, name, []dnswalk.Step{step}); zone != step.Level {
		deeper := down(zone)
		if deeper.Break != nil {
			return new(rejection(name, *deeper.Break))
		}
		err = deeper.Verify(step.Reply, name, qtype)
	}
	if err == nil {
		return nil
	}
	// Under opt-out, a name that a wildcard answers for may be an unsigned delegation, for all that a resolver knows.
	if len(dnswalk.Records[*dns.RRSIG](step.Reply.Answer, name)) == 0 {
		if deepest := down(name); deepest.Break == nil && !deepest.IsSecure() {
			return nil
		}
	}
	return new(badSignature(name, step.Server(), err))
}
