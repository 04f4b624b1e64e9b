package cluster

import (
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
)

// Role is what a name is for.
type Role string

// The roles of a cluster's names.
const (
	PublicAPI   Role = "public API"
	InternalAPI Role = "internal API"
	Bastion     Role = "bastion"
	Controller  Role = "kops-controller"
	Etcd        Role = "etcd member"
	Listed      Role = "listed"
)

// Endpoint is one of the names that the spec implies, and what is known of where it points.
type Endpoint struct {
	Name string
	Role Role
	// Balanced marks a load balancer's name. A controller, or the user, publishes the others.
	Balanced bool
	// Target is where the name points, if the spec says.
	Target      Target
	AliasZoneID string
	// LoadBalancer is "api" or "bastion" where the target has to be looked up in the cloud.
	LoadBalancer string
	Class        string
}

// Endpoints returns each name once, in its first role. The Records are not among them.
func (s Spec) Endpoints() []Endpoint {
	if s.Unpublished != "" {
		return nil
	}
	endpoints := []Endpoint{s.publicEndpoint(), s.internalEndpoint()}
	if kops := s.Kops; kops != nil {
		endpoints = append(endpoints,
			Endpoint{Name: kops.BastionName, Role: Bastion, Balanced: true, LoadBalancer: "bastion", Class: "Network"},
			Endpoint{Name: kops.ControllerName, Role: Controller})
		for _, member := range kops.Etcd {
			if s.wantsPlaceholder(member) {
				endpoints = append(endpoints, Endpoint{Name: member.Name, Role: Etcd})
			}
		}
	}
	for _, name := range s.Placeholders {
		endpoints = append(endpoints, Endpoint{Name: name, Role: Listed})
	}

	seen := map[string]bool{"": true}
	return slices.DeleteFunc(endpoints, func(e Endpoint) bool {
		repeated := seen[e.Name]
		seen[e.Name] = true
		return repeated
	})
}

func (s Spec) wantsPlaceholder(member EtcdMember) bool {
	return member.Legacy || s.EtcdMembers
}

func (s Spec) publicEndpoint() Endpoint {
	endpoint := Endpoint{Name: s.API.PublicName, Role: PublicAPI, Balanced: true}
	switch {
	case !s.API.Target.IsZero():
		endpoint.Target, endpoint.AliasZoneID = s.API.Target, s.API.AliasZoneID
	case s.Kops != nil && s.Kops.LoadBalancer != nil:
		endpoint.LoadBalancer, endpoint.Class = "api", s.Kops.LoadBalancer.Class
	case s.Kops != nil:
		endpoint.Balanced = false
	}
	return endpoint
}

func (s Spec) internalEndpoint() Endpoint {
	endpoint := Endpoint{Name: s.API.InternalName, Role: InternalAPI}
	target := s.API.InternalTarget
	switch {
	case !target.IsZero():
		endpoint.Balanced, endpoint.Target = true, target
		// Load balancers of one kind and region share a domain and an alias zone; others do not.
		if public := s.API.Target.Host; public == "" || dnsname.Parent(public) == dnsname.Parent(target.Host) {
			endpoint.AliasZoneID = s.API.AliasZoneID
		}
	case s.Kops == nil || s.Kops.LoadBalancer != nil && s.Kops.LoadBalancer.UseForInternalAPI:
		endpoint = s.publicEndpoint()
		endpoint.Name, endpoint.Role = s.API.InternalName, InternalAPI
	}
	return endpoint
}

// HasTaggedTarget reports whether any of the spec's targets is a load balancer to be found by its tags.
func (s Spec) HasTaggedTarget() bool {
	return s.API.Target.LoadBalancer != nil || s.API.InternalTarget.LoadBalancer != nil ||
		slices.ContainsFunc(s.Records, func(r Record) bool { return r.Target.LoadBalancer != nil })
}

// Allows reports whether the spec's ipFamilies allow records of type A or AAAA.
func (a API) Allows(recordType string) bool {
	return recordType == "A" && a.IPv4 || recordType == "AAAA" && a.IPv6
}
