package cluster

import (
	"cmp"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/text/yamldoc"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

const openShiftServiceRange = "172.30.0.0/16"

// The platforms of an install-config: those with virtual addresses, those with nothing, and the clouds.
func vipPlatforms() []string  { return []string{"baremetal", "vsphere", "nutanix", "openstack"} }
func barePlatforms() []string { return []string{"none", "external"} }
func cloudPlatforms() []string {
	return []string{"aws", "gcp", "azure", "ibmcloud", "powervs", "alibabacloud"}
}

// isInstallConfig also knows one that has lost its baseDomain, which must not pass for no cluster.
func isInstallConfig(document yamldoc.Field, version, kind string) bool {
	isKnown := slices.Contains([]string{"v1", "v1beta3", "v1beta4"}, version)
	return isKnown && (kind == "" || kind == "InstallConfig") && (document.Has("baseDomain") || document.Has("pullSecret"))
}

func isAgentConfig(document yamldoc.Field, version, kind string) bool {
	hasItsFields := document.Has("rendezvousIP") || document.Has("hosts")
	return (version == "v1beta1" || version == "v1alpha1") && (kind == "AgentConfig" || kind == "" && hasItsFields)
}

func describeOpenShift(installConfigs, agentConfigs []yamldoc.Field) []*description {
	clusters := lists.Map(installConfigs, nameOpenShift)
	agents, strays := pairAgentConfigs(clusters, agentConfigs)
	for _, d := range clusters {
		readInstallConfig(d, agents[d])
	}
	return append(clusters, strays...)
}

func nameOpenShift(installConfig yamldoc.Field) *description {
	d := newDescription(OpenShift, installConfig)
	d.spec.Installer.Name = yamldoc.Required(d.document.Get("metadata.name"), asName)
	baseDomain := d.document.Get("baseDomain")
	name := d.spec.Installer.Name + "." + yamldoc.Required(baseDomain, asName)
	if _, err := dnsname.Parse(name); err != nil && d.report.Err() == nil {
		baseDomain.Fail("with metadata.name before it, this is too long for a DNS name")
	}
	d.settleName(name)
	return d
}

// pairAgentConfigs gives each agent-config to its install-config. Each that has none becomes a cluster with a fault.
func pairAgentConfigs(clusters []*description, agentConfigs []yamldoc.Field) (map[*description]yamldoc.Field, []*description) {
	index := newInstallConfigIndex(clusters)
	agents := map[*description]yamldoc.Field{}
	var strays []*description
	for _, agentConfig := range agentConfigs {
		stray := newDescription(OpenShift, agentConfig)
		given := stray.document.Get("metadata.name")
		owners := index.beside(agentConfig)
		if len(owners) == 0 {
			owners = index[installConfigKey{name: yamldoc.Optional(given, asName, "")}]
		}
		switch {
		case stray.report.Err() != nil:
		case len(owners) == 0:
			given.Fail("this agent-config belongs to the install-config of the same name or directory, and the input has none; " +
				"check both names, and note that openshift-install removes the files that it has read")
		case len(owners) > 1:
			given.Fail("this agent-config fits the install-configs at %s and at %s; give each cluster a directory of its own",
				owners[0].spec.Source, owners[1].spec.Source)
		case agents[owners[0]].Present():
			owners[0].reading(given).Fail("this cluster also has the agent-config at %s", agents[owners[0]].Place())
			continue
		default:
			agents[owners[0]] = owners[0].reading(agentConfig)
			continue
		}
		stray.settleName("")
		strays = append(strays, stray)
	}
	return agents, strays
}

// installConfigKey is a name, a directory, both, or a file.
type installConfigKey struct{ name, dir, file string }

type installConfigIndex map[installConfigKey][]*description

func newInstallConfigIndex(clusters []*description) installConfigIndex {
	index := installConfigIndex{}
	for _, d := range clusters {
		name, file := d.spec.Installer.Name, filepath.Clean(d.document.File())
		dir := filepath.Dir(file)
		for _, key := range []installConfigKey{{name: name, dir: dir}, {name: name}, {dir: dir}, {file: file}} {
			index[key] = append(index[key], d)
		}
	}
	return index
}

// beside returns the clusters in an agent-config's directory that it fits. The installer goes by the
// two files' names alone, so an agent-config often keeps the metadata.name of a template or of another cluster.
func (index installConfigIndex) beside(agentConfig yamldoc.Field) []*description {
	dir := filepath.Dir(agentConfig.File())
	named := index[installConfigKey{name: shortName(agentConfig.Get("metadata.name")), dir: dir}]
	if len(named) > 0 || filepath.Base(agentConfig.File()) != "agent-config.yaml" {
		return named
	}
	return index[installConfigKey{file: filepath.Join(dir, "install-config.yaml")}]
}

// readInstallConfig takes the zero Field for a cluster with no agent-config.
func readInstallConfig(d *description, agentConfig yamldoc.Field) {
	spec := &d.spec
	spec.API.PublicName, spec.API.InternalName = "api."+d.name, "api-int."+d.name
	d.certificateNames[spec.API.PublicName], d.certificateNames[spec.API.InternalName] = true, true
	spec.Zone.Private = choiceOf(d.document.Get("publish"), "External", "Internal", "Mixed") == "Internal"
	services := cmp.Or(
		joined(givenValues(d.document.Get("networking.serviceNetwork"), asRange)),
		joined(givenValues(d.document.Get("networking.serviceCIDR"), asRange)), openShiftServiceRange)
	spec.Kubelet = Kubelet{ClusterDomain: defaultClusterDomain, ServiceCIDR: services}

	name, platform := readPlatform(d.document.Get("platform"))
	spec.API.ReverseIfZone = name == "baremetal" || name == "vsphere" || name == "none"
	if slices.Contains(cloudPlatforms(), name) {
		readCloudPlatform(d, name, platform)
		return
	}
	readVIPs(d, platform)
	spec.Records = append(spec.Records, readHosts(d, name, platform, agentConfig)...)
}

func readPlatform(given yamldoc.Field) (name string, platform yamldoc.Field) {
	known := slices.Concat(vipPlatforms(), barePlatforms(), cloudPlatforms())
	named := lists.Filter(known, given.Has)
	if len(named) != 1 {
		given.Fail("expected exactly one of %s", strings.Join(known, ", "))
		return "", given.Absent()
	}
	return named[0], given.Get(named[0])
}

func readVIPs(d *description, platform yamldoc.Field) {
	// The first of these fields that has a value counts.
	addresses := func(keys ...string) ([]netip.Addr, yamldoc.Field) {
		for _, key := range keys {
			if found := givenValues(platform.Get(key), asAddress); len(found) > 0 {
				return found, platform.Get(key)
			}
		}
		return nil, platform
	}
	api := &d.spec.API
	api.Target.Addresses, _ = addresses("apiVIPs", "apiVIP")
	// On OpenStack the nodes use the virtual address, and all others the floating one.
	if floating, _ := addresses("apiFloatingIP", "lbFloatingIP"); len(floating) > 0 {
		api.Target, api.InternalTarget = Target{Addresses: floating}, api.Target
	}
	if ingress, at := addresses("ingressFloatingIP", "ingressVIPs", "ingressVIP"); len(ingress) > 0 {
		d.spec.Records = append(d.spec.Records, ingressRecord(d.name, Target{Addresses: ingress}, at))
	}
}

func readCloudPlatform(d *description, name string, platform yamldoc.Field) {
	spec := &d.spec
	switch name {
	case "aws":
		spec.Cloud = Cloud{Name: "aws", Region: yamldoc.Optional(platform.Get("region"), asRegion, "")}
	case "gcp":
		spec.Cloud = Cloud{Name: "gce", Project: yamldoc.Optional(platform.Get("projectID"), asProject, "")}
	}

	if choiceOf(platform.Get("userProvisionedDNS"), "Disabled", "Enabled") == "Enabled" {
		if name == "aws" {
			router := &TaggedLoadBalancer{Tags: map[string]string{"kubernetes.io/service-name": "openshift-ingress/router-default"}}
			spec.Records = append(spec.Records, ingressRecord(d.name, Target{LoadBalancer: router}, platform))
		}
		return
	}

	spec.Installer.WritesDNS, spec.API.Unmanaged = true, true
	if !spec.Zone.Private {
		// The installer puts api-int only in a private zone, beside the public one.
		spec.API.InternalName = ""
		return
	}
	if spec.Zone.ID = yamldoc.Optional(platform.Get("hostedZone"), asZoneID, ""); spec.Zone.ID == "" {
		spec.API.PublicName, spec.API.InternalName = "", ""
		d.whyNoAPIName = "its installer makes a private zone for it, and writes the records"
	}
}

func ingressName(cluster string) string { return "*.apps." + cluster }

func ingressRecord(cluster string, target Target, at yamldoc.Field) Record {
	return Record{Name: ingressName(cluster), Source: at.Place(), TTL: DefaultTTL, Target: target}
}

func reviewIngress(spec Spec, at yamldoc.Field) {
	name := ingressName(spec.Name)
	if !spec.Installer.WritesDNS && !slices.ContainsFunc(spec.Records, func(record Record) bool { return record.Name == name }) {
		at.Warn("nothing gives the ingress addresses, so %s is left out; give it as a record of a ClusterDNS with spec.from", name)
	}
}
