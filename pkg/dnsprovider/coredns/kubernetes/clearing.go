package kubernetes

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/dnsctl/dnsctl/internal/text/corefile"
)

// clearing is the removal of the leftovers. Every zone's edit starts with it, so it is worked out once.
type clearing struct {
	// rest is the installation without the leftovers.
	rest     *index
	ofBlocks corefile.Diffs
	ofMounts []string
	// places has the place in the pod template of each line that a diff can remove.
	places map[string]int
}

// lazyClearing gives nil if the leftovers cannot go.
func (s *installation) lazyClearing(opts Options) func() *clearing {
	return sync.OnceValue(func() *clearing {
		e, err := s.planAll(context.Background(), nil, true, opts)
		if err != nil {
			return nil
		}
		c := &clearing{
			rest:     s.newIndex(e.text, e.mounts, opts),
			ofBlocks: corefile.DiffByZone(s.blocks.text(), e.text, e.ownsFile),
			ofMounts: e.mountsDiff(),
			places:   map[string]int{},
		}
		for place, line := range s.workload.mountsOf(s.container).diff(mounts{}) {
			c.places[line] = place
		}
		return c
	})
}

// tryEditWithClearing is tryEdit for a zone that is no leftover itself. Its lines come in the order of the whole edit's,
// since a saved plan is stale if they differ.
func (s *installation) tryEditWithClearing(zone string, serve bool, opts Options) (ofBlocks, ofMounts []string, ok bool) {
	if s.gone.zones[zone] || s.gone.volumes[s.objectName(zone)] {
		return nil, nil, false
	}
	c := s.clearing()
	if c == nil || c.ofBlocks[zone] != nil {
		return nil, nil, false
	}
	ofBlocks, ofMounts, ok = s.tryEdit(c.rest, zone, serve, opts)

	blocks := maps.Clone(c.ofBlocks)
	blocks[zone] = ofBlocks
	ofMounts = slices.Concat(c.ofMounts, ofMounts)
	slices.SortStableFunc(ofMounts, func(a, b string) int { return c.placeOf(a) - c.placeOf(b) })
	return blocks.Lines(), ofMounts, ok
}

// placeOf puts the lines that are added after those that are removed.
func (c *clearing) placeOf(line string) int {
	if place, isRemoved := c.places[line]; isRemoved {
		return place
	}
	return math.MaxInt32
}
