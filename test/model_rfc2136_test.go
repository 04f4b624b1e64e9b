//go:build e2e

package test

import (
	"context"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/rfc2136"
	"github.com/dnsctl/dnsctl/test/harness"
)

// Each history has a server of its own, with the zone and its parent. Those of odd seeds are signed.
func TestE2EModelOnRFC2136(t *testing.T) {
	// The three are one store to dnsctl, and between them they meet every event.
	seeds := (*histories + 1) / 2
	var all []eventCounts
	onEachPrimary(t, func(t *testing.T, server primaryKind) {
		counts := runHistories(t, server.name, seeds, func(t *testing.T) *modelStore {
			isSigned := strings.ContainsAny(t.Name()[len(t.Name())-1:], "13579")
			opts := harness.PrimaryOptions{Zones: emptyZones(modelParent, dev), Signed: isSigned}
			inner := providerFor(server.start(t, t.TempDir(), opts))
			return &modelStore{
				direct: func() dnsprovider.Provider { return inner },
				gated: func(g *gate) dnsprovider.Provider {
					return &gatedServer{gatedRecords{g, inner}, gatedScans{g, inner}, restOfServer{inner}}
				},
			}
		})
		all = append(all, counts)
	})
	total := eventCounts{}
	for _, counts := range all {
		total.add(counts)
	}
	if total[historyPassed] == 3*seeds {
		total.require(t, eventsOnEveryStore, []modelEvent{passedAcrossTypes, passedFromCNAME, replyLost})
	}
}

type (
	gatedServer struct {
		gatedRecords
		gatedScans
		restOfServer
	}
	restOfServer struct{ *rfc2136.Provider }
)

type gatedScans struct {
	gate  *gate
	inner *rfc2136.Provider
}

func (g gatedScans) Below(ctx context.Context, zone dnsprovider.Zone, name string, limit int) ([]dnsprovider.RecordSet, error) {
	return gatedRead(g.gate, "Below "+zone.Name, func() ([]dnsprovider.RecordSet, error) { return g.inner.Below(ctx, zone, name, limit) })
}

func (g gatedScans) Scan(ctx context.Context, zone dnsprovider.Zone, names []string) ([]dnsprovider.RecordSet, []dnsprovider.Glimpse,
	error) {
	var glimpses []dnsprovider.Glimpse
	sets, err := gatedRead(g.gate, "Scan "+zone.Name, func() (sets []dnsprovider.RecordSet, err error) {
		sets, glimpses, err = g.inner.Scan(ctx, zone, names)
		return sets, err
	})
	return sets, glimpses, err
}
