package clusterdomain

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/dnsctl/dnsctl/internal/service/kubeclient"
	"github.com/dnsctl/dnsctl/internal/util/grace"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/retry"
)

// The defaults of ProbeOptions.
const (
	DefaultProbeImage   = "busybox:1.36"
	DefaultProbeTimeout = 2 * time.Minute
)

const (
	pollInterval = 250 * time.Millisecond
	// writeTimeout bounds the creation and the removal of the pod, which outlast the context.
	writeTimeout = 20 * time.Second
)

var removalRetries = retry.Policy{Tries: 3, FirstPause: 2 * pollInterval, LongestPause: time.Second}

// ProbeOptions describe the probe pod. Each may be zero.
type ProbeOptions struct {
	// Image must have cat.
	Image string
	// Namespace defaults to "default".
	Namespace string
	Timeout   time.Duration
}

// Probe is the source "resolv-conf" for a cluster: the search line of a short-lived pod. It needs
// to create, get and delete pods and to get pods/log, and creates nothing unless it may do all
// four. It removes the pod before it returns, even if the context has ended.
func (c *Cluster) Probe(options ProbeOptions) Source {
	options.Image = cmp.Or(options.Image, DefaultProbeImage)
	options.Namespace = cmp.Or(options.Namespace, metav1.NamespaceDefault)
	options.Timeout = cmp.Or(options.Timeout, DefaultProbeTimeout)
	return Source{Name: resolvConfSource, cluster: c, Find: func(ctx context.Context) (Answer, error) {
		pods := kubeclient.Core[corev1.Pod](c.client, "pods", options.Namespace)
		p := probe{options, pods, "dnsctl-probe-" + strings.ToLower(rand.Text()[:10])}
		answer, err := p.run(ctx)
		return answer, asFault(err)
	}}
}

// probe is one pod's life. The name is chosen here, so that it is known even if a reply is lost.
type probe struct {
	ProbeOptions
	pods kubeclient.Objects[corev1.Pod]
	name string
}

func (p probe) run(ctx context.Context) (answer Answer, err error) {
	if err := p.checkRights(ctx); err != nil {
		return Answer{}, err
	}
	err = p.create(ctx)
	code := kubeclient.Code(err)
	if code >= http.StatusBadRequest && code < http.StatusInternalServerError && code != http.StatusConflict {
		return Answer{}, err
	}
	// After any other failure the pod may exist.
	defer func() {
		if err := p.remove(ctx); err != nil {
			answer.Warning = fmt.Sprintf("the probe pod may be left behind (%v); remove it with: kubectl delete pod --namespace %s %s",
				err, p.Namespace, p.name)
		}
	}()
	if err != nil {
		return Answer{}, err
	}
	if err := p.await(ctx); err != nil {
		return Answer{}, err
	}
	log, err := p.log(ctx)
	if err != nil {
		return Answer{}, err
	}
	return fromResolvConf("a pod in namespace "+p.Namespace, string(log)), nil
}

// checkRights tries each request on the pod before it exists: 404 means that it is allowed. So no
// pod is made that could not be read or removed, and all that is missing is named at once.
func (p probe) checkRights(ctx context.Context) error {
	_, getErr := p.pods.Get(ctx, p.name)
	if code := kubeclient.Code(getErr); getErr != nil && code != http.StatusForbidden && code != http.StatusNotFound {
		return getErr
	}
	deleteErr := p.pods.Delete(ctx, p.name, metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}})
	_, logErr := p.log(ctx)
	if err := errors.Join(getErr, deleteErr, logErr); len(missingRights(err)) > 0 {
		refusals := []error{p.pods.TryCreate(ctx, p.pod()), getErr, deleteErr, logErr}
		return errors.Join(lists.Filter(refusals, func(err error) bool { return len(missingRights(err)) > 0 })...)
	}
	if deleteErr != nil && !apierrors.IsNotFound(deleteErr) {
		return deleteErr
	}
	return context.Cause(ctx)
}

func (p probe) create(ctx context.Context) error {
	// A request that was cut off could still make the pod after its removal.
	ctx, cancel := grace.OutlastUpTo(ctx, writeTimeout)
	defer cancel()
	pod := p.pod()
	_, err := p.pods.Create(ctx, pod)
	if apierrors.IsForbidden(err) && len(missingRights(err)) == 0 {
		// OpenShift refuses a user id that it didn't choose, and fills in one that is left out.
		pod.Spec.SecurityContext.RunAsUser = nil
		_, err = p.pods.Create(ctx, pod)
	}
	return err
}

func (p probe) await(parent context.Context) error {
	ctx, cancel := context.WithTimeout(parent, p.Timeout)
	defer cancel()
	state := "it was not seen"
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		pod, err := p.pods.Get(ctx, p.name)
		switch {
		case err == nil:
			state = describe(pod)
			return finished(pod)
		case apierrors.IsNotFound(err):
			return false, errors.New("something else deleted the probe pod")
		case kubeclient.Code(err) >= http.StatusInternalServerError:
			state = err.Error()
			return false, nil
		}
		return false, err
	})
	switch {
	case err == nil || ctx.Err() == nil:
		return err
	case parent.Err() != nil:
		return context.Cause(parent)
	}
	return fmt.Errorf("the probe pod did not finish within %v: %s", p.Timeout, state)
}

func (p probe) log(ctx context.Context) ([]byte, error) {
	return p.pods.Read(ctx, p.name, "log", "", map[string]string{"container": probeContainer, "limitBytes": strconv.Itoa(maxResolvConf)})
}

func (p probe) remove(ctx context.Context) error {
	ctx, cancel := grace.OutlastUpTo(ctx, writeTimeout)
	defer cancel()
	return removalRetries.Do(ctx, func() (again bool, err error) {
		// With no grace period the object goes at once, even if its node is down.
		err = p.pods.Delete(ctx, p.name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))})
		if err == nil || apierrors.IsNotFound(err) {
			return false, nil
		}
		return true, err
	})
}
