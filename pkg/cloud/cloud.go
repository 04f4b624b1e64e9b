// Package cloud is what dnsctl needs to know of a cluster's cloud. Its subpackages find it out.
package cloud

import (
	"context"
	"net/netip"

	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
)

// Finder looks up what a cluster's tasks refer to. What does not exist is a *NotFoundError.
type Finder interface {
	// LoadBalancer finds the one that a target names by its role, its host name or its tags.
	LoadBalancer(ctx context.Context, spec cluster.Spec, target model.Target) (LoadBalancer, error)
	// Network finds the network that kops made for the cluster.
	Network(ctx context.Context, spec cluster.Spec) (dnsprovider.Network, error)
}

// Forgetter is a Finder that remembers what it saw. A wait has it forget before each look.
type Forgetter interface {
	// Forget drops what was seen, failures included, so that the next lookup asks the cloud.
	Forget()
}

// AddressFinder is a Finder for a cloud whose load balancers are known by their addresses alone.
type AddressFinder interface {
	// IsLoadBalancer reports whether a load balancer has this address.
	IsLoadBalancer(ctx context.Context, addr netip.Addr) (bool, error)
}

// Forget has a Finder forget, if it remembers. The finder may be nil.
func Forget(finder Finder) {
	if forgetter, ok := finder.(Forgetter); ok {
		forgetter.Forget()
	}
}

// LoadBalancer is reached by its DNSName, or else by its Addresses.
type LoadBalancer struct {
	DNSName     string
	AliasZoneID string
	Addresses   []netip.Addr
}

// NotFoundError is something that may not have been made yet. It leaves a task pending.
type NotFoundError struct {
	Message string
	Fix     string
	// Unsupported is true if the cloud cannot be asked at all, so that waiting will not help.
	Unsupported bool
}

func (e *NotFoundError) Error() string { return e.Message }

// None is the Finder for a cloud that dnsctl cannot ask. It leaves every task pending.
type None struct{}

// LoadBalancer implements Finder.
func (None) LoadBalancer(context.Context, cluster.Spec, model.Target) (LoadBalancer, error) {
	return LoadBalancer{}, &NotFoundError{
		Message:     "dnsctl cannot look up a load balancer on this cloud",
		Fix:         "give its addresses or host name with --api-target, or leave the name to another tool with --api-managed=false",
		Unsupported: true,
	}
}

// Network implements Finder.
func (None) Network(context.Context, cluster.Spec) (dnsprovider.Network, error) {
	return dnsprovider.Network{}, &NotFoundError{
		Message: "dnsctl cannot look up a network on this cloud", Fix: "name it in spec.zone.networks", Unsupported: true,
	}
}
