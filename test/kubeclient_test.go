//go:build e2e

package test

import (
	"errors"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/dnsctl/dnsctl/internal/service/kubeclient"
	"github.com/dnsctl/dnsctl/test/harness"
)

func TestE2EKubeClient(t *testing.T) {
	k := harness.StartKubernetes(t, t.TempDir())
	user, ctx := k.NewUser(t), t.Context()
	config, err := kubeclient.Config(user.Kubeconfig, "")
	if err != nil {
		t.Fatal(err)
	}
	client, err := kubeclient.New(config)
	if err != nil {
		t.Fatal(err)
	}

	deployments := kubeclient.Apps[appsv1.Deployment](client, "deployments", "default")
	_, err = deployments.Get(ctx, "web")
	failure, ok := errors.AsType[*kubeclient.Error](err)
	if !ok || failure.Code != 403 || failure.Right.String() != "get deployments.apps in namespace default" {
		t.Fatalf("without the right: %v", err)
	}
	k.Grant(t, user, "default",
		harness.Rule("apps", "deployments", "get"), harness.Rule("", "configmaps", "create,list,update,patch,delete"))
	if _, err := deployments.Get(ctx, "web"); !apierrors.IsNotFound(err) {
		t.Fatalf("with the right: %v", err)
	}

	maps := kubeclient.Core[corev1.ConfigMap](client, "configmaps", "default")
	first, err := maps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "a", Labels: map[string]string{"mine": "yes"}}})
	if err != nil {
		t.Fatal(err)
	}
	k.Apply(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: default}}")
	if _, err := maps.Patch(ctx, "a", types.MergePatchType, map[string]any{"data": map[string]string{"k": "v"}}); err != nil {
		t.Fatal(err)
	}
	stalePatch := map[string]any{"metadata": map[string]string{"resourceVersion": first.ResourceVersion}}
	if _, err := maps.Patch(ctx, "a", types.MergePatchType, stalePatch); !apierrors.IsConflict(err) {
		t.Errorf("a stale patch: %v", err)
	}
	if mine, err := maps.List(ctx, "mine=yes"); err != nil || len(mine) != 1 || mine[0].Data["k"] != "v" {
		t.Errorf("listed %v, %v", mine, err)
	}
	stale := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: &first.ResourceVersion}}
	if err := maps.Delete(ctx, "a", stale); !apierrors.IsConflict(err) {
		t.Errorf("a stale delete: %v", err)
	}
	if err := maps.Delete(ctx, "a", metav1.DeleteOptions{}); err != nil {
		t.Error(err)
	}
	if left, err := maps.List(ctx, ""); err != nil || len(left) != 1 || left[0].Name != "b" {
		t.Errorf("left %v, %v", left, err)
	}
}
