package clusterdomain

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/dnsctl/dnsctl/internal/util/grace"
)

const (
	podsPath  = "/api/v1/namespaces/default/pods"
	createPod = "POST " + podsPath
	getPod    = "GET " + podsPath + "/{name}"
	deletePod = "DELETE " + podsPath + "/{name}"
)

// podAPI holds one pod, which has this status from its creation on.
func podAPI(status string) (api routes, exists *atomic.Bool) {
	exists = new(atomic.Bool)
	ifExists := func(handler http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if !exists.Load() {
				fails(apierrors.NewNotFound(schema.GroupResource{Resource: "pods"}, r.PathValue("name")))(w, r)
				return
			}
			handler(w, r)
		}
	}
	return routes{
		createPod: func(w http.ResponseWriter, r *http.Request) {
			exists.Store(r.FormValue("dryRun") == "")
			reply(w, http.StatusCreated, corev1.Pod{})
		},
		getPod: ifExists(serves("status: {" + status + "}")),
		getPod + "/log": ifExists(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintln(w, "search default.svc.k.example svc.k.example k.example")
		}),
		deletePod: ifExists(func(w http.ResponseWriter, r *http.Request) {
			var options metav1.DeleteOptions
			exists.Store(json.NewDecoder(r.Body).Decode(&options) != nil || len(options.DryRun) > 0)
			reply(w, http.StatusOK, corev1.Pod{})
		}),
	}, exists
}

func TestProbeRemovesItsPodHoweverItEnds(t *testing.T) {
	const exited = "error: exited with 128 (StartError); its image must have cat"
	container := func(state string) string { return "containerStatuses: [{name: probe, state: {" + state + "}}]" }
	for status, want := range map[string]string{
		"phase: Succeeded": "found k.example: the search line of a pod in namespace default ()",
		"phase: Running, " + container("terminated: {exitCode: 0}"):                  "found k.example",
		container("terminated: {exitCode: 128, reason: StartError}"):                 exited,
		container("waiting: {reason: ErrImagePull, message: not found}"):             "error: cannot be pulled (ErrImagePull: not found)",
		container("waiting: {reason: CreateContainerConfigError}"):                   "error: cannot start: CreateContainerConfigError",
		"phase: Failed, reason: Evicted":                                             "error: the probe pod failed: Evicted",
		"conditions: [{type: PodScheduled, reason: Unschedulable, message: taints}]": "error: cannot be scheduled: Unschedulable: taints",
		"phase: 7": "error: is malformed",
	} {
		api, exists := podAPI(status)
		expect(t.Context(), t, api.cluster(t, "").Probe(ProbeOptions{}), want)
		if exists.Load() {
			t.Errorf("%s: the pod is left", status)
		}
	}
	api, exists := podAPI("phase: Pending")
	expect(t.Context(), t, api.cluster(t, "").Probe(ProbeOptions{Timeout: time.Millisecond}), "error: did not finish within 1ms")
	if exists.Load() {
		t.Error("after the time-out the pod is left")
	}
}

func TestProbeRemovesAPodWhoseCreationWasInDoubt(t *testing.T) {
	for want, fault := range map[string]func(context.CancelCauseFunc, http.ResponseWriter, *http.Request){
		"error: interrupted": func(cancel context.CancelCauseFunc, w http.ResponseWriter, _ *http.Request) {
			cancel(errors.New("interrupted"))
			reply(w, http.StatusCreated, corev1.Pod{})
		},
		"error: cannot reach": func(context.CancelCauseFunc, http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"error: etcd is slow": func(_ context.CancelCauseFunc, w http.ResponseWriter, r *http.Request) {
			fails(apierrors.NewTimeoutError("etcd is slow", 0))(w, r)
		},
	} {
		ctx, cancel := context.WithCancelCause(t.Context())
		api, exists := podAPI("phase: Pending")
		create := api[createPod]
		api[createPod] = func(w http.ResponseWriter, r *http.Request) {
			create(httptest.NewRecorder(), r)
			fault(cancel, w, r)
		}
		expect(ctx, t, api.cluster(t, "").Probe(ProbeOptions{}), want)
		if exists.Load() {
			t.Errorf("%s: the pod is left", want)
		}
		cancel(nil)
	}
}

func TestProbeRetriesTheRemovalAndTellsIfItFails(t *testing.T) {
	for faults, want := range map[int32]string{
		1: "namespace default ()", 9: "remove it with: kubectl delete pod --namespace default dnsctl-probe-",
	} {
		api, exists := podAPI("phase: Succeeded")
		remove := api[deletePod]
		var tries atomic.Int32
		api[deletePod] = func(w http.ResponseWriter, r *http.Request) {
			if exists.Load() && tries.Add(1) <= faults {
				fails(apierrors.NewServiceUnavailable("restarting"))(w, r)
				return
			}
			remove(w, r)
		}
		expect(t.Context(), t, api.cluster(t, "").Probe(ProbeOptions{}), "found k.example: "+want)
		if exists.Load() != (faults > 1) {
			t.Errorf("after %d faults: the pod exists: %v", faults, exists.Load())
		}
	}
}

func TestAStoppedRunGivesUpARemovalThatHangs(t *testing.T) {
	run, stop := context.WithCancelCause(t.Context())
	run, release := grace.Share(run)
	defer release()
	api, exists := podAPI("phase: Succeeded")
	remove, ended := api[deletePod], make(chan struct{})
	defer close(ended)
	api[deletePod] = func(w http.ResponseWriter, r *http.Request) {
		if exists.Load() {
			stop(errors.New("interrupted"))
			<-ended
		}
		remove(w, r)
	}
	// The removal's own limit would be named in place of the interruption.
	expect(run, t, api.cluster(t, "").Probe(ProbeOptions{}), "found k.example: interrupted); remove it with: kubectl delete pod")
}

func TestProbeCreatesNoPodThatItCannotRemove(t *testing.T) {
	api, exists := podAPI("phase: Succeeded")
	api[deletePod] = denied()
	expect(t.Context(), t, api.cluster(t, "").Probe(ProbeOptions{}), "refused: missing the right to delete pods in namespace default ()")
	if exists.Load() {
		t.Error("a pod is left")
	}
}
