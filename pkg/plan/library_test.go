package plan_test

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dnsctl/dnsctl/internal/testing/fakeaws"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

func TestASpecBuiltInGoIsCheckedBeforeAnyRequest(t *testing.T) {
	w := newWorld(t)
	for want, change := range map[string]func(*plan.Cluster){
		"MX": func(c *plan.Cluster) {
			c.Spec.Records = []cluster.Record{{Name: "c.z.test", Type: "MX", Values: []string{"10 mail.z.test"}}}
		},
		"has no Provider":       func(c *plan.Cluster) { c.Provider = nil },
		"Cluster.Parent is nil": func(c *plan.Cluster) { c.Spec.Zone.DelegateFrom = "route53" },
	} {
		spec, err := cluster.New("c.z.test")
		c := plan.Cluster{Spec: spec, Provider: w.provider}
		change(&c)
		plans := plan.Make(t.Context(), []plan.Cluster{c}, apply)
		plan.Apply(t.Context(), plans)
		if err != nil || plans[0].Err == nil || !strings.Contains(plans[0].Err.Error(), want) || len(w.aws.TakeCalls()) > 0 {
			t.Errorf("%s: got %v, %v", want, err, plans[0].Err)
		}
	}
}

func wanting(name, address string) string {
	return clusterDNS(name, "api: {publicName: k8s.z.test, internalName: none, target: "+address+"}")
}

func TestMakeFailsClustersThatClash(t *testing.T) {
	w := newWorld(t)
	plans := w.make(apply, wanting("a", "192.0.2.1")+wanting("b", "192.0.2.2")+clusterDNS("c", ""))
	for i, want := range []bool{true, true, false} {
		if _, got := errors.AsType[plan.SpecError](plans[i].Err); got != want {
			t.Errorf("%s: got %v", plans[i].Spec.Name, plans[i].Err)
		}
	}
}

func TestAClusterIsNotDoneWhileItsShareIsUnwritten(t *testing.T) {
	const noAPI = "api: {publicName: none, internalName: none}, "
	for _, share := range []string{"records: [{name: x.z.test, target: 192.0.2.1}]", "placeholders: x.z.test"} {
		w := newWorld(t)
		var saved bytes.Buffer
		err := plan.Save(&saved, w.make(apply, clusterDNS("a", noAPI+share)+clusterDNS("b", noAPI+share)))
		if err != nil {
			t.Fatal(err)
		}
		// This makes the plan of a, which writes for both, stale.
		w.run(apply, wanting("a", "192.0.2.2"))
		plans, err := plan.Open(t.Context(), &saved, func(c *plan.Cluster, _ bool) error {
			c.Provider = w.provider
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		plan.Apply(t.Context(), plans)
		if b := plans[1]; b.Outcome() != plan.Unmet || len(b.Pending) != 1 {
			t.Errorf("%s: b ends as %q, with %+v", share, b.Outcome(), b.Pending)
		}
	}
}

func TestASharerIsDoneOnlyIfTheWinnerOfARaceGivesItWhatItWants(t *testing.T) {
	const noAPI, record = "api: {publicName: none, internalName: none}, ", "records: [{name: x.z.test, target: 192.0.2.1}]"
	for _, c := range []struct {
		share, theirs string
		want          plan.Outcome
	}{
		{record, "192.0.2.9", plan.Unmet},
		{record, "192.0.2.1", plan.Done},
		{"placeholders: x.z.test", "192.0.2.9", plan.Done},
	} {
		w := newWorld(t)
		plans := w.make(apply, clusterDNS("a", noAPI+c.share)+clusterDNS("b", noAPI+c.share))
		// The write of a, which is for both, now fails.
		w.put("x", "A", c.theirs)
		plan.Apply(t.Context(), plans)
		if b := plans[1]; b.Outcome() != c.want {
			t.Errorf("%+v: b ends as %q, with %+v", c, b.Outcome(), b.Pending)
		}
	}
}

func TestABlockedClusterWaitsForNoShare(t *testing.T) {
	w := newWorld(t)
	w.put("api.a", "CNAME", "theirs.example.net.")
	w.put("api.b", "CNAME", "theirs.example.net.")
	const spec = "api: {target: 192.0.2.1}, records: [{name: x.z.test, target: 192.0.2.1}]"
	plans := w.make(apply, clusterDNS("a", spec)+clusterDNS("b", spec)+clusterDNS("c", ""))
	plan.Apply(t.Context(), plans)
	if b := plans[1]; len(b.Conflicts) != 1 || len(b.Pending) > 0 {
		t.Errorf("b has the conflicts %+v, and waits for %+v", b.Conflicts, b.Pending)
	}
}

func TestHalfOfAPassingIsNeverApplied(t *testing.T) {
	for half := range 2 {
		w := newWorld(t)
		w.run(apply, wanting("a", "192.0.2.1"))
		plans := w.make(apply, clusterDNS("a", "api: {publicName: none, internalName: none}")+wanting("b", "lb.example.net"))
		plan.Apply(t.Context(), plans[half:half+1])
		w.holds("k8s 60 A 192.0.2.1")
		w.run(remove, clusterDNS("a", ""))
		w.holds()
	}
}

// cancelAt ends the context during the nth call of an action, which then gets no reply.
func (w *world) cancelAt(action string, n int, fault fakeaws.Fault) context.Context {
	ctx, cancel := context.WithCancel(w.Context())
	w.aws.Intercept(func(call fakeaws.Call) fakeaws.Fault {
		if strings.HasSuffix(call.Action, action) {
			n--
		}
		if n != 0 {
			return fakeaws.None
		}
		n--
		cancel()
		return fault
	})
	return ctx
}

func TestAWriteThatWasCutOffMayYetLand(t *testing.T) {
	w := newWorld(t)
	plans := w.make(precreate, clusterDNS("c", ""))
	plan.Apply(w.cancelAt("ChangeResourceRecordSets", 1, fakeaws.DropRequest), plans)
	if err := plans[0].Err; !errors.Is(err, dnsprovider.ErrUncertain) ||
		!strings.HasSuffix(err.Error(), "it may have landed; run plan to find out") {
		t.Errorf("got %v", err)
	}
}

// planTeardown delegates a new zone from the world's, and plans to remove both.
func (w *world) planTeardown(wait time.Duration) []*plan.Plan {
	w.Helper()
	spec, _ := cluster.New("c.dev.z.test")
	spec.Zone = cluster.Zone{Name: "dev.z.test", Create: true}
	clusters := []plan.Cluster{{Spec: spec, Provider: w.provider, Parent: w.provider}}
	plans := plan.Make(w.Context(), clusters, apply)
	plan.Apply(w.Context(), plans)
	if outcome := plan.OutcomeOf(plans); outcome != plan.Done {
		w.Fatal(outcome, plans[0].Err)
	}
	return plan.Make(w.Context(), clusters, plan.Options{Goal: plan.Remove, DeleteZone: true, DelegationWait: wait})
}

func TestAnInterruptedTeardown(t *testing.T) {
	for _, row := range []struct {
		name, action string
		call         int
		fault        fakeaws.Fault
		wait         time.Duration
		want         plan.Outcome
		zone, ns     bool
	}{
		{name: "the NS set went", action: "RecordSets", call: 4, fault: fakeaws.LoseReply, want: plan.Failed, zone: true, ns: true},
		{name: "the NS set may yet go", action: "RecordSets", call: 4, fault: fakeaws.DropRequest, want: plan.Unmet, zone: true, ns: true},
		{name: "while it waits", action: "GetChange", call: 1, wait: time.Hour, want: plan.Failed, zone: true, ns: true},
		{name: "the zone may yet go", action: "DeleteHostedZone", call: 1, fault: fakeaws.DropRequest, want: plan.Unmet, zone: true},
	} {
		t.Run(row.name, func(t *testing.T) {
			w := newWorld(t)
			plans := w.planTeardown(row.wait)
			plan.Apply(w.cancelAt(row.action, row.call, row.fault), plans)
			zone, ns := len(w.aws.Zones("dev.z.test")) > 0, strings.Contains(w.zone.Dump(), " NS ")
			if got := plan.OutcomeOf(plans); got != row.want || zone != row.zone || ns != row.ns {
				t.Errorf("%v, with zone %t and NS set %t: %v %+v", got, zone, ns, plans[0].Err, plans[0].Pending)
			}
			if p := plans[0]; row.want == plan.Unmet &&
				!strings.Contains(p.Pending[0].Fix, "dev.z.test. 300 IN NS ns-znew1.awsdns-01.com.") {
				t.Errorf("the fix is %q", p.Pending[0].Fix)
			}
		})
	}
}

func TestATeardownWaitsOutTheTTL(t *testing.T) {
	w := newWorld(t)
	w.planTeardown(0)
	w.zone.Put(fakeaws.NewSet("dev.z.test", 1, "NS", "ns-znew1.awsdns-01.com.", "ns-znew1.awsdns-01.org."))
	plans := w.planTeardown(time.Hour)
	times := map[string]time.Time{}
	w.aws.Intercept(func(call fakeaws.Call) fakeaws.Fault {
		times[call.Action] = time.Now()
		return fakeaws.None
	})
	plan.Apply(t.Context(), plans)
	signalled, deleted := times["route53:GetChange"], times["route53:DeleteHostedZone"]
	if p := plans[0]; !p.ZoneDeleted() || len(p.Warnings) > 0 || signalled.IsZero() || deleted.Sub(signalled) < time.Second {
		t.Errorf("deleted %v after the signal: %v, %q", deleted.Sub(signalled), p.Err, p.Warnings)
	}
}

// picky calls any batch with one name in it a conflict.
type picky struct{ dnsprovider.Provider }

func (p picky) Apply(ctx context.Context, zone dnsprovider.Zone, changes []dnsprovider.Change) (dnsprovider.Receipt, error) {
	if slices.ContainsFunc(changes, func(change dnsprovider.Change) bool { return change.Set().Name == "api.bad.z.test" }) {
		return dnsprovider.Receipt{}, dnsprovider.ErrConflict
	}
	return p.Provider.Apply(ctx, zone, changes)
}

func TestAConflictThatNoReadExplainsStopsOnlyItsOwnCluster(t *testing.T) {
	provider := picky{newWorld(t).provider}
	var clusters []plan.Cluster
	for _, name := range []string{"bad.z.test", "good.z.test"} {
		spec, err := cluster.New(name)
		if err != nil {
			t.Fatal(err)
		}
		clusters = append(clusters, plan.Cluster{Spec: spec, Provider: provider})
	}
	plans := plan.Make(t.Context(), clusters, plan.Options{})
	plan.Apply(t.Context(), plans)
	if plans[0].Err == nil || plans[1].Outcome() != plan.Done {
		t.Errorf("the bad cluster has %v, and the good one %v", plans[0].Err, plans[1].Err)
	}
}
