package clusterdomain

import (
	"context"
	"errors"
	"net/netip"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/dnsctl/dnsctl/internal/service/kubeclient"
	"github.com/dnsctl/dnsctl/internal/text/corefile"
)

// NodeLocalAddresses returns where NodeLocal DNS listens on each node, or nothing if the cluster has
// no such cache. A kubelet may give pods these in place of Addresses.
//
// It needs to list daemonsets in the DNS namespace. Without that right it lists configmaps, and
// believes the cache's Corefile.
func (c *Cluster) NodeLocalAddresses(ctx context.Context) ([]netip.Addr, error) {
	texts, err := c.cacheArguments(ctx)
	if denied := err; len(missingRights(denied)) > 0 {
		texts, err = c.cacheBindings(ctx)
		if len(missingRights(err)) > 0 {
			err = denied
		}
	}
	if err != nil {
		return nil, errors.New(judge("", Answer{}, err).Detail)
	}
	return usableAmong(texts), nil
}

func (c *Cluster) cacheArguments(ctx context.Context) ([]string, error) {
	sets, err := kubeclient.Apps[appsv1.DaemonSet](c.client, "daemonsets", c.dnsNamespace).List(ctx, "")
	var texts []string
	for _, set := range sets {
		// With a network of its own, as under Cilium's redirect policy, the cache puts no address on the node.
		if pod := set.Spec.Template.Spec; pod.HostNetwork {
			for _, container := range pod.Containers {
				texts = append(texts, strings.Split(argument(container, "-localip", "--localip"), ",")...)
			}
		}
	}
	return texts, err
}

// cacheBindings reads the ConfigMap that installers call node-local-dns, nodelocaldns or the like.
func (c *Cluster) cacheBindings(ctx context.Context) ([]string, error) {
	maps, err := kubeclient.Core[corev1.ConfigMap](c.client, "configmaps", c.dnsNamespace).List(ctx, "")
	var texts []string
	for _, m := range maps {
		isCache := strings.Contains(strings.ReplaceAll(m.Name, "-", ""), "nodelocal")
		outline, malformed := corefile.Read(m.Data["Corefile"])
		if !isCache || malformed != nil {
			continue
		}
		for _, server := range outline.Servers {
			texts = append(texts, server.Arguments("bind")...)
		}
	}
	return texts, err
}
