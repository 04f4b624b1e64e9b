//go:build e2e

package test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/providertest"
	"github.com/dnsctl/dnsctl/test/harness"
)

const (
	k8sZone      = "dev.example.com"
	k8sAPI       = "api.c1.dev.example.com"
	k8sZoneMap   = "dnsctl-dev-example-com-c8d3dd10"
	importCustom = "import custom/*.server\n"
)

func addonManaged() map[string]string {
	return map[string]string{"addonmanager.kubernetes.io/mode": "Reconcile"}
}

func TestE2ECoreDNSInKubernetes(t *testing.T) {
	k := startK8sCluster(t)
	for name, run := range map[string]func(*testing.T, *k8sCluster){
		"conformance":                            k8sConforms,
		"a zone's life on each kind of workload": k8sLivesWholeLife,
		"a revert is noticed":                    k8sNoticesReverts,
		"what would break DNS is refused":        k8sRefuses,
		"a platform's Corefile is left alone":    k8sUsesCustom,
		"a run may stop at any write":            k8sSurvivesStops,
		"a failed rollout is undone":             k8sRestores,
		"zones that are gone are unmounted":      k8sCleansUp,
		"a zone that comes back stays served":    k8sSparesAZoneThatReturns,
		"lost zones are only stored again":       k8sStoresLostZonesAgain,
		"one zone costs little":                  k8sCostsLittleForOne,
		"many lost zones cost little":            k8sClearsManyLostZonesAtLittleCost,
		"a lost zone's block goes meanwhile":     k8sNoticesALostZoneClearedAway,
		"restored zones are delegated again":     k8sDelegatesRestoredZones,
		"a proxy's reply is no absent zone":      k8sDistrustsAProxy,
		"a block alone is not undone":            k8sKeepsABlockBesideAnUnhealthyPod,
		"a restore that hangs is given up":       k8sGivesUpARestoreThatHangs,
		"a stopped deletion of many stands":      k8sLetsAStoppedDeletionStand,
		"a lost label changes no layout":         k8sKeepsItsLayoutWithoutLabels,
		"zones are added at once":                k8sRaces,
		"many zones cost little":                 k8sCostsLittleForMany,
		"many zones are deleted at little cost":  k8sDeletesManyAtLittleCost,
		"a deletion of many meets another run":   k8sDeletionMeetsAnother,
		"two fleets are added at once":           k8sAddsFleetsAtOnce,
		"a batch meets another run":              k8sBatchMeetsAnother,
		"a batch may stop at any write":          k8sBatchSurvivesStops,
		"a batch is undone as one":               k8sRestoresABatch,
		"a batch undoes only its own changes":    k8sRestoresOverlappingBatches,
		"an unfinished batch is undone too":      k8sRestoresAnUnfinishedBatch,
		"a fleet needs no list or label":         k8sFleetNeedsNoListOrLabel,
		"a run that overfills a ConfigMap":       k8sRefusesAFullRun,
		"other blocks keep their names":          k8sRespectsOtherBlocks,
		"an installer is named":                  k8sNamesInstallers,
		"PTR records":                            k8sHoldsPointers,
		"kubeadm":                                k8sLivesWithKubeadm,
		"the least rights":                       k8sNeedsFewRights,
		"the stored format":                      k8sOpensFixture,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(t, k)
		})
	}
}

func (s *k8sInstallation) deleteZone() {
	s.Helper()
	if _, err := s.provider(nil).DeleteZone(s.Context(), dnsprovider.Zone{ID: k8sZone, Name: k8sZone}); err != nil {
		s.Fatal(err)
	}
}

func k8sConforms(t *testing.T, k *k8sCluster) {
	for name, tail := range map[string]string{"own ConfigMaps": "", "coredns-custom": importCustom} {
		t.Run(name, func(t *testing.T) {
			providertest.Run(t, func(t *testing.T) providertest.Store {
				s := k.install(t, "Deployment", tail, nil)
				provider := s.provider(nil)
				zone, err := provider.CreateZone(t.Context(), dnsprovider.NewZone{Name: k8sZone})
				if err == nil {
					_, err = provider.Serve(t.Context(), zone)
				}
				if err != nil {
					t.Fatal(err)
				}
				s.startPod()
				s.readyPods()
				served := func(t *testing.T, names []string, sets []dnsprovider.RecordSet) {
					s.layOut()
					harness.Served(s.addr)(t, names, sets)
				}
				// The imported ConfigMap is another name for the same store.
				same := s.provider(nil)
				if tail == importCustom {
					same = s.providerFor("coredns-custom", nil)
				}
				return providertest.Store{
					Provider: provider, Zone: zone, Served: served, SameStore: same, OtherStore: s.providerFor("other", nil),
				}
			})
		})
	}
}

func k8sLivesWholeLife(t *testing.T, k *k8sCluster) {
	for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet"} {
		t.Run(kind, func(t *testing.T) {
			s := k.install(t, kind, "# No final newline", nil)
			s.readyPods()
			start, sidecar := s.state(), s.workload().Spec.Template.Spec.Containers[0]
			mentions(t, s.run(2, k8sZone, "plan", "--detailed-exitcode"),
				"ConfigMap "+s.namespace+"/coredns, key Corefile:", "+ dev.example.com:",
				"+     file "+s.root+"/zones/dev.example.com/dev.example.com.zone {",
				kind+" "+s.namespace+"/coredns, container dns (restarts its pods):", "+ volume "+k8sZoneMap, "+ mount "+k8sZoneMap+" at ")
			s.isStill(start)

			// The command also waits for the answers, so a pod has to start while it runs.
			waited := make(chan harness.Result, 1)
			go func() {
				waited <- s.cli().Run(s.waiting("precreate", "c1."+k8sZone, "--dns-zone", k8sZone, "--create-zone")...)
			}()
			harness.Eventually(t, func() error {
				if !strings.Contains(s.configMaps()[k8sZoneMap][k8sZone+".zone"], k8sAPI) {
					return errors.New("the records, which come last, are not written")
				}
				return nil
			})
			pod := s.startPod()
			if result := <-waited; result.Code != 0 {
				t.Fatalf("%+v", result)
			}
			rolledOut := s.workload()
			status := rolledOut.Status
			if status.ObservedGeneration != 2 || !strings.HasPrefix(s.configMaps()["coredns"]["Corefile"], s.corefile) {
				t.Fatalf("after the wait the status is %+v, in %s", status, s.state())
			}
			if diff := cmp.Diff(sidecar, rolledOut.Spec.Template.Spec.Containers[0]); diff != "" {
				t.Errorf("the sidecar has changed:\n%s", diff)
			}
			harness.Answers(t, s.addr, k8sAPI, "A", "10 203.0.113.123")

			// One running pod sees each change, however soon it follows the last, with the serial ahead of the clock.
			const key = k8sZone + ".zone"
			s.setKey(k8sZoneMap, key,
				regexp.MustCompile(`hostmaster \d+`).ReplaceAllString(s.configMaps()[k8sZoneMap][key], "hostmaster 4000000000"))
			for i, address := range []string{"192.0.2.1", "192.0.2.2"} {
				s.run(0, k8sZone, "apply", "--yes", "--api-target", address)
				s.layOut()
				harness.Answers(t, s.addr, k8sAPI, "A", "60 "+address)
				mentions(t, s.configMaps()[k8sZoneMap][key], fmt.Sprint("hostmaster 400000000", i+1))
			}
			applied := s.state()
			mentions(t, s.run(0, k8sZone, "apply", "--yes", "--api-target=192.0.2.2"), "Nothing to do.")
			s.isStill(applied)
			s.url += "&plugins=log"
			mentions(t, s.run(0, k8sZone, "apply", "--yes", "--api-target=192.0.2.2"), "+     log")
			if generation := s.workload().Generation; generation != rolledOut.Generation {
				t.Errorf("changes to records and plugins made generation %d of %d", generation, rolledOut.Generation)
			}
			pod.Stop()

			_, err := s.provider(nil).DeleteZone(t.Context(), dnsprovider.Zone{ID: k8sZone, Name: k8sZone})
			mentions(t, fmt.Sprint(err), "it still holds")
			s.newPodAnswers(k8sAPI, "60 192.0.2.2")
			mentions(t, s.run(0, k8sZone, s.waiting("delete", "--yes", "--delete-zone")...),
				"- # dnsctl:begin "+k8sZone, "- volume "+k8sZoneMap)
			s.isStill(start)
			s.deleteZone()
			s.isStill(start)
		})
	}
}

func k8sNoticesReverts(t *testing.T, k *k8sCluster) {
	s := k.install(t, "Deployment", "", nil)
	template := s.workload().Spec.Template
	s.run(0, k8sZone, "precreate")
	harness.WriteFile(t, filepath.Join(s.root, "private.yaml"), fmt.Sprintf("{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, "+
		"metadata: {name: c2.%s}, spec: {zone: {name: %[1]s, private: true}, api: {target: 192.0.2.2}}}", k8sZone))
	s.cli().Exits(0, "apply", "-f", "private.yaml", "--yes")
	served := s.state()
	for shown, revert := range map[string]func(){
		"key Corefile:": func() { s.setKey("coredns", "Corefile", s.corefile) },
		"(restarts its pods):": func() {
			s.must(http.MethodPatch, s.workloadPath(), map[string]any{"spec": map[string]any{"template": template}})
		},
	} {
		revert()
		output := s.run(2, k8sZone, "plan", "--detailed-exitcode")
		if !strings.Contains(output, shown) || strings.Count(output, s.namespace) != 1 {
			t.Errorf("the plan should show only %q:\n%s", shown, output)
		}
		// No server can be asked about a private zone, so the pending step is what shows that it is not served.
		mentions(t, s.cli().Exits(3, "status", "-f", "private.yaml").Stdout, "is not set up to serve")
		mentions(t, s.cli().Exits(3, "validate", "-f", "private.yaml").Stdout, "is not set up to serve")
		s.run(0, k8sZone, "apply", "--yes")
		s.isStill(served)
		s.cli().Exits(0, "status", "-f", "private.yaml")
	}
	s.setKey("coredns", "Corefile", strings.Replace(s.corefile, "\treload\n", "", 1))
	mentions(t, s.run(0, k8sZone, "plan", "--api-target=192.0.2.1"), "the Corefile has no reload plugin")
}

func k8sRefuses(t *testing.T, k *k8sCluster) {
	for name, c := range map[string]struct {
		tail    string
		labels  map[string]string
		prepare func(*k8sInstallation)
		want    string
	}{
		"a second block": {"", nil, func(s *k8sInstallation) {
			s.setKey("coredns", "Corefile", s.corefile+"Dev.Example.Com."+strings.TrimPrefix(s.addr, "127.0.0.1")+" {\n}\n")
		}, "key Corefile: line 7: there is already a block"},
		"a second block in an import": {importCustom, addonManaged(), func(s *k8sInstallation) {
			k.Apply(s, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: coredns-custom, "+
				"namespace: %s}, data: {mine.server: '%s { }'}}",
				s.namespace, k8sZone+strings.TrimPrefix(s.addr, "127.0.0.1")))
		}, "key mine.server: line 1: there is already a block"},
		"an unpaired marker": {"# dnsctl:begin old.example.com\n", nil, nil, "put the missing one back"},
		"the cluster domain": {"", nil, func(s *k8sInstallation) {
			s.setKey("coredns", "Corefile", ".:53 {\n  kubernetes dev.example.com\n}\n")
		}, "would hide the cluster domain"},
		"a managed Corefile with no import": {"", addonManaged(), nil, "is managed by the add-on manager"},
		"an import of every file":           {"import custom/*\n", addonManaged(), nil, "would also take in the zone file"},
		"a full ConfigMap": {"", nil, func(s *k8sInstallation) {
			s.run(0, k8sZone, "precreate")
			const key = k8sZone + ".zone"
			s.setKey(k8sZoneMap, "notes", strings.Repeat("x", 1<<20-len(s.configMaps()[k8sZoneMap][key])))
		}, "Kubernetes allows 1048576"},
		"a restart onto a broken zone": {"", nil, func(s *k8sInstallation) {
			s.run(0, "other.example.com", "precreate")
			for name := range s.configMaps() {
				if name != "coredns" {
					s.setKey(name, "other.example.com.zone", "www A not-an-address\n")
				}
			}
		}, "does not start on a broken zone file"},
		"two workloads": {"", nil, func(s *k8sInstallation) {
			k.Apply(s, strings.NewReplacer("KIND", "DaemonSet", "NAMESPACE", s.namespace).Replace(k8sWorkload))
		}, "deployment/coredns, daemonset/coredns all mount"},
		"a wrong ConfigMap": {
			"", nil, func(s *k8sInstallation) {
				s.url = strings.Replace(s.url, "/coredns?", "/kube-dns?", 1)
			}, "mounts the ConfigMap dns-",
		},
		"a missing workload": {"", nil, func(s *k8sInstallation) {
			s.url += "&workload=deploy/dns"
			k.Grant(s, s.user, s.namespace, harness.Rule("apps", "deployments", "get"))
		}, "there is no Deployment dns-"},
		"a wrong key": {"", nil, func(s *k8sInstallation) { s.url += "&key=other" }, "would not read what dnsctl wrote"},
	} {
		t.Run(name, func(t *testing.T) {
			s := k.install(t, "Deployment", c.tail, c.labels)
			if c.prepare != nil {
				c.prepare(s)
			}
			start := s.state()
			mentions(t, s.run(1, k8sZone, "plan", "--api-target=192.0.2.1,192.0.2.2,192.0.2.3"), c.want)
			s.run(1, k8sZone, "apply", "--yes", "--api-target=192.0.2.1,192.0.2.2,192.0.2.3")
			s.isStill(start)
		})
	}
}

func k8sUsesCustom(t *testing.T, k *k8sCluster) {
	for name, c := range map[string]struct {
		labels          map[string]string
		named, existing string
	}{
		"AKS":                  {addonManaged(), "coredns", "{mine.server: '# Mine.'}"},
		"k3s":                  {map[string]string{"objectset.rio.cattle.io/hash": "abc"}, "coredns", ""},
		"coredns-custom named": {addonManaged(), "coredns-custom", ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := k.install(t, "Deployment", importCustom, c.labels)
			s.url = "coredns+k8s://" + s.namespace + "/" + c.named
			if c.existing != "" {
				k.Apply(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: coredns-custom, namespace: "+
					s.namespace+"}, data: "+c.existing+"}")
			}
			start, before := s.state(), s.configMaps()
			s.run(0, k8sZone, "apply", "--yes", "--api-target=192.0.2.1")
			after := s.configMaps()
			added := slices.DeleteFunc(slices.Sorted(maps.Keys(after["coredns-custom"])), func(key string) bool {
				return before["coredns-custom"][key] != ""
			})
			if len(after) != 2 || after["coredns"]["Corefile"] != s.corefile || s.workload().Generation != 1 ||
				!slices.Equal(added, []string{"dnsctl-dev.example.com.zone", "dnsctl.server"}) {
				t.Fatalf("dnsctl wrote more than its keys: %s", s.state())
			}
			s.newPodAnswers(k8sAPI, "60 192.0.2.1")
			mentions(t, harness.CLI{T: t, Env: s.user.Env()}.Exits(0, "zones", "--provider", s.url).Stdout, k8sZone)
			s.run(0, k8sZone, "delete", "--yes")
			s.deleteZone()
			s.isStill(start)
		})
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// k8sSurvivesStops lets each run make one write, and lose its reply.
func k8sSurvivesStops(t *testing.T, k *k8sCluster) {
	s := k.install(t, "Deployment", "", nil)
	start, zone := s.state(), dnsprovider.Zone{ID: k8sZone, Name: k8sZone}
	inSteps := func(work func(context.Context, zoneKeeper) error) (writes []string) {
		for range 10 {
			ctx, stop := context.WithCancel(t.Context())
			err := work(ctx, s.provider(func(next http.RoundTripper) http.RoundTripper {
				return roundTripper(func(request *http.Request) (*http.Response, error) {
					response, err := next.RoundTrip(request)
					if err != nil || request.Method == http.MethodGet || response.StatusCode == http.StatusConflict {
						return response, err
					}
					writes = append(writes, request.Method+" "+strings.Split(request.URL.Path, s.namespace+"/")[1])
					stop()
					return nil, errors.Join(errors.New("stopped"), response.Body.Close())
				})
			}))
			stop()
			if err == nil {
				return writes
			}
			if !errors.Is(err, dnsprovider.ErrUncertain) {
				t.Errorf("a run that stopped after %q got %v, want ErrUncertain", writes, err)
			}
			s.startPod().Stop()
		}
		t.Fatalf("no end after %q", writes)
		return nil
	}
	writes := inSteps(func(ctx context.Context, p zoneKeeper) (err error) {
		_, err = p.CreateZone(ctx, dnsprovider.NewZone{Name: k8sZone})
		if err == nil {
			_, err = p.Serve(ctx, zone)
		}
		return err
	})
	writes = append(writes, inSteps(func(ctx context.Context, p zoneKeeper) error { return failure(p.DeleteZone(ctx, zone)) })...)
	if diff := cmp.Diff([]string{
		"POST configmaps", "PATCH deployments/coredns", "PATCH configmaps/coredns",
		"PATCH configmaps/coredns", "PATCH deployments/coredns", "DELETE configmaps/" + k8sZoneMap,
	}, writes); diff != "" {
		t.Errorf("the writes (-want +got):\n%s", diff)
	}
	s.isStill(start)
}

type zoneKeeper interface {
	dnsprovider.ZoneCreator
	dnsprovider.ZoneServer
	dnsprovider.ZoneDeleter
}

// k8sRestores has no kubelet, so no pod ever becomes ready.
func k8sRestores(t *testing.T, k *k8sCluster) {
	s := k.install(t, "Deployment", "", nil)
	s.must(http.MethodPatch, s.workloadPath(), map[string]any{"spec": map[string]int{"progressDeadlineSeconds": 1}})
	template := s.workload().Spec.Template
	mentions(t, s.run(1, k8sZone, s.waiting("precreate")...), "the rollout failed", "are restored")
	if diff := cmp.Diff(template, s.workload().Spec.Template); diff != "" || s.configMaps()["coredns"]["Corefile"] != s.corefile {
		t.Fatalf("not restored: %s%s", diff, s.state())
	}

	// A wait that is cut short undoes a change too, and keeps what others did meanwhile.
	s.must(http.MethodPatch, s.workloadPath(), map[string]any{"spec": map[string]int{"progressDeadlineSeconds": 600}})
	provider, zone := s.provider(nil), dnsprovider.Zone{ID: k8sZone, Name: k8sZone}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	receipt, err := provider.Serve(t.Context(), zone)
	if err != nil {
		t.Fatal(err)
	}
	s.run(0, "other.example.com", "precreate")
	mentions(t, fmt.Sprint(provider.Wait(ended, zone, receipt)), "the rollout had not ended", "are restored")
	corefile := s.configMaps()["coredns"]["Corefile"]
	if strings.Contains(corefile, k8sZone) || len(s.workload().Spec.Template.Spec.Volumes) != 4 {
		t.Fatalf("not restored: %s", s.state())
	}
	s.newPodAnswers("api.c1.other.example.com", "10 203.0.113.123")

	s.run(0, k8sZone, "precreate")
	s.run(0, k8sZone, "delete", "--yes")
	served := s.state()
	receipt, err = provider.DeleteZone(t.Context(), zone)
	if err != nil {
		t.Fatal(err)
	}
	mentions(t, fmt.Sprint(provider.Wait(ended, zone, receipt)), "are restored")
	s.isStill(served)
}

func k8sCleansUp(t *testing.T, k *k8sCluster) {
	s := k.install(t, "Deployment", "", nil)
	s.run(0, "other.example.com", "precreate")
	want := s.state()
	s.run(0, k8sZone, "precreate")
	s.must(http.MethodDelete, s.configMapPath(k8sZoneMap), nil)
	s.newPodAnswers("api.c1.other.example.com", "10 203.0.113.123")
	mentions(t, s.run(0, "other.example.com", "apply", "--yes"), "- volume "+k8sZoneMap, "- # dnsctl:begin "+k8sZone)
	s.isStill(want)
}

func k8sRaces(t *testing.T, k *k8sCluster) {
	zones := []string{"a-b.example.com", "a.b-example.com", "a.b-example.com"}
	for i := range 14 {
		zones = append(zones, fmt.Sprintf("z%d.example.com", i))
	}
	for name, tail := range map[string]string{"own ConfigMaps": "", "coredns-custom": importCustom} {
		t.Run(name, func(t *testing.T) {
			s := k.install(t, "Deployment", tail, nil)
			var runs sync.WaitGroup
			for i, zone := range zones {
				runs.Go(func() {
					result := s.cli().Run("precreate", fmt.Sprintf("c%d.%s", i, zone), "--dns-zone", zone, "--create-zone")
					if result.Code != 0 {
						t.Errorf("%s: %+v", zone, result)
					}
				})
			}
			runs.Wait()
			if t.Failed() {
				return
			}
			s.startPod()
			for i, zone := range zones {
				harness.Answers(t, s.addr, fmt.Sprintf("api.c%d.%s", i, zone), "A", "10 203.0.113.123")
			}
			if listed := s.cli().Exits(0, "zones").Stdout; strings.Count(listed, "\n") != 1+16 {
				t.Errorf("zones lists\n%s", listed)
			}
		})
	}
}

func k8sNeedsFewRights(t *testing.T, k *k8sCluster) {
	s := k.install(t, "Deployment", "", nil)
	s.run(0, k8sZone, "precreate")
	s.user = k.NewUser(t)
	mentions(t, s.run(1, k8sZone, "plan"), "get configmaps in namespace "+s.namespace+" was denied")
	k.Grant(t, s.user, s.namespace, harness.Rule("", "configmaps", "get"))
	mentions(t, s.run(1, k8sZone, "plan"), "list deployments.apps", "workload=KIND/NAME")

	s.url += "&workload=deploy/coredns"
	k.Grant(t, s.user, s.namespace, harness.Rule("apps", "deployments", "get"))
	mentions(t, s.run(0, k8sZone, "plan", "--api-target=192.0.2.1", "-v", "2"), "kubernetes: GET "+k.URL+s.configMapPath(k8sZoneMap))
	mentions(t, s.run(1, k8sZone, "apply", "--yes", "--api-target=192.0.2.1"), "patch configmaps in namespace "+s.namespace+" was denied")
	records := harness.Rule("", "configmaps", "patch")
	records.ResourceNames = []string{k8sZoneMap}
	k.Grant(t, s.user, s.namespace, records)
	s.run(0, k8sZone, "apply", "--yes", "--api-target=192.0.2.1")
}

// k8sOpensFixture reads objects that a release wrote for examples/kubernetes.yaml.
func k8sOpensFixture(t *testing.T, k *k8sCluster) {
	for _, fixture := range []string{"k8s-v1.yaml", "k8s-custom-v1.yaml"} {
		s := k.install(t, "Deployment", "", nil)
		s.must(http.MethodDelete, s.workloadPath(), nil)
		k.Apply(t, strings.ReplaceAll(harness.ReadFile(t, "testdata/"+fixture), "kube-system", s.namespace))
		cli := harness.CLI{T: t, Env: s.user.Env()}
		example := []string{
			"-f", harness.Repo("examples/kubernetes.yaml"), "--provider=coredns+k8s://" + s.namespace + "/coredns?plugins=errors",
		}
		times := regexp.MustCompile(`hostmaster \d+|created=\S+`)
		stored := times.ReplaceAllString(s.state(), "")

		cli.Exits(0, append(example, "plan", "--detailed-exitcode")...)
		cli.Exits(0, append(example, "delete", "--yes")...)
		s.deleteZone()
		if strings.Contains(s.state(), "dnsctl") {
			t.Errorf("%s: something is left: %s", fixture, s.state())
		}
		cli.Exits(0, append(example, "apply", "--yes")...)
		if diff := cmp.Diff(stored, times.ReplaceAllString(s.state(), "")); diff != "" {
			t.Errorf("%s: the format has changed (-fixture +written):\n%s", fixture, diff)
		}
	}
}
