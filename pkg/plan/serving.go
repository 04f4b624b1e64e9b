package plan

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/effects"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// This file says whether plans still hold for the configuration of their zone's DNS server.

const configChanged = "the server's configuration changed after the plan was made"

// checkSavedServing looks for changes since the plan in the server's configuration.
func (z *zoneRun) checkSavedServing(ctx context.Context, plans []*Plan) error {
	err := checkSavedConfig(plans, Configure, func() ([]dnsprovider.ConfigChange, error) {
		return observe.Serving(ctx, z.provider(), z.zone.Name)
	})
	if err != nil {
		return err
	}
	if err := z.checkLeftConfig(ctx, plans); err != nil {
		return err
	}
	err = checkSavedConfig(plans, CreateZone, func() ([]dnsprovider.ConfigChange, error) {
		return observe.ZoneConfig(ctx, z.provider(), z.zone.Zone, true)
	})
	if err != nil {
		return err
	}
	return z.checkSavedObstacles(ctx, lists.Filter(plans, (*Plan).Writable))
}

// checkSavedConfig stops the plans whose step would now change the configuration in another way than they show.
func checkSavedConfig(plans []*Plan, action Action, planAgain func() ([]dnsprovider.ConfigChange, error)) error {
	isStep := func(c Change) bool { return c.Action == action && len(c.Config) > 0 }
	plans = lists.Filter(plans, func(p *Plan) bool { return slices.ContainsFunc(p.Changes, isStep) })
	if len(plans) == 0 {
		return nil
	}
	now, err := planAgain()
	for _, p := range plans {
		if step := lists.Find(p.Changes, isStep); len(now) > 0 && !reflect.DeepEqual(now, step.Config) {
			p.stale(*step, configChanged)
		}
	}
	return err
}

// checkLeftConfig stops the plans that create a zone which its server was still configured for, if it no longer is.
// Any run clears such a configuration away for as long as the zone is missing.
func (z *zoneRun) checkLeftConfig(ctx context.Context, plans []*Plan) error {
	creating := lists.Filter(plans, (*Plan).countsOnLeftConfig)
	if len(creating) == 0 {
		return nil
	}
	now, err := observe.Serving(ctx, z.provider(), z.zone.Name)
	// Lines that only go are those of other zones.
	if slices.ContainsFunc(now, addsLines) {
		for _, p := range creating {
			p.stale(Change{Cluster: p.Spec.Name, Name: z.zone.Name}, configChanged+", and no longer has the zone")
		}
	}
	return err
}

func (p *Plan) countsOnLeftConfig() bool {
	has := func(action Action) bool {
		return slices.ContainsFunc(p.Changes, func(c Change) bool { return c.Action == action })
	}
	return p.Err == nil && len(p.Conflicts) == 0 && has(CreateZone) && !has(Configure)
}

func addsLines(change dnsprovider.ConfigChange) bool {
	return slices.ContainsFunc(change.Diff, func(line string) bool { return strings.HasPrefix(line, "+ ") })
}

// checkSavedObstacles stops the plans that would now take another block's names, or write hidden ones.
func (z *zoneRun) checkSavedObstacles(ctx context.Context, plans []*Plan) error {
	reviewer, ok := z.provider().(dnsprovider.ServingReviewer)
	if !ok || len(plans) == 0 {
		return nil
	}
	query := z.zone.ServingQuery()
	for _, p := range plans {
		for _, change := range lists.Filter(p.recordChanges(), func(c Change) bool { return c.After != nil && !c.Inventory }) {
			query.Sets = append(query.Sets, *change.After)
		}
	}
	review, err := reviewer.ReviewServing(ctx, query)
	z.handovers = effects.Handovers(query, review)
	for _, p := range plans {
		for _, change := range p.Changes {
			hidesIt := func(o dnsprovider.Obstacle) bool { return o.Name == change.Name && o.Type == change.Type }
			obstacles := lists.Filter(review.Hidden, hidesIt)
			if isServingStep := change.Action == CreateZone || change.Action == Configure; isServingStep && !change.Adopted {
				obstacles = review.Displaced
			}
			if len(obstacles) > 0 {
				p.stale(change, configChanged+": "+obstacles[0].Message)
				break
			}
		}
	}
	return err
}
