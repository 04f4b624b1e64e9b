package dnswalk

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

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
	// lookUp finds the addresses of a host that has no glue, or only dead glue.
	lookUp  func(ctx context.Context, host string) Resolution
	pending sync.WaitGroup

	mu      sync.Mutex
	visited map[visit]bool
	// known has a visit with no address for each host of each level, and lookedUp for those that were looked up.
	known    map[visit]bool
	lookedUp map[visit]Resolution
	found    []Step
}

func newTracer(w *walk, name string, qtype uint16) *tracer {
	t := &tracer{walk: w, name: name, qtype: qtype}
	t.visited, t.known, t.lookedUp = map[visit]bool{}, map[visit]bool{}, map[visit]Resolution{}
	t.lookUp = t.resolveWithinBudget
	return t
}

func (t *tracer) run(ctx context.Context) []Step {
	t.visitAll(ctx, "", t.roots)
	t.pending.Wait()
	t.markObstacles()
	t.lookPastDeadGlue(ctx)
	slices.SortFunc(t.found, func(a, b Step) int {
		return cmp.Or(len(a.Level)-len(b.Level), strings.Compare(a.Host, b.Host), a.Addr.Compare(b.Addr),
			strings.Compare(a.Level, b.Level))
	})
	return t.found
}

// lookPastDeadGlue looks a top-level domain's servers up after all, if none of the glue in a referral works.
func (t *tracer) lookPastDeadGlue(ctx context.Context) {
	stuck := lists.Filter(t.found, func(step Step) bool { return step.IsStuck() && isTopLevel(step.Cut) })
	if len(stuck) == 0 {
		return
	}
	for _, referral := range stuck {
		for _, host := range referral.Hosts {
			if !dnsname.Within(host.Name, referral.Cut) {
				t.visitByName(ctx, referral.Cut, host.Name)
			}
		}
	}
	t.pending.Wait()
	t.markObstacles()
}

// isTopLevel holds for the root too.
func isTopLevel(zone string) bool { return dnsname.Parent(zone) == "" }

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
	if !slices.ContainsFunc(hosts, hasGlue) {
		t.NoteNameServers(Names(hosts))
	}
	if t.takesStandIns(level) {
		t.visitStandIns(ctx, level, hosts)
		return
	}
	t.visitEach(ctx, level, hosts)
}

func (t *tracer) visitEach(ctx context.Context, level string, hosts []Host) {
	for _, host := range hosts {
		for _, addr := range host.Glue {
			t.once(visit{level, host.Name, addr}, func() { t.visitAt(ctx, Step{Level: level, Host: host.Name, Addr: addr}) })
		}
		if !hasGlue(host) {
			t.visitByName(ctx, level, host.Name)
		}
	}
}

// visitAt looks a host up if its glue is dead, as resolvers do in the end, unless it is inside its own zone.
// A top-level domain has many servers to spare, so one that is dead is not worth a lookup.
func (t *tracer) visitAt(ctx context.Context, step Step) Step {
	step = t.visit(ctx, step)
	t.record(step)
	isDead := step.Outcome == Failed && !t.LacksFamily(step.Addr, step.Err)
	if isDead && !dnsname.Within(step.Host, step.Level) && !isTopLevel(step.Level) {
		t.visitByName(ctx, step.Level, step.Host)
	}
	return step
}

func (t *tracer) visitByName(ctx context.Context, level, host string) {
	key := visit{level: level, host: host}
	t.once(key, func() {
		resolution := t.lookUp(ctx, host)
		t.mu.Lock()
		t.lookedUp[key] = resolution
		t.mu.Unlock()
		if resolution.Err != nil {
			t.record(Step{Level: level, Host: host, Err: fmt.Errorf("does not resolve: %w", resolution.Err)})
			return
		}
		t.visitAll(ctx, level, []Host{{host, resolution.Addresses}})
	})
}

func (t *tracer) resolveWithinBudget(ctx context.Context, host string) Resolution {
	// Each lookup has a budget of its own, so a tree full of such hosts has to run out of this one.
	const cost = maxSteps / MaxServers / 2
	if t.steps.Add(cost) > t.budget {
		return Resolution{Err: errTooManyHosts}
	}
	return t.Resolve(ctx, host)
}

// askOnTheWay puts the walk's question to a step's server.
func (t *tracer) askOnTheWay(ctx context.Context, step Step) (verdict, error) {
	if t.forHost && !isTopLevel(step.Level) {
		done := t.askAhead(ctx, step.Addr, step.Level)
		defer done()
	}
	return t.descend(ctx, step.Addr, step.Level, t.name, t.qtype)
}

func (t *tracer) visit(ctx context.Context, step Step) Step {
	said, err := t.askOnTheWay(ctx, step)
	if err != nil {
		// A referral that is too large to follow still shows where the cut is.
		step.Cut, step.Err = said.cut, err
		return step
	}
	if step.Level == "" {
		t.hasHeardRoot.Store(true)
	}
	step.Reply, step.Cut, step.Hosts = said.reply, said.cut, said.hosts
	return t.conclude(ctx, step)
}
