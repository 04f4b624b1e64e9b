package clusterdomain

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/dnsctl/dnsctl/internal/service/kubeclient"
)

const (
	maxNodes = 5
	// nodeTimeout is short because the API server waits long for a node that is down.
	nodeTimeout = 8 * time.Second
	nodesAPage  = 50
)

// Kubelet is the source "kubelet": clusterDomain in the running configuration of a node's kubelet.
// It tries up to five nodes, Ready ones first. It needs to list nodes and to get nodes/proxy.
func (c *Cluster) Kubelet() Source {
	return Source{Name: "kubelet", cluster: c, Find: c.askKubelets}
}

func (c *Cluster) askKubelets(ctx context.Context) (Answer, error) {
	nodes := kubeclient.Core[corev1.Node](c.client, "nodes", "")
	names, err := nodesToAsk(ctx, nodes)
	if len(missingRights(err)) > 0 {
		// Name both rights at once. The authorizer answers before the node is looked up.
		_, proxyErr := configzDomain(ctx, nodes, "dnsctl-no-such-node")
		return Answer{}, errors.Join(err, proxyErr)
	}
	if err != nil {
		return Answer{}, asFault(err)
	}
	if len(names) == 0 {
		return Answer{Detail: "the cluster has no nodes"}, nil
	}
	var faults []string
	for _, name := range names {
		switch domain, err := configzDomain(ctx, nodes, name); {
		case len(missingRights(err)) > 0 || ctx.Err() != nil:
			return Answer{}, errors.Join(err, context.Cause(ctx))
		case err != nil:
			faults = append(faults, fmt.Sprintf("node %s: %v", name, err))
		case domain != "":
			return Answer{Domain: domain, Detail: "the kubelet of node " + name}, nil
		}
	}
	if len(faults) > 0 {
		return Answer{}, errors.New(strings.Join(faults, "; "))
	}
	return Answer{Detail: "no clusterDomain is set on the kubelet of " + strings.Join(names, ", ")}, nil
}

// nodesToAsk reads no more of a large cluster's nodes than it needs.
func nodesToAsk(ctx context.Context, nodes kubeclient.Objects[corev1.Node]) ([]string, error) {
	var ready, others []string
	for next := ""; len(ready) < maxNodes; {
		page, err := nodes.ListPage(ctx, "", nodesAPage, next)
		if err != nil {
			return nil, err
		}
		for _, node := range page.Items {
			if slices.ContainsFunc(node.Status.Conditions, isReady) {
				ready = append(ready, node.Name)
			} else {
				others = append(others, node.Name)
			}
		}
		next = page.Continue
		if next == "" {
			break
		}
	}
	names := slices.Concat(ready, others)
	return names[:min(len(names), maxNodes)], nil
}

func isReady(condition corev1.NodeCondition) bool {
	return condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue
}

func configzDomain(ctx context.Context, nodes kubeclient.Objects[corev1.Node], name string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, nodeTimeout, fmt.Errorf("no reply within %v", nodeTimeout))
	defer cancel()
	body, err := nodes.Read(ctx, name, "proxy", "configz", nil)
	if err != nil {
		return "", err
	}
	var configz struct {
		KubeletConfig *struct{ ClusterDomain string }
	}
	if err := json.Unmarshal(body, &configz); err != nil || configz.KubeletConfig == nil {
		return "", fmt.Errorf("its configz is malformed: expected JSON with kubeletconfig.clusterDomain, found %.60q", body)
	}
	return configz.KubeletConfig.ClusterDomain, nil
}
