package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
)

// overlay returns the spec with everything that a ClusterDNS document says laid over it.
func overlay(spec Spec, document field) Spec {
	document.only("apiVersion", "kind", "metadata", "spec")
	document.get("metadata").only("name", "namespace", "labels", "annotations", "creationTimestamp")
	given := document.get("spec")
	given.only("provider", "owner", "zone", "api", "records", "placeholders", "etcdMembers", "kubelet")

	spec.Source = document.place()
	spec.Provider = strings.TrimSpace(given.get("provider").text())
	spec.Owner = optional(given.get("owner"), ParseOwner, "")
	spec.EtcdMembers = given.get("etcdMembers").boolean(false)
	spec.Placeholders = each(given.get("placeholders"), dnsname.Parse)
	for _, record := range given.get("records").list() {
		spec.Records = append(spec.Records, readRecord(record))
	}
	if spec.Unpublished != "" {
		publishAdditions(&spec, given)
	}
	overlayZone(&spec.Zone, given.get("zone"), spec.Cloud)
	overlayAPI(&spec.API, given.get("api"))
	overlayKubelet(&spec.Kubelet, given.get("kubelet"))
	return spec
}

// publishAdditions lets a cluster of DNS type None have the names that a ClusterDNS asks for, and
// no others. A gossip name can have no zone.
func publishAdditions(spec *Spec, given field) {
	hasPublic, hasInternal := given.get("api.target").present(), given.get("api.internalTarget").present()
	if !hasPublic && !hasInternal && len(spec.Records) == 0 && len(spec.Placeholders) == 0 {
		return
	}
	if spec.Unpublished != typeNone {
		given.warn("%s publishes no DNS because %s, so these names are not published", spec.Name, spec.Unpublished)
		return
	}
	spec.Unpublished = ""
	if !hasPublic {
		spec.API.PublicName = ""
	}
	if !hasInternal {
		spec.API.InternalName = ""
	}
}

func overlayZone(zone *Zone, given field, cloud Cloud) {
	given.only("name", "id", "private", "networks", "create", "delegateFrom", "nameServers")
	name, id := optional(given.get("name"), dnsname.Parse, ""), optional(given.get("id"), parseZoneID, "")
	if name != "" && id != "" {
		given.get("id").fail("give the zone's name or its id, not both")
	}
	if name != "" || id != "" {
		zone.Name, zone.ID = name, id
	}
	zone.Private = given.get("private").boolean(zone.Private)
	if networks := each(given.get("networks"), parseNetwork); len(networks) > 0 {
		if !zone.Private {
			given.get("networks").fail("only a private zone has networks; set private: true")
		}
		for i, network := range networks {
			if cloud.Name == "aws" {
				networks[i].Region = cmp.Or(network.Region, cloud.Region)
			}
		}
		zone.Networks = networks
	}
	if zone.Create = given.get("create").boolean(false); zone.Create && zone.Name == "" {
		given.get("create").fail("a zone to create needs spec.zone.name")
	}
	zone.DelegateFrom = strings.TrimSpace(given.get("delegateFrom").text())
	zone.NameServers = readNameServers(given.get("nameServers"), zone.Name)
}

func readNameServers(given field, zone string) map[string][]netip.Addr {
	if !given.present() {
		return nil
	}
	servers := map[string][]netip.Addr{}
	for _, e := range given.entries() {
		host, addresses := required(e.key, rdata.ParseHost), each(e.value, rdata.ParseAddress)
		if _, repeated := servers[host]; repeated {
			e.key.fail("given twice")
		}
		if len(addresses) == 0 && zone != "" && dnsname.Within(host, zone) {
			e.key.fail("a name server inside the zone needs an address")
		}
		slices.SortFunc(addresses, netip.Addr.Compare)
		servers[host] = slices.Compact(addresses)
	}
	return servers
}

func overlayAPI(api *API, given field) {
	given.only("publicName", "internalName", "managed", "target", "aliasZoneID", "internalTarget", "ipFamilies", "ttl")
	api.PublicName = optional(given.get("publicName"), parseAPIName, api.PublicName)
	api.InternalName = optional(given.get("internalName"), parseAPIName, api.InternalName)
	api.Unmanaged = !given.get("managed").boolean(true)
	api.Target, api.InternalTarget = readTarget(given.get("target")), readTarget(given.get("internalTarget"))
	api.AliasZoneID = optional(given.get("aliasZoneID"), parseZoneID, "")
	api.TTL = optional(given.get("ttl"), parseTTL, api.TTL)
	if families := each(given.get("ipFamilies"), parseFamily); len(families) > 0 {
		api.IPv4, api.IPv6 = slices.Contains(families, "ipv4"), slices.Contains(families, "ipv6")
	}
	if api.AliasZoneID != "" && len(api.Target.Addresses) > 0 && api.InternalTarget.Host == "" {
		given.get("aliasZoneID").fail("an alias points at a host name, and the target is addresses")
	}
	if api.PublicName != "" && api.PublicName == api.InternalName && !api.InternalTarget.IsZero() {
		given.get("internalTarget").fail("the internal name is the public name, so it cannot have a target of its own")
	}
}

func parseAPIName(text string) (string, error) {
	if strings.EqualFold(strings.TrimSpace(text), "none") {
		return "", nil
	}
	return dnsname.Parse(text)
}

func parseFamily(text string) (string, error) {
	if family := strings.ToLower(text); family == "ipv4" || family == "ipv6" {
		return family, nil
	}
	return "", fmt.Errorf("%.100q is not IPv4 or IPv6", text)
}

func parseTTL(text string) (uint32, error) {
	seconds, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0, fmt.Errorf("%.100q is not a number of seconds from 0 to 2147483647", text)
	}
	return uint32(seconds), nil
}

func readTarget(given field) Target {
	items := each(given, func(text string) (string, error) { return text, nil })
	if slices.Equal(items, []string{""}) {
		return Target{}
	}
	target, err := ParseTarget(items)
	if err != nil {
		given.fail("%v", err)
	}
	return target
}

func readRecord(given field) Record {
	given.only("name", "target", "aliasZoneID", "type", "values", "ttl")
	record := Record{
		Name:        required(given.get("name"), dnsname.ParseOwner),
		Source:      given.place(),
		TTL:         optional(given.get("ttl"), parseTTL, DefaultTTL),
		AliasZoneID: optional(given.get("aliasZoneID"), parseZoneID, ""),
	}
	target, values := given.get("target"), given.get("values")
	hasTarget := len(target.oneOrMore()) > 0 && (target.node.Value != "" || len(target.node.Content) > 0)
	switch {
	case hasTarget && (values.present() || given.get("type").present()):
		given.fail("give a target, or a type and values, not both")
	case hasTarget:
		record.Target = readTarget(target)
	case len(values.oneOrMore()) == 0:
		given.fail("a record needs a target, or a type and values")
	default:
		if record.Type = required(given.get("type"), parseType); record.Type != "" {
			record.Values = each(values, func(text string) (string, error) { return rdata.Parse(record.Type, text) })
			record.Values = slices.Compact(slices.Sorted(slices.Values(record.Values)))
		}
	}
	if record.Type == "TXT" && slices.ContainsFunc(record.Values, func(text string) bool { return strings.HasPrefix(text, `"`) && strings.HasSuffix(text, `"`) }) {
		values.warn("a TXT value is plain text, so these quotes become part of it")
	}
	if record.Type == "CNAME" && len(record.Values) > 1 {
		values.fail("a CNAME has one value")
	}
	if record.AliasZoneID != "" && record.Target.Host == "" {
		given.get("aliasZoneID").fail("an alias needs a target that is a host name")
	}
	return record
}

func parseType(text string) (string, error) {
	types := []string{"A", "AAAA", "CNAME", "TXT", "SRV", "CAA"}
	if recordType := strings.ToUpper(text); slices.Contains(types, recordType) {
		return recordType, nil
	}
	return "", fmt.Errorf("%.100q is not one of %s", text, strings.Join(types, ", "))
}

func overlayKubelet(kubelet *Kubelet, given field) {
	given.only("clusterDomain", "serviceCIDR")
	kubelet.ClusterDomain = optional(given.get("clusterDomain"), dnsname.Parse, kubelet.ClusterDomain)
	kubelet.ServiceCIDR = optional(given.get("serviceCIDR"), func(text string) (string, error) {
		for part := range strings.SplitSeq(text, ",") {
			if _, err := netip.ParsePrefix(strings.TrimSpace(part)); err != nil {
				return "", errors.New("expected an address range such as 10.96.0.0/12")
			}
		}
		return text, nil
	}, kubelet.ServiceCIDR)
}
