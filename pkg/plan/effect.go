package plan

import (
	"context"
	"slices"

	"github.com/dnsctl/dnsctl/internal/effects"
	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Effect is a change to the answers for Name and the names below it, which no Change shows because
// their records stay as they are.
type Effect struct {
	Cluster string     `json:"cluster"`
	Kind    EffectKind `json:"kind"`
	Name    string     `json:"name"`
	// Source is the name whose records stop or start answering, and Zone the zone whose change does that.
	Source string `json:"source"`
	Zone   string `json:"zone"`
	// Message is also one of the plan's Warnings.
	Message string `json:"message"`
}

// EffectKind is the kind of an effect.
type EffectKind string

// The kinds.
const (
	// WildcardStops is a name that comes into existence, so that the wildcard beside it no longer answers for it.
	WildcardStops = EffectKind(finding.WildcardStops)
	// WildcardResumes is a name that ceases to exist, so that the wildcard beside it answers for it.
	WildcardResumes = EffectKind(finding.WildcardResumes)
	// SourceStops is a zone that starts to be served, so that another source of its DNS server loses the queries under it.
	// Source is a wildcard or a DNAME's name in a zone above, or else the name of a plugin.
	SourceStops = EffectKind(finding.SourceStops)
	// SourceResumes is a zone that is deleted, so that such a source gets those queries.
	SourceResumes = EffectKind(finding.SourceResumes)
	// Uncovered is a delegation that goes, so that the parent's records under it answer. Source is the first of them.
	Uncovered = EffectKind(finding.Uncovered)
)

// effects returns the planner's effects as this plan's.
func (p *Plan) effects(found []finding.Effect) []Effect {
	return lists.Map(found, func(e finding.Effect) Effect {
		return Effect{Cluster: p.Spec.Name, Kind: EffectKind(e.Kind), Name: e.Name, Source: e.Source, Zone: e.Zone, Message: e.String()}
	})
}

func (p *Plan) warnOf(found []Effect) {
	for _, effect := range found {
		if !slices.Contains(p.Effects, effect) {
			p.Effects = append(p.Effects, effect)
		}
		if !slices.Contains(p.Warnings, effect.Message) {
			p.Warnings = append(p.Warnings, effect.Message)
		}
	}
}

// checkSavedEffects finds the effects that saved plans have now. One that the file does not have makes its plan
// stale, since no one has reviewed it. If reviewed is nil, the file predates effects, and they are only warned of.
func checkSavedEffects(ctx context.Context, runs []*zoneRun, reviewed []Effect) {
	writes := map[*Plan]*effects.Write{}
	zones := lists.Map(runs, func(z *zoneRun) *effects.Zone {
		zone := &effects.Zone{Zone: z.zone, Provider: z.provider(), Parent: z.parent()}
		for _, p := range lists.Filter(z.plans, (*Plan).Writable) {
			writes[p] = p.asWrite()
			if p.Goal() != Remove || p.tearsDown() {
				writes[p].Effects = slices.Clone(z.handovers)
			}
			zone.Writes = append(zone.Writes, writes[p])
			zone.IsDeleted = zone.IsDeleted || slices.ContainsFunc(p.Changes, func(c Change) bool { return c.Action == DeleteZone })
		}
		return zone
	})
	effects.Find(ctx, zones)

	wasReviewed := map[Effect]bool{}
	for _, effect := range reviewed {
		wasReviewed[effect.essence()] = true
	}
	for i, z := range runs {
		plans := lists.Filter(z.plans, (*Plan).Writable)
		for _, p := range plans {
			p.Err = zones[i].Err
			p.warnOf(p.effects(writes[p].Effects))
			for _, effect := range p.Effects {
				if reviewed != nil && !wasReviewed[effect.essence()] {
					p.stale(Change{Cluster: p.Spec.Name, Name: effect.Name}, "the plan is stale: it did not warn that "+effect.Message)
				}
			}
		}
		z.spreadStaleness(plans)
	}
}

// essence leaves out who has the effect and how it is worded, which may cite a line that has moved.
func (e Effect) essence() Effect {
	e.Cluster, e.Message = "", ""
	return e
}

func (p *Plan) asWrite() *effects.Write {
	var write effects.Write
	for _, c := range p.Changes {
		switch change := (dnsprovider.Change{Old: c.Before, New: c.After}); {
		case c.Delegation:
			write.Delegation = append(write.Delegation, change)
		case c.IsRecord():
			write.Records = append(write.Records, change)
		}
	}
	return &write
}
