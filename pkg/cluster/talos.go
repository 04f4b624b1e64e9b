package cluster

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/dnsctl/dnsctl/internal/text/yamldoc"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// The kinds of a machine's documents. The first has no kind of its own. From Talos 1.14 on, the others take its fields over.
const (
	talosMachineConfig = "v1alpha1"
	talosCluster       = "KubeClusterConfig"
	talosAPIServer     = "KubeAPIServerConfig"
	talosNetwork       = "KubeNetworkConfig"
	talosKubelet       = "KubeletConfig"
	talosVIP           = "Layer2VIPConfig"
)

func isTalosMachineConfig(document yamldoc.Field, kind string) bool {
	return kind == "" && document.Header("version") == "v1alpha1" && (document.Has("machine") || document.Has("cluster"))
}

func isTalosDocument(version, kind string) bool {
	return version == "v1alpha1" && slices.Contains([]string{talosCluster, talosAPIServer, talosNetwork, talosKubelet, talosVIP}, kind)
}

// talosMachine is one machine's file, as a part of a cluster's description.
type talosMachine struct {
	bundle
	of *description
}

// field finds a setting in the document that has it from 1.14 on, or else at its older place.
func (m talosMachine) field(kind, key, older string) yamldoc.Field {
	if newer := m.of.reading(m.one(kind)).Get(key); newer.Present() || !m.one(talosMachineConfig).Present() {
		return newer
	}
	return m.of.reading(m.one(talosMachineConfig)).Get(older)
}

// describeTalos makes one cluster of the machines that have one endpoint.
func describeTalos(files []bundle) []*description {
	var clusters []*description
	var endpoints []apiEndpoint
	first, machines := map[apiEndpoint]*description{}, map[apiEndpoint][]bundle{}
	for _, file := range files {
		d := newDescription(Talos, file.first)
		if !file.one(talosMachineConfig).Present() && !file.one(talosCluster).Present() {
			d.document.Warn("not read: this Talos patch does not say which cluster it is for; give the machine's whole configuration")
			d.isPatch = true
			clusters = append(clusters, d)
			continue
		}
		endpoint := talosMachine{file, d}.endpoint()
		if d.report.Err() != nil {
			d.settleName("")
			clusters = append(clusters, d)
			continue
		}
		if first[endpoint] == nil {
			first[endpoint] = d
			clusters, endpoints = append(clusters, d), append(endpoints, endpoint)
		}
		machines[endpoint] = append(machines[endpoint], file)
	}
	for _, endpoint := range endpoints {
		d := first[endpoint]
		readTalos(d, endpoint, lists.Map(machines[endpoint], func(file bundle) talosMachine { return talosMachine{file, d} }))
	}
	return clusters
}

func (m talosMachine) endpoint() apiEndpoint {
	// This fails for two machines' files that were joined with nothing between them.
	m.of.reading(m.one(talosMachineConfig)).Header("version")
	return yamldoc.Required(m.field(talosCluster, "endpoint", "cluster.controlPlane.endpoint"), asEndpoint)
}

func readTalos(d *description, endpoint apiEndpoint, machines []talosMachine) {
	// agreed returns the one value of a setting. A worker's file leaves some out.
	agreed := func(kind, key, older string, read func(yamldoc.Field) string) (value string) {
		var place string
		for _, machine := range machines {
			given := machine.field(kind, key, older)
			switch own := read(given); {
			case value == "":
				value, place = own, given.Place()
			case own != "" && own != value:
				given.Fail("this machine has the same endpoint as the one at %s, and another value here", place)
			}
		}
		return value
	}
	domain := func(f yamldoc.Field) string { return yamldoc.Optional(f, asName, "") }
	ranges := func(f yamldoc.Field) string { return joined(givenValues(f, asRange)) }
	addresses := func(f yamldoc.Field) string { return joined(givenValues(f, asAddress)) }

	d.spec.Installer.Name = agreed(talosCluster, "clusterName", "cluster.clusterName", shortName)
	d.settleEndpoint(endpoint)
	d.hasDNSInEachRange = true
	d.spec.Kubelet = Kubelet{
		ClusterDomain: cmp.Or(agreed(talosNetwork, "dnsDomain", "cluster.network.dnsDomain", domain), defaultClusterDomain),
		ClusterDNS:    agreed(talosKubelet, "clusterDNS", "machine.kubelet.clusterDNS", addresses),
		ServiceCIDR:   cmp.Or(agreed(talosNetwork, "serviceSubnets", "cluster.network.serviceSubnets", ranges), defaultServiceRange),
	}

	var vips []netip.Addr
	for _, machine := range machines {
		d.addCertificateNames(machine.field(talosAPIServer, "certExtraSANs", "cluster.apiServer.certSANs").OneOrMore()...)
		vips = append(vips, machine.vips()...)
	}
	if d.spec.API.Target.IsZero() {
		slices.SortFunc(vips, netip.Addr.Compare)
		d.spec.API.Target.Addresses = slices.Compact(vips)
	}
}

// vips returns the addresses that the control plane's machines share.
func (m talosMachine) vips() []netip.Addr {
	var vips []netip.Addr
	for _, document := range m.byKind[talosVIP] {
		vips = append(vips, givenValues(m.of.reading(document).Get("name"), asAddress)...)
	}
	for _, link := range m.of.reading(m.one(talosMachineConfig)).Get("machine.network.interfaces").List() {
		for _, holder := range append(link.Get("vlans").List(), link) {
			vips = append(vips, givenValues(holder.Get("vip.ip"), asAddress)...)
		}
	}
	return vips
}
