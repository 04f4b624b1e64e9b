package inventory

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

const header = "v=dnsctl1 owner= created=2026-01-02T03:04:05Z serial=1 count="

func decodeText(text string) (Inventory, error) {
	return Decode(&dnsprovider.RecordSet{Name: "_dnsctl.c1.example.com", Values: strings.Split(text, "\n")}, "c1.example.com")
}

// The digests in the fixture were computed outside Go, from docs/formats.md.
func TestFormatOneOpensAndIsWrittenAgain(t *testing.T) {
	content, err := os.ReadFile("testdata/inventory-v1.txt")
	if err != nil {
		t.Fatal(err)
	}
	text := strings.TrimSpace(string(content))
	inv, err := decodeText(text)
	if err != nil || inv.Owner != "team a" || len(inv.Claims) != 4 {
		t.Fatalf("got %+v, %v", inv, err)
	}
	for _, set := range []*dnsprovider.RecordSet{
		{Name: "c1.example.com", Type: "TXT", TTL: 60, Values: []string{"a b", "c"}},
		{Name: "k8s.example.com", Type: "A", Alias: &dnsprovider.Alias{DNSName: "dualstack.lb.example.net", ZoneID: "Z1"}},
		{Name: "*.apps.c1.example.com", Type: "A", TTL: 60, Values: []string{"192.0.2.20"}},
		{Name: "api.internal.c1.example.com", Type: "A", TTL: 10, Values: []string{"203.0.113.123"}},
	} {
		if got, want := inv.Claims[rrset.KeyOf(set)], (Claim{Digest(set), set.TTL == 10}); got != want {
			t.Errorf("%s: listed as %v, want %v", set.Name, got, want)
		}
	}
	if got := strings.Join(inv.Encode("_dnsctl.c1.example.com", "c1.example.com").Values, "\n"); got != text {
		t.Errorf("written again as\n%s", got)
	}
}

// The digests in these fixtures were computed outside Go too.
func TestFormatTwoOpensAndIsWrittenAgain(t *testing.T) {
	pointer := &dnsprovider.RecordSet{Name: "10.2.0.192.in-addr.arpa", Type: "PTR", TTL: 60, Values: []string{"api.example.com"}}
	address := &dnsprovider.RecordSet{Name: "api.example.com", Type: "A", TTL: 60, Values: []string{"192.0.2.10"}}
	zones := []Zone{{"0/26.100.51.198.in-addr.arpa", "rfc2136"}, {"2.0.192.in-addr.arpa", ""}}
	for file, want := range map[string]struct {
		name    string
		set     *dnsprovider.RecordSet
		zones   []Zone
		horizon string
		forward string
	}{
		"forward": {"_dnsctl.prod.example.com", address, zones, "", ""},
		"reverse": {"_dnsctl.prod.2.0.192.in-addr.arpa", pointer, nil, "public", "example.com"},
	} {
		content, err := os.ReadFile("testdata/inventory-v2-" + file + ".txt")
		if err != nil {
			t.Fatal(err)
		}
		values := strings.Split(strings.TrimSpace(string(content)), "\n")
		stored := &dnsprovider.RecordSet{Name: want.name, Type: "TXT", TTL: 60, Values: values}
		inv, err := Decode(stored, ClusterOf(stored))
		if err != nil || !inv.Holds(want.set) || !slices.Equal(inv.Zones, want.zones) || inv.Horizon != want.horizon ||
			inv.Forward != want.forward {
			t.Errorf("%s: got %+v, %v", file, inv, err)
		}
		if again := inv.Encode(want.name, "prod"); !again.Equal(stored) {
			t.Errorf("%s: written again as %q", file, again.Values)
		}
		if _, err := Decode(stored, strings.TrimPrefix(want.name, "_dnsctl.")); !errors.Is(err, OtherClusterError{"prod"}) {
			t.Errorf("%s: the cluster that has the same name for its inventory gets %v", file, err)
		}
	}
}

func TestOnlyWhatNeedsVersionTwoHasIt(t *testing.T) {
	withZone := Inventory{}.WithZones(nil, []Zone{{Name: "10.in-addr.arpa"}})
	withPointer := Inventory{Claims: map[rrset.Key]Claim{{Name: "10.rev.example.com", Type: "PTR"}: {Digest: "aaaaaaaa"}}}
	for want, inventories := range map[string][]Inventory{
		"v=dnsctl1 ": {{}, withZone.WithZones(withZone.Zones, nil)},
		"v=dnsctl2 ": {withZone, withPointer},
	} {
		for _, inv := range inventories {
			if got := inv.Encode("_dnsctl.c1.example.com", "c1.example.com").Data(); !strings.Contains(got, want) {
				t.Errorf("%s lacks %s", got, want)
			}
		}
	}
}

func TestMangledInventories(t *testing.T) {
	for text, want := range map[string]string{
		"hello":                                       "not key=value",
		"owner=x":                                     "no dnsctl version",
		header + "1":                                  "lists 0 sets",
		header + "0\n" + header + "0":                 "two values for v",
		header + "1\nsets=api:A":                      "not NAME:TYPE:DIGEST",
		header + "1\nsets=@:NS:aaaaaaaa":              "not NAME:TYPE:DIGEST",
		header + "1\nsets=_dnsctl:TXT:aaaaaaaa":       "not NAME:TYPE:DIGEST",
		header + "1\nsets=a:A:aaaaaaaa:A:bbbbbbbb":    "twice",
		strings.Replace(header, "2026", "x", 1) + "0": "creation time",
	} {
		if _, err := decodeText(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
	if _, err := decodeText("{any layout} v=dnsctl3"); !errors.Is(err, ErrNewer) {
		t.Errorf("a newer version gives %v", err)
	}
}

func TestLongInventoriesArePacked(t *testing.T) {
	inv := Inventory{Claims: map[rrset.Key]Claim{}}
	for i := range 150 {
		inv.Claims[rrset.Key{Name: fmt.Sprintf("service-%d.c1.example.com", i), Type: "A"}] = Claim{Digest: "aaaaaaaa"}
	}
	values := inv.Encode("_dnsctl.c1.example.com", "c1.example.com").Values
	if len(values) > 16 || slices.ContainsFunc(values, func(v string) bool { return len(v) > 255 }) {
		t.Errorf("%d values: %q", len(values), values)
	}
}

func FuzzInventoryRoundTrips(f *testing.F) {
	f.Add(header + "2 later=x\nsets=api:A:aaaaaaaa\nhandover=x.example.com.:TXT:bbbbbbbb")
	f.Add("v=dnsctl2 owner= created=2026-01-02T03:04:05Z serial=1 count=0 horizon=public\nzones=10.in-addr.arpa@route53,ip6.arpa")
	f.Fuzz(func(t *testing.T, text string) {
		inv, err := decodeText(text)
		if err != nil {
			return
		}
		again, err := Decode(inv.Encode("_dnsctl.c1.example.com", "c1.example.com"), "c1.example.com")
		inv.unknown = slices.Compact(slices.Sorted(slices.Values(inv.unknown)))
		if err != nil || !reflect.DeepEqual(inv, again) {
			t.Errorf("%+v came back as %+v, %v", inv, again, err)
		}
	})
}
