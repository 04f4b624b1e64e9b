package route53_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/dnsctl/dnsctl/internal/testing/fakeaws"
	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/providertest"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/route53"
)

var zone = dnsprovider.Zone{ID: "Z1", Name: "example.com"}

func start(t *testing.T) (*fakeaws.Server, *fakeaws.Zone) {
	t.Helper()
	server := fakeaws.Start()
	t.Cleanup(server.Close)
	testenv.Setenv(t, server.URL)
	return server, server.AddZone(fakeaws.Zone{ID: zone.ID, Name: zone.Name})
}

func open(t *testing.T, opts route53.Options) *route53.Provider {
	t.Helper()
	provider, err := route53.New(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	return provider
}

func TestConformance(t *testing.T) {
	providertest.Run(t, func(t *testing.T) providertest.Store {
		server, _ := start(t)
		server.StayPending(1)
		server.AddVPC(fakeaws.VPC{ID: "vpc-1", Region: "eu-west-1"})
		server.AddVPC(fakeaws.VPC{ID: "vpc-2", Region: "us-east-2"})
		return providertest.Store{
			Provider: open(t, route53.Options{Region: "eu-west-1"}), Zone: zone,
			Networks:   []dnsprovider.Network{{ID: "vpc-1"}, {ID: "vpc-2", Region: "us-east-2"}},
			SameStore:  open(t, route53.Options{Region: "us-east-2"}),
			OtherStore: open(t, route53.Options{Role: "arn:aws:iam::222222222222:role/dns"}),
		}
	})
}

func TestSeekingFindsWhatAScanWould(t *testing.T) {
	testenv.SeedProperties(t)
	_, stored := start(t)
	// These labels sort differently with and without their dots.
	labels := []string{"a", "a-b", "a0", "_a", "b", "b-", "0"}
	var all []string
	held := map[string]int{}
	for i := range 8 * 7 * 7 * 7 {
		name := fmt.Sprintf("%s.%s.%s.%s.example.com", append(labels, "*")[i/343], labels[i/49%7], labels[i/7%7], labels[i%7])
		for name != zone.Name {
			if _, seen := held[name]; !seen {
				all, held[name] = append(all, name), len(all)%3
				sets := []fakeaws.Set{fakeaws.NewSet(name, 60, "A", "192.0.2.1"), fakeaws.NewSet(name, 60, "TXT", `"x"`)}
				stored.Put(sets[:held[name]]...)
			}
			_, name, _ = strings.Cut(name, ".")
		}
	}
	rapid.Check(t, func(rt *rapid.T) {
		names := rapid.SliceOfNDistinct(rapid.SampledFrom(all), 1, 3, rapid.ID).Draw(rt, "names")
		sets, err := open(t, route53.Options{}).Get(t.Context(), zone, names)
		if err != nil {
			rt.Fatal(err)
		}
		want := 0
		for _, name := range names {
			want += held[name]
		}
		if len(sets) != want || slices.ContainsFunc(sets, func(s dnsprovider.RecordSet) bool { return !slices.Contains(names, s.Name) }) {
			rt.Fatalf("got %v, want %d sets", sets, want)
		}
	})
}

func TestSetsOfOneNameAcrossPages(t *testing.T) {
	for _, before := range []int{0, 297, 298, 299} {
		_, stored := start(t)
		for i := range before {
			stored.Put(fakeaws.NewSet(fmt.Sprintf("a%d.c1.example.com", i), 60, "A", "192.0.2.1"))
		}
		for _, recordType := range []string{"A", "AAAA", "MX", "TXT"} {
			for i := range 100 {
				stored.Put(fakeaws.NewSet("api.c1.example.com", 60, recordType, "x").Weighted(fmt.Sprint("w", i), 1))
			}
		}
		sets, err := open(t, route53.Options{}).Get(t.Context(), zone, []string{"c1.example.com", "api.c1.example.com"})
		if err != nil || len(sets) != 400 || sets[0].Policy != `weighted set "w0"` {
			t.Errorf("after %d sets: got %d sets, %v; want 400 weighted ones", before, len(sets), err)
		}
	}
}

func TestDeletionRepeatsTheStoredSpelling(t *testing.T) {
	_, stored := start(t)
	checked := fakeaws.NewSet("a.example.com", 30, "A", "192.0.2.1")
	checked.HealthCheckID = "hc-1"
	stored.Put(checked,
		fakeaws.NewSet("a.example.com", 10, "AAAA", "FD00:dead:add:0:0:0:0:0"),
		fakeaws.NewSet("a.example.com", 10, "TXT", `"one" "two\040three"`),
		fakeaws.NewSet("b.example.com", 10, "CNAME", "Jump.Example.NET"))
	provider := open(t, route53.Options{})
	sets, err := provider.Get(t.Context(), zone, []string{"a.example.com", "b.example.com"})
	var data []string
	var changes []dnsprovider.Change
	for _, set := range sets {
		data, changes = append(data, set.Data()), append(changes, dnsprovider.Change{Old: &set})
	}
	if want := []string{"192.0.2.1", "fd00:dead:add::", `"onetwo three"`, "jump.example.net"}; err != nil || !slices.Equal(data, want) {
		t.Fatalf("read %q, %v; want %q", data, err, want)
	}
	if _, err := provider.Apply(t.Context(), zone, changes); err != nil || stored.Dump() != "" {
		t.Errorf("Apply = %v, leaving %q", err, stored.Dump())
	}
}

func TestAWriteIsSentAgainOnlyIfItWasRefused(t *testing.T) {
	for fault, wantCalls := range map[fakeaws.Fault]int{
		fakeaws.Throttle: 2, fakeaws.Busy: 2, fakeaws.LoseReply: 1, fakeaws.DropRequest: 1, fakeaws.Crash: 1,
	} {
		server, _ := start(t)
		server.Intercept(func(fakeaws.Call) fakeaws.Fault {
			server.Intercept(nil)
			return fault
		})
		set := &dnsprovider.RecordSet{Name: "a.example.com", Type: "A", TTL: 60, Values: []string{"192.0.2.1"}}
		_, err := open(t, route53.Options{}).Apply(t.Context(), zone, []dnsprovider.Change{{New: set}})
		if calls := len(server.TakeCalls()); calls != wantCalls || errors.Is(err, dnsprovider.ErrUncertain) != (wantCalls == 1) {
			t.Errorf("fault %d: %d calls and %v; want %d calls", fault, calls, err, wantCalls)
		}
	}
}

func TestAWriteThatNeverGetsItsTurnIsNotInDoubt(t *testing.T) {
	server, _ := start(t)
	provider := open(t, route53.Options{})
	batch := func(prefix string) (changes []dnsprovider.Change) {
		for i := range 1000 {
			set := dnsprovider.RecordSet{Name: fmt.Sprint(prefix, i, ".example.com"), Type: "A", TTL: 60, Values: []string{"192.0.2.1"}}
			changes = append(changes, dnsprovider.Change{New: &set})
		}
		return changes
	}
	if _, err := provider.Apply(t.Context(), zone, batch("a")); err != nil {
		t.Fatal(err)
	}
	// The next batch has to wait for 6 s.
	tooLate := errors.New("too late")
	ctx, cancel := context.WithTimeoutCause(t.Context(), 100*time.Millisecond, tooLate)
	defer cancel()
	_, err := provider.Apply(ctx, zone, batch("b"))
	if !errors.Is(err, tooLate) || errors.Is(err, dnsprovider.ErrUncertain) || len(server.TakeCalls()) != 1 {
		t.Errorf("got %v, want the deadline's own cause and no request", err)
	}
}

func TestZonesOfOneNameAcrossPages(t *testing.T) {
	server, _ := start(t)
	for i := range 130 {
		server.AddZone(fakeaws.Zone{ID: fmt.Sprint("ZA", i), Name: "same.example.com"})
		server.AddZone(fakeaws.Zone{ID: fmt.Sprint("ZB", i), Name: fmt.Sprintf("z%d.example.com", i)})
	}
	provider := open(t, route53.Options{})
	for name, want := range map[string][2]int{"same.example.com": {130, 3}, "absent.example.com": {0, 1}, "": {261, 3}} {
		zones, err := provider.Zones(t.Context(), dnsprovider.ZoneQuery{Name: name})
		if got := [2]int{len(zones), len(server.TakeCalls())}; err != nil || got != want {
			t.Errorf("%q: zones and requests = %v, %v; want %v", name, got, err, want)
		}
	}
}

func TestCallsAreSignedForTheRegionsPartition(t *testing.T) {
	for opts, want := range map[route53.Options]string{
		{}:                               "us-east-1",
		{Region: "cn-northwest-1"}:       "cn-northwest-1",
		{DefaultRegion: "us-gov-west-1"}: "us-gov-west-1",
		{Region: "us-east-1", DefaultRegion: "cn-northwest-1"}: "us-east-1",
	} {
		server, _ := start(t)
		if _, err := open(t, opts).Zones(t.Context(), dnsprovider.ZoneQuery{}); err != nil {
			t.Fatal(err)
		}
		if got := server.TakeCalls()[0].Region; got != want {
			t.Errorf("%+v: signed for %s, want %s", opts, got, want)
		}
	}
}

func TestProfileAndRole(t *testing.T) {
	const role = "arn:aws:iam::222222222222:role/dns"
	server, _ := start(t)
	server.AddRole(role, fakeaws.Role{Account: "assumed", ExternalID: "ext"})
	credentials := filepath.Join(t.TempDir(), "credentials")
	if err := os.WriteFile(credentials, []byte("[dns]\naws_access_key_id=profiled\naws_secret_access_key=x\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", credentials)

	for opts, want := range map[route53.Options]string{
		{Profile: "dns"}: "route53:GetHostedZone by profiled; <nil>",
		{Profile: "dns", Role: role, ExternalID: "ext"}: "sts:AssumeRole by profiled; route53:GetHostedZone by assumed; <nil>",
		{Role: role, ExternalID: "wrong"}:               "sts:AssumeRole by default; sts:AssumeRole of " + role + " failed: AccessDenied",
	} {
		_, err := open(t, opts).Zones(t.Context(), dnsprovider.ZoneQuery{ID: zone.ID})
		got := ""
		for _, call := range server.TakeCalls() {
			got += call.Action + " by " + call.Account + "; "
		}
		got += fmt.Sprint(err)
		if !strings.HasPrefix(got, want) {
			t.Errorf("%+v:\n got %s\nwant %s", opts, got, want)
		}
	}
}

func TestCheckKnowsTheQuotas(t *testing.T) {
	sets := func(count, values int, value string) (changes []dnsprovider.Change) {
		for range count {
			changes = append(changes, dnsprovider.Change{
				New: &dnsprovider.RecordSet{Name: "a.example.com", Type: "TXT", Values: slices.Repeat([]string{value}, values)},
			})
		}
		return changes
	}
	for name, c := range map[string]struct{ most, tooMany []dnsprovider.Change }{
		"values in a batch":     {sets(1000, 1, "x"), sets(1001, 1, "x")},
		"characters in a batch": {sets(320, 1, strings.Repeat("x", 98)), sets(321, 1, strings.Repeat("x", 98))},
		"values in a set":       {sets(1, 400, "x"), sets(1, 401, "x")},
		"characters in a value": {sets(1, 1, strings.Repeat("x", 3953)), sets(1, 1, strings.Repeat("x", 3954))},
	} {
		var provider route53.Provider
		if fits, over := provider.Check(c.most), provider.Check(c.tooMany); fits != nil || over == nil {
			t.Errorf("%s: at the limit %v, past it %v", name, fits, over)
		}
	}
}

func TestAPageThatEndsAtAnEscapedName(t *testing.T) {
	_, stored := start(t)
	for i := range 299 {
		stored.Put(fakeaws.NewSet(fmt.Sprintf("0%03d.example.com", i), 60, "A", "192.0.2.1"))
	}
	// As it is stored, ~ sorts before the letters, and as a character after them.
	for _, name := range []string{`\176a`, `\176b`, "api"} {
		stored.Put(fakeaws.NewSet(name+".example.com", 60, "A", "192.0.2.1"))
	}
	provider := open(t, route53.Options{})
	if sets, err := provider.Get(t.Context(), zone, []string{"0000.example.com", "api.example.com"}); err != nil || len(sets) != 2 {
		t.Errorf("Get: %v, %v", sets, err)
	}
	if sets, err := provider.Below(t.Context(), zone, zone.Name, 1000); err != nil || len(sets) != 2+299+3 {
		t.Errorf("Below: %d sets, %v", len(sets), err)
	}
}
