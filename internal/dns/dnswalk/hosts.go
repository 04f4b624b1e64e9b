package dnswalk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
)

// This file has what servers say of a name server's addresses.

// Resolution is the addresses of a host.
type Resolution struct {
	// Addresses are all those that any server gives.
	Addresses []netip.Addr
	// Views has what each path from the root ends in, if they differ. A resolver takes one of them.
	Views []View
	// Aliased is true if the name is a CNAME, which some resolvers do not follow for a name server.
	Aliased bool
	// Paths are those from the root to the host's name.
	Paths []Step
	// Err is not nil exactly when there are no addresses.
	Err error
}

// View is the addresses that a resolver has for a host after it has asked one server of a zone.
type View struct {
	Zone string
	// Host is the server's name, if that is known.
	Host      string
	Server    netip.Addr
	Addresses []netip.Addr
	// Err is not nil exactly when there are no addresses.
	Err error
}

// Source names the view's server in a message.
func (v View) Source() string { return Step{Host: v.Host, Addr: v.Server}.Server() }

// Culprit returns the view in which this one's failure began. That is another, if this one's server refers
// resolvers to a name server whose own address is in dispute.
func (v View) Culprit() View {
	if split, isSplit := errors.AsType[*Disagreement](v.Err); isSplit {
		return split.Wrong.Culprit()
	}
	return v
}

// Always reports whether a resolver gets an address that works, whichever path it takes.
func (r Resolution) Always(works func(netip.Addr) bool) bool {
	return len(r.WrongViews(works)) == 0 && slices.ContainsFunc(r.Addresses, works)
}

// WrongViews returns those that have no address that works.
func (r Resolution) WrongViews(works func(netip.Addr) bool) []View {
	return lists.Filter(r.Views, func(view View) bool { return !slices.ContainsFunc(view.Addresses, works) })
}

// Views returns a host's addresses at each of these servers of its zone that says what they are.
func (w *Walker) Views(ctx context.Context, servers []netip.Addr, zone, host string) []View {
	asker := w.newWalk()
	return slices.Concat(parallel.Map(servers, func(server netip.Addr) []View {
		addresses, err := asker.addressesAt(ctx, server, zone, host)
		if err != nil {
			return nil
		}
		if len(addresses) == 0 {
			err = noAddressIn(zone)
		}
		return []View{{Zone: zone, Server: server, Addresses: addresses, Err: err}}
	})...)
}

func noAddressIn(zone string) error { return fmt.Errorf("%s has no address for it", Display(zone)) }

// addressesAt fails for a server that does not say what the host's addresses are.
func (w *walk) addressesAt(ctx context.Context, server netip.Addr, zone, host string) ([]netip.Addr, error) {
	type family struct {
		addresses []netip.Addr
		err       error
	}
	families := parallel.Map([]uint16{dns.TypeA, dns.TypeAAAA}, func(qtype uint16) family {
		said, err := w.ask(ctx, server, zone, host, qtype)
		switch {
		case err != nil:
			return family{err: err}
		case said.hosts != nil:
			return family{err: errors.New("refers to another zone")}
		}
		return family{addresses: Addresses(said.reply.Answer, host)}
	})
	addresses := Union(families[0].addresses, families[1].addresses)
	if len(addresses) > 0 {
		return addresses, nil
	}
	return nil, cmp.Or(families[0].err, families[1].err)
}

// combine needs at least one view.
func combine(views []View) Resolution {
	all := Union(lists.Map(views, func(view View) []netip.Addr { return view.Addresses })...)
	if len(all) > MaxServers {
		return Resolution{Err: fmt.Errorf("it has %d addresses, which is %w", len(all), ErrLimit)}
	}
	if len(all) == 0 {
		var failure error
		for _, view := range views {
			failure = surest(failure, view.Err)
		}
		return Resolution{Err: failure}
	}

	// A path that goes on over a version of IP that this machine lacks may be right for others.
	views = lists.Filter(views, func(view View) bool { return kindOf(view.Err) != unroutable })
	if !slices.ContainsFunc(views, func(view View) bool { return !slices.Equal(view.Addresses, all) }) {
		return Resolution{Addresses: all}
	}
	slices.SortStableFunc(views, func(a, b View) int { return a.Server.Compare(b.Server) })
	return Resolution{Addresses: all, Views: slices.CompactFunc(views, isSameView)}
}

func isSameView(a, b View) bool {
	return a.Server == b.Server && slices.Equal(a.Addresses, b.Addresses) && kindOf(a.Err) == kindOf(b.Err)
}
