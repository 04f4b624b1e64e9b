package kubernetes

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
)

// rolloutSpec and rolloutStatus have the fields of all three kinds of workload.
type rolloutSpec struct {
	Replicas       int  `json:"replicas"`
	Paused         bool `json:"paused"`
	UpdateStrategy struct {
		Type          string `json:"type"`
		RollingUpdate struct {
			Partition int `json:"partition"`
		} `json:"rollingUpdate"`
	} `json:"updateStrategy"`
}

type rolloutStatus struct {
	ObservedGeneration     int64                        `json:"observedGeneration"`
	Replicas               int                          `json:"replicas"`
	UpdatedReplicas        int                          `json:"updatedReplicas"`
	AvailableReplicas      int                          `json:"availableReplicas"`
	DesiredNumberScheduled int                          `json:"desiredNumberScheduled"`
	UpdatedNumberScheduled int                          `json:"updatedNumberScheduled"`
	NumberAvailable        int                          `json:"numberAvailable"`
	Conditions             []appsv1.DeploymentCondition `json:"conditions"`
}

// heldBack says why a new template will not reach all pods by itself, or returns "".
func (w *workload) heldBack() string {
	switch strategy := w.Spec.UpdateStrategy; {
	case w.Spec.Paused:
		return "it is paused; kubectl rollout resume lets it go on"
	case strategy.Type == string(appsv1.OnDeleteDaemonSetStrategyType):
		return "its update strategy is OnDelete; delete its pods one at a time"
	case strategy.RollingUpdate.Partition > 0:
		return "its rolling update has a partition; lower that to 0"
	}
	return ""
}

func (w *workload) podCounts() (wanted, all, updated, available int) {
	status := w.Status
	if w.kind == daemonSet {
		return status.DesiredNumberScheduled, status.Replicas, status.UpdatedNumberScheduled, status.NumberAvailable
	}
	return w.Spec.Replicas, status.Replicas, status.UpdatedReplicas, status.AvailableReplicas
}

// isReplacingPods reports whether a rollout has pods still to start or to stop.
func (w *workload) isReplacingPods() bool {
	wanted, all, updated, _ := w.podCounts()
	return w.Status.ObservedGeneration < w.Generation || updated < wanted || all > updated
}

// rollout returns what is still to happen, which is "" once every pod is new and available.
func (w *workload) rollout() (string, error) {
	status := w.Status
	if status.ObservedGeneration < w.Generation {
		return "its controller has not seen the change", nil
	}
	for _, condition := range status.Conditions {
		if condition.Type == appsv1.DeploymentProgressing && condition.Reason == "ProgressDeadlineExceeded" {
			return "", fmt.Errorf("the rollout failed: %s", condition.Message)
		}
	}
	wanted, all, updated, available := w.podCounts()
	switch {
	case updated < wanted:
		return fmt.Sprintf("%d of %d pods are updated", updated, wanted), nil
	case all > updated:
		return fmt.Sprintf("%d of %d pods are old", all-updated, all), nil
	case available < wanted:
		return fmt.Sprintf("%d of %d pods are available", available, wanted), nil
	}
	return "", nil
}
