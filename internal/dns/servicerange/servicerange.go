// Package servicerange finds a cluster's DNS Service in its range of service addresses.
package servicerange

import "net/netip"

// dnsOffset is where kubeadm, kops, EKS, OpenShift and Talos put it.
const dnsOffset = 10

// DNSAddress returns the usual address of the DNS Service, and whether the range is large enough to hold it.
func DNSAddress(services netip.Prefix) (address netip.Addr, fits bool) {
	address = services.Masked().Addr()
	for range dnsOffset {
		address = address.Next()
	}
	return address, services.Contains(address)
}
