package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"github.com/dnsctl/dnsctl/internal/service/delivery"
	"github.com/dnsctl/dnsctl/internal/text/corefile"
	"github.com/dnsctl/dnsctl/internal/util/grace"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/memo"
	"github.com/dnsctl/dnsctl/internal/util/poll"
	"github.com/dnsctl/dnsctl/internal/util/snapshot"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// restoreTimeout bounds the restoring, which goes on after the caller's context has ended. Each zone
// that has to be stored again adds the time of its two requests.
const (
	restoreTimeout     = 30 * time.Second
	restoreTimePerZone = 50 * time.Millisecond
)

// maxZonesInAHurry is how many deleted zones a run that was stopped has the time to bring back, with their NS sets.
const maxZonesInAHurry = 5

// undo is what one Serve, SetUpZones or DeleteZones changed. An edit is nil if it was not needed.
type undo struct {
	zones          []string
	blocks, mounts *edit
	// isPart is set if the edits were for other zones too, whose share of them stays.
	isPart bool
	// deleted are the zones whose files were removed.
	deleted []*leaver
	// waited has the one result of a batch. A second look would find the restored pods, and call that success.
	waited memo.Map[struct{}, struct{}]
}

// only returns what undoes the edits for some of the zones.
func (u *undo) only(zones []string) *undo {
	return &undo{zones: zones, blocks: u.blocks, mounts: u.mounts, isPart: len(zones) < len(u.zones)}
}

// receipt has an ID if there may be a rollout to watch.
func (p *Provider) receipt(done *undo) dnsprovider.Receipt {
	if e := cmp.Or(done.mounts, done.blocks); e == nil || e.shared {
		return dnsprovider.Receipt{}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	id := strconv.Itoa(len(p.undos) + 1)
	p.undos[id] = done
	return dnsprovider.Receipt{ID: id}
}

// Wait implements dnsprovider.Waiter, for a receipt of this Provider's. If the rollout fails or ctx
// ends first, it restores the Corefile and the pod template.
func (p *Provider) Wait(ctx context.Context, _ dnsprovider.Zone, receipt dnsprovider.Receipt) error {
	if receipt.ID == "" {
		return nil
	}
	p.mu.Lock()
	done := p.undos[receipt.ID]
	p.mu.Unlock()
	if done == nil {
		return fmt.Errorf("the receipt %q is not from this provider", receipt.ID)
	}
	if len(done.zones) == 1 {
		return p.await(ctx, done)
	}
	_, err := done.waited.Get(struct{}{}, func() (struct{}, error) { return struct{}{}, p.await(ctx, done) })
	return err
}

func (p *Provider) await(ctx context.Context, done *undo) error {
	w := cmp.Or(done.mounts, done.blocks).workload
	// No pod starts with the new blocks, so one that is unhealthy says nothing of them.
	if done.mounts == nil && !w.isReplacingPods() {
		return nil
	}
	if reason := w.heldBack(); reason != "" && done.mounts != nil {
		return fmt.Errorf("the change is made, but %s will not roll it out: %s", w, reason)
	} else if reason != "" {
		return nil
	}
	failure := p.watch(ctx, workloadName{w.kind, w.Name})
	if failure == nil {
		return nil
	}
	return fmt.Errorf("%s: %w; %w", w, failure, p.undoRollout(ctx, done))
}

// undoRollout always returns an error, which says how things stand now.
func (p *Provider) undoRollout(ctx context.Context, done *undo) error {
	// A whole deletion is better than one that is half undone.
	if grace.HasBegun(ctx) && len(done.deleted) > maxZonesInAHurry {
		return fmt.Errorf("%w, as there is no time to bring %d zones back; check that the rollout ends",
			delivery.ErrNotUndone, len(done.deleted))
	}
	block, kept := "the block for "+done.zones[0], "the zone "+done.zones[0]+" is kept"
	if len(done.zones) > 1 {
		block, kept = "the blocks of this run's zones", fmt.Sprintf("the %d zones are kept", len(done.zones))
	}
	switch err := p.restore(ctx, done); {
	case err == nil:
		return fmt.Errorf("its Corefile and pod template are restored, and %s; the pods' events and logs tell the cause", kept)
	case len(done.deleted) > 0:
		return fmt.Errorf("restoring failed too (%w), so check cluster DNS now; apply serves the zones again", err)
	default:
		return fmt.Errorf("restoring failed too (%w), so check cluster DNS now, and take %s out of the Corefile if it is down", err, block)
	}
}

// watch outlasts failed reads, since the API server may need the DNS that is restarting.
func (p *Provider) watch(ctx context.Context, which workloadName) error {
	state := "it could not be read"
	var failure error
	err := poll.Until(ctx, "the rollout", func() (bool, error) {
		w, err := p.workload(ctx, which)
		if err == nil {
			state, failure = w.rollout()
		} else if ctx.Err() == nil {
			state = err.Error()
		}
		hasEnded := state == "" || failure != nil
		if !hasEnded {
			slog.Debug(fmt.Sprintf("%s %s: %s", which.kind, which.name, state))
		}
		return hasEnded, nil
	})
	if err != nil {
		return fmt.Errorf("the rollout had not ended in time: %s", state)
	}
	return failure
}

// restore puts back what dnsctl changed, and keeps what others have changed since. A failure of one
// step does not keep the next from being tried.
func (p *Provider) restore(ctx context.Context, done *undo) error {
	timeout := restoreTimeout + time.Duration(len(done.deleted))*restoreTimePerZone
	ctx, cancel := grace.OutlastUpTo(snapshot.Without(ctx), timeout)
	defer cancel()
	var errs []error
	for _, l := range done.deleted {
		errs = append(errs, p.ensureZone(ctx, l.name, l.deletedText))
		// Every further step would only fail in the same words.
		if ctx.Err() != nil {
			return cmp.Or(errors.Join(errs...), context.Cause(ctx))
		}
	}
	// The Corefile comes first, so that the pods which the template's change starts read the old one.
	if done.blocks != nil {
		errs = append(errs, retryOnConflict(ctx, func() error { return p.restoreBlocks(ctx, done) }))
	}
	if done.mounts != nil {
		errs = append(errs, retryOnConflict(ctx, func() error { return p.restoreMounts(ctx, done.zones, *done.mounts) }))
	}
	return errors.Join(errs...)
}

func (p *Provider) restoreBlocks(ctx context.Context, done *undo) error {
	e := done.blocks
	configMap, err := p.getConfigMap(ctx, e.configMap)
	if err != nil {
		return err
	}
	now, text := file{configMap, e.blocks.key}, e.blocks.text()
	if now.text() != e.text || done.isPart {
		// Another run may have served some of a batch's zones first, and have taken them out since.
		text, err = corefile.Restore(now.text(), text, corefile.Edited(text, e.text, done.zones, e.ownsFile), e.ownsFile)
		if err != nil || text == now.text() {
			return err
		}
	}
	return p.setBlocks(ctx, e.layout, now, text)
}

func (p *Provider) restoreMounts(ctx context.Context, zones []string, e edit) error {
	w, err := p.workload(ctx, workloadName{e.workload.kind, e.workload.Name})
	if err != nil {
		return err
	}
	container, err := w.coreDNS(e.configMap)
	if err != nil {
		return err
	}
	before, after, restored := e.workload.mountsOf(e.container).byName(), e.mounts.byName(), map[string]mounts{}
	for _, name := range lists.Map(zones, e.objectName) {
		if len(before[name].diff(after[name])) > 0 {
			restored[name] = before[name]
		}
	}
	for name, m := range before {
		if e.gone.volumes[name] {
			restored[name] = m
		}
	}
	next := w.mountsOf(container).with(restored)
	if len(w.mountsOf(container).diff(next)) == 0 {
		return nil
	}
	return p.setMounts(ctx, w, container, next)
}
