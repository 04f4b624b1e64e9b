package test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/dnsctl/dnsctl/internal/testing/fakeaws"
	"github.com/dnsctl/dnsctl/internal/testing/fakegcp"
	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/clouddns"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/coredns/etcd"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/coredns/zonefile"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/route53"
	"github.com/dnsctl/dnsctl/pkg/plan"
	"github.com/dnsctl/dnsctl/pkg/precreate"
	"github.com/dnsctl/dnsctl/test/etcdtest"
)

var histories = flag.Int("histories", 12, "how many seeded histories the model test runs on each store")

const stepsPerHistory = 10

// got unwraps a call that sets the scene.
func got[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// everyNth throttles the clouds on the wire, under the providers' own retries.
func everyNth[Call, Fault any](n int64, fault Fault) func(Call) Fault {
	var calls atomic.Int64
	return func(Call) (none Fault) {
		if calls.Add(1)%n == 0 {
			return fault
		}
		return none
	}
}

func TestModel(t *testing.T) {
	aws, gcp := fakeaws.Start(), fakegcp.Start()
	t.Cleanup(aws.Close)
	t.Cleanup(gcp.Close)
	testenv.Setenv(t, aws.URL)
	aws.AddZone(fakeaws.Zone{ID: "Z1", Name: dev})
	aws.Intercept(everyNth[fakeaws.Call](50, fakeaws.Throttle))
	gcp.AddZone("p", fakegcp.ManagedZone{Name: "dev", DNSName: dev + "."})
	gcp.Intercept(everyNth[string](50, fakegcp.Throttle))

	files := got(zonefile.New(zonefile.Options{Dir: t.TempDir()}))
	got(files.CreateZone(t.Context(), dnsprovider.NewZone{Name: dev}))
	keys := got(etcd.New(t.Context(), etcd.Options{Endpoints: []string{etcdtest.Start(t, 1)[0].Endpoint}, Prefix: "/skydns"}))
	t.Cleanup(func() { _ = keys.Close() })
	google := got(clouddns.New(t.Context(), clouddns.Options{Project: "p", Endpoint: gcp.URL}))

	for name, open := range map[string]func() dnsprovider.Provider{
		// Each run has a provider of its own, and so a fresh allowance of requests.
		"route53":  func() dnsprovider.Provider { return got(route53.New(t.Context(), route53.Options{})) },
		"clouddns": func() dnsprovider.Provider { return google },
		"file":     func() dnsprovider.Provider { return files },
		"etcd":     func() dnsprovider.Provider { return keys },
	} {
		t.Run(name, func(t *testing.T) { runModel(t, dev, open) })
	}
}

type setID struct{ name, recordType string }

// history is one random life of two clusters in a zone that someone else writes to as well.
type history struct {
	*testing.T
	random *rand.Rand
	open   func() dnsprovider.Provider
	zone   dnsprovider.Zone
	log    []string
	// theirs is what the other writer has put in the zone, and touched what it wrote during this step.
	theirs  map[setID]dnsprovider.RecordSet
	touched map[string]bool
	// handedOver are the API names at which a placeholder has stood while its cluster has existed.
	handedOver map[string]bool
}

func runModel(t *testing.T, zoneName string, open func() dnsprovider.Provider) {
	t.Helper()
	zone := got(open().Zones(t.Context(), dnsprovider.ZoneQuery{Name: zoneName}))[0]
	for seed := range uint64(*histories) {
		h := &history{
			T: t, random: rand.New(rand.NewPCG(seed, 0)), open: open, zone: zone, log: []string{fmt.Sprint("seed ", seed)},
			theirs: map[setID]dnsprovider.RecordSet{}, touched: map[string]bool{}, handedOver: map[string]bool{},
		}
		for range stepsPerHistory {
			h.step()
		}
		h.end()
	}
}

func (h *history) failf(format string, args ...any) {
	h.Helper()
	h.Fatalf("%s\n\n%s", strings.Join(h.log, "\n"), fmt.Sprintf(format, args...))
}

func pick[T any](h *history, items ...T) T { return items[h.random.IntN(len(items))] }

func (h *history) full(names ...string) []string {
	for i, name := range names {
		names[i] = name + "." + h.zone.Name
	}
	return names
}

// names are those that the specs and the other writer draw from.
func (h *history) names() []string {
	return h.full("api.a", "api.internal.a", "k8s.a", "x.a", "api.b", "api.internal.b", "k8s.b", "x.b", "shared", "www")
}

func (h *history) read() map[setID]dnsprovider.RecordSet {
	state := map[setID]dnsprovider.RecordSet{}
	for _, set := range got(h.open().Get(h.Context(), h.zone, append(h.names(), h.full("_dnsctl.a", "_dnsctl.b")...))) {
		state[setID{set.Name, set.Type}] = set
	}
	return state
}

func (h *history) randomSpec(name string) string {
	target := func() string {
		return pick(h, "[]", "192.0.2.1", "[192.0.2.1, 192.0.2.2]", "'2001:db8::1'", "[192.0.2.3, '2001:db8::3']", "lb.example.net")
	}
	extra := pick(h, "", "placeholders: x.NAME", "records: [{name: x.NAME, type: TXT, values: [one, two]}]",
		"records: [{name: x.NAME, target: 192.0.2.9}]", "records: [{name: shared.ZONE, target: 192.0.2.7}]")
	return strings.NewReplacer("NAME", name+"."+h.zone.Name, "ZONE", h.zone.Name).Replace(fmt.Sprintf(
		"---\n{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: NAME}, spec: {zone: {name: ZONE}, api: {publicName: %s, target: %s, internalTarget: %s}, %s}}\n",
		pick(h, "api.NAME", "api.NAME", "k8s.NAME"), target(), target(), extra))
}

// interfere replaces whatever is in its way, as an UPSERT or a person would.
func (h *history) interfere() {
	name, number := pick(h, h.names()...), len(h.log)
	set := pick(h,
		dnsprovider.RecordSet{Type: "A", Values: []string{fmt.Sprint("198.51.100.", number)}},
		dnsprovider.RecordSet{Type: "CNAME", Values: []string{fmt.Sprintf("h%d.example.org", number)}},
		dnsprovider.RecordSet{Type: "TXT", Values: []string{fmt.Sprint("theirs ", number)}})
	set.Name, set.TTL = name, 300
	state := h.read()
	h.notePlaceholders(state)
	changes := []dnsprovider.Change{{New: &set}}
	for id, old := range state {
		switch {
		case id == setID{name, set.Type}:
			changes[0].Old = &old
		case id.name == name && (set.Type == "CNAME" || id.recordType == "CNAME"):
			changes = append(changes, dnsprovider.Change{Old: &old})
			delete(h.theirs, id)
		}
	}
	got(h.open().Apply(h.Context(), h.zone, changes))
	h.theirs[setID{name, set.Type}], h.touched[name] = set, true
	h.log = append(h.log, fmt.Sprint("  another writer: ", name, " ", set.Type, " ", set.Data()))
}

func (h *history) notePlaceholders(state map[setID]dnsprovider.RecordSet) {
	for id, set := range state {
		if precreate.IsPlaceholder(&set) && !strings.HasPrefix(id.name, "x.") {
			h.handedOver[id.name] = true
		}
	}
}

// unreliable puts faults, and the other writer, between the planner and a store.
type unreliable struct {
	dnsprovider.Provider
	*history
	// cut is set once the run has been cut off: nothing gets through from then on.
	cut bool
}

var errCut = errors.New("cut off")

func (u *unreliable) before() error {
	switch roll := u.random.IntN(12); {
	case u.cut:
	case roll < 2:
		u.interfere()
	case roll == 2:
		u.cut, u.log = true, append(u.log, "  cut off")
	}
	if u.cut {
		return errCut
	}
	return nil
}

func (u *unreliable) Get(ctx context.Context, zone dnsprovider.Zone, names []string) ([]dnsprovider.RecordSet, error) {
	if err := u.before(); err != nil {
		return nil, err
	}
	return u.Provider.Get(ctx, zone, names)
}

func (u *unreliable) Apply(ctx context.Context, zone dnsprovider.Zone, changes []dnsprovider.Change) (receipt dnsprovider.Receipt, err error) {
	if err := u.before(); err != nil {
		return receipt, err
	}
	fault := pick(u.history, "none", "none", "none", "the reply is lost", "the request is lost")
	if u.log = append(u.log, "  a write; fault: "+fault); fault != "the request is lost" {
		receipt, err = u.Provider.Apply(ctx, zone, changes)
	}
	if fault != "none" {
		err = dnsprovider.ErrUncertain
	}
	return receipt, err
}

func (h *history) run(provider dnsprovider.Provider, goal plan.Goal, input string) []*plan.Plan {
	specs, _, err := cluster.Load([]string{"-"}, strings.NewReader(input))
	if err != nil {
		h.failf("%v", err)
	}
	clusters := make([]plan.Cluster, len(specs))
	for i, spec := range specs {
		clusters[i] = plan.Cluster{Spec: spec, Provider: provider}
	}
	clear(h.touched)
	plans := plan.Make(h.Context(), clusters, plan.Options{Goal: goal})
	plan.Apply(h.Context(), plans)
	h.check(plans)
	return plans
}

func (h *history) step() {
	goal := pick(h, plan.Converge, plan.Converge, plan.Converge, plan.Precreate, plan.Precreate, plan.Remove)
	input := pick(h, h.randomSpec("a"), h.randomSpec("b"), h.randomSpec("a")+h.randomSpec("b"))
	h.log = append(h.log, fmt.Sprint([]string{"apply", "precreate", "delete"}[goal], "\n", strings.TrimSpace(input)))
	h.run(&unreliable{Provider: h.open(), history: h}, goal, input)

	h.log = append(h.log, "  again, undisturbed")
	for _, p := range h.run(h.open(), goal, input) {
		// etcd refuses, at plan time, what its plugin would answer wrongly.
		if p.Err != nil && !p.Provider.Traits().ImplicitZones {
			h.failf("%s: %v", p.Spec.Name, p.Err)
		}
	}
	for _, p := range h.run(h.open(), goal, input) {
		if slices.ContainsFunc(p.Changes, func(c plan.Change) bool { return c.Applied }) {
			h.failf("%s did not converge: %+v", p.Spec.Name, p.Changes)
		}
	}
}

func (h *history) check(plans []*plan.Plan) {
	state := h.read()
	h.notePlaceholders(state)
	for id, set := range h.theirs {
		now, exists := state[id]
		removed := slices.ContainsFunc(plans, func(p *plan.Plan) bool { return p.Goal() == plan.Remove && strings.HasSuffix(id.name, "."+p.Spec.Name) })
		if !exists && removed && h.handedOver[id.name] && id.recordType != "TXT" {
			delete(h.theirs, id)
		} else if !now.Equal(&set) {
			h.failf("another writer's %s %s %s is now %q", set.Name, set.Type, set.Data(), now.Data())
		}
	}
	for _, p := range plans {
		landed := map[bool]int{}
		for _, change := range p.Changes {
			now, exists := state[setID{change.Name, change.Type}]
			holds := exists && now.Equal(change.After) || !exists && change.After == nil
			// The other cluster may write the shared name too.
			if change.IsRecord() && !h.touched[change.Name] && !strings.HasPrefix(change.Name, "shared.") {
				if landed[holds]++; change.Applied && !holds {
					h.failf("%s %s is reported as applied, and is not", change.Name, change.Type)
				}
			}
		}
		if len(landed) > 1 {
			h.failf("%d of %s's changes landed, and %d did not", landed[true], p.Spec.Name, landed[false])
		}
		if _, exists := state[setID{"_dnsctl." + p.Spec.Name, "TXT"}]; !exists {
			maps.DeleteFunc(h.handedOver, func(name string, _ bool) bool { return strings.HasSuffix(name, "."+p.Spec.Name) })
		}
	}
}

// end deletes both clusters, and then clears the zone for the next history.
func (h *history) end() {
	h.log = append(h.log, "delete both")
	h.run(h.open(), plan.Remove, h.randomSpec("a")+h.randomSpec("b"))
	for id, set := range h.read() {
		if _, theirs := h.theirs[id]; !theirs {
			h.failf("%s %s %s is left", set.Name, set.Type, set.Data())
		}
		got(h.open().Apply(h.Context(), h.zone, []dnsprovider.Change{{Old: &set}}))
	}
}
