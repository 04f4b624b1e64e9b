package export

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/elbhost"
	"github.com/dnsctl/dnsctl/internal/service/providerurl"
	"github.com/dnsctl/dnsctl/pkg/cluster"
)

// This file has Terraform look for load balancers and networks by the marks that pkg/cloud goes by.

// whyNotFound says why no data source can find a record's load balancer, or returns "".
func whyNotFound(r record) string {
	isReserved := func(key string) bool { return strings.HasPrefix(key, "aws:") }
	switch cloud := r.spec.Cloud; {
	case slices.ContainsFunc(slices.Collect(maps.Keys(r.Target.Tags)), isReserved):
		return "Terraform passes over tags that start with aws:, and so might pick another load balancer"
	case len(r.Target.TagKeys) > 0, isOpenShiftRouter(r):
		return "Terraform cannot tell its load balancer from another cluster's, so the spec has to give its host name"
	case r.Target.LoadBalancer == "", cloud.Name == "aws":
	case cloud.Name != "gce":
		return "its load balancer is on neither AWS nor GCE, so the spec has to give its address"
	case cloud.Project == "" || cloud.Region == "":
		return "finding its load balancer needs the spec's project, and a subnet with a region"
	}
	return ""
}

// isOpenShiftRouter reports a load balancer whose one known tag is the same in every OpenShift cluster.
func isOpenShiftRouter(r record) bool {
	tags := r.Target.Tags
	return r.spec.Installer.Kind == cluster.OpenShift && len(tags) == 1 && tags["kubernetes.io/service-name"] != ""
}

// aliasTarget returns the expressions for an alias's host name and zone id.
func (t *terraform) aliasTarget(r record) (host, zoneID string) {
	target := r.Target
	switch {
	case target.Hostname == "":
		balancer := t.awsBalancer(r)
		return balancer + ".dns_name", balancer + ".zone_id"
	case target.AliasZoneID != "":
		return quote(target.Hostname), quote(target.AliasZoneID)
	}
	// Load balancers of one kind and region share a zone id, and Classic ones have the application ones'.
	region, kind := elbhost.Region(target.Hostname), "network"
	if elbhost.MayBeClassic(target.Hostname) {
		kind = "application"
	}
	table := t.declare(thing{"data.aws_lb_hosted_zone_id", kind + region}, kind+"-"+region, func(b body) {
		t.useLogin(b, r.store.login, r.spec)
		b.text("region", region)
		b.text("load_balancer_type", kind)
	})
	return quote(target.Hostname), table + ".id"
}

func cloudLogin(spec cluster.Spec) providerurl.Login {
	url, _ := providerurl.ParseCloud(spec.CloudURL) // One that is absent has no options.
	return url.Login()
}

// awsBalancer returns the address of a data source that has the load balancer's dns_name and zone_id.
func (t *terraform) awsBalancer(r record) string {
	hint, tags, region := r.Name, r.Target.Tags, r.Target.Region
	if r.Target.LoadBalancer != "" {
		hint, region = r.Target.LoadBalancer+"."+r.spec.Name, r.spec.AWSRegion()
		tags = map[string]string{"Name": hint, "KubernetesCluster": r.spec.Name}
	}
	login := cloudLogin(r.spec)
	identity := fmt.Sprintf("%q %q %q", login, region, tags)
	locate := func(b body) {
		t.useLogin(b, login, r.spec)
		b.text("region", region)
	}
	if r.Target.Class != "Classic" {
		return t.declare(thing{"data.aws_lb", identity}, hint, func(b body) {
			locate(b)
			b.tags(tags)
		})
	}

	tagged := t.declare(thing{"data.aws_resourcegroupstaggingapi_resources", identity}, hint, func(b body) {
		locate(b)
		filter := b.block("tag_filter")
		filter.text("key", "Name")
		filter.code("values", "[%s]", quote(tags["Name"]))
	})
	return t.declare(thing{"data.aws_elb", identity}, hint, func(b body) {
		locate(b)
		b.comment("A Classic load balancer is the kind whose ARN has one slash.")
		b.code("name", `one([
			for found in %s.resource_tag_mapping_list :
			basename(found.resource_arn) if can(regex(":elasticloadbalancing:.*:loadbalancer/[^/]+$", found.resource_arn))
		])`, tagged)
	})
}

// gceName is a cluster's name as kops writes it in GCE's names and labels.
func gceName(spec cluster.Spec) string { return strings.ReplaceAll(spec.Name, ".", "-") }

// gceAddresses returns the expression for those of a cluster's API load balancer. It fails if there are none.
func (t *terraform) gceAddresses(r record) string {
	cloud := r.spec.Cloud
	locate := func(b body) {
		b.text("project", cloud.Project)
		b.text("region", cloud.Region)
	}
	all := t.declare(thing{"data.google_compute_forwarding_rules", fmt.Sprint(cloud)}, cloud.Project+"-"+cloud.Region, locate)
	// The listing leaves out whether a rule is internal, so each of the cluster's is read by itself.
	rules := t.declare(thing{"data.google_compute_forwarding_rule", fmt.Sprint(cloud, r.spec.Name)}, "api."+r.spec.Name, func(b body) {
		b.code("for_each", `toset([
			for rule in %s.rules :
			rule.name if startswith(rule.name, "api-") && try(rule.labels["k8s-io-cluster-name"], "") == %s
		])`, all, quote(gceName(r.spec)))
		locate(b)
		b.code("name", "each.key")
	})

	addresses := func(negation string) string {
		return fmt.Sprintf(`[
			for rule in %s :
			rule.ip_address if %sstartswith(rule.load_balancing_scheme, "INTERNAL") && !strcontains(rule.ip_address, ":")
		]`, rules, negation)
	}
	choices, balancer := addresses("!"), r.spec.Kops.LoadBalancer
	switch {
	case r.Target.Internal && (balancer.Internal || balancer.HasInternalTwin):
		choices = addresses("")
	case r.Target.Internal:
		// A public load balancer that has no internal twin serves the internal name too.
		choices = addresses("") + ", " + choices
	}
	return "distinct(coalescelist(" + choices + "))"
}

// clusterVPC returns the expression for the id of the VPC that kops makes.
func (t *terraform) clusterVPC(spec cluster.Spec) string {
	return t.declare(thing{"data.aws_vpc", spec.Name}, spec.Name, func(b body) {
		t.useLogin(b, cloudLogin(spec), spec)
		b.text("region", spec.AWSRegion())
		b.tags(map[string]string{"Name": spec.Name, "KubernetesCluster": spec.Name})
	}) + ".id"
}
