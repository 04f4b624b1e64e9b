package kubernetes

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/dnsctl/dnsctl/internal/service/kubeclient"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

const (
	deployment  = "Deployment"
	statefulSet = "StatefulSet"
	daemonSet   = "DaemonSet"
)

type workloadName struct{ kind, name string }

// parseWorkloadName takes the spellings that kubectl takes.
func parseWorkloadName(text string) (workloadName, error) {
	if text == "" {
		return workloadName{}, nil
	}
	kind, name, _ := strings.Cut(strings.ToLower(text), "/")
	kind = map[string]string{
		"deployment": deployment, "deployments": deployment, "deploy": deployment,
		"statefulset": statefulSet, "statefulsets": statefulSet, "sts": statefulSet,
		"daemonset": daemonSet, "daemonsets": daemonSet, "ds": daemonSet,
	}[strings.TrimSuffix(kind, ".apps")]
	if kind == "" || name == "" {
		return workloadName{}, fmt.Errorf("workload %.70q is not deployment/NAME, statefulset/NAME or daemonset/NAME", text)
	}
	return workloadName{kind, name}, nil
}

// workload is what dnsctl reads of a Deployment, StatefulSet or DaemonSet.
type workload struct {
	kind              string
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		rolloutSpec
		Template struct {
			Spec podSpec `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
	Status rolloutStatus `json:"status"`
}

type podSpec struct {
	Containers     []container `json:"containers"`
	InitContainers []container `json:"initContainers"`
	Volumes        []volume    `json:"volumes"`
}

type container struct {
	Name         string   `json:"name"`
	Image        string   `json:"image"`
	Command      []string `json:"command"`
	Args         []string `json:"args"`
	WorkingDir   string   `json:"workingDir"`
	VolumeMounts []mount  `json:"volumeMounts"`
}

type (
	volume = withUnknownFields[corev1.Volume]
	mount  = withUnknownFields[corev1.VolumeMount]
)

// withUnknownFields is written back as it was read, with the fields that this client does not know.
type withUnknownFields[T any] struct {
	known T
	raw   json.RawMessage
}

func (i *withUnknownFields[T]) UnmarshalJSON(data []byte) error {
	i.raw = slices.Clone(data)
	return json.Unmarshal(data, &i.known)
}

func (i withUnknownFields[T]) MarshalJSON() ([]byte, error) {
	if i.raw != nil {
		return i.raw, nil
	}
	return json.Marshal(i.known)
}

func (w *workload) String() string { return w.kind + " " + w.Namespace + "/" + w.Name }

func (w *workload) pod() podSpec { return w.Spec.Template.Spec }

func (p *Provider) workloads(kind string) kubeclient.Objects[workload] {
	return kubeclient.Apps[workload](p.client, strings.ToLower(kind)+"s", p.opts.Namespace)
}

func (p *Provider) workload(ctx context.Context, which workloadName) (*workload, error) {
	w, err := p.workloads(which.kind).Get(ctx, which.name)
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("there is no %s %s/%s; check workload= in the provider's URL", which.kind, p.opts.Namespace, which.name)
	}
	if err != nil {
		return nil, readError(err)
	}
	w.kind = which.kind
	return w, nil
}

// findWorkload returns the named workload, or else the only one that mounts the ConfigMap. If one
// of the likely kind does, the other kinds are not listed.
func (p *Provider) findWorkload(ctx context.Context, likely string) (*workload, error) {
	const fix = "name CoreDNS's with workload=KIND/NAME in the provider's URL"
	if p.named.name != "" {
		return p.workload(ctx, p.named)
	}
	var found []*workload
	var names []string
	kinds := []string{deployment, statefulSet, daemonSet}
	if likely != "" {
		kinds = []string{likely}
	}
	for _, kind := range kinds {
		all, err := p.workloads(kind).List(ctx, "")
		if err != nil {
			return nil, fmt.Errorf("%w; to need no list of workloads, %s", readError(err), fix)
		}
		for _, w := range all {
			w.kind = kind
			if len(w.pod().mounting(p.opts.ConfigMap)) > 0 {
				found, names = append(found, &w), append(names, strings.ToLower(kind)+"/"+w.Name)
			}
		}
	}
	switch len(found) {
	case 0:
		if likely != "" {
			return p.findWorkload(ctx, "")
		}
		return nil, fmt.Errorf("no Deployment, StatefulSet or DaemonSet mounts the ConfigMap %s/%s; "+
			"check the provider's URL and the kubeconfig's context",
			p.opts.Namespace, p.opts.ConfigMap)
	case 1:
		p.foundKind.Store(found[0].kind)
		return found[0], nil
	}
	return nil, errors.New(strings.Join(names, ", ") + " all mount the ConfigMap " + p.opts.ConfigMap + "; " + fix)
}

// mounts are the two lists of a pod template that dnsctl edits: its volumes, and CoreDNS's mounts.
type mounts struct {
	volumes []volume
	mounts  []mount
}

func (w *workload) mountsOf(container int) mounts {
	return mounts{w.pod().Volumes, w.pod().Containers[container].VolumeMounts}
}

// setMounts changes nothing else, and nothing at all if the workload's spec has changed since it was
// read. It does not go by the resourceVersion, which moves with the status all through a rollout.
func (p *Provider) setMounts(ctx context.Context, w *workload, container int, m mounts) error {
	op := func(name, path string, value any) map[string]any {
		return map[string]any{"op": name, "path": path, "value": value}
	}
	_, err := p.workloads(w.kind).Patch(ctx, w.Name, types.JSONPatchType, []map[string]any{
		op("test", "/metadata/uid", w.UID),
		op("test", "/metadata/generation", w.Generation),
		op("add", "/spec/template/spec/volumes", m.volumes),
		op("add", fmt.Sprintf("/spec/template/spec/containers/%d/volumeMounts", container), m.mounts),
	})
	if kubeclient.Code(err) != http.StatusUnprocessableEntity {
		return writeError(err)
	}
	// The API server answers a failed test as it does any invalid patch, so only a read tells them apart.
	now, readErr := p.workload(ctx, workloadName{w.kind, w.Name})
	if readErr == nil && (now.UID != w.UID || now.Generation != w.Generation) {
		return fmt.Errorf("%w: %s was edited meanwhile", dnsprovider.ErrConflict, w)
	}
	return errors.Join(err, readErr)
}
