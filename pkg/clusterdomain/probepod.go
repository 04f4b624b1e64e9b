package clusterdomain

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	probeContainer = "probe"
	nobody         = 65534
)

// pod passes the restricted Pod Security level, and has the limits that a quota demands.
func (p probe) pod() *corev1.Pod {
	size := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("32Mi")}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: p.name,
			// A service mesh's sidecar would only slow the pod down.
			Labels:      map[string]string{"app.kubernetes.io/name": "dnsctl-probe", "sidecar.istio.io/inject": "false"},
			Annotations: map[string]string{"linkerd.io/inject": "disabled"},
		},
		Spec: corev1.PodSpec{
			RestartPolicy:                corev1.RestartPolicyNever,
			DNSPolicy:                    corev1.DNSClusterFirst,
			NodeSelector:                 map[string]string{corev1.LabelOSStable: string(corev1.Linux)},
			ActiveDeadlineSeconds:        new(int64(min(p.Timeout.Seconds()+1, math.MaxInt32))),
			AutomountServiceAccountToken: new(false),
			EnableServiceLinks:           new(false),
			SecurityContext: &corev1.PodSecurityContext{
				RunAsNonRoot:   new(true),
				RunAsUser:      new(int64(nobody)),
				SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
			Containers: []corev1.Container{{
				Name:      probeContainer,
				Image:     p.Image,
				Command:   []string{"cat", "/etc/resolv.conf"},
				Resources: corev1.ResourceRequirements{Requests: size, Limits: size},
				SecurityContext: &corev1.SecurityContext{
					AllowPrivilegeEscalation: new(false),
					ReadOnlyRootFilesystem:   new(true),
					Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
				},
			}},
		},
	}
}

// finished reports whether the pod's log is ready, and fails as soon as it is clear that it won't be.
func finished(pod *corev1.Pod) (bool, error) {
	// The container's state counts before the pod's phase, which an injected sidecar keeps at Running.
	state := containerState(pod)
	switch ended, waiting := state.Terminated, state.Waiting; {
	case ended != nil && ended.ExitCode == 0, pod.Status.Phase == corev1.PodSucceeded:
		return true, nil
	case ended != nil:
		return false, fmt.Errorf("the probe pod exited with %d (%s); its image must have cat",
			ended.ExitCode, reason(ended.Reason, ended.Message))
	case pod.Status.Phase == corev1.PodFailed:
		return false, fmt.Errorf("the probe pod failed: %s", reason(pod.Status.Reason, pod.Status.Message))
	case waiting != nil && isPullFailure(waiting.Reason):
		return false, fmt.Errorf(
			"the probe pod's image cannot be pulled (%s); choose one that the cluster can pull with --probe-image",
			reason(waiting.Reason, waiting.Message))
	case waiting != nil && strings.HasSuffix(waiting.Reason, "Error"):
		return false, fmt.Errorf("the probe pod cannot start: %s", reason(waiting.Reason, waiting.Message))
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable {
			return false, fmt.Errorf("the probe pod cannot be scheduled: %s", reason(condition.Reason, condition.Message))
		}
	}
	return false, nil
}

// describe says how far a pod that hasn't finished has come.
func describe(pod *corev1.Pod) string {
	if pod.Spec.NodeName == "" {
		return "no scheduler has given it a node"
	}
	state := fmt.Sprintf("it is %s on node %s", cmp.Or(pod.Status.Phase, corev1.PodPending), pod.Spec.NodeName)
	if waiting := containerState(pod).Waiting; waiting != nil {
		state += " (" + reason(waiting.Reason, waiting.Message) + ")"
	}
	return state
}

func containerState(pod *corev1.Pod) corev1.ContainerState {
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == probeContainer {
			return status.State
		}
	}
	return corev1.ContainerState{}
}

func reason(code, message string) string {
	return cmp.Or(strings.Trim(fmt.Sprintf("%s: %.300s", code, message), ": "), "no reason given")
}

func isPullFailure(reason string) bool {
	return slices.Contains([]string{"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName"}, reason)
}
