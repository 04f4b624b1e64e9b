package clusterdomain

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/dnsctl/dnsctl/internal/service/kubeclient"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

const openShiftNamespace = "openshift-dns"

// selectingService finds the DNS Service by what it selects, since RKE2, OpenShift 4 and others
// don't call it kube-dns.
func (c *Cluster) selectingService(ctx context.Context, namespace string) ([]netip.Addr, string, error) {
	services, err := kubeclient.Core[corev1.Service](c.client, "services", namespace).List(ctx, "")
	if err != nil {
		return nil, "", err
	}
	candidates := lists.Filter(services, offersDNS)
	found := lists.Filter(candidates, selectsByUsualLabel)
	if len(found) == 0 {
		found, err = c.selectingCoreDNS(ctx, candidates)
		if err != nil {
			return nil, "", err
		}
	}
	// A second Service may show the same pods to the outside, or to NodeLocal DNS as its upstream.
	found = prefer(found, func(s corev1.Service) bool { return !strings.HasSuffix(s.Name, "-upstream") })
	found = prefer(found, func(s corev1.Service) bool { return s.Spec.Type == corev1.ServiceTypeClusterIP })
	switch len(found) {
	case 0:
		return nil, "", errors.New("none with port 53 selects CoreDNS's pods")
	case 1:
		addresses, err := clusterIPs(&found[0])
		return addresses, "Service " + namespace + "/" + found[0].Name, err
	}
	names := lists.Map(found, func(s corev1.Service) string { return s.Name })
	return nil, "", fmt.Errorf("several select CoreDNS's pods: %s", strings.Join(names, ", "))
}

// prefer returns the services that match, or all if none does.
func prefer(services []corev1.Service, matches func(corev1.Service) bool) []corev1.Service {
	if matching := lists.Filter(services, matches); len(matching) > 0 {
		return matching
	}
	return services
}

func offersDNS(service corev1.Service) bool {
	_, err := clusterIPs(&service)
	return err == nil && len(service.Spec.Selector) > 0 && slices.ContainsFunc(service.Spec.Ports, func(p corev1.ServicePort) bool {
		return p.Port == dnsPort && p.Protocol == corev1.ProtocolUDP
	})
}

// selectsByUsualLabel spares the right to list pods on the platforms whose labels are known.
func selectsByUsualLabel(service corev1.Service) bool {
	selector := service.Spec.Selector
	return selector["k8s-app"] == kubeDNS || selector["dns.operator.openshift.io/daemonset-dns"] == "default"
}

func (c *Cluster) selectingCoreDNS(ctx context.Context, services []corev1.Service) ([]corev1.Service, error) {
	var found []corev1.Service
	for _, service := range services {
		pods, err := kubeclient.Core[corev1.Pod](c.client, "pods", service.Namespace).List(ctx, labels.Set(service.Spec.Selector).String())
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return slices.ContainsFunc(pod.Spec.Containers, runsCoreDNS) }) {
			found = append(found, service)
		}
	}
	return found, nil
}

func runsCoreDNS(container corev1.Container) bool {
	return container.Name == "coredns" || strings.Contains(path.Base(container.Image), "coredns") ||
		len(container.Command) > 0 && path.Base(container.Command[0]) == "coredns"
}
