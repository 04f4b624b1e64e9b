package test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"regexp"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/plan"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

// reopen sends plans through a file.
func reopen(
	ctx context.Context, plans []*plan.Plan, save func(io.Writer, []*plan.Plan) error, opts plan.OpenOptions, providers runProviders,
) ([]*plan.Plan, error) {
	var file bytes.Buffer
	if err := save(&file, plans); err != nil {
		return nil, err
	}
	return plan.OpenWith(ctx, &file, opts, func(cluster *plan.Cluster, delegated bool) error {
		cluster.Provider = providers.zone
		if delegated {
			cluster.Parent = providers.parent
		}
		return nil
	})
}

// reverting is one trial of a run and its revert.
type reverting struct {
	*history
	// start is before the run, and ran after it.
	start, ran snapshot
	// unsettled are the changes that the run sent without learning their fate.
	unsettled []plan.Change
	// reverted are the clusters whose inventories the revert has changed.
	reverted []string
}

// tryRevert: a run and then its revert leave every record as it was, or that cluster is reported and untouched.
func (h *history) tryRevert() {
	r := &reverting{history: h, start: h.now}
	command := fleetCommand{goal: pick(h, plan.Converge, plan.Converge, plan.Converge, plan.Remove, plan.Precreate), adopts: h.oneIn(3)}
	command.wishes = r.editedWishes()
	h.logf("\nrevert, of %s", command)

	var ran []*plan.Plan
	h.tryOut(trial{faults: h.oneIn(4), work: func(ctx context.Context, providers runProviders) {
		ran = command.execute(ctx, providers).plans
	}})
	r.ran = h.now
	for _, p := range ran {
		if errors.Is(p.Err, dnsprovider.ErrUncertain) {
			r.unsettled = append(r.unsettled, p.Changes...)
		}
	}

	var reverts []*plan.Plan
	isDisturbed := h.oneIn(2)
	t := trial{judge: r.judgeWrite, faults: isDisturbed && h.oneIn(3), work: func(ctx context.Context, providers runProviders) {
		reverts = got(reopen(ctx, ran, plan.SaveRecord, plan.OpenOptions{Revert: true}, providers))
		plan.Apply(ctx, reverts)
	}}
	if isDisturbed {
		t.meddle = func(request *heldRequest) {
			if h.chanceAt(request, 2, 2) {
				h.meddleOnce()
			}
		}
	}
	h.logf("  the revert:")
	h.tryOut(t)

	for i, p := range reverts {
		r.judgeReport(command.wishes[i].name, p, isDisturbed)
	}
	for _, change := range r.start.sets.changesTo(h.now.sets) {
		if !isDisturbed && !r.replacedPlaceholderBesideAddress() && !isSameButForSerial(change.Old, change.New) {
			h.failf("revert restores", "%s is now %s", setText(change.Old), setText(change.New))
		}
	}
	h.counts.countIf(len(r.reverted) > 0 && slices.ContainsFunc(ran, adoptedAny), adoptionReverted)
}

// replacedPlaceholderBesideAddress is the one case in which a revert that nothing disturbs is stale. It
// cannot tell that the address was there before, and puts no placeholder beside one.
func (r *reverting) replacedPlaceholderBesideAddress() bool {
	isUntouchedAddress := func(set *dnsprovider.RecordSet) bool {
		return isRealAddress(set) && set.Equal(r.ran.sets[rrset.KeyOf(set)])
	}
	return slices.ContainsFunc(r.start.sets.changesTo(r.ran.sets), func(change dnsprovider.Change) bool {
		return precreate.IsPlaceholder(change.Old) && slices.ContainsFunc(r.start.sets.at(change.Old.Name), isUntouchedAddress)
	})
}

// editedWishes leaves the history's own specs as they are.
func (r *reverting) editedWishes() []clusterWish {
	own := maps.Clone(r.fleet)
	for _, wish := range r.wishesOf(fleetNames) {
		r.fleet[wish.name] = &wish
	}
	for range 1 + r.random.IntN(4) {
		r.editFleet()
	}
	wishes := r.wishesOf(pick(r.history, fleetNames, fleetNames, r.someClusters()))
	r.fleet = own
	return wishes
}

func adoptedAny(p *plan.Plan) bool {
	return slices.ContainsFunc(p.Changes, func(c plan.Change) bool { return c.Adopted && c.Applied })
}

var serialWord = regexp.MustCompile(`serial=\d+`)

func isSameButForSerial(a, b *dnsprovider.RecordSet) bool {
	if a == nil || b == nil || !isInventoryName(a.Name) {
		return a.Equal(b)
	}
	return serialWord.ReplaceAllString(a.Data(), "") == serialWord.ReplaceAllString(b.Data(), "")
}

// mayHaveLeft allows for another writer who makes just the change that the run lost. No one can tell the two apart.
func (r *reverting) mayHaveLeft(key rrset.Key, set *dnsprovider.RecordSet) bool {
	return isSameButForSerial(set, r.ran.sets[key]) || slices.ContainsFunc(r.unsettled, func(c plan.Change) bool {
		return c.Name == key.Name && c.Type == key.Type && isSameButForSerial(set, c.After)
	})
}

func (r *reverting) judgeWrite(before, after snapshot) {
	for _, change := range before.sets.changesTo(after.sets) {
		key := rrset.KeyOf(change.Set())
		switch {
		case !r.mayHaveLeft(key, change.Old):
			r.failf("revert is conditional", "it changed %s, where the run left %s", setText(change.Old), setText(r.ran.sets[key]))
		case !isSameButForSerial(change.New, r.start.sets[key]):
			r.failf("revert restores", "it wrote %s, where there was %s", setText(change.New), setText(r.start.sets[key]))
		}
	}
	for _, cluster := range fleetNames {
		if before.sets[inventoryKey(cluster)].Equal(after.sets[inventoryKey(cluster)]) {
			continue
		}
		r.reverted = append(r.reverted, cluster)
		r.counts[clusterReverted]++
		r.checkWholeCluster(cluster, after)
		oldSerial, _ := before.inventory(cluster)
		firstSerial, _ := r.start.inventory(cluster)
		if serial, _ := after.inventory(cluster); after.sets[inventoryKey(cluster)] != nil && serial <= max(oldSerial, firstSerial) {
			r.failf("inventory", "the serial of %s went from %d to %d", cluster, oldSerial, serial)
		}
	}
}

// checkWholeCluster: what the run took from a cluster is back with its inventory, also a name that it gave to another.
func (r *reverting) checkWholeCluster(cluster string, after snapshot) {
	for _, change := range r.start.sets.changesTo(r.ran.sets) {
		old := change.Old
		if !isRealSet(old) || !r.start.lists(cluster, old) || len(r.start.owners(old, fleetNames)) > 1 {
			continue
		}
		if now := after.sets[rrset.KeyOf(old)]; !now.Equal(old) {
			r.failf("revert is whole", "%s went back, and has %s for %s", cluster, setText(now), setText(old))
		}
		r.counts.countIf(change.New != nil && !r.ran.lists(cluster, change.New), passingReverted)
	}
}

func (r *reverting) judgeReport(cluster string, p *plan.Plan, wasDisturbed bool) {
	wasChanged := !r.start.sets[inventoryKey(cluster)].Equal(r.ran.sets[inventoryKey(cluster)])
	isReverted := slices.Contains(r.reverted, cluster)
	switch {
	case p.Outcome() == plan.Done && wasChanged && !isReverted && !wasDisturbed:
		r.failf("true report", "%s is done, and did not go back", cluster)
	case p.Outcome() != plan.Done && isReverted && !errors.Is(p.Err, dnsprovider.ErrUncertain):
		r.failf("true report", "%s went back, and ends as %q: %v %v", cluster, p.Outcome(), p.Err, p.Conflicts)
	}
	r.counts.countIf(wasChanged && len(p.Conflicts) > 0, revertWasStale)
}
