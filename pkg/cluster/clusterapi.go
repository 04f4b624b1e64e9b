package cluster

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/dnsctl/dnsctl/internal/text/yamldoc"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

const (
	clusterAPIGroup = "cluster.x-k8s.io"
	// awsTagPrefix starts the keys of the tags that Cluster API's AWS provider sets.
	awsTagPrefix = "sigs.k8s.io/cluster-api-provider-aws/"
)

func isClusterAPIGroup(group string) bool {
	return group == clusterAPIGroup || strings.HasSuffix(group, "."+clusterAPIGroup)
}

// objectKey is how one Kubernetes object refers to another.
type objectKey struct{ kind, namespace, name string }

// objects are those that a Cluster may refer to.
type objects struct {
	byKey map[objectKey][]yamldoc.Field
	// owners has the Cluster that has taken each.
	owners map[objectKey]*description
}

// link is a Cluster's reference, and the object that it leads to. That is absent if the input lacks it.
type link struct {
	kind              string
	reference, object yamldoc.Field
}

func describeClusterAPI(documents []yamldoc.Field) []*description {
	linked := objects{byKey: map[objectKey][]yamldoc.Field{}, owners: map[objectKey]*description{}}
	var clusters []*description
	for _, document := range documents {
		kind := document.Header("kind")
		if strings.EqualFold(kind, "Cluster") && strings.HasPrefix(document.Header("apiVersion"), clusterAPIGroup+"/") {
			clusters = append(clusters, newDescription(ClusterAPI, document))
			continue
		}
		key := objectKey{kind, namespaceOf(document), shortName(document.Get("metadata.name"))}
		linked.byKey[key] = append(linked.byKey[key], document)
	}
	for _, d := range clusters {
		readClusterAPI(d, linked)
	}
	return clusters
}

func namespaceOf(object yamldoc.Field) string {
	return cmp.Or(shortName(object.Get("metadata.namespace")), "default")
}

func (o objects) follow(d *description, path string) link {
	reference := d.document.Get(path)
	l := link{kind: reference.Get("kind").Text(), reference: reference, object: reference.Absent()}
	key := objectKey{l.kind, d.namespace, shortName(reference.Get("name"))}
	switch found, owner := o.byKey[key], o.owners[key]; {
	case len(found) == 0:
	case len(found) > 1:
		reference.Fail("this is defined both at %s and at %s", found[0].Place(), found[1].Place())
	case owner != nil && owner != d:
		reference.Fail("this also belongs to the Cluster at %s", owner.spec.Source)
	default:
		o.owners[key], l.object = d, d.reading(found[0])
	}
	return l
}

func endpointOf(object yamldoc.Field) apiEndpoint {
	return yamldoc.Optional(object.Get("spec.controlPlaneEndpoint.host"), asEndpoint, apiEndpoint{})
}

func readClusterAPI(d *description, linked objects) {
	d.spec.Installer.Name = yamldoc.Required(d.document.Get("metadata.name"), asName)
	d.namespace = namespaceOf(d.document)
	infrastructure := linked.follow(d, "spec.infrastructureRef")
	endpoint := endpointOf(d.document)
	if !endpoint.isGiven() {
		endpoint = endpointOf(infrastructure.object)
	}
	d.settleEndpoint(endpoint)

	controlPlane := linked.follow(d, "spec.controlPlaneRef")
	readControlPlane(d, controlPlane)
	if controlPlane.kind == "AWSManagedControlPlane" || strings.HasSuffix(endpoint.name, ".eks.amazonaws.com") {
		d.spec.Cloud = Cloud{Name: "aws", Region: yamldoc.Optional(controlPlane.object.Get("spec.region"), asRegion, "")}
		d.spec.API.PublicName, d.spec.API.Target = "", Target{}
		d.whyNoAPIName = "EKS serves a certificate only for its own name"
		return
	}
	readInfrastructure(d, infrastructure, endpoint)
}

// cloudInitTemplate matches what cloud-init fills in when a machine boots, which is no mistake.
var cloudInitTemplate = regexp.MustCompile(`\{\{\s*(ds|v1)\.`)

func readControlPlane(d *description, controlPlane link) {
	configuration := controlPlane.object.Get("spec.kubeadmConfigSpec.clusterConfiguration")
	d.mayHaveOtherNames = controlPlane.kind != "KubeadmControlPlane" || !controlPlane.object.Present()
	names := configuration.Get("apiServer.certSANs").OneOrMore()
	d.addCertificateNames(lists.Filter(names, func(name yamldoc.Field) bool { return !name.Matches(cloudInitTemplate) })...)

	// The Cluster's settings fill in what the control plane's leave out.
	own, network := readKubeadmNetworking(configuration), d.document.Get("spec.clusterNetwork")
	d.spec.Kubelet = Kubelet{
		ClusterDomain: cmp.Or(own.ClusterDomain, yamldoc.Optional(network.Get("serviceDomain"), asName, defaultClusterDomain)),
		ServiceCIDR:   cmp.Or(own.ServiceCIDR, joined(givenValues(network.Get("services.cidrBlocks"), asRange))),
	}
	// Other control planes have other defaults.
	if controlPlane.kind == "KubeadmControlPlane" {
		d.spec.Kubelet.ServiceCIDR = cmp.Or(d.spec.Kubelet.ServiceCIDR, defaultServiceRange)
	}
}

// readInfrastructure finds the target, unless the endpoint is that.
func readInfrastructure(d *description, infrastructure link, endpoint apiEndpoint) {
	target := &d.spec.API.Target
	object, own := infrastructure.object, endpointOf(infrastructure.object)
	isAWS := infrastructure.kind == "AWSCluster"
	if isAWS {
		d.spec.Cloud = Cloud{Name: "aws", Region: yamldoc.Optional(object.Get("spec.region"), asRegion, "")}
	}
	hasAWSBalancer := isAWS && object.Present() && object.Get("spec.controlPlaneLoadBalancer.loadBalancerType").Text() != "disabled"
	if hasAWSBalancer && own.ownName() != "" {
		object.Get("spec.controlPlaneEndpoint.host").Warn(
			"a name of your own here stops the AWS provider from reconciling; give it in the Cluster alone")
	}

	if target.IsZero() && hasAWSBalancer {
		*target = yamldoc.Optional(object.Get("status.networkStatus.apiServerElb.dnsName"), asEndpoint, apiEndpoint{}).target()
	}
	if target.IsZero() && (own.name == "" || own.name != endpoint.name) {
		*target = own.target()
	}
	switch {
	case !target.IsZero():
	case hasAWSBalancer:
		key := awsTagPrefix + "cluster/" + d.spec.Installer.Name
		d.document.Get("metadata.name").Check(checkTag(key, ""))
		target.LoadBalancer = &TaggedLoadBalancer{Tags: map[string]string{awsTagPrefix + "role": "apiserver"}, TagKeys: []string{key}}
	case infrastructure.reference.Present() && !object.Present():
		infrastructure.reference.Warn("this object is not in the input, so dnsctl cannot take the API's target from it")
	}
}
