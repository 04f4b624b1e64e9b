package test

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/fleet"
	"github.com/dnsctl/dnsctl/pkg/plan"
	checks "github.com/dnsctl/dnsctl/pkg/validate"
)

// pruneTime is half an hour into 2027. The histories' inventories are a year older.
var pruneTime = time.Date(2027, time.January, 1, 0, 30, 0, 0, time.UTC)

// protections are edits to an inventory's header, each of which must keep its cluster.
var protections = [][2]string{
	{"owner= ", "owner=others "},
	{"created=2026-01-02T03:04:05Z", "created=2027-01-01T00:00:00Z"},
	{"v=dnsctl1", "v=dnsctl99"},
	{"count=", "count=x"},
}

// pruning is one trial of prune.
type pruning struct {
	*history
	input []clusterWish
	// read is the zone when prune scanned it. It has no zone until then.
	read snapshot
}

// tryPrune: no cluster that is in the input, is young, is another owner's or has changed since it was
// read loses a record. Left alone, prune removes all the others.
func (h *history) tryPrune() {
	p := &pruning{history: h, input: h.wishesOf(shuffled(h, fleetNames)[:1+h.random.IntN(2)])}
	h.logf("\nprune, with the input of %s", fleetCommand{wishes: p.input})
	if h.oneIn(2) {
		h.giveSetTwoOwners()
	}
	for _, cluster := range fleetNames {
		if stored := h.now.sets[inventoryKey(cluster)]; stored != nil && h.oneIn(4) {
			protection, edited := pick(h, protections...), *stored
			edited.Values, edited.Stored = lists.Map(stored.Values, strings.NewReplacer(protection[:]...).Replace), nil
			h.overwrite(&edited)
		}
	}

	var plans []*plan.Plan
	isDisturbed, saved := h.oneIn(2), h.oneIn(3)
	t := trial{judge: p.judgeWrite, faults: isDisturbed && h.oneIn(3)}
	t.work = func(ctx context.Context, providers runProviders) { plans = p.run(ctx, providers, saved) }
	if isDisturbed {
		t.meddle = func(request *heldRequest) {
			if h.chanceAt(request, 2, 3) {
				h.meddleOnce()
			}
		}
	}
	h.tryOut(t)

	for _, cluster := range fleetNames {
		isLeft := h.now.sets[inventoryKey(cluster)] != nil
		if !isDisturbed && isLeft && !p.isProtected(cluster, h.now) {
			h.failf("prune removes the dead", "%s is left", cluster)
		}
	}
	h.counts.countIf(slices.ContainsFunc(plans, func(p *plan.Plan) bool { return len(p.Conflicts) > 0 }), pruneMetChange)
}

// giveSetTwoOwners has a cluster adopt a set that another lists, in a run that knows nothing of that one.
func (h *history) giveSetTwoOwners() {
	if _, set := h.now.holderOf(pick(h, commonNames...)); set != nil {
		wish := h.wishesOf([]string{pick(h, fleetNames...)})[0]
		wish.data[set.Name] = recordData{set.Type: set.Values}
		fleetCommand{goal: plan.Converge, adopts: true, wishes: []clusterWish{wish}}.execute(h.Context(), h.directProviders())
		h.look()
	}
}

// emptyResolver has no name at all, so no CNAME leads to a load balancer. It lasts as long as the tests do.
var emptyResolver = sync.OnceValue(func() netip.AddrPort {
	conn := got(net.ListenPacket("udp", "127.0.0.1:0"))
	deny := func(w dns.ResponseWriter, query *dns.Msg) {
		reply := new(dns.Msg).SetRcode(query, dns.RcodeNameError)
		reply.RecursionAvailable = true
		_ = w.WriteMsg(reply)
	}
	go func() { _ = dns.ActivateAndServe(nil, conn, dns.HandlerFunc(deny)) }()
	return netip.MustParseAddrPort(conn.LocalAddr().String())
})

func (p *pruning) run(ctx context.Context, providers runProviders, saved bool) []*plan.Plan {
	opts := fleet.PruneOptions{Options: fleet.Options{
		Zones: []dnsprovider.ZoneQuery{{Name: dev}}, Input: lists.Map(p.input, clusterWish.spec), Now: pruneTime,
		DNS: checks.Options{RecursiveOnly: true, Resolver: emptyResolver()},
		// The test waits for the next request meanwhile, so the stores are still as the scan saw them.
		Progress: func(string) { p.read = p.now },
	}}
	// A run that fails has no plans.
	pruned, _ := fleet.Prune(ctx, fleet.Store{Provider: providers.zone}, opts)
	plans := pruned.Plans
	if saved {
		plans = got(reopen(ctx, plans, plan.Save, plan.OpenOptions{}, providers))
	}
	plan.Apply(ctx, plans)
	return plans
}

func (p *pruning) isProtected(cluster string, now snapshot) bool {
	stored := now.sets[inventoryKey(cluster)]
	isInInput := slices.ContainsFunc(p.input, func(w clusterWish) bool { return w.name == cluster })
	if isInInput || !stored.Equal(p.read.sets[inventoryKey(cluster)]) {
		return true
	}
	return stored != nil && slices.ContainsFunc(protections, func(edit [2]string) bool { return strings.Contains(stored.Data(), edit[1]) })
}

// hasReadableInventory is false where no one could know what the cluster has.
func hasReadableInventory(s snapshot, cluster string) bool {
	stored := s.sets[inventoryKey(cluster)]
	return stored != nil && !strings.Contains(stored.Data(), "v=dnsctl99") && !strings.Contains(stored.Data(), "count=x")
}

func (p *pruning) judgeWrite(before, after snapshot) {
	pruned := lists.Filter(fleetNames, func(cluster string) bool {
		return before.sets[inventoryKey(cluster)] != nil && after.sets[inventoryKey(cluster)] == nil
	})
	for _, cluster := range pruned {
		if p.isProtected(cluster, before) {
			p.failf("prune's guards", "%s was to stay", cluster)
		}
		p.counts[clusterPruned]++
	}
	for _, change := range before.sets.changesTo(after.sets) {
		if change.New != nil {
			p.failf("prune only removes", "it wrote %s", setText(change.New))
		}
		if !isInventoryName(change.Old.Name) {
			p.judgeRemoval(change.Old, before, pruned)
		}
	}
	for _, set := range after.sets {
		p.counts.countIf(len(before.owners(set, pruned)) > 0, pruneKeptSet)
	}
}

func (p *pruning) judgeRemoval(set *dnsprovider.RecordSet, before snapshot, pruned []string) {
	isAtName := func(cluster string) bool {
		_, digests := before.inventory(cluster)
		return slices.Contains(apiNames(cluster), set.Name) || digests[rrset.KeyOf(set)] != ""
	}
	switch {
	case !slices.ContainsFunc(pruned, isAtName):
		p.failf("ownership", "%s went, and no pruned cluster had it", setText(set))
	case !set.Equal(p.read.sets[rrset.KeyOf(set)]):
		p.failf("prune's guards", "%s went, and had changed since it was read", setText(set))
	case slices.ContainsFunc(p.input, func(w clusterWish) bool { return w.wantsName(set.Name) }):
		p.failf("prune's guards", "%s went, and the input wants that name", setText(set))
	}
	// A cluster that only came to list the set after the scan changed nothing that a condition could see.
	for _, owner := range p.read.owners(set, fleetNames) {
		if !slices.Contains(pruned, owner) && before.lists(owner, set) && hasReadableInventory(p.read, owner) {
			p.failf("prune's guards", "%s went, and %s, which stays, lists it", setText(set), owner)
		}
	}
}
