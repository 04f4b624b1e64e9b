package plan

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// setUpTogether gives each provider that can take them all of its zones' steps at once. What that
// leaves undone, setUp takes zone by zone.
func setUpTogether(ctx context.Context, zones [][]*Plan) {
	batched := lists.Filter(zones, func(plans []*Plan) bool {
		return isBatcher(plans[0].in.provider()) && (needsStep(plans, CreateZone) || needsStep(plans, Configure)) && !takesNamesOver(plans)
	})
	for _, group := range lists.GroupBy(batched, func(plans []*Plan) dnsprovider.Provider { return plans[0].in.provider() }) {
		// A batch has each name once, and a store may have two zones of one name.
		byName := lists.GroupBy(group, func(plans []*Plan) string { return plans[0].in.zone.Name })
		group = lists.Map(byName, func(alike [][]*Plan) []*Plan { return alike[0] })
		steps := lists.Map(group, func(plans []*Plan) dnsprovider.ZoneSetUp {
			z := plans[0].in
			step := dnsprovider.ZoneSetUp{Zone: z.newZone, Create: needsStep(plans, CreateZone), Serve: needsStep(plans, Configure)}
			step.Zone.Name = z.zone.Name
			return step
		})
		for i, result := range group[0][0].in.provider().(dnsprovider.ZoneBatcher).SetUpZones(ctx, steps) {
			group[i][0].in.batched = &result
			if result.Err != nil {
				slog.Debug(fmt.Sprintf("setting %s up with other zones: %v", steps[i].Zone.Name, result.Err))
			}
		}
	}
}

func isBatcher(provider dnsprovider.Provider) bool {
	_, ok := provider.(dnsprovider.ZoneBatcher)
	return ok
}

func needsStep(plans []*Plan, action Action) bool {
	isOpen := func(c Change) bool { return c.Action == action && !c.Applied }
	return slices.ContainsFunc(plans, func(p *Plan) bool { return p.Err == nil && slices.ContainsFunc(p.Changes, isOpen) })
}

// takesNamesOver is true of a zone whose names the server answers from elsewhere until it is set up. Its
// records must follow at once, and a batch leaves it empty until its turn comes, or the next run.
func takesNamesOver(plans []*Plan) bool {
	displaces := func(c Change) bool { return c.isSetUp() && c.Adopted }
	return slices.ContainsFunc(plans, func(p *Plan) bool { return slices.ContainsFunc(p.Changes, displaces) })
}

// takenInBatch reports whether setUpTogether has taken a step, and notes its result.
func (z *zoneRun) takenInBatch(step Change) (dnsprovider.Receipt, bool) {
	switch {
	case z.batched == nil:
	case step.Action == CreateZone && z.batched.Zone.ID != "":
		z.noteCreated(z.batched.Zone)
		return dnsprovider.Receipt{}, true
	case step.Action == Configure && z.batched.Err == nil:
		return z.batched.Receipt, true
	}
	return dnsprovider.Receipt{}, false
}
