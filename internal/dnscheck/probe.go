package dnscheck

import (
	"context"
	"errors"
	"net/netip"
	"slices"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnssec"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
)

// probe is how one server answers for the zone.
type probe struct {
	// soaReply holds soa, and nsReply the NS set that it serves, whose names are servers.
	soaReply, nsReply *dns.Msg
	soa               *dns.SOA
	servers           []string
	// lacksNS is set if it says that the zone has no NS set.
	lacksNS bool
	keys    dnssec.Reply
	// err is nil exactly when it answers with authority.
	err, tcpErr error
}

var (
	errDenies      = errors.New("says with authority that there is no such zone")
	errNoAuthority = errors.New("answers without authority")
)

func (c *Client) probeServer(ctx context.Context, addr netip.Addr, zone string, withTCP bool) probe {
	server := c.walker.At(addr)
	// A server that drops questions about the apex may still give resolvers addresses, and is then not to be given up.
	done := c.walker.WhenLate(func() { c.Ask(ctx, dnswalk.Question{Server: server, Name: ProbeLabel + zone, Type: dns.TypeA}) })
	defer done()
	// A glance has the time to see first whether the server has the zone at all. One that is late gets the other
	// questions too, since it would be given up as silent if it dropped only this one.
	if c.walker.IsGlance() {
		err := dnswalk.UnlessLate(c.walker, func() error {
			_, err := authority(c.Ask(ctx, dnswalk.Question{Server: server, Name: zone, Type: dns.TypeSOA})[0], zone)
			return err
		})
		if err != nil {
			c.walker.TakeShortCut()
			return probe{err: err}
		}
	}
	overTCP := make(chan Reply, 1)
	go func() {
		overTCP <- c.Ask(ctx, dnswalk.Question{Server: server, Name: zone, Type: dns.TypeSOA, TCP: withTCP})[0]
	}()
	replies := c.Ask(ctx,
		dnswalk.Question{Server: server, Name: zone, Type: dns.TypeSOA},
		dnswalk.Question{Server: server, Name: zone, Type: dns.TypeNS},
		dnswalk.Question{Server: server, Name: zone, Type: dns.TypeDNSKEY})
	soa, ns, keys := replies[0], replies[1], replies[2]

	result := probe{soaReply: soa.Msg, nsReply: ns.Msg, keys: keys.from(addr)}
	result.soa, result.err = authority(soa, zone)
	// TCP does not matter at a server that fails anyway, and a silent one would cost a second time-out.
	if result.err != nil {
		return result
	}
	_, result.tcpErr = authority(<-overTCP, zone)
	if !ns.usable() {
		return result
	}
	hosts, err := dnswalk.HostsOf(zone, ns.Answer, nil, zone)
	if err != nil {
		return probe{err: err}
	}
	result.servers, result.lacksNS = dnswalk.Names(hosts), len(hosts) == 0
	return result
}

// authority returns the zone's SOA if the reply gives it with authority.
func authority(r Reply, zone string) (*dns.SOA, error) {
	if err := r.failureOfAuthority(); err != nil {
		return nil, err
	}
	if soa := dnswalk.Records[*dns.SOA](r.Answer, zone); len(soa) > 0 {
		return soa[0], nil
	}
	return nil, errDenies
}

func (r Reply) failureOfAuthority() error {
	if err := r.Failure(); err != nil || r.Authoritative {
		return err
	}
	if len(r.Answer) == 0 && slices.ContainsFunc(r.Ns, dnswalk.IsNS) {
		return errors.New("only refers resolvers on, which makes a loop")
	}
	return errNoAuthority
}

func (r Reply) from(server netip.Addr) dnssec.Reply {
	return dnssec.Reply{Server: server, Msg: r.Msg, Err: r.failureOfAuthority()}
}
