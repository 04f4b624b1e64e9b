package dnswalk

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/memo"
)

// Bounds that keep a hostile or broken delegation from running away.
const (
	// maxSteps counts questions on the way down, remembered ones included.
	maxSteps = 3000
	// maxNesting is how many name servers, or aliases, may depend on one another.
	maxNesting = 6
	maxSockets = 256
	// stagger is how long one server has before the next is asked as well.
	stagger = 150 * time.Millisecond
)

// Walker asks each question once and remembers the reply, so make a new one to see a change.
type Walker struct {
	roots   []Host
	port    uint16
	replies memo.Map[Question, *dns.Msg]
	steps   atomic.Int64
	sockets chan struct{}
}

// New returns a Walker that starts at these roots and finds every server on this port.
func New(roots []Host, port uint16) *Walker {
	return &Walker{roots: roots, port: port, sockets: make(chan struct{}, maxSockets)}
}

// At returns where a server that the walk found listens.
func (w *Walker) At(addr netip.Addr) netip.AddrPort {
	return netip.AddrPortFrom(addr, w.port)
}

// Ask sends one question, with retries, and over TCP if the reply is truncated. The reply is shared.
func (w *Walker) Ask(ctx context.Context, q Question) (*dns.Msg, error) {
	return w.replies.Get(q, func() (*dns.Msg, error) {
		w.sockets <- struct{}{}
		defer func() { <-w.sockets }()
		return exchange(ctx, q)
	})
}

// step asks a server of the zone level about a name.
func (w *Walker) step(ctx context.Context, addr netip.Addr, level, name string, qtype uint16) (verdict, error) {
	if w.steps.Add(1) > maxSteps {
		return verdict{}, errBudget
	}
	// These would reach this machine, or everyone.
	if addr.IsUnspecified() || addr.IsMulticast() {
		return verdict{}, errors.New("is not the address of a server")
	}
	reply, err := w.Ask(ctx, Question{Server: w.At(addr), Name: name, Type: qtype})
	if err != nil {
		return verdict{}, err
	}
	return judge(reply, level, name)
}

// Resolution is the addresses of a host.
type Resolution struct {
	Addresses []netip.Addr
	// Aliased is true if the name is a CNAME, which some resolvers do not follow for a name server.
	Aliased bool
	// Err is not nil exactly when there are no addresses.
	Err error
}

// Resolve finds a host's addresses from the root, as a resolver with an empty cache would.
func (w *Walker) Resolve(ctx context.Context, host string) Resolution {
	return w.resolve(ctx, host, nil)
}

// resolve takes the hosts whose resolution is waiting for this one.
func (w *Walker) resolve(ctx context.Context, host string, waiting []string) Resolution {
	if slices.Contains(waiting, host) {
		return Resolution{Err: errors.New("it can only be found through itself, and has no glue")}
	}
	if len(waiting) >= maxNesting {
		return Resolution{Err: fmt.Errorf("it is more than %d name servers or aliases deep", maxNesting)}
	}
	waiting = append(slices.Clone(waiting), host)

	var v4, v6 Answer
	var err4, err6 error
	var both sync.WaitGroup
	both.Go(func() { v4, err4 = w.lookup(ctx, host, dns.TypeA, waiting) })
	both.Go(func() { v6, err6 = w.lookup(ctx, host, dns.TypeAAAA, waiting) })
	both.Wait()

	if addresses := Union(Addresses(v4.Records, host), Addresses(v6.Records, host)); len(addresses) > 0 {
		return Resolution{Addresses: addresses}
	}
	if aliases := Records[*dns.CNAME](v4.Records, host); len(aliases) > 0 {
		// The rest of the chain may be outside that server's authority, so it is looked up afresh.
		resolution := w.resolve(ctx, dnsname.Canonical(aliases[0].Target), waiting)
		resolution.Aliased = true
		return resolution
	}
	if err4 == nil && err6 == nil {
		err4 = fmt.Errorf("%s has no address for it", Display(v4.Zone))
	}
	return Resolution{Err: worst(err4, err6)}
}

// Answer is what the zone that holds a name says of it.
type Answer struct {
	Records []dns.RR
	// Zone and Hosts are those of the last referral.
	Zone  string
	Hosts []Host
}

// Lookup follows referrals from the root until a server answers for itself.
func (w *Walker) Lookup(ctx context.Context, name string, qtype uint16) (Answer, error) {
	return w.lookup(ctx, name, qtype, nil)
}

func (w *Walker) lookup(ctx context.Context, name string, qtype uint16, waiting []string) (Answer, error) {
	// Each referral is at least a label longer than the last, so this ends.
	for level, hosts := "", w.roots; ; {
		said, err := firstSuccess(hosts, func(host Host) (verdict, error) {
			addresses := host.Glue
			if len(addresses) == 0 {
				resolution := w.resolve(ctx, host.Name, waiting)
				if resolution.Err != nil {
					return verdict{}, fmt.Errorf("%s does not resolve: %w", host.Name, resolution.Err)
				}
				addresses = resolution.Addresses
			}
			return firstSuccess(addresses, func(addr netip.Addr) (verdict, error) {
				said, err := w.step(ctx, addr, level, name, qtype)
				if err != nil {
					return said, fmt.Errorf("%s (%s) %w", host.Name, addr, err)
				}
				return said, nil
			})
		})
		if err != nil {
			return Answer{}, &LevelError{level, err}
		}
		if said.hosts == nil {
			return Answer{Records: said.reply.Answer, Zone: level, Hosts: hosts}, nil
		}
		level, hosts = said.cut, said.hosts
	}
}

// LevelError is a zone on the way down none of whose servers gave a usable reply.
type LevelError struct {
	Zone string
	Err  error
}

func (e *LevelError) Error() string {
	return fmt.Sprintf("no server of %s is usable: %v", Display(e.Zone), e.Err)
}

// Unwrap makes any failure at the root count as one of this machine's network.
func (e *LevelError) Unwrap() error {
	if e.Zone == "" {
		return ErrNoRoot
	}
	return e.Err
}

// ErrNoRoot means that the walk could not start. It is Unasked.
var ErrNoRoot = fmt.Errorf("the root %w", ErrNoRoute)

// firstSuccess tries the items in order, starting the next when one fails or is slow.
func firstSuccess[T any](items []T, try func(T) (verdict, error)) (verdict, error) {
	type outcome struct {
		verdict
		err error
	}
	outcomes := make(chan outcome, len(items))
	var failure error
	for started, failed := 0, 0; failed < len(items); {
		var slow <-chan time.Time
		if started < len(items) {
			go func(item T) {
				said, err := try(item)
				outcomes <- outcome{said, err}
			}(items[started])
			started, slow = started+1, time.After(stagger)
		}
		select {
		case got := <-outcomes:
			if got.err == nil {
				return got.verdict, nil
			}
			failed, failure = failed+1, worst(failure, got.err)
		case <-slow:
		}
	}
	return verdict{}, failure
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

// Display names a zone in a message.
func Display(zone string) string {
	if zone == "" {
		return "the root"
	}
	return zone
}
