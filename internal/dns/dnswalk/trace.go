package dnswalk

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
)

// Outcome is what one server does with a question about the traced zone.
type Outcome int

// The outcomes.
const (
	// Failed is a server that a resolver gives up on.
	Failed Outcome = iota
	// Refers sends resolvers to a zone that is still above the traced one.
	Refers
	// Delegates sends them to the traced zone's Hosts.
	Delegates
	// Serves answers for the traced zone itself, which hides any delegation that it holds.
	Serves
	// Denies says that there is no such zone.
	Denies
)

// Step is one server on one of the paths from the root.
type Step struct {
	// Level is the zone that the server was asked as a server of.
	Level string
	Host  string
	// Addr is not valid if Host did not resolve.
	Addr    netip.Addr
	Outcome Outcome
	Err     error
	// Cut and Hosts are those of a referral, or the NS set of a zone that the server Serves.
	Cut   string
	Hosts []Host
	// Parent is, at the end of a path, the zone that holds or lacks the delegation. It is below
	// Level when one server has several of the zones on the way.
	Parent string
}

// Server names the step's server in a message.
func (s Step) Server() string {
	if !s.Addr.IsValid() {
		return s.Host
	}
	return fmt.Sprintf("%s (%s)", s.Host, s.Addr)
}

// Trace asks every server that a resolver could meet on its way to the zone, side by side, and
// returns what each said, from the root down.
func (w *Walker) Trace(ctx context.Context, zone string) []Step {
	t := &tracer{Walker: w, zone: zone, visited: map[visit]bool{}}
	t.visitAll(ctx, "", w.roots)
	t.pending.Wait()
	slices.SortFunc(t.steps, func(a, b Step) int {
		return cmp.Or(len(a.Level)-len(b.Level), strings.Compare(a.Host, b.Host), a.Addr.Compare(b.Addr))
	})
	return t.steps
}

type visit struct {
	level, host string
	addr        netip.Addr
}

type tracer struct {
	*Walker
	zone    string
	pending sync.WaitGroup

	mu      sync.Mutex
	visited map[visit]bool
	steps   []Step
}

func (t *tracer) once(v visit, work func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.visited[v] {
		t.visited[v] = true
		t.pending.Go(work)
	}
}

func (t *tracer) record(step Step) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.steps = append(t.steps, step)
}

func (t *tracer) visitAll(ctx context.Context, level string, hosts []Host) {
	for _, host := range hosts {
		for _, addr := range host.Glue {
			t.once(visit{level, host.Name, addr}, func() { t.record(t.ask(ctx, Step{Level: level, Host: host.Name, Addr: addr})) })
		}
		if len(host.Glue) > 0 {
			continue
		}
		t.once(visit{level: level, host: host.Name}, func() {
			if resolution := t.Resolve(ctx, host.Name); resolution.Err != nil {
				t.record(Step{Level: level, Host: host.Name, Err: fmt.Errorf("does not resolve: %w", resolution.Err)})
			} else {
				t.visitAll(ctx, level, []Host{{host.Name, resolution.Addresses}})
			}
		})
	}
}

func (t *tracer) ask(ctx context.Context, step Step) Step {
	said, err := t.step(ctx, step.Addr, step.Level, t.zone, dns.TypeNS)
	step.Err, step.Cut, step.Hosts = err, said.cut, said.hosts
	if err != nil {
		return step
	}
	switch served := hostsOf(t.zone, said.reply.Answer, nil, t.zone); {
	case said.hosts != nil && said.cut != t.zone:
		step.Outcome = Refers
		t.visitAll(ctx, said.cut, said.hosts)
		return step
	case said.hosts != nil:
		step.Outcome = Delegates
	case served != nil:
		step.Outcome, step.Cut, step.Hosts = Serves, t.zone, served
	default:
		step.Outcome = Denies
	}
	step.Parent = t.parentAt(ctx, step)
	t.visitParentsOwnServers(ctx, step)
	return step
}

func (t *tracer) parentAt(ctx context.Context, step Step) string {
	above := dnsname.Parent(t.zone)
	if above == step.Level {
		return above
	}
	if said, err := t.step(ctx, step.Addr, step.Level, above, dns.TypeSOA); err == nil {
		if soa := soaOf(said.reply, step.Level, above); soa != nil {
			return dnsname.Canonical(soa.Hdr.Name)
		}
	}
	return step.Level
}

// visitParentsOwnServers adds the servers that the parent lists for itself, since many resolvers
// prefer that list to the one in the referral.
func (t *tracer) visitParentsOwnServers(ctx context.Context, step Step) {
	if step.Parent == "" {
		return
	}
	if said, err := t.step(ctx, step.Addr, step.Level, step.Parent, dns.TypeNS); err == nil {
		t.visitAll(ctx, step.Parent, hostsOf(step.Parent, said.reply.Answer, said.reply.Extra, step.Parent))
	}
}
