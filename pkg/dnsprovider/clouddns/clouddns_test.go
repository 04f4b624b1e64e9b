package clouddns_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/dnsctl/dnsctl/internal/testing/fakegcp"
	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/clouddns"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/providertest"
)

var zone = dnsprovider.Zone{ID: "main", Name: "example.com"}

func start(t *testing.T) (*fakegcp.Server, *fakegcp.Zone, *clouddns.Provider) {
	t.Helper()
	testenv.Setenv(t, testenv.Closed)
	server := fakegcp.Start()
	t.Cleanup(server.Close)
	return server, server.AddZone("p", fakegcp.ManagedZone{Name: zone.ID, DNSName: "example.com."}), open(t, "p", server.URL)
}

func open(t *testing.T, project, endpoint string) *clouddns.Provider {
	t.Helper()
	provider, err := clouddns.New(t.Context(), clouddns.Options{Project: project, Endpoint: endpoint})
	if err != nil {
		t.Fatal(err)
	}
	return provider
}

func TestConformance(t *testing.T) {
	for _, pageSize := range []int{1000, 1} {
		providertest.Run(t, func(t *testing.T) providertest.Store {
			server, _, provider := start(t)
			server.SetPageSize(pageSize)
			server.StayPending(1)
			return providertest.Store{
				Provider: provider, Zone: zone,
				Networks:  []dnsprovider.Network{{ID: "projects/p/global/networks/a"}, {ID: "projects/q/global/networks/b"}},
				SameStore: open(t, "p/", server.URL+"/"), OtherStore: open(t, "q", server.URL),
			}
		})
	}
}

func TestRequestsDoNotGrowWithTheZone(t *testing.T) {
	names := []string{"dev.example.com", "c1.dev.example.com"}
	for _, name := range []string{"_dnsctl", "*", "api", "internal", "*.internal", "api.internal", "kops-controller.internal"} {
		names = append(names, name+".c1.dev.example.com")
	}
	for crowded, most := range map[string]int{"example.com": 1, "dev.example.com": 3, "apps.c1.dev.example.com": 8} {
		server, stored, provider := start(t)
		sets := make([]fakegcp.Set, 10_000)
		for i := range sets {
			sets[i] = fakegcp.NewSet(fmt.Sprintf("h%d.%s", i, crowded), 60, "A", "192.0.2.1")
		}
		stored.Put(append(sets, fakegcp.NewSet(names[7], 60, "A", "192.0.2.2"),
			fakegcp.NewSet("api.xc1.dev.example.com", 60, "A", "192.0.2.3"))...)
		got, err := provider.Get(t.Context(), zone, names)
		if calls := len(server.TakeCalls()); err != nil || len(got) != 1 || got[0].Name != names[7] || calls > most {
			t.Errorf("with a crowd under %s: %v, %v in %d requests; want at most %d", crowded, got, err, calls, most)
		}
	}
}

func TestAWriteIsSentAgainOnlyIfItWasRefused(t *testing.T) {
	for fault, wantCalls := range map[fakegcp.Fault]int{
		fakegcp.Throttle: 2, fakegcp.LoseReply: 1, fakegcp.DropRequest: 1, fakegcp.Crash: 1,
	} {
		server, _, provider := start(t)
		server.Intercept(func(string) fakegcp.Fault {
			server.Intercept(nil)
			return fault
		})
		set := &dnsprovider.RecordSet{Name: "a.example.com", Type: "A", TTL: 60, Values: []string{"192.0.2.1"}}
		_, err := provider.Apply(t.Context(), zone, []dnsprovider.Change{{New: set}})
		if calls := len(server.TakeCalls()); calls != wantCalls || errors.Is(err, dnsprovider.ErrUncertain) != (wantCalls == 1) {
			t.Errorf("fault %d: %d calls and %v; want %d calls", fault, calls, err, wantCalls)
		}
	}
}

func TestWaitPollsUntilDone(t *testing.T) {
	server, _, provider := start(t)
	server.StayPending(2)
	receipt, err := provider.Apply(t.Context(), zone,
		[]dnsprovider.Change{{New: &dnsprovider.RecordSet{Name: "a.example.com", Type: "TXT", Values: []string{""}}}})
	if err := errors.Join(err, provider.Wait(t.Context(), zone, receipt)); err != nil || len(server.TakeCalls()) != 4 {
		t.Errorf("got %v, or not one write and three polls", err)
	}
}

func TestAttachingKeepsWhatElseSeesTheZone(t *testing.T) {
	server, _, provider := start(t)
	other := fakegcp.Network{URL: "https://www.googleapis.com/compute/v1/projects/p/global/networks/other"}
	stored := server.AddZone("p",
		fakegcp.ManagedZone{Name: "inside", DNSName: "example.com.", Visibility: "private", Private: &fakegcp.PrivateVisibility{
			Networks: []fakegcp.Network{other}, Clusters: []fakegcp.Cluster{{Name: "gke"}},
		}})
	for range 2 {
		err := provider.AttachNetwork(t.Context(), dnsprovider.Zone{ID: "inside"}, dnsprovider.Network{ID: "projects/q/global/networks/n"})
		if err != nil {
			t.Fatal(err)
		}
	}
	if got := stored.Managed().Private; len(got.Networks) != 2 || !slices.Contains(got.Networks, other) || len(got.Clusters) != 1 {
		t.Errorf("the zone is visible to %+v", got)
	}
}
