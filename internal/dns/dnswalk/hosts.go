package dnswalk

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
)

// This file finds the addresses of name servers.

// Resolution is the addresses of a host.
type Resolution struct {
	// Addresses are all those that any server gives.
	Addresses []netip.Addr
	// Views has what each server of the host's zone says, if they differ. A resolver learns one of them.
	Views []View
	// Aliased is true if the name is a CNAME, which some resolvers do not follow for a name server.
	Aliased bool
	// Path is the one path from the root that was taken to the addresses.
	Path []Step
	// Err is not nil exactly when there are no addresses.
	Err error
}

// View is a host's addresses at one server.
type View struct {
	Server    netip.Addr
	Addresses []netip.Addr
}

// Always reports whether a resolver gets an address that works, whichever server it learns them from.
func (r Resolution) Always(works func(netip.Addr) bool) bool {
	for _, view := range r.Views {
		if !slices.ContainsFunc(view.Addresses, works) {
			return false
		}
	}
	return slices.ContainsFunc(r.Addresses, works)
}

// Resolve finds a host's addresses from the root, and asks every server of the host's zone for them.
func (w *Walker) Resolve(ctx context.Context, host string) Resolution {
	if resolution, wasKept := w.earlierHosts[host]; wasKept {
		w.recalled.Store(true)
		return resolution
	}
	resolution, _ := w.resolved.Get(host, func() (Resolution, error) {
		return (&walk{Walker: w, forHost: true}).resolve(ctx, host, nil), nil
	})
	return resolution
}

// resolve takes the hosts whose resolution is waiting for this one.
func (w *walk) resolve(ctx context.Context, host string, waiting []string) Resolution {
	if slices.Contains(waiting, host) {
		return Resolution{Err: errors.New("it can only be found through itself, and has no glue")}
	}
	if len(waiting) >= maxNesting {
		return Resolution{Err: fmt.Errorf("it is more than %d name servers or aliases deep", maxNesting)}
	}
	waiting = append(slices.Clone(waiting), host)

	home, err := w.findHome(ctx, host, waiting)
	if err != nil {
		return Resolution{Err: err}
	}
	servers := []netip.Addr{home.server}
	// A host that is only on the way to another is looked up as a resolver would, at one server.
	if len(waiting) == 1 {
		// That server may have answered from a zone further down, which has other servers too.
		own := home
		own.zone = w.zoneAt(ctx, Step{Level: home.zone, Addr: home.server}, host, home.reply)
		hosts := slices.Concat(home.hosts, w.referredTo(ctx, home.zone, home.parent, host), w.ownHosts(ctx, own))
		servers = Union(servers, w.addressesOfAll(ctx, hosts, waiting))
	}
	resolution := combine(w.views(ctx, servers, home.zone, host))

	aliases := Records[*dns.CNAME](home.reply.Answer, host)
	switch {
	case len(resolution.Addresses) > MaxServers:
		return Resolution{Err: fmt.Errorf("it has %d addresses, which is %w", len(resolution.Addresses), ErrLimit)}
	case len(resolution.Addresses) > 0:
		resolution.Path = home.path
		return resolution
	case len(aliases) > 0:
		// The rest of the chain may be outside that server's authority, so it is looked up afresh.
		resolution = w.resolve(ctx, dnsname.Canonical(aliases[0].Target), waiting)
		resolution.Aliased = true
		return resolution
	}
	return Resolution{Err: fmt.Errorf("%s has no address for it", Display(home.zone))}
}

// ownHosts returns the servers that a zone lists for itself with their addresses, which resolvers use as well.
func (w *walk) ownHosts(ctx context.Context, at home) []Host {
	said, err := w.ask(ctx, at.server, at.zone, at.zone, dns.TypeNS)
	if err != nil {
		return nil
	}
	hosts, _ := HostsOf(at.zone, said.reply.Answer, said.reply.Extra, at.zone) // The parent's list will do if this is too long.
	return lists.Filter(hosts, hasGlue)
}

// referredTo returns the servers that any server of the parent gives for a zone, with their glue, when
// asked for a name in it. One whose glue differs may send resolvers to another copy of the zone.
func (w *walk) referredTo(ctx context.Context, zone string, parent zoneServers, name string) []Host {
	referrals := parallel.Map(glueOf(parent.hosts), func(addr netip.Addr) []Host {
		said, err := w.descend(ctx, addr, parent.zone, name, dns.TypeA)
		if err != nil || said.cut != zone {
			return nil
		}
		return lists.Filter(said.hosts, hasGlue)
	})
	return slices.Concat(referrals...)
}

func hasGlue(host Host) bool { return len(host.Glue) > 0 }

func glueOf(hosts []Host) []netip.Addr {
	glue := Union(lists.Map(hosts, func(host Host) []netip.Addr { return host.Glue })...)
	return glue[:min(len(glue), MaxServers)]
}

func (w *walk) addressesOfAll(ctx context.Context, hosts []Host, waiting []string) []netip.Addr {
	addresses := Union(parallel.Map(hosts, func(host Host) []netip.Addr { return w.addressesOf(ctx, host, waiting).Addresses })...)
	return addresses[:min(len(addresses), MaxServers)]
}

func (w *walk) addressesOf(ctx context.Context, host Host, waiting []string) Resolution {
	if len(host.Glue) > 0 {
		return Resolution{Addresses: host.Glue}
	}
	return w.resolve(ctx, host.Name, waiting)
}

// Views returns a host's addresses at each of these servers of its zone that says what they are.
func (w *Walker) Views(ctx context.Context, servers []netip.Addr, zone, host string) []View {
	return (&walk{Walker: w}).views(ctx, servers, zone, host)
}

func (w *walk) views(ctx context.Context, servers []netip.Addr, zone, host string) []View {
	var views []View
	for _, view := range parallel.Map(servers, func(server netip.Addr) *View { return w.viewAt(ctx, server, zone, host) }) {
		if view != nil {
			views = append(views, *view)
		}
	}
	return views
}

// viewAt returns nil for a server that does not say what the host's addresses are.
func (w *walk) viewAt(ctx context.Context, server netip.Addr, zone, host string) *View {
	answers := parallel.Map([]uint16{dns.TypeA, dns.TypeAAAA}, func(qtype uint16) *dns.Msg {
		said, err := w.ask(ctx, server, zone, host, qtype)
		if err != nil || said.hosts != nil {
			return nil
		}
		return said.reply
	})
	view := &View{Server: server}
	for _, reply := range answers {
		if reply != nil {
			view.Addresses = Union(view.Addresses, Addresses(reply.Answer, host))
		}
	}
	if len(view.Addresses) == 0 && slices.Contains(answers, nil) {
		return nil
	}
	return view
}

func combine(views []View) Resolution {
	all := Union(lists.Map(views, func(view View) []netip.Addr { return view.Addresses })...)
	if slices.ContainsFunc(views, func(view View) bool { return !slices.Equal(view.Addresses, all) }) {
		return Resolution{Addresses: all, Views: views}
	}
	return Resolution{Addresses: all}
}

// home is the zone that holds a host's name, and the first of its servers that answered.
type home struct {
	zone   string
	hosts  []Host
	server netip.Addr
	reply  *dns.Msg
	path   []Step
	// parent referred to the zone. It is empty for the root.
	parent zoneServers
}

type zoneServers struct {
	zone  string
	hosts []Host
}

// findHome follows referrals from the root until a server answers for itself.
func (w *walk) findHome(ctx context.Context, name string, waiting []string) (home, error) {
	var path []Step
	var parent zoneServers
	// Each referral is at least a label longer than the last, so this ends.
	for level, hosts := "", w.roots; ; {
		// Below a top-level domain, the next zone is nearly always the last. Asking all of its servers
		// now saves a round trip, as the replies are remembered.
		if len(waiting) == 1 && dnsname.Parent(level) != "" {
			go w.views(ctx, glueOf(hosts), level, name)
			go w.referredTo(ctx, level, parent, name)
			if first := lists.Find(hosts, hasGlue); first != nil {
				go w.ownHosts(ctx, home{zone: level, server: first.Glue[0]})
			}
		}
		got, err := firstSuccess(hosts, w.network.patience, func(host Host) (answered, error) {
			resolution := w.addressesOf(ctx, host, waiting)
			if resolution.Err != nil {
				return answered{}, fmt.Errorf("%s does not resolve: %w", host.Name, resolution.Err)
			}
			return firstSuccess(resolution.Addresses, w.network.patience, func(addr netip.Addr) (answered, error) {
				said, err := w.descend(ctx, addr, level, name, dns.TypeA)
				if err != nil {
					return answered{}, fmt.Errorf("%s (%s) %w", host.Name, addr, err)
				}
				return answered{said, host.Name, addr}, nil
			})
		})
		if err != nil {
			return home{}, levelError(level, err)
		}
		step := Step{Level: level, Host: got.host, Addr: got.server, Outcome: Answers, Reply: got.reply}
		if got.hosts == nil {
			return home{zone: level, hosts: hosts, server: got.server, reply: got.reply, path: append(path, step), parent: parent}, nil
		}
		step.Outcome, step.Cut, step.Hosts = Refers, got.cut, got.hosts
		path = append(path, step)
		parent, level, hosts = zoneServers{level, hosts}, got.cut, got.hosts
	}
}

type answered struct {
	verdict
	host   string
	server netip.Addr
}

// ErrNoRoot means that a walk could not start. It is Unasked.
var ErrNoRoot = fmt.Errorf("the root %w", ErrNoRoute)

// levelError counts any failure at the root as one of this machine's network.
func levelError(zone string, err error) error {
	if zone == "" && !errors.Is(err, ErrLimit) {
		return ErrNoRoot
	}
	return fmt.Errorf("no server of %s is usable: %w", Display(zone), err)
}

// firstSuccess tries the items in order, starting the next when one fails or is late.
func firstSuccess[T any](items []T, patience func() time.Duration, try func(T) (answered, error)) (answered, error) {
	type outcome struct {
		answered
		err error
	}
	outcomes := make(chan outcome, len(items))
	var failure error
	for started, failed := 0, 0; failed < len(items); {
		var late <-chan time.Time
		if started < len(items) {
			go func(item T) {
				got, err := try(item)
				outcomes <- outcome{got, err}
			}(items[started])
			started, late = started+1, time.After(patience())
		}
		select {
		case got := <-outcomes:
			if got.err == nil {
				return got.answered, nil
			}
			failed, failure = failed+1, worst(failure, got.err)
		case <-late:
		}
	}
	return answered{}, failure
}

// worst picks the error that stands for both. One server that stayed silent might have had the
// answer, so that outweighs a refusal; an address family that this machine lacks outweighs nothing.
func worst(a, b error) error {
	rank := func(err error) int {
		switch {
		case err == nil:
			return 0
		case errors.Is(err, ErrNoRoute):
			return 1
		case Unasked(err):
			return 3
		}
		return 2
	}
	if rank(b) > rank(a) || rank(b) == rank(a) && b != nil && b.Error() < a.Error() {
		return b
	}
	return a
}
