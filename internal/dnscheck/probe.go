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
	overTCP := make(chan Reply, 1)
	go func() {
		overTCP <- c.Ask(ctx, dnswalk.Question{Server: server, Name: zone, Type: dns.TypeSOA, TCP: withTCP})[0]
	}()
	soa, ns, keys := c.askApex(ctx, addr, zone)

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

// askApex asks for the three sets side by side. A glance has the time to ask for the SOA first. Of the servers that
// give the same, one then speaks for all, unless it has trouble with the other two sets.
func (c *Client) askApex(ctx context.Context, addr netip.Addr, zone string) (soa, ns, keys Reply) {
	at := func(server netip.Addr, qtype uint16) dnswalk.Question {
		return dnswalk.Question{Server: c.walker.At(server), Name: zone, Type: qtype}
	}
	if c.walker.IsGlance() {
		c.walker.TakeShortCut()
		soa = c.Ask(ctx, at(addr, dns.TypeSOA))[0]
		if _, err := authority(soa, zone); err != nil {
			return soa, Reply{Err: err}, Reply{Err: err}
		}
		speaker := c.walker.SpeakerFor(addr, soa.Msg)
		spoken := c.Ask(ctx, at(speaker, dns.TypeNS), at(speaker, dns.TypeDNSKEY))
		if ns, keys = spoken[0], spoken[1]; areOfOneCopy(soa, ns, keys, zone) {
			return soa, ns, keys
		}
	}
	replies := c.Ask(ctx, at(addr, dns.TypeSOA), at(addr, dns.TypeNS), at(addr, dns.TypeDNSKEY))
	return replies[0], replies[1], replies[2]
}

// areOfOneCopy reports whether the NS set and the keys came with authority, and are signed if the SOA is.
func areOfOneCopy(soa, ns, keys Reply, zone string) bool {
	if ns.failureOfAuthority() != nil || keys.failureOfAuthority() != nil || len(ns.Answer) == 0 {
		return false
	}
	isSigned := func(r Reply) bool { return len(dnswalk.Records[*dns.RRSIG](r.Answer, zone)) > 0 }
	return isSigned(ns) == isSigned(soa) && isSigned(keys) == isSigned(soa)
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
