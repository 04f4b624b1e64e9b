package cluster

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/text/yamldoc"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// hostReader makes records of an OpenShift cluster's hosts.
type hostReader struct {
	cluster         string
	machineNetworks map[netip.Prefix]bool
	hasPTRs         bool
}

// readHosts returns a record for each host with a static address. Where both files have a host, the agent-config's counts.
func readHosts(d *description, platformName string, platform, agentConfig yamldoc.Field) []Record {
	r := hostReader{cluster: d.name, machineNetworks: readMachineNetworks(d.document.Get("networking")), hasPTRs: d.spec.API.ReverseIfZone}
	var records []Record
	if agentConfig.Present() {
		records = r.hosts(agentConfig.Get("hosts"), "hostname")
	}
	isAgents := map[string]bool{}
	for _, record := range records {
		isAgents[record.Name] = true
	}

	var more []Record
	switch platformName {
	case "baremetal":
		bootstrap := platform.Get("bootstrapExternalStaticIP")
		more = r.hosts(platform.Get("hosts"), "name")
		more = append(more, r.record("bootstrap."+r.cluster, givenValues(bootstrap, asAddress), bootstrap))
	case "vsphere":
		more = r.vSphereBootstrap(platform.Get("hosts"))
	}
	return append(records, lists.Filter(more, func(record Record) bool { return !isAgents[record.Name] && !record.Target.IsZero() })...)
}

func readMachineNetworks(networking yamldoc.Field) map[netip.Prefix]bool {
	ranges := givenValues(networking.Get("machineCIDR"), asRange)
	for _, network := range networking.Get("machineNetwork").List() {
		ranges = append(ranges, givenValues(network.Get("cidr"), asRange)...)
	}
	networks := map[netip.Prefix]bool{}
	for _, network := range ranges {
		networks[network.Masked()] = true
	}
	return networks
}

func (r hostReader) record(name string, addresses []netip.Addr, at yamldoc.Field) Record {
	return Record{Name: name, Source: at.Place(), TTL: DefaultTTL, Target: Target{Addresses: addresses}, ReverseIfZone: r.hasPTRs}
}

func (r hostReader) hosts(list yamldoc.Field, nameKey string) []Record {
	var records []Record
	for _, host := range list.List() {
		static, hasDHCPLink := staticAddresses(host.Get("networkConfig"))
		if len(static) == 0 {
			continue
		}
		name, addresses := r.fullName(host.Get(nameKey)), r.nodeAddresses(static)
		if hasDHCPLink {
			// The lease may be the node's address, and a static one that of a storage network.
			addresses = lists.Filter(static, r.isInMachineNetwork)
		}
		if len(addresses) == 0 {
			host.Warn("this host gets no record: it has several addresses, and no static one is in networking.machineNetwork")
		} else if name != "" {
			records = append(records, r.record(name, addresses, host))
		}
	}
	return records
}

// fullName returns "" for a host that gets no record.
func (r hostReader) fullName(given yamldoc.Field) string {
	name := yamldoc.Optional(given, asName, "")
	switch {
	case name == "":
		given.Warn("this host gets no record: it has no name")
		return ""
	case !strings.Contains(name, "."):
		name += "." + r.cluster
	case !dnsname.Within(name, r.cluster):
		given.Warn("this host gets no record: its name is not under %s; give it as a record of a ClusterDNS with spec.from", r.cluster)
		return ""
	}
	if _, err := dnsname.Parse(name); err != nil && r.cluster != "" {
		given.Fail("with the cluster's name after it, this is too long for a DNS name")
	}
	return name
}

// NMState takes these spellings of a boolean, with or without quotes.
var (
	nmstateTrue  = regexp.MustCompile(`(?i)^(true|yes|y|on|1)$`)
	nmstateFalse = regexp.MustCompile(`(?i)^(false|no|n|off|0)$`)
)

// staticAddresses reads a host's NMState document. hasDHCPLink tells of an interface that has only a lease.
func staticAddresses(networkConfig yamldoc.Field) (addresses []netip.Addr, hasDHCPLink bool) {
	for _, link := range networkConfig.Get("interfaces").List() {
		static, hasLease := linkAddresses(link)
		addresses = append(addresses, static...)
		hasDHCPLink = hasDHCPLink || hasLease && len(static) == 0
	}
	slices.SortFunc(addresses, netip.Addr.Compare)
	return slices.Compact(addresses), hasDHCPLink
}

func linkAddresses(link yamldoc.Field) (static []netip.Addr, hasLease bool) {
	if state := link.Get("state").Text(); state == "down" || state == "absent" {
		return nil, false
	}
	for _, family := range []yamldoc.Field{link.Get("ipv4"), link.Get("ipv6")} {
		switch {
		case nmstateFalse.MatchString(family.Get("enabled").Text()):
		case nmstateTrue.MatchString(family.Get("dhcp").Text()):
			hasLease = true
		default:
			for _, address := range family.Get("address").List() {
				static = append(static, givenValues(address.Get("ip"), asInterfaceAddress)...)
			}
		}
	}
	return slices.DeleteFunc(static, func(a netip.Addr) bool { return a.IsLinkLocalUnicast() || a.IsLoopback() }), hasLease
}

// asInterfaceAddress takes an address with or without its prefix length.
func asInterfaceAddress(text string) (netip.Addr, error) {
	address, _, _ := strings.Cut(text, "/")
	return asAddress(address)
}

// nodeAddresses picks those of a host's addresses by which the other nodes know it. They come in order.
func (r hostReader) nodeAddresses(all []netip.Addr) []netip.Addr {
	isOneAFamily := len(all) == 2 && all[0].Is4() != all[1].Is4()
	if len(all) == 1 || isOneAFamily && len(r.machineNetworks) == 0 {
		return all
	}
	return lists.Filter(all, r.isInMachineNetwork)
}

// isInMachineNetwork goes by the address's prefixes, so that its cost does not grow with the networks.
func (r hostReader) isInMachineNetwork(address netip.Addr) bool {
	for bits := range address.BitLen() + 1 {
		if r.machineNetworks[netip.PrefixFrom(address, bits).Masked()] {
			return true
		}
	}
	return false
}

// vSphereBootstrap reads the one of vSphere's static hosts whose name is known beforehand.
func (r hostReader) vSphereBootstrap(hosts yamldoc.Field) []Record {
	var records []Record
	for _, host := range lists.Filter(hosts.List(), func(host yamldoc.Field) bool { return host.Get("role").Text() == "bootstrap" }) {
		addresses := givenValues(host.Get("networkDevice.ipAddrs"), asInterfaceAddress)
		records = append(records, r.record("bootstrap."+r.cluster, r.nodeAddresses(addresses), host))
	}
	return records
}
