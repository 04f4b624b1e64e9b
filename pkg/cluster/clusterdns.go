package cluster

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/text/yamldoc"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// overlay returns the spec with everything that a ClusterDNS document says laid over it.
func overlay(spec Spec, document yamldoc.Field) Spec {
	document.Only("apiVersion", "kind", "metadata", "spec")
	document.Get("metadata").Only("name", "namespace", "labels", "annotations", "creationTimestamp")
	given := document.Get("spec")
	given.Only("from", "provider", "reverseProvider", "cloud", "owner", "zone", "api", "records",
		"placeholders", "adopt", "etcdMembers", "kubelet")

	spec.Source = document.Place()
	spec.Provider = strings.TrimSpace(given.Get("provider").Text())
	spec.ReverseProvider = strings.TrimSpace(given.Get("reverseProvider").Text())
	spec.CloudURL = yamldoc.Optional(given.Get("cloud"), parseCloudURL, "")
	spec.Owner = yamldoc.Optional(given.Get("owner"), ParseOwner, "")
	spec.EtcdMembers = given.Get("etcdMembers").Boolean(false)
	spec.Placeholders = yamldoc.Each(given.Get("placeholders"), dnsname.Parse)
	spec.Records = append(spec.Records, yamldoc.ReadList(given.Get("records"), readRecord)...)
	spec.Adopt = append(spec.Adopt, yamldoc.ReadList(given.Get("adopt"), readAdoption)...)
	if spec.Unpublished != "" {
		publishAdditions(&spec, given)
	}
	overlayZone(&spec.Zone, given.Get("zone"), spec.Cloud)
	overlayAPI(&spec.API, given.Get("api"))
	overlayKubelet(&spec.Kubelet, given.Get("kubelet"))
	return spec
}

// publishAdditions lets a cluster of DNS type None have the names that a ClusterDNS asks for, and
// no others. A gossip name can have no zone.
func publishAdditions(spec *Spec, given yamldoc.Field) {
	hasPublic, hasInternal := given.Get("api.target").Present(), given.Get("api.internalTarget").Present()
	if !hasPublic && !hasInternal && len(spec.Records) == 0 && len(spec.Placeholders) == 0 {
		return
	}
	if spec.Unpublished != typeNone {
		given.Warn("%s publishes no DNS because %s, so these names are not published", spec.Name, spec.Unpublished)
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

func overlayZone(zone *Zone, given yamldoc.Field, cloud Cloud) {
	given.Only("name", "id", "private", "networks", "create", "delegateFrom", "nameServers")
	name, id := yamldoc.Optional(given.Get("name"), dnsname.Parse, ""), yamldoc.Optional(given.Get("id"), parseZoneID, "")
	given.Get("id").Check(checkNameOrID(name, id))
	if name != "" || id != "" {
		zone.Name, zone.ID = name, id
	}
	zone.Private = given.Get("private").Boolean(zone.Private)
	if networks := yamldoc.Each(given.Get("networks"), parseNetwork); len(networks) > 0 {
		zone.Networks = networks
		zone.defaultNetworkRegions(cloud)
		given.Get("networks").Check(zone.checkNetworksArePrivate())
	}
	zone.Create = given.Get("create").Boolean(false)
	if zone.Create && zone.Name == "" {
		given.Get("create").Fail("a zone to create needs spec.zone.name")
	}
	zone.DelegateFrom = strings.TrimSpace(given.Get("delegateFrom").Text())
	zone.NameServers = readNameServers(given.Get("nameServers"), zone.Name)
}

func readNameServers(given yamldoc.Field, zone string) map[string][]netip.Addr {
	if !given.Present() {
		return nil
	}
	servers := map[string][]netip.Addr{}
	for e := range given.Entries() {
		host, addresses := yamldoc.Required(e.Key, parseHost), yamldoc.Each(e.Value, rdata.ParseAddress)
		e.Key.Check(addNameServer(servers, host, addresses))
		e.Key.Check(checkGlue(host, addresses, zone))
	}
	return servers
}

func overlayAPI(api *API, given yamldoc.Field) {
	given.Only("publicName", "internalName", "managed", "target", "aliasZoneID", "internalTarget", "ipFamilies", "ttl", "reverse")
	api.PublicName = yamldoc.Optional(given.Get("publicName"), parseAPIName, api.PublicName)
	api.InternalName = yamldoc.Optional(given.Get("internalName"), parseAPIName, api.InternalName)
	api.Unmanaged = !given.Get("managed").Boolean(!api.Unmanaged)
	if target := readTarget(given.Get("target")); !target.IsZero() {
		api.Target = target
	}
	if target := readTarget(given.Get("internalTarget")); !target.IsZero() {
		api.InternalTarget = target
	}
	api.AliasZoneID = yamldoc.Optional(given.Get("aliasZoneID"), parseZoneID, "")
	api.TTL = yamldoc.Optional(given.Get("ttl"), parseTTL, api.TTL)
	api.Reverse = given.Get("reverse").Boolean(api.Reverse)
	api.ReverseIfZone = api.ReverseIfZone && given.Get("reverse").Boolean(true)
	if families := yamldoc.Each(given.Get("ipFamilies"), parseFamily); len(families) > 0 {
		api.IPv4, api.IPv6 = slices.Contains(families, "ipv4"), slices.Contains(families, "ipv6")
	}
	given.Get("aliasZoneID").Check(api.checkAlias())
	given.Get("internalTarget").Check(api.checkInternalTarget())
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

func readTarget(given yamldoc.Field) Target {
	if given.IsMapping() {
		given.Only("loadBalancer")
		return Target{LoadBalancer: readTagged(given.Get("loadBalancer"))}
	}
	items := yamldoc.Each(given, func(text string) (string, error) { return text, nil })
	if slices.Equal(items, []string{""}) {
		return Target{}
	}
	target, err := ParseTarget(items)
	given.Check(err)
	return target
}

func readRecord(given yamldoc.Field) Record {
	given.Only("name", "target", "aliasZoneID", "type", "values", "ttl", "reverse")
	record := Record{
		Name:        yamldoc.Required(given.Get("name"), dnsname.ParseOwner),
		Source:      given.Place(),
		TTL:         yamldoc.Optional(given.Get("ttl"), parseTTL, DefaultTTL),
		AliasZoneID: yamldoc.Optional(given.Get("aliasZoneID"), parseZoneID, ""),
		Reverse:     given.Get("reverse").Boolean(false),
	}
	target, values := given.Get("target"), given.Get("values")
	hasTarget := !target.IsEmpty()
	switch {
	case hasTarget && (values.Present() || given.Get("type").Present()):
		given.Check(errTargetAndValues)
	case hasTarget:
		record.Target = readTarget(target)
	case len(values.OneOrMore()) == 0:
		given.Check(errNoData)
	default:
		record.Type = yamldoc.Required(given.Get("type"), parseType)
		if record.Type != "" {
			record.Values = lists.SortedSet(yamldoc.Each(values, record.parseValue))
		}
	}
	if record.Type == "TXT" && slices.ContainsFunc(record.Values, isQuoted) {
		values.Warn("a TXT value is plain text, so these quotes become part of it")
	}
	values.Check(record.checkValueCount())
	given.Get("aliasZoneID").Check(record.checkAlias())
	return record
}

func isQuoted(text string) bool {
	return strings.HasPrefix(text, `"`) && strings.HasSuffix(text, `"`)
}

func overlayKubelet(kubelet *Kubelet, given yamldoc.Field) {
	given.Only("clusterDomain", "serviceCIDR")
	kubelet.ClusterDomain = yamldoc.Optional(given.Get("clusterDomain"), dnsname.Parse, kubelet.ClusterDomain)
	kubelet.ServiceCIDR = yamldoc.Optional(given.Get("serviceCIDR"), parseServiceCIDR, kubelet.ServiceCIDR)
}
