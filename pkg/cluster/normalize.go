package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/elbhost"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/text/yamldoc"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

var errNoFamily = errors.New("it has a target, but allows neither IPv4 nor IPv6; call Validate, or start from New, to get the defaults")

// Normalized returns a copy of the spec with each name and value in its canonical form: lower case,
// punycode, no final dot, and values in order. It makes the checks that a file gets, and the error
// joins every fault. It adds no default; Validate does. Nothing that s refers to is changed.
//
// A program may load a spec and then choose another zone or API target, so Normalized passes over
// what that can leave behind: a zone with both a name and an ID, an alias zone beside addresses, and
// a name server inside the zone that has no address. A zone to create that has no name is refused
// by model.Build.
func (s Spec) Normalized() (Spec, error) {
	n := normalizer{source: s.Source, report: &yamldoc.Report{}}
	if n.source == "" {
		n.source = fmt.Sprintf("cluster %.300q", s.Name)
	}

	s.Name = n.value("Name", s.Name, dnsname.Parse)
	s.Provider = strings.TrimSpace(s.Provider)
	s.ReverseProvider = strings.TrimSpace(s.ReverseProvider)
	s.CloudURL = n.optional("CloudURL", s.CloudURL, parseCloudURL)
	s.Owner = n.value("Owner", s.Owner, ParseOwner)
	s.Cloud.Name = strings.ToLower(s.Cloud.Name)
	s.Zone = n.zone(s.Zone, s.Cloud)
	s.API = n.api(s.API, s.Name)
	s.Placeholders = n.values("Placeholders", s.Placeholders, dnsname.Parse)
	s.Adopt = n.adoptions(s.Adopt)
	s.Records = slices.Clone(s.Records)
	for i, record := range s.Records {
		s.Records[i] = n.at(record, i).record(record)
	}
	if s.Kops != nil {
		s.Kops = n.kops(s)
	} else {
		// A kops manifest's kubelet settings are kept as written, for the kubelet package to judge.
		s.Kubelet = n.kubelet(s.Kubelet)
	}

	if err := n.report.Err(); err != nil {
		return Spec{}, err
	}
	return s, nil
}

// normalizer collects the faults of one Spec. Its methods take a part of it and return a new one.
type normalizer struct {
	source string
	report *yamldoc.Report
}

// at returns a normalizer that names this record as the place of a fault.
func (n normalizer) at(record Record, index int) normalizer {
	if record.Source != "" {
		n.source = record.Source
	} else {
		n.source = recordSource(n.source, index)
	}
	return n
}

func recordSource(specSource string, index int) string {
	return fmt.Sprintf("%s: Records[%d]", specSource, index)
}

func (n normalizer) check(field string, err error) {
	if err != nil {
		n.report.Fail(fmt.Errorf("%s: %s: %w", n.source, field, err))
	}
}

func (n normalizer) value(field, text string, parse func(string) (string, error)) string {
	value, err := parse(text)
	n.check(field, err)
	return value
}

func (n normalizer) optional(field, text string, parse func(string) (string, error)) string {
	if text == "" {
		return ""
	}
	return n.value(field, text, parse)
}

func (n normalizer) values(field string, texts []string, parse func(string) (string, error)) []string {
	values := slices.Clone(texts)
	for i, text := range texts {
		values[i] = n.value(field, text, parse)
	}
	return values
}

func (n normalizer) addresses(field string, addresses []netip.Addr) []netip.Addr {
	for _, addr := range addresses {
		_, err := rdata.ParseAddress(addr.String())
		n.check(field, err)
	}
	return slices.Clone(addresses)
}

// defaultedName passes over a default. It can be too long, but that matters only if the name is
// published, and then model.Build refuses it.
func (n normalizer) defaultedName(field, name, byDefault string) string {
	if name == byDefault {
		return name
	}
	return n.optional(field, name, dnsname.Parse)
}

func (n normalizer) zone(zone Zone, cloud Cloud) Zone {
	zone.Name = n.optional("Zone.Name", zone.Name, dnsname.Parse)
	zone.ID = n.optional("Zone.ID", zone.ID, parseZoneID)
	zone.DelegateFrom = strings.TrimSpace(zone.DelegateFrom)
	zone.NameServers = n.nameServers(zone.NameServers)
	zone.Networks = slices.Clone(zone.Networks)

	// On these clouds the network may be a kops manifest's, which is kept as written for any zone.
	if cloud.Name == "aws" || cloud.Name == "gce" {
		return zone
	}
	n.check("Zone.Networks", zone.checkNetworksArePrivate())
	for i, network := range zone.Networks {
		parsed, err := parseNetwork(network.String())
		n.check("Zone.Networks", err)
		zone.Networks[i] = parsed
	}
	return zone
}

func (n normalizer) nameServers(given map[string][]netip.Addr) map[string][]netip.Addr {
	if given == nil {
		return nil
	}
	servers := map[string][]netip.Addr{}
	for _, text := range slices.Sorted(maps.Keys(given)) {
		field := nameServerField(text)
		addresses := n.addresses(field, given[text])
		if host := n.value(field, text, parseHost); host != "" {
			n.check(field, addNameServer(servers, host, addresses))
		}
	}
	return servers
}

func nameServerField(host string) string {
	return fmt.Sprintf("Zone.NameServers[%.300q]", host)
}

func (n normalizer) api(api API, clusterName string) API {
	byDefault := defaultAPI(clusterName)
	api.PublicName = n.defaultedName("API.PublicName", api.PublicName, byDefault.PublicName)
	api.InternalName = n.defaultedName("API.InternalName", api.InternalName, byDefault.InternalName)
	api.Target = n.target("API.Target", api.Target)
	api.InternalTarget = n.target("API.InternalTarget", api.InternalTarget)
	api.AliasZoneID = n.optional("API.AliasZoneID", api.AliasZoneID, parseZoneID)
	n.check("API.TTL", checkTTL(api.TTL))
	n.check("API.InternalTarget", api.checkInternalTarget())
	if !api.hasFamily() && (api.needsFamily(api.Target) || api.needsFamily(api.InternalTarget)) {
		n.check("API", errNoFamily)
	}
	return api
}

func (a API) hasFamily() bool { return a.IPv4 || a.IPv6 }

// needsFamily reports whether the target can become A and AAAA sets, as addresses or as an alias.
// Any other host name becomes a CNAME, which has no family.
func (a API) needsFamily(target Target) bool {
	if target.Host == "" {
		return !target.IsZero()
	}
	return a.AliasZoneID != "" || elbhost.Region(target.Host) != ""
}

func (n normalizer) target(field string, target Target) Target {
	target.Addresses = n.addresses(field, target.Addresses)
	target.Host = n.optional(field, target.Host, parseHost)
	if target.Host != "" && len(target.Addresses) > 0 {
		n.check(field, hostNotAlone(target.Host))
	}
	if target.LoadBalancer != nil {
		target.LoadBalancer = n.tagged(field+".LoadBalancer", *target.LoadBalancer)
		if target.Host != "" || len(target.Addresses) > 0 {
			n.check(field, errTagsNotAlone)
		}
	}
	return target
}

func (n normalizer) record(record Record) Record {
	record.Name = n.value("Name", record.Name, dnsname.ParseOwner)
	record.AliasZoneID = n.optional("AliasZoneID", record.AliasZoneID, parseZoneID)
	n.check("TTL", checkTTL(record.TTL))
	n.check("AliasZoneID", record.checkAlias())

	hasTarget := !record.Target.IsZero()
	hasTypeOrValues := record.Type != "" || len(record.Values) > 0
	switch {
	case hasTarget && hasTypeOrValues:
		n.check("Target", errTargetAndValues)
	case hasTarget:
		record.Target = n.target("Target", record.Target)
	case !hasTypeOrValues && record.Source != "":
		// A file may say target: [""], as a template does until the value is known. That writes nothing.
	case len(record.Values) == 0:
		n.check("Values", errNoData)
	default:
		record.Type = n.value("Type", record.Type, parseType)
		if record.Type != "" {
			record.Values = lists.SortedSet(n.values("Values", record.Values, record.parseValue))
			n.check("Values", record.checkValueCount())
		}
	}
	return record
}

func (n normalizer) kops(spec Spec) *Kops {
	kops := *spec.Kops
	kops.BastionName = n.optional("Kops.BastionName", kops.BastionName, dnsname.Parse)
	kops.UnconfirmedBastionName = n.optional("Kops.UnconfirmedBastionName", kops.UnconfirmedBastionName, dnsname.Parse)
	kops.ControllerName = n.defaultedName("Kops.ControllerName", kops.ControllerName, controllerName(spec.Name))
	n.check("Kops.Publisher", checkOneOf(cmp.Or(kops.Publisher, defaultPublisher), publishers()))
	if kops.LoadBalancer != nil {
		balancer := *kops.LoadBalancer
		n.check("Kops.LoadBalancer.Class", checkOneOf(cmp.Or(balancer.Class, defaultClass), loadBalancerClasses()))
		kops.LoadBalancer = &balancer
	}

	// kops lets a member have any name, which need be a DNS name only if it gets a placeholder.
	kops.Etcd = slices.Clone(kops.Etcd)
	for i, member := range kops.Etcd {
		name, err := dnsname.Parse(member.Name)
		if err == nil {
			kops.Etcd[i].Name = name
		} else if spec.wantsPlaceholder(member) {
			n.report.Fail(fmt.Errorf("%s: %w", n.source, err))
		}
	}
	return &kops
}

func (n normalizer) kubelet(kubelet Kubelet) Kubelet {
	kubelet.ClusterDomain = n.optional("Kubelet.ClusterDomain", kubelet.ClusterDomain, dnsname.Parse)
	kubelet.ServiceCIDR = n.optional("Kubelet.ServiceCIDR", kubelet.ServiceCIDR, parseServiceCIDR)
	return kubelet
}
