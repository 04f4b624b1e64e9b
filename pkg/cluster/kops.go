package cluster

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/text/yamldoc"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

const (
	gossipDomain = ".k8s.local"
	typeNone     = "its DNS type is None"

	defaultPublisher = "dns-controller"
	defaultClass     = "Classic"
)

// The values that a manifest may give, with the default first.
func publishers() []string          { return []string{defaultPublisher, "external-dns", "none"} }
func loadBalancerClasses() []string { return []string{defaultClass, "Network"} }

// kopsCluster is a kops Cluster document. Fields that have no bearing on DNS are never looked at.
type kopsCluster struct {
	document yamldoc.Field
	v1alpha3 bool
	// completed is the same Cluster as kops last applied it, if a state store has that.
	completed *kopsCluster
}

// field finds a field of the spec under its name in the document's API version.
func (k kopsCluster) field(v1alpha2, v1alpha3 string) yamldoc.Field {
	if k.v1alpha3 {
		return k.document.Get("spec." + v1alpha3)
	}
	return k.document.Get("spec." + v1alpha2)
}

func (k kopsCluster) common(path string) yamldoc.Field { return k.field(path, path) }

func (k kopsCluster) networking(path string) yamldoc.Field { return k.field(path, "networking."+path) }

func (k kopsCluster) spec(name string, groups []instanceGroup) Spec {
	spec := defaults(name, k.document.Place())
	spec.Cloud = k.cloud()
	spec.Kops = &Kops{
		IPv6:      strings.Contains(k.networking("nonMasqueradeCIDR").Text(), ":"),
		Publisher: k.field("externalDns.provider", "externalDNS.provider").OneOf(publishers()...),
	}
	// What kops applied has the real settings, where the manifest leaves them to be worked out.
	spec.Kubelet = cmp.Or(k.completed, &k).kubelet(spec.Kops.IPv6)

	dnsType := k.field("topology.dns.type", "networking.topology.dns").OneOf("Public", "Private", "None")
	spec.Zone = k.zone(spec.Cloud, dnsType == "Private")
	switch {
	case strings.HasSuffix(name, gossipDomain):
		spec.Unpublished = "it uses gossip"
	case dnsType == "None":
		spec.Unpublished = typeNone
	default:
		spec.Kops.LoadBalancer = k.loadBalancer(spec.Cloud, groups)
		k.readNames(&spec, groups)
	}
	return spec
}

// awsRegion matches the region in us-east-1a, us-gov-west-1a and us-west-2-lax-1a.
var awsRegion = regexp.MustCompile(`^[a-z]+(?:-[a-z]+)+-\d+`)

func (k kopsCluster) cloud() Cloud {
	cloud := Cloud{Project: k.field("project", "cloudProvider.gce.project").Text()}
	provider := k.common("cloudProvider")
	if k.v1alpha3 {
		for e := range provider.Entries() {
			if e.Value.Present() {
				cloud.Name = e.Key.Text()
			}
		}
	} else {
		cloud.Name = provider.Text()
	}
	cloud.Name = strings.ToLower(cloud.Name)

	for _, subnet := range k.networking("subnets").List() {
		if cloud.Name == "aws" {
			cloud.Region = cmp.Or(cloud.Region, awsRegion.FindString(strings.ToLower(subnet.Get("zone").Text())))
		} else {
			cloud.Region = cmp.Or(cloud.Region, subnet.Get("region").Text())
		}
	}
	return cloud
}

func (k kopsCluster) zone(cloud Cloud, private bool) Zone {
	zone := Zone{Private: private}
	if ref := k.common("dnsZone"); ref.Text() != "" {
		ref.Check(zone.Select(ref.Text()))
	}
	id := k.networking("networkID").Text()
	switch {
	case id == "":
	case cloud.Name == "aws":
		zone.Networks = []dnsprovider.Network{{ID: id, Region: cloud.Region}}
	case cloud.Name == "gce":
		project, name, shared := strings.Cut(id, "/")
		if !shared {
			project, name = cloud.Project, id
		}
		zone.Networks = []dnsprovider.Network{{ID: "projects/" + project + "/global/networks/" + name}}
	}
	return zone
}

func (k kopsCluster) loadBalancer(cloud Cloud, groups []instanceGroup) *LoadBalancer {
	given := k.common("api.loadBalancer")
	if !given.Present() && !k.impliesLoadBalancer(cloud, groups) {
		return nil
	}
	balancer := &LoadBalancer{
		Internal:          given.Get("type").OneOf("Public", "Internal") == "Internal",
		UseForInternalAPI: k.field("api.loadBalancer.useForInternalApi", "api.loadBalancer.useForInternalAPI").Boolean(false),
	}
	if cloud.Name == "aws" {
		balancer.Class = given.Get("class").OneOf(loadBalancerClasses()...)
	}
	// No kops runs a Kubernetes that is newer than itself.
	balancer.HasInternalTwin = cloud.Name == "gce" && k.kubernetesMinor() >= 29
	return balancer
}

// impliesLoadBalancer is kops's test for giving a load balancer to a cluster that does not ask for one.
func (k kopsCluster) impliesLoadBalancer(cloud Cloud, groups []instanceGroup) bool {
	if k.common("api.dns").Present() || cloud.Name == "openstack" {
		return false
	}
	return k.hasPrivateAPIServers(groups)
}

func (k kopsCluster) hasPrivateAPIServers(groups []instanceGroup) bool {
	private := map[string]bool{}
	for _, subnet := range k.networking("subnets").List() {
		if strings.EqualFold(subnet.Get("type").Text(), "Private") {
			private[subnet.Get("name").Text()] = true
		}
	}
	servers := withRole(groups, "APIServer")
	if len(servers) == 0 {
		servers = withRole(groups, "Master", "ControlPlane")
	}
	if len(servers) == 0 && len(private) > 0 {
		k.common("api").Warn("no control-plane InstanceGroup is given, so dnsctl assumes that there is no API load balancer; " +
			"kops makes one if they are in a private subnet, so add them to the input")
	}
	return slices.ContainsFunc(servers, func(group instanceGroup) bool {
		return slices.ContainsFunc(group.subnets, func(name string) bool { return private[name] })
	})
}

func (k kopsCluster) readNames(spec *Spec, groups []instanceGroup) {
	minor := k.kubernetesMinor()
	spec.API.PublicName = yamldoc.Optional(k.field("masterPublicName", "api.publicName"), parseKopsName, spec.API.PublicName)
	if !k.v1alpha3 {
		given := k.common("masterInternalName")
		name := yamldoc.Optional(given, parseKopsName, spec.API.InternalName)
		switch {
		case minor < 26:
			spec.API.InternalName = name
		case name != spec.API.InternalName:
			given.Warn("kops ignores this from Kubernetes 1.26 on, and so does dnsctl; the internal name is %s", spec.API.InternalName)
		}
	}
	if minor >= 20 {
		spec.Kops.ControllerName = controllerName(spec.Name)
	}
	if spec.Cloud.Name == "aws" {
		k.readBastion(spec, groups)
	}
	for _, etcd := range k.common("etcdClusters").List() {
		prefix := "etcd-"
		if name := etcd.Get("name").Text(); name != "main" {
			prefix += name + "-"
		}
		legacy := strings.EqualFold(etcd.Get("provider").Text(), "Legacy")
		for _, member := range etcd.Get("etcdMembers").List() {
			name := strings.ToLower(prefix+member.Get("name").Text()) + ".internal." + spec.Name
			spec.Kops.Etcd = append(spec.Kops.Etcd, EtcdMember{Name: name, Legacy: legacy})
		}
	}
}

func (k kopsCluster) readBastion(spec *Spec, groups []instanceGroup) {
	given := k.field("topology.bastion.bastionPublicName", "networking.topology.bastion.publicName")
	if len(groups) > 0 && len(withRole(groups, "Bastion")) == 0 {
		return
	}
	name := yamldoc.Optional(given, parseKopsName, "")
	switch {
	case name == "":
	case len(groups) == 0:
		spec.Kops.UnconfirmedBastionName = name
		given.Warn("no InstanceGroup is given, so dnsctl cannot tell whether there is a bastion, and leaves this name as it is")
	case name == spec.API.PublicName || name == spec.API.InternalName:
		given.Fail("%s is also a name of the API", name)
	default:
		spec.Kops.BastionName = name
	}
}

// parseKopsName gives "" for a gossip name, which is not published.
func parseKopsName(text string) (string, error) {
	name, err := dnsname.Parse(text)
	if strings.HasSuffix(name, gossipDomain) {
		return "", nil
	}
	return name, err
}

// kubernetesVersion matches v1.32.0 and 1.32, and the same in a URL's path.
var kubernetesVersion = regexp.MustCompile(`(?:^[vV]?|/v)1\.(\d{1,3})`)

// kubernetesMinor takes a cluster that gives no version for a current one.
func (k kopsCluster) kubernetesMinor() int {
	const current = 1000
	given := k.common("kubernetesVersion")
	if match := kubernetesVersion.FindStringSubmatch(strings.TrimSpace(given.Text())); match != nil {
		minor, _ := strconv.Atoi(match[1])
		return minor
	}
	if given.Text() != "" {
		given.Warn("%.100q is not a version; assuming a current one", given.Text())
	}
	return current
}

// serviceRange follows kops, whose default up to 1.27 was the first eighth of nonMasqueradeCIDR. Only
// below Kubernetes 1.23 is it certain that a cluster has such a kops.
func (k kopsCluster) serviceRange(ipv6 bool) string {
	const current = "100.64.0.0/13"
	given := k.networking("serviceClusterIPRange")
	whole, err := netip.ParsePrefix(k.networking("nonMasqueradeCIDR").Text())
	switch {
	case given.Text() != "":
		return given.Text()
	case ipv6:
		return "fd00:5e4f:ce::/108"
	case err != nil || whole.Bits() > 29:
		return current
	}
	older := netip.PrefixFrom(whole.Masked().Addr(), max(whole.Bits()+3, 12))
	// Only the start of the range decides the DNS address.
	differs := older.Addr() != netip.MustParsePrefix(current).Addr()
	switch minor := k.kubernetesMinor(); {
	case minor < 23:
		return older.String()
	case minor <= 27 && differs && k.common("kubelet.clusterDNS").Text() == "":
		given.Warn("not given, so dnsctl assumes %s for the kubelet's DNS address; kops up to 1.27 took %s", current, older)
	}
	return current
}

func (k kopsCluster) kubelet(ipv6 bool) Kubelet {
	localDNS := "169.254.20.10"
	if ipv6 {
		localDNS = "fd00:90de:d95::1"
	}
	kubelet := Kubelet{
		ClusterDomain: cmp.Or(k.common("kubelet.clusterDomain").Text(), k.common("clusterDNSDomain").Text(), "cluster.local"),
		ClusterDNS:    k.common("kubelet.clusterDNS").Text(),
		ServiceCIDR:   k.serviceRange(ipv6),
	}
	if nodeLocal := k.common("kubeDNS.nodeLocalDNS"); nodeLocal.Get("enabled").Boolean(false) {
		kubelet.ClusterDNS = cmp.Or(kubelet.ClusterDNS, nodeLocal.Get("localIP").Text(), localDNS)
	}
	return kubelet
}

type instanceGroup struct {
	role    string
	subnets []string
}

// labelledCluster returns the cluster that an InstanceGroup names, or "".
func labelledCluster(document yamldoc.Field) (cluster string) {
	const label = "kops.k8s.io/cluster"
	labels := document.Get("metadata.labels")
	for e := range labels.Entries() {
		if e.Key.Text() == label {
			cluster = yamldoc.Optional(e.Value, dnsname.Parse, "")
		}
	}
	if cluster == "" {
		labels.Warn("this InstanceGroup has no %s label, so it belongs to no cluster", label)
	}
	return cluster
}

func readInstanceGroup(document yamldoc.Field) (group instanceGroup) {
	group.role = document.Get("spec.role").Text()
	for _, subnet := range document.Get("spec.subnets").List() {
		group.subnets = append(group.subnets, subnet.Text())
	}
	return group
}

func withRole(groups []instanceGroup, roles ...string) []instanceGroup {
	return lists.Filter(groups, func(group instanceGroup) bool {
		return slices.ContainsFunc(roles, func(role string) bool { return strings.EqualFold(role, group.role) })
	})
}
