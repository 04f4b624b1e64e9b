package clusterdomain

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/dnsctl/dnsctl/internal/service/kubeclient"
)

const (
	dnsPort     = 53
	dialTimeout = 3 * time.Second
	// apiService served DNS beside the API in clusters that had it built in, as OpenShift 3 did.
	apiService = "kubernetes"
)

// Addresses returns where pods reach the cluster's DNS, and the object that says so. That is the
// first of:
//
//  1. the cluster IPs of the kube-dns Service;
//  2. those of the one Service with port 53 that selects CoreDNS's pods, in the DNS namespace or,
//     if that is kube-system, in openshift-dns;
//  3. the cluster IP of the Service default/kubernetes, if it has a port 53 named dns;
//  4. that Service's first endpoint with such a port;
//  5. its first endpoint with any port 53, if a TCP connection to it succeeds.
//
// It needs to get those Services and Endpoints, and for step 2 to list services and, where their
// labels are unusual, pods. If there is no address, the error says why for each.
func (c *Cluster) Addresses(ctx context.Context) (addresses []netip.Addr, from string, err error) {
	var reasons []string
	for _, step := range c.addressSteps() {
		addresses, from, err := step.find(ctx)
		switch {
		case err == nil:
			return addresses, from, nil
		case kubeclient.Unreachable(err) || ctx.Err() != nil:
			return nil, "", err
		case kubeclient.Code(err) >= http.StatusInternalServerError:
			// A later step could give another address than the one that could not be read.
			return nil, "", fmt.Errorf("%s: %w", step.object, err)
		case apierrors.IsNotFound(err):
			reasons = append(reasons, "there is no "+step.object)
		default:
			reasons = append(reasons, step.object+": "+judge("", Answer{}, err).Detail)
		}
	}
	return nil, "", errors.New(strings.Join(reasons, "; "))
}

// addressStep is one place to look. find also names the object that gave the addresses.
type addressStep struct {
	object string
	find   func(context.Context) ([]netip.Addr, string, error)
}

func (c *Cluster) addressSteps() []addressStep {
	one := func(object string, find func(context.Context) ([]netip.Addr, error)) addressStep {
		return addressStep{object, func(ctx context.Context) ([]netip.Addr, string, error) {
			addresses, err := find(ctx)
			return addresses, object, err
		}}
	}
	search := func(namespace string) addressStep {
		return addressStep{"Services in " + namespace, func(ctx context.Context) ([]netip.Addr, string, error) {
			addresses, from, err := c.selectingService(ctx, namespace)
			return addresses, from, asFault(err)
		}}
	}
	steps := []addressStep{one("Service "+c.dnsNamespace+"/"+kubeDNS, c.dnsServiceIPs), search(c.dnsNamespace)}
	if c.dnsNamespace == metav1.NamespaceSystem {
		steps = append(steps, search(openShiftNamespace))
	}
	return append(steps, one("Service default/"+apiService, c.apiServiceIP), one("Endpoints default/"+apiService, c.apiEndpoint))
}

func (c *Cluster) dnsServiceIPs(ctx context.Context) ([]netip.Addr, error) {
	service, err := kubeclient.Core[corev1.Service](c.client, "services", c.dnsNamespace).Get(ctx, kubeDNS)
	if err != nil {
		return nil, err
	}
	return clusterIPs(service)
}

func (c *Cluster) apiServiceIP(ctx context.Context) ([]netip.Addr, error) {
	service, err := kubeclient.Core[corev1.Service](c.client, "services", metav1.NamespaceDefault).Get(ctx, apiService)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == dnsPort && p.Name == "dns" }) {
		return nil, errors.New("no port 53 named dns")
	}
	addresses, err := clusterIPs(service)
	return addresses[:min(len(addresses), 1)], err
}

func clusterIPs(service *corev1.Service) ([]netip.Addr, error) {
	addresses := usableAmong(slices.Concat([]string{service.Spec.ClusterIP}, service.Spec.ClusterIPs))
	if len(addresses) == 0 {
		return nil, fmt.Errorf("no usable cluster IP (it has %.50q)", service.Spec.ClusterIP)
	}
	return addresses, nil
}

// usableAmong returns each address once, in order.
func usableAmong(texts []string) []netip.Addr {
	var addresses []netip.Addr
	for _, text := range texts {
		if address, ok := usable(text); ok && !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

func usable(text string) (netip.Addr, bool) {
	address, err := netip.ParseAddr(text)
	return address, err == nil && !address.IsUnspecified()
}

//nolint:staticcheck // The clusters that serve DNS here are older than EndpointSlices.
func (c *Cluster) apiEndpoint(ctx context.Context) ([]netip.Addr, error) {
	endpoints, err := kubeclient.Core[corev1.Endpoints](c.client, "endpoints", metav1.NamespaceDefault).Get(ctx, apiService)
	if err != nil {
		return nil, err
	}
	first := func(matches func(corev1.EndpointPort) bool) []netip.Addr {
		for _, subset := range endpoints.Subsets {
			for _, endpoint := range subset.Addresses {
				if address, ok := usable(endpoint.IP); ok && slices.ContainsFunc(subset.Ports, matches) {
					return []netip.Addr{address}
				}
			}
		}
		return nil
	}
	if named := first(func(p corev1.EndpointPort) bool { return p.Port == dnsPort && p.Name == "dns" }); named != nil {
		return named, nil
	}
	unnamed := first(func(p corev1.EndpointPort) bool { return p.Port == dnsPort })
	if unnamed == nil {
		return nil, errors.New("no endpoint with a port 53")
	}
	connection, err := c.dial(ctx, "tcp", netip.AddrPortFrom(unnamed[0], dnsPort).String())
	if err != nil {
		return nil, err
	}
	_ = connection.Close() // Connecting was the whole test.
	return unnamed, nil
}
