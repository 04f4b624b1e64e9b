package main

import (
	"errors"
	"testing"

	"github.com/dnsctl/dnsctl/pkg/connect"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

func openGuard(t *testing.T, s store, label string) *guard {
	t.Helper()
	provider, err := connect.New(connect.Options{Provider: s.url}).Provider(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	zone, err := findZone(t.Context(), provider, zoneName)
	if err != nil {
		t.Fatal(err)
	}
	return newGuard(provider, zone, label)
}

func addressAt(name string) *dnsprovider.RecordSet {
	return &dnsprovider.RecordSet{Name: name, Type: "A", TTL: 300, Values: []string{"198.51.100.1"}}
}

func TestTheGuardRefusesWhatIsOutsideTheLabel(t *testing.T) {
	s := zoneFiles(t)
	g, before := openGuard(t, s, "label"), s.content()
	inside, theirs := addressAt("a.label."+zoneName), addressAt("api."+zoneName)
	for what, change := range map[string]dnsprovider.Change{
		"a new name":               {New: addressAt("www." + zoneName)},
		"the apex":                 {New: addressAt(zoneName)},
		"a name that ends alike":   {New: addressAt("xlabel." + zoneName)},
		"an escaped dot":           {New: addressAt(`x\.label.` + zoneName)},
		"a deletion":               {Old: theirs},
		"an old set that is other": {Old: theirs, New: addressAt("b.label." + zoneName)},
	} {
		if _, err := g.provider().Apply(t.Context(), g.zone, []dnsprovider.Change{{New: inside}, change}); !errors.Is(err, errOutside) {
			t.Errorf("%s: got %v", what, err)
		}
	}
	twin := dnsprovider.Zone{ID: zoneName + ".zone", Name: zoneName}
	if _, err := g.provider().Apply(t.Context(), twin, []dnsprovider.Change{{New: inside}}); !errors.Is(err, errOutside) {
		t.Errorf("another zone: got %v", err)
	}
	if after := s.content(); after != before {
		t.Errorf("the store holds\n%s", after)
	}
}

func TestTheGuardHasNoWayToChangeAZone(t *testing.T) {
	switch provider := openGuard(t, zoneFiles(t), "label").provider(); provider.(type) {
	case dnsprovider.ZoneCreator, dnsprovider.ZoneDeleter, dnsprovider.NetworkAttacher, dnsprovider.ZoneServer:
		t.Errorf("%T can change a zone", provider)
	}
}

func TestALabelInUseIsRefused(t *testing.T) {
	for label, used := range map[string]bool{"api": true, "c1": true, "free": false} {
		if err := openGuard(t, zoneFiles(t), label).requireUnused(t.Context()); (err != nil) != used {
			t.Errorf("%s: got %v", label, err)
		}
	}
}
