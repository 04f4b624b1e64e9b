package planner

import (
	"context"

	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// checkRoom fails the clusters whose changes each fit in their store, and together do not. It fails
// all that write there, so that the order of the input does not choose among them.
func checkRoom(ctx context.Context, zones []*Zone) {
	limited := lists.Filter(zones, func(z *Zone) bool {
		_, hasLimit := z.Provider.(dnsprovider.RoomChecker)
		return hasLimit && !z.opts.Policy.Remove && len(z.writers()) > 0
	})
	for _, inStore := range lists.GroupBy(limited, func(z *Zone) observe.Place { return observe.StoreOf(z.Provider) }) {
		changes := lists.Map(inStore, func(z *Zone) dnsprovider.ZoneChanges {
			return dnsprovider.ZoneChanges{Zone: z.NewZone(), Changes: changesOf(z.writers()), Config: z.SetUp.Serve}
		})
		for i, err := range inStore[0].Provider.(dnsprovider.RoomChecker).CheckRoom(ctx, changes) {
			if err != nil {
				inStore[i].failWriters(ctx, err)
			}
		}
	}
}

// failWriters decides the other members again, since one may have counted on a writer for a record
// that they share. It then has to write that itself, and fails too.
func (z *Zone) failWriters(ctx context.Context, err error) {
	for writers := z.writers(); len(writers) > 0; writers = z.writers() {
		for _, c := range writers {
			c.Err = err
		}
		z.planRecords(ctx)
	}
}

// writers returns the members that will change records.
func (z *Zone) writers() []*Cluster {
	return lists.Filter(z.Members, func(c *Cluster) bool { return !c.IsBlocked() && len(c.Records.Changes) > 0 })
}
