//go:build e2e

package test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	sharing "github.com/dnsctl/dnsctl/internal/util/snapshot"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/plan"
	"github.com/dnsctl/dnsctl/test/harness"
)

func numberedZones(from, to int) (zones []string) {
	for i := from; i < to; i++ {
		zones = append(zones, fmt.Sprintf("z%d.example.com", i))
	}
	return zones
}

// fleet writes a file with a cluster for each of these zones, which may be repeated.
func (s *k8sInstallation) fleet(name string, zones []string) string {
	var text strings.Builder
	for i, zone := range zones {
		fmt.Fprintf(&text, "---\n{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: %s%d.%s}, "+
			"spec: {zone: {name: %[3]s, create: true}, api: {target: 192.0.2.1}}}\n", name, i, zone)
	}
	harness.WriteFile(s, filepath.Join(s.root, name+".yaml"), text.String())
	return name + ".yaml"
}

// applyWithin requires that a fleet takes no more requests than this, and just so many restarts.
func (s *k8sInstallation) applyWithin(file string, requests int, restarts int64) {
	s.Helper()
	s.runWithin(requests, restarts, "apply", "-f", file)
}

func (s *k8sInstallation) runWithin(requests int, restarts int64, args ...string) {
	s.Helper()
	before := s.workload().Generation
	log := s.cli().Exits(0, append(args, "--yes", "-v=2")...).Stderr
	if got := strings.Count(log, "] kubernetes: "); got > requests || got == 0 {
		s.Errorf("%s took %d requests, want at most %d:\n%s", args, got, requests, log)
	}
	if got := s.workload().Generation - before; got != restarts {
		s.Errorf("%s restarted the pods %d times, want %d", args, got, restarts)
	}
}

func (s *k8sInstallation) servesFleet(name string, zones []string) {
	s.Helper()
	defer s.startPod().Stop()
	for i, zone := range zones {
		harness.Answers(s, s.addr, fmt.Sprintf("api.%s%d.%s", name, i, zone), "A", "60 192.0.2.1")
	}
}

func k8sCostsLittleForMany(t *testing.T, k *k8sCluster) {
	const n = 20
	for tail, restarts := range map[string]int64{"": 1, importCustom: 0} {
		s := k.install(t, "Deployment", tail, nil)
		template, first := s.workload().Spec.Template, s.fleet("a", numberedZones(0, n))
		s.applyWithin(first, 2*n+10, restarts)
		s.applyWithin(s.fleet("b", numberedZones(n, 2*n)), 2*n+10, restarts)
		s.applyWithin(first, 10, 0)
		s.applyWithin(s.fleet("c", slices.Repeat([]string{k8sZone}, 5*n)), 2+10, restarts)
		s.servesFleet("a", numberedZones(0, n))

		// An upgrade drops all the mounts, and the markers.
		s.must(http.MethodPatch, s.workloadPath(), map[string]any{"spec": map[string]any{"template": template}})
		s.setKey("coredns", "Corefile", strings.ReplaceAll(s.configMaps()["coredns"]["Corefile"], "dnsctl:", ""))
		s.applyWithin(first, 10, restarts)
		s.servesFleet("a", numberedZones(0, n))
	}
}

func k8sCostsLittleForOne(t *testing.T, k *k8sCluster) {
	s := k.install(t, "Deployment", "", nil)
	for others, requests := range []int{15, 18, 21, 14} {
		s.applyWithin(s.fleet("a", numberedZones(others, others+1)), requests, 1)
	}

	// An upgrade puts its own Corefile back, and leaves the mounts.
	s.setKey("coredns", "Corefile", s.corefile)
	added := numberedZones(4, 5)
	s.applyWithin(s.fleet("b", added), 14, 1)
	s.servesFleet("b", added)
}

func k8sDeletesManyAtLittleCost(t *testing.T, k *k8sCluster) {
	const n = 20
	for tail, restarts := range map[string]int64{"": 1, importCustom: 0} {
		s := k.install(t, "Deployment", tail, nil)
		template, file := s.workload().Spec.Template, s.fleet("a", numberedZones(0, n))
		s.applyWithin(file, 2*n+10, restarts)
		s.runWithin(3*n+20, restarts, "delete", "--delete-zone", "-f", file)
		if zones := got(s.provider(nil).Zones(t.Context(), dnsprovider.ZoneQuery{})); len(zones) > 0 {
			t.Errorf("these are left: %+v", zones)
		}
		if tail == "" {
			s.servesAsAtFirst(template)
		}
	}
}

// k8sDeletionMeetsAnother lets another run write to one zone after a batch has taken all the blocks out.
func k8sDeletionMeetsAnother(t *testing.T, k *k8sCluster) {
	s := k.install(t, "Deployment", "", nil)
	other := s.provider(nil)
	zones := lists.Map(other.SetUpZones(t.Context(), setUps(numberedZones(0, 3))),
		func(result dnsprovider.ZoneSetUpResult) dnsprovider.Zone { return result.Zone })
	template, corefile := s.workload().Spec.Template, s.configMaps()["coredns"]["Corefile"]
	var once sync.Once
	provider := s.provider(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			if request.Method == http.MethodDelete {
				api := dnsprovider.RecordSet{Name: "api." + zones[1].Name, Type: "A", TTL: 60, Values: []string{"192.0.2.1"}}
				once.Do(func() { got(other.Apply(t.Context(), zones[1], []dnsprovider.Change{{New: &api}})) })
			}
			return next.RoundTrip(request)
		})
	})
	results := provider.DeleteZones(t.Context(), zones)
	mentions(t, fmt.Sprint(results[1].Err), "still holds")
	if errors.Join(results[0].Err, results[2].Err) != nil || errors.Is(results[1].Err, dnsprovider.ErrUncertain) {
		t.Fatalf("got %+v", results)
	}
	lacks := got(other.PlanServing(t.Context(), zones[1].Name, true))
	if len(lacks) > 0 || strings.Count(s.configMaps()["coredns"]["Corefile"], "dnsctl:begin") != 1 {
		t.Fatalf("just the zone in use should be served: %s", s.state())
	}

	// No pod ever becomes ready, so the two others come back.
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	mentions(t, fmt.Sprint(provider.Wait(ctx, zones[0], results[0].Receipt)), "are restored, and the 2 zones are kept")
	s.corefile = corefile
	s.servesAsAtFirst(template)
	if left := got(other.Zones(t.Context(), dnsprovider.ZoneQuery{})); len(left) != len(zones) {
		t.Errorf("the zones are %+v", left)
	}
}

func k8sAddsFleetsAtOnce(t *testing.T, k *k8sCluster) {
	fleets := map[string][]string{"a": numberedZones(0, 10), "b": numberedZones(5, 15)}
	for _, tail := range []string{"", importCustom} {
		s := k.install(t, "Deployment", tail, nil)
		var runs sync.WaitGroup
		for name, zones := range fleets {
			file := s.fleet(name, zones)
			runs.Go(func() {
				if result := s.cli().Run("apply", "--yes", "-f", file); result.Code != 0 {
					t.Errorf("%s: %+v", file, result)
				}
			})
		}
		runs.Wait()
		if restarts := s.workload().Generation - 1; restarts > 2 {
			t.Errorf("two runs restarted the pods %d times", restarts)
		}
		for name, zones := range fleets {
			s.servesFleet(name, zones)
			s.cli().Exits(0, "plan", "--detailed-exitcode", "-f", name+".yaml")
		}
	}
}

func setUps(zones []string) []dnsprovider.ZoneSetUp {
	return lists.Map(zones, func(zone string) dnsprovider.ZoneSetUp {
		return dnsprovider.ZoneSetUp{Zone: dnsprovider.NewZone{Name: zone}, Create: true, Serve: true}
	})
}

// k8sBatchMeetsAnother lets another run add a zone just before each of a batch's writes to the shared objects.
func k8sBatchMeetsAnother(t *testing.T, k *k8sCluster) {
	s := k.install(t, "Deployment", "", nil)
	others := map[string]string{"deployments": "m.example.com", "configmaps": "n.example.com"}
	provider := s.provider(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			if kind := path.Base(path.Dir(request.URL.Path)); request.Method == http.MethodPatch && others[kind] != "" {
				if result := s.provider(nil).SetUpZones(t.Context(), setUps([]string{others[kind]}))[0]; result.Err != nil {
					t.Error(result.Err)
				}
				delete(others, kind)
			}
			return next.RoundTrip(request)
		})
	})
	// This plan's first reading is older than every zone.
	planning, planner := sharing.New(t.Context(), 2), s.provider(nil)
	got(planner.Zones(planning, dnsprovider.ZoneQuery{Name: k8sZone}))

	zones := numberedZones(0, 3)
	results := provider.SetUpZones(t.Context(), setUps(append(zones, "cluster.local")))
	mentions(t, fmt.Sprint(results[3].Err), "would hide the cluster domain")
	if errors.Is(results[3].Err, dnsprovider.ErrUncertain) || results[3].Receipt.ID != "" {
		t.Errorf("a zone that was left out shares in the others' writes: %+v", results[3])
	}
	for _, zone := range append(zones, "m.example.com", "n.example.com") {
		if changes := got(provider.PlanServing(t.Context(), zone, true)); len(changes) > 0 {
			t.Errorf("%s lacks %+v, after %+v", zone, changes, results)
		}
	}
	if changes := fmt.Sprint(got(planner.PlanServing(planning, k8sZone, true))); strings.Contains(changes, "- volume") {
		t.Errorf("a plan takes another run's zones for gone: %s", changes)
	}

	// The batch's own copy of a zone is out of date once someone else has written to it.
	api := []dnsprovider.Change{{New: &dnsprovider.RecordSet{Name: "api." + zones[0], Type: "A", TTL: 60, Values: []string{"192.0.2.1"}}}}
	got(planner.Apply(planning, results[0].Zone, api))
	if _, err := provider.Apply(t.Context(), results[0].Zone, api); !errors.Is(err, dnsprovider.ErrConflict) {
		t.Errorf("a second write of one set got %v", err)
	}
}

// k8sBatchSurvivesStops loses the reply to each run's first write, and stops it there.
func k8sBatchSurvivesStops(t *testing.T, k *k8sCluster) {
	s, zones := k.install(t, "Deployment", "", nil), numberedZones(0, 3)
	var mu sync.Mutex
	var writes []string
	for isDone := false; !isDone && len(writes) < 20; s.startPod().Stop() {
		ctx, stop := context.WithCancel(t.Context())
		results := s.provider(func(next http.RoundTripper) http.RoundTripper {
			return roundTripper(func(request *http.Request) (*http.Response, error) {
				mu.Lock()
				defer mu.Unlock()
				if ctx.Err() != nil {
					return nil, ctx.Err()
				}
				response, err := next.RoundTrip(request)
				if err != nil || request.Method == http.MethodGet {
					return response, err
				}
				writes = append(writes, strings.Split(request.URL.Path, s.namespace+"/")[1])
				stop()
				return nil, errors.Join(errors.New("stopped"), response.Body.Close())
			})
		}).SetUpZones(ctx, setUps(zones))
		isDone = ctx.Err() == nil
		stop()
		isInDoubt := func(result dnsprovider.ZoneSetUpResult) bool { return errors.Is(result.Err, dnsprovider.ErrUncertain) }
		if slices.ContainsFunc(results, isInDoubt) == isDone {
			t.Fatalf("after %q the results are %+v", writes, results)
		}
	}
	if got, want := fmt.Sprint(writes), "[configmaps configmaps configmaps deployments/coredns configmaps/coredns]"; got != want {
		t.Errorf("the writes are %s, want %s", got, want)
	}
}

// k8sRestoresABatch has no kubelet, so no pod ever becomes ready.
func k8sRestoresABatch(t *testing.T, k *k8sCluster) {
	s := k.install(t, "Deployment", "", nil)
	provider := s.provider(nil)
	results := provider.SetUpZones(t.Context(), setUps(numberedZones(0, 3)))
	s.run(0, k8sZone, "precreate")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	mentions(t, fmt.Sprint(provider.Wait(ctx, results[0].Zone, results[0].Receipt)), "are restored, and the 3 zones are kept")
	s.readyPods()
	mentions(t, fmt.Sprint(provider.Wait(t.Context(), results[1].Zone, results[1].Receipt)), "are restored")
	if strings.Count(s.configMaps()["coredns"]["Corefile"], "dnsctl:begin") != 1 || len(s.workload().Spec.Template.Spec.Volumes) != 4 {
		t.Fatalf("not restored: %s", s.state())
	}
	s.newPodAnswers(k8sAPI, "10 203.0.113.123")
}

// k8sRestoresOverlappingBatches has two runs wait for one rollout, which never ends.
func k8sRestoresOverlappingBatches(t *testing.T, k *k8sCluster) {
	s := k.install(t, "Deployment", "", nil)
	provider, template := s.provider(nil), s.workload().Spec.Template
	first := provider.SetUpZones(t.Context(), setUps(numberedZones(0, 3)))[0]
	second := provider.SetUpZones(t.Context(), setUps(numberedZones(1, 5)))[3]
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, result := range []dnsprovider.ZoneSetUpResult{first, second} {
		mentions(t, fmt.Sprint(provider.Wait(ctx, result.Zone, result.Receipt)), "are restored")
	}
	s.servesAsAtFirst(template)
}

func (s *k8sInstallation) servesAsAtFirst(template corev1.PodTemplateSpec) {
	s.Helper()
	if diff := cmp.Diff(s.corefile, s.configMaps()["coredns"]["Corefile"]) + cmp.Diff(template, s.workload().Spec.Template); diff != "" {
		s.Errorf("not restored (-want +got):\n%s", diff)
	}
}

// k8sRestoresAnUnfinishedBatch ends a batch after its mounts, so that the blocks are written zone by zone.
func k8sRestoresAnUnfinishedBatch(t *testing.T, k *k8sCluster) {
	s := k.install(t, "Deployment", "", nil)
	template := s.workload().Spec.Template
	var isMounted, hasFailed atomic.Bool
	provider := s.provider(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			if isMounted.Load() && !hasFailed.Swap(true) {
				return nil, errors.New("a read failed")
			}
			response, err := next.RoundTrip(request)
			if err == nil && request.Method == http.MethodPatch && !isMounted.Swap(true) {
				return nil, errors.Join(errors.New("the reply was lost"), response.Body.Close())
			}
			return response, err
		})
	})
	specs, _, err := cluster.Load([]string{filepath.Join(s.root, s.fleet("a", numberedZones(0, 3)))}, nil)
	if err != nil {
		t.Fatal(err)
	}
	clusters := lists.Map(specs, func(spec cluster.Spec) plan.Cluster { return plan.Cluster{Spec: spec, Provider: provider} })
	plans := plan.Make(t.Context(), clusters, plan.Options{Goal: plan.Converge})
	plan.Apply(t.Context(), plans)
	s.cli().Exits(0, "plan", "--detailed-exitcode", "-f", "a.yaml")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, err := range plan.Wait(ctx, plans) {
		mentions(t, fmt.Sprint(err), "are restored")
	}
	s.servesAsAtFirst(template)
}

func k8sFleetNeedsNoListOrLabel(t *testing.T, k *k8sCluster) {
	s, zones := k.install(t, "Deployment", "", nil), []string{k8sZone, "a.example.com", "b.example.com"}
	lister, file := s.user, s.fleet("a", zones)
	s.user, s.url = k.NewUser(t), s.url+"&workload=deploy/coredns"
	for _, verb := range []string{"get", "create", "patch"} {
		k.Grant(t, s.user, s.namespace, harness.Rule("", "configmaps", verb), harness.Rule("apps", "deployments", verb))
	}
	s.applyWithin(file, 30, 1)
	s.servesFleet("a", zones)

	s.user = lister
	s.must(http.MethodPatch, s.configMapPath(k8sZoneMap), map[string]any{"metadata": map[string]any{"labels": nil}})
	s.cli().Exits(0, "plan", "--detailed-exitcode", "-f", file)
}
