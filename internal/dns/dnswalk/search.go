package dnswalk

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"sync"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
)

// This file finds a name server's addresses, on every path from the root.
//
// Those paths may need the addresses of other servers, and providers' zones often name one another's. So the
// search goes in rounds. Each walks to every host that has been needed so far, with the addresses that the round
// before found, until one finds nothing new. Replies are remembered, so a round sends only its new questions.

// maxRounds lets a chain of maxNesting hosts be found one by one, and then be resolved from its end.
const maxRounds = 2 * maxNesting

var (
	errCircular     = errors.New("it can only be found through itself")
	errTooDeep      = fmt.Errorf("it is over %d name servers or aliases deep, which is %w", maxNesting, ErrLimit)
	errTooManyHosts = fmt.Errorf("the servers on the way that have no glue are %w", ErrLimit)
)

// Resolve finds a host's addresses, at every server that a resolver could meet on the way to them.
func (w *Walker) Resolve(ctx context.Context, host string) Resolution {
	resolution, wasKept := w.recallHost(host)
	if !wasKept {
		resolution, _ = w.resolved.Get(host, func() (Resolution, error) { return w.search(ctx, host), nil })
	}
	w.keepHost(host, resolution)
	return resolution
}

func (w *Walker) search(ctx context.Context, host string) Resolution {
	known := map[string]Resolution{host: {Err: errCircular}}
	quota, _ := w.dependencies.Get(dnsname.Parent(host), func() (*hostQuota, error) { return newHostQuota(), nil })
	for range maxRounds {
		r := &round{Walker: w, known: known, quota: quota, needed: map[string]bool{}}
		known = r.run(ctx, host)
		if r.isLast(known) {
			return known[host]
		}
	}
	if errors.Is(known[host].Err, errCircular) {
		return Resolution{Err: errTooDeep}
	}
	return known[host]
}

// round is one walk to each host of a search.
type round struct {
	*Walker
	// known is what the round before found, and is not written to.
	known map[string]Resolution
	quota *hostQuota

	mu sync.Mutex
	// needed has the hosts whose addresses this round has used or missed.
	needed map[string]bool
}

// run returns what is known after the round.
func (r *round) run(ctx context.Context, wanted string) map[string]Resolution {
	// The hosts on the way share a budget, and cannot use up that of the one that is wanted.
	onTheWay := &walk{Walker: r.Walker, budget: maxStepsOnTheWay, forHost: true}
	direct := &walk{Walker: r.Walker, budget: maxSteps, forHost: true}
	hosts := slices.Sorted(maps.Keys(r.known))
	resolutions := parallel.Map(hosts, func(host string) Resolution {
		if host == wanted {
			return r.walkTo(ctx, direct, host)
		}
		return r.walkTo(ctx, onTheWay, host)
	})

	next := map[string]Resolution{}
	for i, host := range hosts {
		next[host] = resolutions[i]
	}
	for _, host := range slices.Sorted(maps.Keys(r.needed)) {
		if _, isKnown := next[host]; !isKnown && len(next) < maxHosts {
			next[host] = Resolution{Err: errCircular}
		}
	}
	return next
}

// isLast reports whether another round would start from the same addresses as this one.
func (r *round) isLast(next map[string]Resolution) bool {
	if len(next) > len(r.known) {
		return false
	}
	for host := range r.needed {
		before, after := r.known[host], next[host]
		isSame := slices.Equal(before.Addresses, after.Addresses) && kindOf(before.Err) == kindOf(after.Err)
		if !isSame || !slices.EqualFunc(before.Views, after.Views, isSameView) {
			return false
		}
	}
	return true
}

// lookUp takes a host that has not been walked to for one that needs itself. The next round shows if it does.
func (r *round) lookUp(host string) Resolution {
	if resolution, wasKept := r.recallHost(host); wasKept {
		return resolution
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	resolution, isKnown := r.known[host]
	if !isKnown && (len(r.known) == maxHosts || !r.quota.admits(host)) {
		return Resolution{Err: errTooManyHosts}
	}
	r.needed[host] = true
	if !isKnown {
		return Resolution{Err: errCircular}
	}
	return resolution
}

// hostQuota lets in up to maxHostsOfDomain different hosts.
type hostQuota struct {
	mu       sync.Mutex
	admitted map[string]bool
}

func newHostQuota() *hostQuota { return &hostQuota{admitted: map[string]bool{}} }

func (q *hostQuota) admits(host string) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.admitted) < maxHostsOfDomain {
		q.admitted[host] = true
	}
	return q.admitted[host]
}

func (r *round) walkTo(ctx context.Context, w *walk, host string) Resolution {
	t := newTracer(w, host, dns.TypeA)
	t.conclude = t.concludeForHost
	t.lookUp = func(_ context.Context, host string) Resolution { return r.lookUp(host) }
	paths := t.run(ctx)
	takeIPv6FromOtherServers(paths)

	views := slices.Concat(lists.Map(paths, func(step Step) []View { return r.viewsAfter(step, host) })...)
	if len(views) == 0 {
		return Resolution{Err: rootError(paths)}
	}
	resolution := combine(views)
	resolution.Paths = paths
	resolution.Aliased = slices.ContainsFunc(paths, func(step Step) bool { return aliasAt(step, host) != "" })
	return resolution
}

// takeIPv6FromOtherServers does what a resolver does after a server has denied A and failed on AAAA.
func takeIPv6FromOtherServers(paths []Step) {
	ipv6 := map[string][]netip.Addr{}
	for _, step := range paths {
		ipv6[step.Level] = Union(ipv6[step.Level], lists.Filter(step.addresses, netip.Addr.Is6))
	}
	for i, step := range paths {
		if step.ipv6Err != nil && len(ipv6[step.Level]) > 0 {
			paths[i].addresses, paths[i].ipv6Err = ipv6[step.Level], nil
		}
	}
}

// viewsAfter returns nothing for a step from which a resolver is sure to go on to another.
func (r *round) viewsAfter(step Step, host string) []View {
	view := View{Zone: step.Level, Host: step.Host, Server: step.Addr}
	switch alias := aliasAt(step, host); {
	case step.Obstacle != nil:
		view.Err = step.Obstacle
	case step.Outcome != Answers:
		return nil
	case alias != "":
		return r.viewsOfAlias(view, alias)
	case step.Reply.Rcode == dns.RcodeNameError:
		view.Err = fmt.Errorf("%s says that it does not exist", Display(step.Level))
	case step.ipv6Err != nil:
		view.Err = fmt.Errorf("%s has no A record for it, and for AAAA it %w", step.Host, step.ipv6Err)
	case len(step.addresses) == 0:
		view.Err = noAddressIn(step.Level)
	default:
		view.Addresses = step.addresses
	}
	return []View{view}
}

// viewsOfAlias looks a CNAME's target up afresh, since that may be outside the authority of the view's server.
func (r *round) viewsOfAlias(view View, alias string) []View {
	target := r.lookUp(alias)
	if target.Views != nil {
		return target.Views
	}
	view.Addresses = target.Addresses
	if target.Err != nil {
		view.Err = fmt.Errorf("it is a CNAME, and %w", unresolved(alias, target.Err))
	}
	return []View{view}
}

func aliasAt(step Step, host string) string {
	if step.Outcome != Answers {
		return ""
	}
	target, _ := CNAMETarget(step.Reply.Answer, host)
	return target
}

// rootError is for paths that all fail at their first step.
func rootError(paths []Step) error {
	var failure error
	for _, step := range paths {
		failure = mostHopeful(failure, fmt.Errorf("%s %w", step.Server(), step.Err))
	}
	return levelError("", failure)
}

func (t *tracer) concludeForHost(ctx context.Context, step Step) Step {
	isAlias := HasCNAME(step.Reply.Answer, t.name)
	if step.Hosts == nil && step.Reply.Rcode == dns.RcodeSuccess && !isAlias {
		// The server has answered for A, and a resolver believes that whatever becomes of the AAAA question.
		step.addresses, step.ipv6Err = t.addressesAt(ctx, step.Addr, step.Level, t.name)
	}
	return t.concludeForName(ctx, step)
}

// askAhead sends the questions that follow an answer. Below a top-level domain, the next zone is nearly always the
// last, so this saves round trips. They also keep a server that drops only the first question from being given up.
// The replies are remembered. The caller calls done once the first question has ended.
func (t *tracer) askAhead(ctx context.Context, server netip.Addr, level string) (done func()) {
	ask := func(name string, qtype uint16) { _, _ = t.ask(ctx, server, level, name, qtype) }
	if t.AsksAhead() {
		go ask(t.name, dns.TypeAAAA)
		go ask(level, dns.TypeNS)
		return func() {}
	}

	// A server that a later glance gives up is asked afresh before the wait ends.
	isLaterGlance := t.isGlance && t.turn > 0
	if !isLaterGlance && !t.network.hasHeardFrom(t.At(server)) {
		go ask(t.name, dns.TypeAAAA)
	}
	// Most servers give their NS set with the answer, and a wait has the time to see if this one does.
	return t.WhenLate(func() { ask(level, dns.TypeNS) })
}
