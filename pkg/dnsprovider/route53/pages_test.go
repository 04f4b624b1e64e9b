package route53_test

import (
	"fmt"
	"testing"

	"github.com/dnsctl/dnsctl/internal/testing/fakeaws"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/route53"
)

func TestASearchByNameListsFewOtherZones(t *testing.T) {
	for _, c := range []struct{ namesakes, requests, listed int }{{0, 1, 10}, {1, 1, 10}, {10, 1, 10}, {11, 2, 110}, {110, 2, 110}} {
		server, _ := start(t)
		for i := range c.namesakes {
			server.AddZone(fakeaws.Zone{ID: fmt.Sprint("ZA", i), Name: "a.example.com"})
		}
		for i := range 200 {
			server.AddZone(fakeaws.Zone{ID: fmt.Sprint("ZB", i), Name: fmt.Sprintf("b%d.example.com", i)})
		}
		zones, err := open(t, route53.Options{}).Zones(t.Context(), dnsprovider.ZoneQuery{Name: "a.example.com"})
		requests, listed := len(server.TakeCalls()), server.Listed()
		if err != nil || len(zones) != c.namesakes || requests != c.requests || listed != c.listed {
			t.Errorf("%+v: %d zones, %v, by %d requests that listed %d", c, len(zones), err, requests, listed)
		}
	}
}

func TestALookBelowANameListsLittleMoreThanItsLimit(t *testing.T) {
	for _, c := range []struct {
		// Each name has so many sets.
		names, sets, limit      int
		found, requests, listed int
	}{
		{1, 1, 50, 1, 1, 60},
		{100, 1, 50, 60, 1, 60},
		{100, 7, 50, 56, 1, 60},
		{1, 100, 1, 100, 2, 311},
		{400, 1, 1 << 30, 400, 2, 600},
	} {
		server, stored := start(t)
		for i := range c.names * c.sets {
			name := fmt.Sprintf("h%d.a.example.com", i/c.sets)
			stored.Put(fakeaws.NewSet(name, 60, "A", "192.0.2.1").Weighted(fmt.Sprint("w", i), 1))
		}
		for i := range 400 {
			stored.Put(fakeaws.NewSet(fmt.Sprintf("b%d.example.com", i), 60, "NS", "ns.example.net."))
		}
		sets, err := open(t, route53.Options{}).Below(t.Context(), zone, "a.example.com", c.limit)
		requests, listed := len(server.TakeCalls()), server.Listed()
		if err != nil || len(sets) != c.found || requests != c.requests || listed != c.listed {
			t.Errorf("%+v: %d sets, %v, by %d requests that listed %d", c, len(sets), err, requests, listed)
		}
	}
}
