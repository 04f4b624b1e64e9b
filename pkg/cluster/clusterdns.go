package cluster

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/util/lists"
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
	given.get("id").check(checkNameOrID(name, id))
	if name != "" || id != "" {
		zone.Name, zone.ID = name, id
	}
	zone.Private = given.get("private").boolean(zone.Private)
	if networks := each(given.get("networks"), parseNetwork); len(networks) > 0 {
		zone.Networks = networks
		zone.defaultNetworkRegions(cloud)
		given.get("networks").check(zone.checkNetworksArePrivate())
	}
	zone.Create = given.get("create").boolean(false)
	if zone.Create && zone.Name == "" {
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
		e.key.check(addNameServer(servers, host, addresses))
		e.key.check(checkGlue(host, addresses, zone))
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
	given.get("aliasZoneID").check(api.checkAlias())
	given.get("internalTarget").check(api.checkInternalTarget())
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

func readTarget(given field) Target {
	items := each(given, func(text string) (string, error) { return text, nil })
	if slices.Equal(items, []string{""}) {
		return Target{}
	}
	target, err := ParseTarget(items)
	given.check(err)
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
		given.check(errTargetAndValues)
	case hasTarget:
		record.Target = readTarget(target)
	case len(values.oneOrMore()) == 0:
		given.check(errNoData)
	default:
		record.Type = required(given.get("type"), parseType)
		if record.Type != "" {
			record.Values = lists.SortedSet(each(values, record.parseValue))
		}
	}
	if record.Type == "TXT" && slices.ContainsFunc(record.Values, isQuoted) {
		values.warn("a TXT value is plain text, so these quotes become part of it")
	}
	values.check(record.checkValueCount())
	given.get("aliasZoneID").check(record.checkAlias())
	return record
}

func isQuoted(text string) bool {
	return strings.HasPrefix(text, `"`) && strings.HasSuffix(text, `"`)
}

func overlayKubelet(kubelet *Kubelet, given field) {
	given.only("clusterDomain", "serviceCIDR")
	kubelet.ClusterDomain = optional(given.get("clusterDomain"), dnsname.Parse, kubelet.ClusterDomain)
	kubelet.ServiceCIDR = optional(given.get("serviceCIDR"), parseServiceCIDR, kubelet.ServiceCIDR)
}
