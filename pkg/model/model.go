// Package model turns a cluster's spec into DNSZone and DNSName tasks. It does no I/O.
package model

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/elbhost"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Tasks is what a cluster needs. Zone is nil for a cluster that publishes no DNS.
type Tasks struct {
	Zone  *DNSZone
	Names []DNSName
	// Pointers are the PTR sets, one for each address, in the addresses' order. Each goes in the longest
	// reverse zone that holds it, which only the provider can tell.
	Pointers []DNSName
	// AwaitingPointers are the names that are to have PTR records, and have no target yet.
	AwaitingPointers []string
}

// DNSZone is the zone that holds the cluster's names. With neither DNSName nor ZoneID, it is the
// longest zone that holds the cluster's name.
type DNSZone struct {
	DNSName string
	ZoneID  string
	Private bool
	// Networks must be attached to the zone. ClusterNetwork asks for the one that kops makes.
	Networks       []dnsprovider.Network
	ClusterNetwork bool
	Create         bool
	NameServers    map[string][]netip.Addr
}

// DNSName is one record set.
type DNSName struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// TTL does not apply to an alias.
	TTL    uint32 `json:"ttl"`
	Target Target `json:"target"`
	// Unmanaged marks a set that another tool writes.
	Unmanaged bool `json:"unmanaged,omitempty"`
	// Optional marks a PTR set that is only an installer's default, so that its zone may be missing.
	Optional bool `json:"optional,omitempty"`
}

// Target is what a set holds: Values, a LoadBalancer of the cluster, an alias to a Hostname, or the
// AWS load balancer that has some Tags.
type Target struct {
	Values []string `json:"values,omitempty"`
	// LoadBalancer is "api" or "bastion", to be found in the cluster's cloud.
	LoadBalancer string `json:"loadBalancer,omitempty"`
	Class        string `json:"class,omitempty"`
	// Internal picks the internal one of a GCE cluster's API load balancers.
	Internal bool   `json:"internal,omitempty"`
	Hostname string `json:"hostname,omitempty"`
	// AliasZoneID is looked up from Hostname if it is empty.
	AliasZoneID string `json:"aliasZoneID,omitempty"`
	// Tags are looked for in Region, or if that is empty in the region of the AWS configuration.
	Tags   map[string]string `json:"tags,omitempty"`
	Region string            `json:"region,omitempty"`
	// TagKeys are further tags that the load balancer has, with any value.
	TagKeys []string `json:"tagKeys,omitempty"`
}

// DescribeTags returns the Tags for a message, as in "env=prod and role=api".
func (t Target) DescribeTags() string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(t.Tags)) {
		pairs = append(pairs, key+"="+t.Tags[key])
	}
	return strings.Join(append(pairs, t.TagKeys...), " and ")
}

// Build returns the cluster's tasks for a store with these traits.
func Build(spec cluster.Spec, store dnsprovider.Traits) (Tasks, error) {
	if spec.Unpublished != "" {
		return Tasks{}, nil
	}
	b := builder{spec: spec, aliases: store.Aliases, byName: map[string][]sourced{}}
	if err := b.addAll(); err != nil {
		return Tasks{}, err
	}
	zone, err := zoneTask(spec)
	if err != nil {
		return Tasks{}, err
	}
	tasks := Tasks{Zone: zone, Names: b.names}
	if err := b.addPointers(&tasks); err != nil {
		return Tasks{}, err
	}
	return tasks, nil
}

func zoneTask(spec cluster.Spec) (*DNSZone, error) {
	zone := &DNSZone{
		DNSName: spec.Zone.Name, ZoneID: spec.Zone.ID, Private: spec.Zone.Private,
		Create: spec.Zone.Create && spec.Zone.ID == "", NameServers: spec.Zone.NameServers,
	}
	if zone.Create && zone.DNSName == "" {
		return nil, fmt.Errorf("%s: a zone to create needs a name; give one with --dns-zone", spec.Source)
	}
	if zone.Private {
		zone.Networks = spec.Zone.Networks
		zone.ClusterNetwork = len(zone.Networks) == 0 && spec.HasKopsNetwork()
	}
	return zone, nil
}

type builder struct {
	spec    cluster.Spec
	aliases bool
	names   []DNSName
	byName  map[string][]sourced
}

func (b *builder) addAll() error {
	for _, endpoint := range b.spec.Endpoints() {
		if err := checkImpliedName(endpoint.Name, b.spec); err != nil {
			return err
		}
		if err := checkTask(DNSName{Name: endpoint.Name}); err != nil {
			return fmt.Errorf("%s: %w", b.spec.Source, err)
		}
		tasks, err := b.endpointTasks(endpoint)
		if err != nil {
			return err
		}
		if err := b.add(b.spec.Source, tasks); err != nil {
			return err
		}
	}
	b.names = slices.Grow(b.names, len(b.spec.Records))
	for _, record := range b.spec.Records {
		tasks := []DNSName{{Name: record.Name, Type: record.Type, TTL: record.TTL, Target: Target{Values: record.Values}}}
		if record.Type == "" {
			tasks = b.targetTasks(DNSName{Name: record.Name, TTL: record.TTL}, record.Target, record.AliasZoneID)
		}
		if err := b.add(record.Source, tasks); err != nil {
			return err
		}
	}
	return checkImpliedName(InventoryName(b.spec.Name), b.spec)
}

// InventoryName returns the name at which dnsctl lists the sets that it owns for a cluster.
func InventoryName(clusterName string) string {
	return "_dnsctl." + clusterName
}

func (b *builder) endpointTasks(endpoint cluster.Endpoint) ([]DNSName, error) {
	api := b.spec.API
	task := DNSName{Name: endpoint.Name, TTL: api.TTL, Unmanaged: api.Unmanaged}
	if endpoint.LoadBalancer != "" {
		task.Target = Target{LoadBalancer: endpoint.LoadBalancer, Class: endpoint.Class}
		switch {
		case b.spec.Cloud.Name != "aws":
			task.Type = "A"
			task.Target.Internal = endpoint.Role == cluster.InternalAPI || b.spec.Kops.LoadBalancer.Internal
			return []DNSName{task}, nil
		case b.aliases:
			return b.aliasTasks(task), nil
		}
		task.Type = "CNAME"
		return []DNSName{task}, nil
	}

	var tasks []DNSName
	for _, task := range b.targetTasks(task, endpoint.Target, endpoint.AliasZoneID) {
		if task.Type == "CNAME" || api.Allows(task.Type) {
			tasks = append(tasks, task)
		}
	}
	if len(tasks) == 0 && !endpoint.Target.IsZero() {
		return nil, fmt.Errorf("%s: the target of %s has no address of the families in spec.api.ipFamilies", b.spec.Source, endpoint.Name)
	}
	return tasks, nil
}

func (b *builder) targetTasks(task DNSName, target cluster.Target, aliasZoneID string) []DNSName {
	if tagged := target.LoadBalancer; tagged != nil {
		task.Target = Target{Tags: tagged.Tags, TagKeys: tagged.TagKeys, Region: cmp.Or(tagged.Region, b.spec.AWSRegion())}
		if b.aliases {
			return b.aliasTasks(task)
		}
		task.Type = "CNAME"
		return []DNSName{task}
	}
	if target.Host != "" {
		if b.aliases && (aliasZoneID != "" || elbhost.Region(target.Host) != "") {
			task.Target = Target{Hostname: target.Host, AliasZoneID: aliasZoneID}
			return b.aliasTasks(task)
		}
		task.Type, task.Target.Values = "CNAME", []string{target.Host}
		return []DNSName{task}
	}
	var tasks []DNSName
	for _, recordType := range []string{"A", "AAAA"} {
		task.Type, task.Target.Values = recordType, target.Values(recordType)
		if len(task.Target.Values) > 0 {
			tasks = append(tasks, task)
		}
	}
	return tasks
}

// aliasTasks gives an IPv4-only load balancer an AAAA alias too, as kops does. It answers with
// nothing until the load balancer has IPv6 addresses.
func (b *builder) aliasTasks(task DNSName) []DNSName {
	var tasks []DNSName
	task.TTL = 0
	for _, recordType := range []string{"A", "AAAA"} {
		if b.spec.API.Allows(recordType) {
			task.Type = recordType
			tasks = append(tasks, task)
		}
	}
	return tasks
}
