package test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/coredns/zonefile"
	"github.com/dnsctl/dnsctl/pkg/plan"
	"github.com/dnsctl/dnsctl/test/harness"
)

// This test runs seeded histories of three clusters whose addresses move among two reverse zones and a
// classless part in the forward zone. Any write may be refused or lose its reply, or end the run.

var (
	pointerClusters = []string{"a.example.com", "b.example.com", "prod"}
	pointerZones    = map[string]string{
		"example.com":             "www A 192.0.2.80\n",
		"2.0.192.in-addr.arpa":    "80 PTR www.example.com.\n3 CNAME 3.rev.example.com.\n",
		"100.51.198.in-addr.arpa": "",
	}
	// pointerNames has the name at which each address's PTR set belongs.
	pointerNames = map[string]string{
		"192.0.2.1": "1.2.0.192.in-addr.arpa", "192.0.2.2": "2.2.0.192.in-addr.arpa", "192.0.2.3": "3.rev.example.com",
		"198.51.100.1": "1.100.51.198.in-addr.arpa", "198.51.100.2": "2.100.51.198.in-addr.arpa",
	}
)

type pointerHistory struct {
	*testing.T
	*zonefile.Provider
	random *rand.Rand
	// addressOf has the clusters' wishes. One with no address has no PTR record.
	addressOf map[string]string

	mu                 sync.Mutex
	isFaulty, isCutOff bool
	// wanted are the PTR names that the run's clusters want.
	wanted []string
}

// sets returns all that is stored, by name and type.
func (h *pointerHistory) sets() map[string]string {
	sets := map[string]string{}
	for _, zone := range got(h.Zones(h.Context(), dnsprovider.ZoneQuery{})) {
		for _, set := range got(h.Below(h.Context(), zone, zone.Name, 1<<30)) {
			if set.Type != "SOA" {
				sets[set.Name+" "+set.Type] = strings.Join(set.Values, " ")
			}
		}
	}
	return sets
}

func (h *pointerHistory) Apply(ctx context.Context, zone dnsprovider.Zone, changes []dnsprovider.Change) (dnsprovider.Receipt, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	fault := -1
	if h.isFaulty {
		fault = h.random.IntN(12)
	}
	h.isCutOff = h.isCutOff || fault == 0
	if h.isCutOff || fault == 1 {
		h.Logf("  refused in %s", zone.Name)
		return dnsprovider.Receipt{}, errors.New("refused")
	}
	before := h.sets()
	receipt, err := h.Provider.Apply(ctx, zone, changes)
	h.Logf("  %d changes in %s: %v", len(changes), zone.Name, err)
	h.judgeWrite(before, h.sets())
	if fault == 2 {
		return receipt, dnsprovider.ErrUncertain
	}
	return receipt, err
}

func forwardInventory(name string) string {
	return "_dnsctl." + strings.TrimSuffix(name, ".example.com") + ".example.com TXT"
}

func (h *pointerHistory) judgeWrite(before, after map[string]string) {
	for _, name := range pointerClusters {
		for zone := range pointerZones {
			hasPart := strings.Contains(after["_dnsctl."+name+"."+zone+" TXT"], "horizon=")
			if hasPart && !strings.Contains(after[forwardInventory(name)], zone) {
				h.Errorf("%s has records in %s, which its forward inventory does not list", name, zone)
			}
		}
	}
	for _, name := range h.wanted {
		if before[name+" PTR"] != "" && after[name+" PTR"] == "" {
			h.Errorf("%s is wanted, and went", name)
		}
	}
}

func (h *pointerHistory) clusters(names []string, isNameOnly bool) (clusters []plan.Cluster) {
	for _, name := range names {
		spec := got(cluster.New(name))
		spec.NameOnly, spec.Zone.Name = isNameOnly, "example.com"
		if !isNameOnly {
			spec.API.PublicName, spec.API.InternalName = apiOf(name), ""
			spec.API.Target.Addresses = []netip.Addr{netip.MustParseAddr(cmp.Or(h.addressOf[name], "192.0.2.99"))}
			spec.API.Reverse = h.addressOf[name] != ""
		}
		clusters = append(clusters, plan.Cluster{Spec: spec, Provider: h})
	}
	return clusters
}

func apiOf(name string) string {
	return "api." + strings.TrimSuffix(name, ".example.com") + ".example.com"
}

func (h *pointerHistory) reopen(plans []*plan.Plan, save func(io.Writer, []*plan.Plan) error, revert bool) []*plan.Plan {
	var file bytes.Buffer
	if err := save(&file, plans); err != nil {
		h.Fatal(err)
	}
	return got(plan.OpenWith(h.Context(), &file, plan.OpenOptions{Revert: revert}, func(c *plan.Cluster, _ bool) error {
		c.Provider = h
		return nil
	}))
}

func (h *pointerHistory) run(names []string, goal plan.Goal, isFaulty bool) []*plan.Plan {
	h.Logf("goal %d for %v with %v", goal, names, h.addressOf)
	plans := plan.Make(h.Context(), h.clusters(names, goal == plan.Remove && h.random.IntN(2) == 0), plan.Options{Goal: goal})
	if h.random.IntN(3) == 0 {
		plans = h.reopen(plans, plan.Save, false)
	}
	h.isFaulty, h.wanted = isFaulty, nil
	for _, name := range names {
		if goal == plan.Converge {
			h.wanted = append(h.wanted, pointerNames[h.addressOf[name]])
		}
	}
	plan.Apply(h.Context(), plans)
	h.isFaulty, h.isCutOff, h.wanted = false, false, nil
	return plans
}

func withoutInventories(sets map[string]string) map[string]string {
	maps.DeleteFunc(sets, func(key, _ string) bool { return strings.HasPrefix(key, "_dnsctl.") })
	return sets
}

// step disturbs a run, and then reverts it or runs the whole fleet in peace.
func (h *pointerHistory) step(initial map[string]string) {
	addresses := append(slices.Sorted(maps.Keys(pointerNames)), "")
	h.random.Shuffle(len(addresses), func(i, j int) { addresses[i], addresses[j] = addresses[j], addresses[i] })
	for i, name := range pointerClusters {
		h.addressOf[name] = addresses[i]
	}
	before := withoutInventories(h.sets())
	goal := []plan.Goal{plan.Converge, plan.Converge, plan.Remove}[h.random.IntN(3)]
	plans := h.run(pointerClusters[h.random.IntN(3):], goal, true)

	if h.random.IntN(3) == 0 {
		h.Log("revert")
		undo := h.reopen(plans, plan.SaveRecord, true)
		plan.Apply(h.Context(), undo)
		if now := withoutInventories(h.sets()); plan.OutcomeOf(undo) != plan.Done || !maps.Equal(before, now) {
			h.Fatalf("the revert is %v, and left\n%v\nfor\n%v", plan.OutcomeOf(undo), now, before)
		}
		return
	}

	if outcome := plan.OutcomeOf(h.run(pointerClusters, plan.Converge, false)); outcome != plan.Done {
		h.Fatalf("an undisturbed apply is %v", outcome)
	}
	want, now := maps.Clone(initial), h.sets()
	for name, address := range h.addressOf {
		want[apiOf(name)+" A"] = cmp.Or(address, "192.0.2.99")
		if address != "" {
			want[pointerNames[address]+" PTR"] = apiOf(name)
		}
		if isFirst := address == "" && name != "prod"; strings.Contains(now[forwardInventory(name)], "v=dnsctl1") != isFirst {
			h.Errorf("%s has the inventory %s", name, now[forwardInventory(name)])
		}
	}
	if now := withoutInventories(now); !maps.Equal(want, now) {
		h.Fatalf("apply left\n%v\nfor\n%v", now, want)
	}
	if outcome := plan.OutcomeOf(plan.Make(h.Context(), h.clusters(pointerClusters, false), plan.Options{})); outcome != plan.Done {
		h.Fatalf("planning again gives %v", outcome)
	}
}

func TestModelOfReverseZones(t *testing.T) {
	t.Parallel()
	for seed := range uint64(*histories) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			for zone, records := range pointerZones {
				harness.WriteFile(t, filepath.Join(dir, zone+".zone"), bareZone+records)
			}
			h := &pointerHistory{
				T: t, Provider: got(zonefile.New(zonefile.Options{Dir: dir})), random: rand.New(rand.NewPCG(seed, 0)),
				addressOf: map[string]string{},
			}
			initial := h.sets()
			for range 8 {
				h.step(initial)
			}
			h.run(pointerClusters, plan.Remove, false)
			if now := h.sets(); !maps.Equal(initial, now) {
				t.Errorf("delete left\n%v\nfor\n%v", now, initial)
			}
		})
	}
}
