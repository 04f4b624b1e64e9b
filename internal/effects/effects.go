// Package effects finds the answers that a run changes without touching their records. It follows
// the decisions, so that a run which changes nothing pays nothing for it.
package effects

import (
	"context"
	"fmt"
	"slices"

	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Zone is one zone of a run, with what its clusters are about to write.
type Zone struct {
	// Zone has the records at and above the names that change, and its Parent's if the delegation does.
	Zone             observe.Zone
	Provider, Parent dnsprovider.Provider
	// IsDeleted is true if the zone goes with its records.
	IsDeleted bool
	Writes    []*Write
	// Err is set by Find. It holds for all the writes, since names may pass between them.
	Err error
}

// Write is one cluster's changes.
type Write struct {
	// Delegation is in the parent. Several clusters may have the same.
	Records, Delegation []dnsprovider.Change
	// Effects may start with those of Handovers. Find adds to them.
	Effects []finding.Effect
}

// Find adds each write's effects. It needs the whole run, since one zone may be another's parent.
func Find(ctx context.Context, zones []*Zone) {
	parallel.Each(zones, observe.ParallelZones, func(z *Zone) {
		z.findHiddenWildcards(ctx)
		z.findUncovered()
	})
	findShifts(ctx, zones)
}

// Handovers returns the effects of starting to serve a zone, or of deleting it, on the server's other sources.
func Handovers(query dnsprovider.ServingQuery, review dnsprovider.ServingReview) []finding.Effect {
	kind, zone := finding.SourceStops, query.Zone.Name
	if query.IsDeleted {
		kind = finding.SourceResumes
	}
	return lists.Map(review.Handovers, func(h dnsprovider.Handover) finding.Effect {
		return finding.Effect{Kind: kind, Zone: zone, Name: zone, Source: h.Source, Message: h.Message}
	})
}

// Deletion is what deleting a zone does to the rest of its DNS server.
type Deletion struct {
	Handovers []finding.Effect
	Warnings  []string
	// Dependents would fail without the zone.
	Dependents []dnsprovider.Obstacle
}

// OfDeletion asks the zone's provider. A failure to find out holds no removal up, and is a warning.
func OfDeletion(ctx context.Context, provider dnsprovider.Provider, zone observe.Zone) Deletion {
	reviewer, ok := provider.(dnsprovider.ServingReviewer)
	if !ok {
		return Deletion{}
	}
	query := zone.ServingQuery()
	query.IsDeleted = true
	review, err := reviewer.ReviewServing(ctx, query)
	if len(review.Dependents) > 0 {
		return Deletion{Dependents: review.Dependents}
	}
	deletion := Deletion{Handovers: Handovers(query, review)}
	if err != nil {
		deletion.Warnings = []string{fmt.Sprintf("could not tell what answers for the names in %s once it is gone: %v", zone.Name, err)}
	}
	return deletion
}

func (z *Zone) failToLook(in string, err error) {
	z.Err = fmt.Errorf("looking for wildcards in %s: %w", in, err)
}

func (w *Write) add(effect finding.Effect) {
	if !slices.Contains(w.Effects, effect) {
		w.Effects = append(w.Effects, effect)
	}
}

func (w *Write) addShift(shift observe.Shift, zone string) {
	kind := finding.WildcardResumes
	if shift.Appears {
		kind = finding.WildcardStops
	}
	w.add(finding.Effect{Kind: kind, Zone: zone, Name: shift.Name, Source: shift.Wildcard})
}
