package kubernetes

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// leftovers are the zones and the volumes that are still configured and no longer stored. Any edit takes them out.
type leftovers struct{ zones, volumes map[string]bool }

func newLeftovers() leftovers { return leftovers{map[string]bool{}, map[string]bool{}} }

func (l leftovers) isEmpty() bool { return len(l.zones) == 0 && len(l.volumes) == 0 }

func (l leftovers) clone() leftovers { return leftovers{maps.Clone(l.zones), maps.Clone(l.volumes)} }

// lacksOnlyItsFile reports whether a leftover's block and mount are as they should be. Storing it again then takes no
// edit. An edit would clear the other leftovers away, which after a loss are the same run's to store.
func (s *installation) lacksOnlyItsFile(zone string, opts Options) bool {
	if !s.gone.zones[zone] {
		return false
	}
	ofBlocks, ofMounts, ok := s.tryServing(s.index(), zone, opts)
	return ok && len(ofBlocks) == 0 && len(ofMounts) == 0
}

// spareReturned serves the leftovers again that another run has stored anew since they were read. That run may have
// found their blocks and mounts still in place, and so have written nothing that the edits' conditions would notice.
func (p *Provider) spareReturned(ctx context.Context, done *undo) error {
	var returned []string
	now := p.newView(p.hasListed.Load())
	// The two are mostly one edit, but may be of different tries.
	for _, e := range lists.Filter([]*edit{done.mounts, done.blocks}, func(e *edit) bool { return e != nil && !e.gone.isEmpty() }) {
		zones, err := now.storedAgain(ctx, e.installation)
		if err != nil {
			return fmt.Errorf("checking that the zones which were cleared away are still gone: %w", err)
		}
		returned = append(returned, zones...)
	}
	if len(returned) == 0 {
		return nil
	}
	return p.restore(ctx, &undo{zones: lists.SortedSet(returned), blocks: done.blocks, mounts: done.mounts, isPart: true})
}

func (v *view) storedAgain(ctx context.Context, s *installation) (zones []string, err error) {
	names := slices.Collect(maps.Keys(s.gone.volumes))
	for zone := range s.gone.zones {
		name, _ := s.placeOf(zone)
		names = append(names, name)
	}
	for _, name := range lists.SortedSet(names) {
		configMap, err := v.configMap(ctx, name)
		if err != nil {
			return nil, err
		}
		for key := range configMap.Data {
			if zone := s.zoneAt(name, key); zone != "" && (s.gone.zones[zone] || s.gone.volumes[name]) {
				zones = append(zones, zone)
			}
		}
	}
	return zones, nil
}
