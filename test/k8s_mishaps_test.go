//go:build e2e

package test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/dnsctl/dnsctl/internal/util/grace"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/plan"
	"github.com/dnsctl/dnsctl/test/harness"
)

// k8sSparesAZoneThatReturns lets another run store a zone again, just before this one clears its block and mount away.
func k8sSparesAZoneThatReturns(t *testing.T, k *k8sCluster) {
	t.Run("read by itself", func(t *testing.T) { sparesAZoneThatReturns(t, k, numberedZones(0, 1)) })
	t.Run("listed", func(t *testing.T) { sparesAZoneThatReturns(t, k, numberedZones(0, 2)) })
}

func sparesAZoneThatReturns(t *testing.T, k *k8sCluster, newZones []string) {
	s := k.install(t, "Deployment", "", nil)
	s.run(0, k8sZone, "precreate")
	s.must(http.MethodDelete, s.configMapPath(k8sZoneMap), nil)
	var once sync.Once
	provider := s.provider(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			if request.Method == http.MethodPatch {
				once.Do(func() { s.run(0, k8sZone, "precreate") })
			}
			return next.RoundTrip(request)
		})
	})
	for _, added := range provider.SetUpZones(t.Context(), setUps(newZones)) {
		if added.Err != nil {
			t.Fatal(added.Err)
		}
	}
	for _, zone := range append(newZones, k8sZone) {
		if lacks := got(provider.PlanServing(t.Context(), zone, true)); len(lacks) > 0 {
			t.Errorf("%s lacks %+v", zone, lacks)
		}
	}
}

func k8sStoresLostZonesAgain(t *testing.T, k *k8sCluster) {
	s, zones := k.install(t, "Deployment", "", nil), numberedZones(0, 5)
	file := s.fleet("a", zones)
	s.applyWithin(file, 2*len(zones)+10, 1)
	s.loseZones()
	if planned := s.cli().Exits(0, "plan", "-f", file).Stdout; strings.Contains(planned, "- # dnsctl:begin") {
		t.Errorf("the plan removes blocks that the run needs:\n%s", planned)
	}
	s.applyWithin(file, 2*len(zones)+14, 0)
	s.servesFleet("a", zones)
}

func k8sClearsManyLostZonesAtLittleCost(t *testing.T, k *k8sCluster) {
	s, lost, added := k.install(t, "Deployment", "", nil), numberedZones(0, 20), numberedZones(20, 25)
	s.applyWithin(s.fleet("a", lost), 2*len(lost)+10, 1)
	s.loseZones()
	s.applyWithin(s.fleet("b", added), 2*len(added)+14, 1)
	if blocks := strings.Count(s.configMaps()["coredns"]["Corefile"], "# dnsctl:begin"); blocks != len(added) {
		t.Errorf("the Corefile has %d blocks, want %d", blocks, len(added))
	}
	s.servesFleet("b", added)
}

func (s *k8sInstallation) loseZones() {
	s.Helper()
	s.must(http.MethodDelete, s.configMapPath("")+"?labelSelector=app.kubernetes.io/managed-by=dnsctl", nil)
}

func k8sDistrustsAProxy(t *testing.T, k *k8sCluster) {
	s := k.install(t, "Deployment", "", nil)
	s.run(0, k8sZone, "precreate")
	for code, body := range map[int]string{http.StatusNotFound: "<html>Not Found</html>", http.StatusOK: "{}"} {
		provider := s.provider(func(next http.RoundTripper) http.RoundTripper {
			return roundTripper(func(request *http.Request) (*http.Response, error) {
				if strings.HasSuffix(request.URL.Path, k8sZoneMap) {
					return &http.Response{StatusCode: code, Body: io.NopCloser(strings.NewReader(body)), Request: request}, nil
				}
				return next.RoundTrip(request)
			})
		})
		if changes, err := provider.PlanServing(t.Context(), "other.example.com", true); err == nil {
			t.Errorf("after a reply of %d, got %+v", code, changes)
		}
	}
}

// k8sKeepsABlockBesideAnUnhealthyPod has no kubelet, so no pod ever becomes ready.
func k8sKeepsABlockBesideAnUnhealthyPod(t *testing.T, k *k8sCluster) {
	s := k.install(t, "Deployment", "", nil)
	// This strategy replaces all pods without waiting for any.
	recreate := map[string]any{"type": "Recreate", "rollingUpdate": nil}
	s.must(http.MethodPatch, s.workloadPath(), map[string]any{"spec": map[string]any{"strategy": recreate}})
	s.run(0, k8sZone, "precreate")
	harness.Eventually(t, s.hasOnlyNewPods)
	s.setKey("coredns", "Corefile", s.corefile)

	provider, zone := s.provider(nil), dnsprovider.Zone{ID: k8sZone, Name: k8sZone}
	receipt := got(provider.Serve(t.Context(), zone))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := provider.Wait(ended, zone, receipt); err != nil {
		t.Error(err)
	}
	mentions(t, s.configMaps()["coredns"]["Corefile"], "# dnsctl:begin "+k8sZone)
}

// k8sGivesUpARestoreThatHangs stops the run while the API server answers nothing.
func k8sGivesUpARestoreThatHangs(t *testing.T, k *k8sCluster) {
	s := k.install(t, "Deployment", "", nil)
	var hangs atomic.Bool
	provider := s.provider(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			if hangs.Load() {
				<-request.Context().Done()
			}
			return next.RoundTrip(request)
		})
	})
	zone := got(provider.CreateZone(t.Context(), dnsprovider.NewZone{Name: k8sZone}))
	receipt := got(provider.Serve(t.Context(), zone))

	run, stop := context.WithCancelCause(t.Context())
	run, release := grace.Share(run)
	defer release()
	hangs.Store(true)
	stop(errors.New("interrupted"))
	// The restore's own limit would be named in place of the interruption.
	mentions(t, fmt.Sprint(provider.Wait(run, zone, receipt)), "restoring failed too", "interrupted", "check cluster DNS now")
}

// k8sLetsAStoppedDeletionStand has no kubelet, so the rollout does not end before the run is stopped.
func k8sLetsAStoppedDeletionStand(t *testing.T, k *k8sCluster) {
	s := k.install(t, "Deployment", "", nil)
	file := s.fleet("a", numberedZones(0, 6))
	s.cli().Exits(0, "apply", "--yes", "-f", file)
	deleting := s.cli().Background(s.waiting("delete", "--delete-zone", "--yes", "-f", file)...)
	deleting.Says("waiting for the provider")
	deleting.Signal(os.Interrupt)
	deleting.Exits(1)
	mentions(t, deleting.Output(), "nothing is undone, as there is no time to bring 6 zones back")
	if left := s.configMaps(); len(left) != 1 || left["coredns"]["Corefile"] != s.corefile {
		t.Errorf("it left %v", left)
	}
}

func (s *k8sInstallation) hasOnlyNewPods() error {
	w := s.workload()
	wanted, status := *w.Spec.Replicas, w.Status
	if status.ObservedGeneration < w.Generation || status.UpdatedReplicas != wanted || status.Replicas != wanted {
		return fmt.Errorf("the status is %+v", status)
	}
	return nil
}

func k8sKeepsItsLayoutWithoutLabels(t *testing.T, k *k8sCluster) {
	s := k.install(t, "Deployment", "", nil)
	s.run(0, k8sZone, "precreate")
	s.setKey("coredns", "Corefile", importCustom+s.configMaps()["coredns"]["Corefile"])
	s.must(http.MethodPatch, s.configMapPath(k8sZoneMap), map[string]any{"metadata": map[string]any{"labels": nil}})
	s.run(0, k8sZone, "plan", "--detailed-exitcode")
}

// k8sNoticesALostZoneClearedAway plans to store a lost zone again, and then lets another run clear its block and mount away.
func k8sNoticesALostZoneClearedAway(t *testing.T, k *k8sCluster) {
	s := k.install(t, "Deployment", "", nil)
	zones := numberedZones(0, 2)
	file := s.fleet("a", zones)
	s.cli().Exits(0, "apply", "--yes", "-f", file)
	s.loseZones()
	s.cli().Exits(0, "plan", "-f", file, "--out", "plan.json")
	plans := s.plans(s.provider(nil), file)
	s.run(0, k8sZone, "precreate")

	cleared := s.state()
	if result := s.cli().Run("apply", "--yes", "--plan", "plan.json"); result.Code != 3 || s.state() != cleared {
		t.Errorf("the saved plan is stale, and should write nothing: %+v", result)
	}
	plan.Apply(t.Context(), plans)
	for _, p := range plans {
		if p.Outcome() != plan.Unmet {
			t.Errorf("%s is not served, and its outcome is %q: %v", p.Spec.Name, p.Outcome(), p.Err)
		}
	}
	s.cli().Exits(0, "apply", "--yes", "-f", file)
	s.servesFleet("a", zones)
}

func (s *k8sInstallation) plans(provider dnsprovider.Provider, file string) []*plan.Plan {
	s.Helper()
	specs, _, err := cluster.Load([]string{filepath.Join(s.root, file)}, nil)
	if err != nil {
		s.Fatal(err)
	}
	clusters := lists.Map(specs, func(spec cluster.Spec) plan.Cluster { return plan.Cluster{Spec: spec, Provider: provider} })
	return plan.Make(s.Context(), clusters, plan.Options{Goal: plan.Converge})
}

// k8sDelegatesRestoredZones has no kubelet, so the rollout of a deletion never ends, and is undone.
func k8sDelegatesRestoredZones(t *testing.T, k *k8sCluster) {
	s, zones := k.install(t, "Deployment", "", nil), numberedZones(0, 2)
	parent, file := filepath.Join(s.root, "parent", "example.com.zone"), filepath.Join(s.root, s.fleet("a", zones))
	harness.WriteFile(t, parent, "@ 60 SOA ns host 1 1 1 1 1\n@ 60 NS ns.example.net.\n")
	harness.WriteFile(t, file, strings.ReplaceAll(harness.ReadFile(t, file), "true", "true, nameServers: {ns.example.net: []}"))
	args := []string{"--yes", "-f", file, "--delegate=coredns+file://parent"}
	s.cli().Exits(0, append([]string{"apply"}, args...)...)

	remove := append([]string{"delete", "--delete-zone"}, args...)
	result := s.cli().Exits(1, append(s.waiting(remove...), "--wait=1s", "--out=record.json")...)
	mentions(t, result.Stderr, "zones are kept", "NS set is back in example.com")
	for _, zone := range zones {
		mentions(t, harness.ReadFile(t, parent), "\n"+zone+".\t")
	}
	if record := harness.ReadFile(t, filepath.Join(s.root, "record.json")); strings.Contains(record, `"delete-zone"`) {
		t.Errorf("the record has a zone as deleted:\n%s", record)
	}
	s.cli().Exits(0, remove...)
	if left := harness.ReadFile(t, parent); strings.Contains(left, zones[0]) {
		t.Errorf("the next run left\n%s", left)
	}

	// The parent breaks while the rollout is watched.
	s.cli().Exits(0, append([]string{"apply"}, args...)...)
	ended := make(chan harness.Result, 1)
	go func() { ended <- s.cli().Run(append(s.waiting(remove...), "--wait=4s", "--out=again.json")...) }()
	harness.Eventually(t, func() error {
		if record, err := os.ReadFile(filepath.Join(s.root, "again.json")); !strings.Contains(string(record), `"delete-zone"`) {
			return errors.Join(errors.New("the record, which comes before the wait, has no deletion"), err)
		}
		return nil
	})
	harness.WriteFile(t, parent, "www A not-an-address\n")
	if result = <-ended; result.Code != 3 {
		t.Errorf("%+v", result)
	}
	mentions(t, result.Stdout, "have come apart", zones[1]+". 300 IN NS ns.example.net.")
}
