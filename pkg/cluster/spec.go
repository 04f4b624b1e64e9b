// Package cluster reads ClusterDNS documents, and those of kops, OpenShift, Cluster API, kubeadm and Talos, into one Spec a cluster.
//
// Load and Parse read documents. A program that builds a Spec starts from New, or writes a literal
// and calls Validate, and so gets the same defaults and checks.
package cluster

import (
	"net/netip"
	"strings"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Spec is what one cluster needs of one zone. A split horizon is two Specs of one name.
type Spec struct {
	Name string
	// Source is the file and line of the cluster's document, for messages.
	Source string
	// NameOnly marks a Spec that Named made. It holds defaults, not a user's wishes, so a record
	// that it lacks has not left it.
	NameOnly bool
	// Unpublished, if not empty, says why the cluster has no DNS.
	Unpublished string

	// Provider is the URL that the spec gives, or "".
	Provider string
	// ReverseProvider is the URL of the provider that has the reverse zones, or "" if Provider has them.
	ReverseProvider string
	// CloudURL says where the cluster's AWS load balancers and VPC are, as in aws://?role=ARN&region=eu-west-1.
	// If it is empty, they are in the standard credentials' account.
	CloudURL  string
	Owner     string
	Cloud     Cloud
	Zone      Zone
	API       API
	Installer Installer
	// Kops is nil unless a kops Cluster is part of the spec.
	Kops         *Kops
	Records      []Record
	Placeholders []string
	Adopt        []Adoption
	// EtcdMembers asks for placeholders on the names of all of a kops cluster's etcd members.
	EtcdMembers bool
	Kubelet     Kubelet
}

// Cloud is where a cluster runs, if its documents say.
type Cloud struct {
	// Name is kops's word for it: aws, gce, ...
	Name    string
	Region  string
	Project string
}

// Zone says which zone holds the cluster's names: the one with this ID or Name, or else the
// longest one that holds the cluster's name.
type Zone struct {
	ID      string
	Name    string
	Private bool
	// Networks are those on which a private zone must answer. A kops cluster that names none
	// uses the network that kops makes for it.
	Networks []dnsprovider.Network
	Create   bool
	// DelegateFrom is the URL of the provider that holds the parent zone.
	DelegateFrom string
	NameServers  map[string][]netip.Addr
}

// API is the names of the Kubernetes API. An empty name is left out.
type API struct {
	PublicName     string
	InternalName   string
	Target         Target
	InternalTarget Target
	AliasZoneID    string
	TTL            uint32
	// Unmanaged says that another tool writes the load balancers' names.
	Unmanaged bool
	// IPv4 and IPv6 are the families that aliases, API addresses and placeholders may have.
	IPv4, IPv6 bool
	// Reverse asks for PTR records from the names' addresses. ReverseIfZone does so where there is a
	// reverse zone for them, as an installer's default does.
	Reverse, ReverseIfZone bool
}

// Kops is what only a kops manifest says.
type Kops struct {
	// LoadBalancer is nil where a controller in the cluster publishes the API names.
	LoadBalancer *LoadBalancer
	BastionName  string
	// UnconfirmedBastionName is the bastion's name when the input has no InstanceGroups, and so
	// cannot tell whether there is a bastion. Its records are neither written nor removed.
	UnconfirmedBastionName string
	ControllerName         string
	Etcd                   []EtcdMember
	IPv6                   bool
	// Publisher is the controller that replaces placeholders: dns-controller, external-dns or none.
	Publisher string
}

// LoadBalancer is a kops cluster's API load balancer.
type LoadBalancer struct {
	// Class is Classic or Network on AWS, and empty elsewhere.
	Class string
	// Internal is true for one that has private addresses only.
	Internal          bool
	UseForInternalAPI bool
	// HasInternalTwin is true where kops makes an internal load balancer after the public one, as it
	// does on GCE from 1.29 on.
	HasInternalTwin bool
}

// EtcdMember is the name of one etcd member. A Legacy one always gets a placeholder.
type EtcdMember struct {
	Name   string
	Legacy bool
}

// Record is an extra record: a Target, or a Type and its canonical Values.
type Record struct {
	Name        string
	Source      string
	TTL         uint32
	Target      Target
	AliasZoneID string
	Type        string
	Values      []string
	// Reverse and ReverseIfZone are as in API.
	Reverse, ReverseIfZone bool
}

// Kubelet is what the spec says of DNS inside the cluster, as it was written. Each may be empty.
type Kubelet struct {
	ClusterDomain string
	ClusterDNS    string
	ServiceCIDR   string
}

// SourceOf returns the place of the first record with this name, or else the cluster's, for messages.
func (s Spec) SourceOf(name string) string {
	for _, record := range s.Records {
		if record.Name == name && record.Source != "" {
			return record.Source
		}
	}
	return s.Source
}

// MayHaveRecords reports whether a zone can hold records of the cluster. That is so unless it uses
// gossip: a cluster of DNS type None publishes nothing now, but may have done so earlier.
func (s Spec) MayHaveRecords() bool {
	return s.Unpublished == "" || !strings.HasSuffix(s.Name, gossipDomain)
}

// HasKopsNetwork reports whether the cluster's cloud can be asked for the network that kops makes for it.
func (s Spec) HasKopsNetwork() bool {
	return s.Installer.Kind == "" && (s.Cloud.Name == "aws" || s.Cloud.Name == "gce")
}
