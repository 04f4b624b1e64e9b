package test

import (
	"context"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/dnsctl/dnsctl/internal/testing/fakeaws"
	"github.com/dnsctl/dnsctl/internal/testing/fakegcp"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/clouddns"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/coredns/etcd"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/coredns/zonefile"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/route53"
)

// modelStore is one store and the two ways to reach it.
type modelStore struct {
	// direct is for the oracle and the other writer.
	direct func() dnsprovider.Provider
	// gated is for a run, each of whose requests waits at the gate.
	gated func(*gate) dnsprovider.Provider
}

// storeMaker returns an empty store that lasts as long as the test.
type storeMaker func(*testing.T) *modelStore

// route53Endpoint guards the variable from which the SDK takes a new client's endpoint.
var route53Endpoint sync.Mutex

func newRoute53Store(t *testing.T) *modelStore {
	fake := fakeaws.Start()
	t.Cleanup(fake.Close)
	// Each use has a provider of its own, and so a fresh allowance of requests.
	open := func(endpoint string) dnsprovider.Provider {
		route53Endpoint.Lock()
		defer route53Endpoint.Unlock()
		//nolint:usetesting // A parallel test may not call t.Setenv. TestModel puts the value back.
		_ = os.Setenv("AWS_ENDPOINT_URL_ROUTE_53", endpoint)
		return got(route53.New(t.Context(), route53.Options{}))
	}
	return &modelStore{
		direct: func() dnsprovider.Provider { return open(fake.URL) },
		gated:  func(g *gate) dnsprovider.Provider { return open(g.proxyTo(t, fake.URL)) },
	}
}

func newCloudDNSStore(t *testing.T) *modelStore {
	fake := fakegcp.Start()
	t.Cleanup(fake.Close)
	open := func(endpoint string) dnsprovider.Provider {
		return got(clouddns.New(t.Context(), clouddns.Options{Project: "p", Endpoint: endpoint}))
	}
	return &modelStore{
		direct: func() dnsprovider.Provider { return open(fake.URL) },
		gated:  func(g *gate) dnsprovider.Provider { return open(g.proxyTo(t, fake.URL)) },
	}
}

func newFileStore(t *testing.T) *modelStore {
	inner := got(zonefile.New(zonefile.Options{Dir: t.TempDir()}))
	return &modelStore{
		direct: func() dnsprovider.Provider { return inner },
		gated: func(g *gate) dnsprovider.Provider {
			return &gatedFiles{gatedRecords{g, inner}, gatedZones{g, inner}, restOfFiles{inner}}
		},
	}
}

func newEtcdStore(t *testing.T, endpoint string) *modelStore {
	inner := got(etcd.New(t.Context(), etcd.Options{Endpoints: []string{endpoint}, Prefix: "/" + t.Name()}))
	t.Cleanup(func() { _ = inner.Close() })
	return &modelStore{
		direct: func() dnsprovider.Provider { return inner },
		gated: func(g *gate) dnsprovider.Provider {
			return &gatedEtcd{gatedRecords{g, inner}, gatedReviews{g, inner}, restOfEtcd{inner}}
		},
	}
}

// A gated provider has exactly the optional interfaces of the real one, because it embeds it. The
// real one lies a level deeper, so that the gated methods take precedence.
type (
	gatedFiles struct {
		gatedRecords
		gatedZones
		restOfFiles
	}
	restOfFiles struct{ *zonefile.Provider }

	gatedEtcd struct {
		gatedRecords
		gatedReviews
		restOfEtcd
	}
	restOfEtcd struct{ *etcd.Provider }
)

type gatedRecords struct {
	gate  *gate
	inner dnsprovider.Provider
}

func (g gatedRecords) Zones(ctx context.Context, query dnsprovider.ZoneQuery) ([]dnsprovider.Zone, error) {
	return gatedRead(g.gate, "Zones "+query.ID+query.Name, func() ([]dnsprovider.Zone, error) { return g.inner.Zones(ctx, query) })
}

func (g gatedRecords) Get(ctx context.Context, zone dnsprovider.Zone, names []string) ([]dnsprovider.RecordSet, error) {
	return gatedRead(g.gate, "Get "+zone.Name, func() ([]dnsprovider.RecordSet, error) { return g.inner.Get(ctx, zone, names) })
}

func (g gatedRecords) Apply(ctx context.Context, zone dnsprovider.Zone, changes []dnsprovider.Change) (dnsprovider.Receipt, error) {
	return gatedWrite(g.gate, "Apply "+zone.Name, func() (dnsprovider.Receipt, error) { return g.inner.Apply(ctx, zone, changes) })
}

type gatedZones struct {
	gate  *gate
	inner interface {
		dnsprovider.Browser
		dnsprovider.ZoneCreator
		dnsprovider.ZoneBatcher
		dnsprovider.ZoneDeleter
		dnsprovider.ZoneBatchDeleter
		dnsprovider.ParentMarker
	}
}

func (g gatedZones) Below(ctx context.Context, zone dnsprovider.Zone, name string, limit int) ([]dnsprovider.RecordSet, error) {
	return gatedRead(g.gate, "Below "+zone.Name, func() ([]dnsprovider.RecordSet, error) { return g.inner.Below(ctx, zone, name, limit) })
}

func (g gatedZones) CheckZone(ctx context.Context, zone dnsprovider.NewZone) error {
	_, err := gatedRead(g.gate, "CheckZone "+zone.Name, func() (any, error) { return nil, g.inner.CheckZone(ctx, zone) })
	return err
}

func (g gatedZones) CreateZone(ctx context.Context, zone dnsprovider.NewZone) (dnsprovider.Zone, error) {
	return gatedWrite(g.gate, "CreateZone "+zone.Name, func() (dnsprovider.Zone, error) { return g.inner.CreateZone(ctx, zone) })
}

func (g gatedZones) SetUpZones(ctx context.Context, zones []dnsprovider.ZoneSetUp) []dnsprovider.ZoneSetUpResult {
	results, err := gatedWrite(g.gate, "SetUpZones", func() ([]dnsprovider.ZoneSetUpResult, error) {
		return g.inner.SetUpZones(ctx, zones), nil
	})
	if err != nil {
		return slices.Repeat([]dnsprovider.ZoneSetUpResult{{Err: err}}, len(zones))
	}
	return results
}

func (g gatedZones) DeleteZones(ctx context.Context, zones []dnsprovider.Zone) []dnsprovider.ZoneDeletionResult {
	results, err := gatedWrite(g.gate, "DeleteZones", func() ([]dnsprovider.ZoneDeletionResult, error) {
		return g.inner.DeleteZones(ctx, zones), nil
	})
	if err != nil {
		return slices.Repeat([]dnsprovider.ZoneDeletionResult{{Err: err}}, len(zones))
	}
	return results
}

func (g gatedZones) Contents(ctx context.Context, zone dnsprovider.Zone, limit int) ([]dnsprovider.RecordSet, error) {
	return gatedRead(g.gate, "Contents "+zone.Name, func() ([]dnsprovider.RecordSet, error) { return g.inner.Contents(ctx, zone, limit) })
}

func (g gatedZones) DeleteZone(ctx context.Context, zone dnsprovider.Zone) (dnsprovider.Receipt, error) {
	return gatedWrite(g.gate, "DeleteZone "+zone.Name, func() (dnsprovider.Receipt, error) { return g.inner.DeleteZone(ctx, zone) })
}

func (g gatedZones) MarkForeignParent(ctx context.Context, zone dnsprovider.Zone) error {
	_, err := gatedWrite(g.gate, "MarkForeignParent "+zone.Name, func() (any, error) { return nil, g.inner.MarkForeignParent(ctx, zone) })
	return err
}

type gatedReviews struct {
	gate  *gate
	inner dnsprovider.Reviewer
}

func (g gatedReviews) Review(ctx context.Context, zone dnsprovider.Zone, changes []dnsprovider.Change) ([]string, error) {
	return gatedRead(g.gate, "Review "+zone.Name, func() ([]string, error) { return g.inner.Review(ctx, zone, changes) })
}
