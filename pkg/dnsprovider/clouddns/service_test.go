package clouddns_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dnsctl/dnsctl/internal/service/gcpclient"
	"github.com/dnsctl/dnsctl/internal/testing/fakegcp"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/clouddns"
)

// withFakeClock runs a test in which pauses take no time.
func withFakeClock(t *testing.T, test func(*testing.T, *fakegcp.Server, *clouddns.Provider)) {
	t.Helper()
	server, _, _ := start(t)
	sockets := http.DefaultTransport
	http.DefaultTransport = server
	defer func() { http.DefaultTransport = sockets }()
	synctest.Test(t, func(t *testing.T) { test(t, server, open(t, "p", server.URL)) })
}

func once(server *fakegcp.Server, fault fakegcp.Fault) {
	server.Intercept(func(string) fakegcp.Fault {
		server.Intercept(nil)
		return fault
	})
}

func always(server *fakegcp.Server, fault fakegcp.Fault) {
	server.Intercept(func(string) fakegcp.Fault { return fault })
}

func count(calls []string, id string) int {
	return len(lists.Filter(calls, func(call string) bool { return call == id }))
}

var notGoogles = map[string]fakegcp.Fault{
	"empty": fakegcp.EmptyReply, "no content": fakegcp.NoContent, "page": fakegcp.ProxyPage, "other JSON": fakegcp.ProxyJSON,
	"page with 404": fakegcp.ProxyNotFound, "cut off": fakegcp.CutReply,
}

func TestAReplyThatIsNotGooglesNeverListsNothing(t *testing.T) {
	for name, fault := range notGoogles {
		withFakeClock(t, func(t *testing.T, server *fakegcp.Server, provider *clouddns.Provider) {
			zones := func(query dnsprovider.ZoneQuery) (int, error) {
				found, err := provider.Zones(t.Context(), query)
				return len(lists.Filter(found, func(found dnsprovider.Zone) bool { return found.Name == zone.Name })), err
			}
			reads := map[string]func() (int, error){
				"zones by name": func() (int, error) { return zones(dnsprovider.ZoneQuery{Name: zone.Name}) },
				"zone by id":    func() (int, error) { return zones(dnsprovider.ZoneQuery{ID: zone.ID}) },
				"records": func() (int, error) {
					sets, err := provider.Get(t.Context(), zone, []string{zone.Name})
					return len(sets), err
				},
			}
			for what, read := range reads {
				once(server, fault)
				if found, err := read(); found == 0 || err != nil {
					t.Errorf("%s, %s once: found %d, %v", what, name, found, err)
				}
				always(server, fault)
				if _, err := read(); !errors.Is(err, gcpclient.ErrNotGoogles) {
					t.Errorf("%s, %s every time: %v", what, name, err)
				}
			}
		})
	}
}

func TestAProxysPageConfirmsNoWrite(t *testing.T) {
	for _, fault := range []fakegcp.Fault{fakegcp.EmptyReply, fakegcp.ProxyPage} {
		withFakeClock(t, func(t *testing.T, server *fakegcp.Server, provider *clouddns.Provider) {
			made, err := provider.CreateZone(t.Context(), dnsprovider.NewZone{Name: "dev.example.com"})
			if err != nil {
				t.Fatal(err)
			}
			always(server, fault)
			set := &dnsprovider.RecordSet{Name: "a.example.com", Type: "A", TTL: 60, Values: []string{"192.0.2.1"}}
			if _, err := provider.Apply(t.Context(), zone, []dnsprovider.Change{{New: set}}); !errors.Is(err, dnsprovider.ErrUncertain) {
				t.Errorf("fault %d on a change: %v", fault, err)
			}
			if _, err := provider.DeleteZone(t.Context(), made); !errors.Is(err, dnsprovider.ErrUncertain) {
				t.Errorf("fault %d on a zone's deletion: %v", fault, err)
			}
		})
	}
}

func TestAQuotaIsWaitedOutAndThenKeptTo(t *testing.T) {
	withFakeClock(t, func(t *testing.T, server *fakegcp.Server, provider *clouddns.Provider) {
		const perMinute = 400
		read := func(times int) {
			for range times {
				if _, err := provider.Get(t.Context(), zone, []string{zone.Name}); err != nil {
					t.Fatal(err)
				}
			}
		}
		server.SetQuota(perMinute)
		start := time.Now()
		read(perMinute)
		if paused := time.Since(start); paused > 0 {
			t.Errorf("paused for %v within the quota", paused)
		}
		read(1)
		throttled := server.Throttled()
		read(3 * perMinute)
		if throttled == 0 || server.Throttled() > throttled {
			t.Errorf("%d requests were throttled in the first minute, and %d later", throttled, server.Throttled()-throttled)
		}
	})
}

func TestAQuotaThatStaysUsedUpIsNamed(t *testing.T) {
	withFakeClock(t, func(t *testing.T, server *fakegcp.Server, provider *clouddns.Provider) {
		always(server, fakegcp.Throttle)
		start := time.Now()
		set := &dnsprovider.RecordSet{Name: "a.example.com", Type: "A", TTL: 60, Values: []string{"192.0.2.1"}}
		_, err := provider.Apply(t.Context(), zone, []dnsprovider.Change{{New: set}})
		if !strings.Contains(fmt.Sprint(err), "quota of requests a minute") || errors.Is(err, dnsprovider.ErrUncertain) {
			t.Errorf("got %v", err)
		}
		if waited := time.Since(start); waited < time.Minute || waited > 90*time.Second {
			t.Errorf("gave up after %v", waited)
		}
	})
}

func TestWhatNoPermissionMendsIsNoDenial(t *testing.T) {
	for fault, want := range map[fakegcp.Fault]string{
		fakegcp.Expired:     "gcloud auth application-default login",
		fakegcp.Disabled:    "gcloud services enable dns.googleapis.com",
		fakegcp.NarrowScope: "the VM's access scopes",
	} {
		server, _, provider := start(t)
		always(server, fault)
		_, err := provider.Zones(t.Context(), dnsprovider.ZoneQuery{})
		_, isDenial := errors.AsType[*dnsprovider.DeniedError](err)
		if calls := len(server.TakeCalls()); isDenial || calls != 1 || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v after %d calls; want %q after one", err, calls, want)
		}
	}
}

func TestReadsDoWithoutTheSuffixFilter(t *testing.T) {
	server, stored, provider := start(t)
	server.SetPageSize(2)
	server.RefuseSuffixFilter()
	below := []string{"a.dev.example.com", "b.dev.example.com", "dev.example.com"}
	for _, name := range append([]string{"www.example.com", "xdev.example.com"}, below...) {
		stored.Put(fakegcp.NewSet(name, 60, "A", "192.0.2.1"))
	}
	check := func(sets []dnsprovider.RecordSet, err error) {
		t.Helper()
		names := lists.Map(sets, func(set dnsprovider.RecordSet) string { return set.Name })
		if slices.Sort(names); err != nil || !slices.Equal(names, below) {
			t.Errorf("got %v, %v", names, err)
		}
	}
	check(provider.Below(t.Context(), zone, "dev.example.com", 100))
	server.TakeCalls()
	check(provider.Get(t.Context(), zone, below))
	if calls := len(server.TakeCalls()); calls != len(below) {
		t.Errorf("%d calls for %d names: the filter was tried again", calls, len(below))
	}
}

func TestAttachingAwaitsItsOperation(t *testing.T) {
	for _, mayWatch := range []bool{true, false} {
		withFakeClock(t, func(t *testing.T, server *fakegcp.Server, provider *clouddns.Provider) {
			stored := server.AddZone("p", fakegcp.ManagedZone{Name: "inside", DNSName: "example.com.", Visibility: "private"})
			server.StayPending(3)
			server.Intercept(func(id string) fakegcp.Fault {
				if id == "dns.managedZoneOperations.get" && !mayWatch {
					return fakegcp.Deny
				}
				return fakegcp.None
			})
			network := dnsprovider.Network{ID: "projects/q/global/networks/n"}
			err := provider.AttachNetwork(t.Context(), dnsprovider.Zone{ID: "inside"}, network)
			if private := stored.Managed().Private; err != nil || private == nil || len(private.Networks) != 1 {
				t.Errorf("got %v, and the zone is visible to %+v", err, private)
			}
			calls := server.TakeCalls()
			if mayWatch && (count(calls, "dns.managedZones.patch") != 1 || count(calls, "dns.managedZoneOperations.get") != 4) {
				t.Errorf("got %v; want one patch, and polls until it is done", calls)
			}
		})
	}
}
