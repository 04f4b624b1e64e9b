package plan

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/retry"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// This file tells later teardowns of an NS set that they could not find by themselves.

const lackOfMark = "a teardown that does not name its parent will leave the NS set behind"

// lacksMark reports whether the zone is dnsctl's, has a parent at another provider, and does not say so.
func (z *zoneRun) lacksMark() bool {
	_, canMark := z.provider().(dnsprovider.ParentMarker)
	return canMark && z.newZone.ForeignParent && z.zone.Marked && !z.zone.ForeignParent
}

// isIdleAndUnmarked reports whether the mark is all that the plan's zone needs, as when its NS set was
// written by hand or by a release that made no such mark.
func (p *Plan) isIdleAndUnmarked() bool {
	return p.in != nil && p.Err == nil && len(p.Conflicts)+len(p.Changes) == 0 && p.delegates() && p.in.lacksMark()
}

func (p *Plan) warnOfMissingMark() {
	if !p.isIdleAndUnmarked() {
		return
	}
	remedy := "applying this plan marks it"
	if p.opts.OnlyWithChanges {
		remedy = "precreate marks it, and so does an apply that is confirmed in advance"
	}
	p.Warnings = append(p.Warnings,
		fmt.Sprintf("the zone %s is not yet marked as delegated from another provider, so %s; %s", p.Zone.Name, lackOfMark, remedy))
}

// markIdleZones does for the zones that need no other write what delegate does for the rest.
func markIdleZones(ctx context.Context, plans []*Plan) {
	idle := lists.Filter(plans, func(p *Plan) bool { return !p.opts.OnlyWithChanges && p.isIdleAndUnmarked() })
	for _, inOneZone := range lists.GroupBy(idle, func(p *Plan) *zoneRun { return p.in }) {
		p := inOneZone[0]
		if err := p.in.markForeignParent(ctx, p); err != nil {
			p.Err = fmt.Errorf("marking the zone %s as delegated from another provider: %w", p.Zone.Name, withDoubt(err))
		}
	}
}

// markForeignParent comes before the NS set is written, so that a run which is cut off never leaves
// the set without the mark.
func (z *zoneRun) markForeignParent(ctx context.Context, p *Plan) error {
	marker, canMark := z.provider().(dnsprovider.ParentMarker)
	if !canMark || !z.lacksMark() {
		return nil
	}
	refusal := z.zone.ReadOnly
	if refusal == "" {
		err := retry.OnConflict.Do(ctx, func() (bool, error) {
			err := marker.MarkForeignParent(ctx, z.zone.Zone)
			return isPassing(err), err
		})
		if err != nil && !isForbidden(err) {
			return err
		}
		if err != nil {
			refusal = err.Error()
		}
	}
	// Rights that are enough to delegate a zone need not be enough to change the zone itself.
	if refusal != "" {
		p.Warnings = append(p.Warnings,
			fmt.Sprintf("the zone %s could not be marked as delegated from another provider, so %s: %s", z.zone.Name, lackOfMark, refusal))
	}
	z.zone.ForeignParent = true
	return nil
}

func isForbidden(err error) bool {
	_, isDenied := errors.AsType[*dnsprovider.DeniedError](err)
	return isDenied || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
}
