package dnswalk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
)

// Outcome is what one server does with a question.
type Outcome int

// The outcomes. Paths gives the first three, and Trace all but Answers.
const (
	// Failed is a server that a resolver gives up on.
	Failed Outcome = iota
	// Refers sends resolvers further down, to a zone that is not the traced one.
	Refers
	// Answers says what the name holds, or that it does not exist.
	Answers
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
	Reply   *dns.Msg
	Err     error
	// Cut and Hosts are those of a referral, or the NS set of a zone that the server Serves.
	Cut   string
	Hosts []Host
	// Parent is, at the end of a traced path, the zone that holds or lacks the delegation. It is below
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

// Spans reports whether the server may answer for a name on the way, as it did not refer at or above it.
func (s Step) Spans(name string) bool {
	isReferral := s.Outcome == Refers || s.Outcome == Delegates
	return s.Outcome != Failed && dnsname.Within(name, s.Level) && (!isReferral || !dnsname.Within(name, s.Cut))
}

// Paths puts a question to every server that a resolver could meet with it, side by side, and
// returns what each said, from the root down.
func (w *Walker) Paths(ctx context.Context, name string, qtype uint16) []Step {
	t := newTracer(w, name, qtype)
	t.conclude = func(ctx context.Context, step Step) Step {
		step.Outcome = Answers
		if step.Hosts != nil {
			step.Outcome = Refers
			t.visitAll(ctx, step.Cut, step.Hosts)
		}
		return step
	}
	return t.run(ctx)
}

// ZoneOf returns the deepest zone in which one of the paths to a name ends or breaks off.
func (w *Walker) ZoneOf(ctx context.Context, name string, paths []Step) string {
	deepest := ""
	for _, step := range paths {
		zone := step.Cut
		if step.Outcome == Answers {
			zone = (&walk{Walker: w}).zoneAt(ctx, step, name, step.Reply)
		}
		if len(zone) > len(deepest) {
			deepest = zone
		}
	}
	return deepest
}

// zoneAt returns the zone from which a step's server answers for a name. reply may be nil.
func (w *walk) zoneAt(ctx context.Context, step Step, name string, reply *dns.Msg) string {
	// Only a denial has the SOA. After a CNAME, that is of the zone where the chain ends.
	if reply != nil && len(reply.Answer) == 0 {
		if soa := SOAOf(reply, step.Level, name); soa != nil {
			return dnsname.Canonical(soa.Hdr.Name)
		}
	}
	// With an answer, most servers say which zone it is from.
	for _, node := range dnsname.PathBelow(name, dnsname.Parent(step.Level)) {
		if reply != nil && len(Records[*dns.CNAME](reply.Answer, name)) == 0 && len(NameServers(reply.Ns, node)) > 0 {
			return node
		}
	}
	for _, node := range dnsname.PathBelow(name, step.Level) {
		said, err := w.ask(ctx, step.Addr, step.Level, node, dns.TypeSOA)
		if err != nil || len(Records[*dns.CNAME](said.reply.Answer, node)) > 0 {
			continue
		}
		if soa := SOAOf(said.reply, step.Level, node); soa != nil {
			return dnsname.Canonical(soa.Hdr.Name)
		}
		if said.hosts != nil {
			return said.cut
		}
	}
	return step.Level
}

type visit struct {
	level, host string
	addr        netip.Addr
}

// tracer visits each server on the way once.
type tracer struct {
	*walk
	name  string
	qtype uint16
	// conclude gives a step that got a usable reply its outcome, and visits the servers that follow from it.
	conclude func(context.Context, Step) Step
	pending  sync.WaitGroup

	mu      sync.Mutex
	visited map[visit]bool
	// known has a visit with no address for each host of each level.
	known map[visit]bool
	found []Step
}

func newTracer(w *Walker, name string, qtype uint16) *tracer {
	return &tracer{walk: &walk{Walker: w}, name: name, qtype: qtype, visited: map[visit]bool{}, known: map[visit]bool{}}
}

func (t *tracer) run(ctx context.Context) []Step {
	t.visitAll(ctx, "", t.roots)
	t.pending.Wait()
	slices.SortFunc(t.found, func(a, b Step) int {
		return cmp.Or(len(a.Level)-len(b.Level), strings.Compare(a.Host, b.Host), a.Addr.Compare(b.Addr))
	})
	return t.found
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
	t.found = append(t.found, step)
}

func (t *tracer) knows(level, host string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.known[visit{level: level, host: host}]
}

func (t *tracer) visitAll(ctx context.Context, level string, hosts []Host) {
	t.mu.Lock()
	for _, host := range hosts {
		t.known[visit{level: level, host: host.Name}] = true
	}
	t.mu.Unlock()
	for _, host := range hosts {
		for _, addr := range host.Glue {
			t.once(visit{level, host.Name, addr}, func() { t.visitAt(ctx, Step{Level: level, Host: host.Name, Addr: addr}) })
		}
		if len(host.Glue) == 0 {
			t.once(visit{level: level, host: host.Name}, func() { t.visitGlueless(ctx, level, host.Name) })
		}
	}
}

// visitAt looks a host up if its glue is dead, as resolvers do in the end, unless it is inside its own zone.
func (t *tracer) visitAt(ctx context.Context, step Step) {
	step = t.visit(ctx, step)
	t.record(step)
	isDead := step.Outcome == Failed && !errors.Is(step.Err, ErrNoRoute)
	if isDead && !dnsname.Within(step.Host, step.Level) && dnsname.Parent(step.Level) != "" {
		t.once(visit{level: step.Level, host: step.Host}, func() { t.visitGlueless(ctx, step.Level, step.Host) })
	}
}

func (t *tracer) visitGlueless(ctx context.Context, level, host string) {
	// Each lookup has a budget of its own, so a tree full of such hosts has to run out of this one.
	const cost = maxSteps / MaxServers / 2
	resolution := Resolution{Err: fmt.Errorf("the servers on the way that have no glue are %w", ErrLimit)}
	if t.steps.Add(cost) <= maxSteps {
		resolution = t.Resolve(ctx, host)
	}
	if resolution.Err != nil {
		t.record(Step{Level: level, Host: host, Err: fmt.Errorf("does not resolve: %w", resolution.Err)})
		return
	}
	if dnsname.Parent(level) == "" && resolution.Views == nil && len(t.name) > len(level) {
		t.keepHost(host, resolution)
	}
	t.visitAll(ctx, level, []Host{{host, resolution.Addresses}})
}

func (t *tracer) visit(ctx context.Context, step Step) Step {
	said, err := t.descend(ctx, step.Addr, step.Level, t.name, t.qtype)
	if err != nil {
		step.Err = err
		return step
	}
	step.Reply, step.Cut, step.Hosts = said.reply, said.cut, said.hosts
	return t.conclude(ctx, step)
}
