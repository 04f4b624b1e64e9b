//go:build e2e

package test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	r53types "github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/dnsctl/dnsctl/internal/service/awsconfig"
	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/test/harness"
)

func TestE2EClusterLifeOnMoto(t *testing.T) {
	const name = "c1.dev.example.com"
	dir, endpoint := t.TempDir(), harness.StartMoto(t, t.TempDir())
	testenv.Setenv(t, endpoint)
	ctx := t.Context()
	cfg := got(awsconfig.Load(ctx, awsconfig.Options{Region: "eu-west-1"}))
	dns, compute := route53.NewFromConfig(cfg), ec2.NewFromConfig(cfg)

	vpc := func(tag string) *string {
		tags := []ec2types.TagSpecification{{
			ResourceType: ec2types.ResourceTypeVpc,
			Tags:         []ec2types.Tag{{Key: new("Name"), Value: &tag}, {Key: new("KubernetesCluster"), Value: &tag}},
		}}
		return got(compute.CreateVpc(ctx, &ec2.CreateVpcInput{CidrBlock: new("10.0.0.0/16"), TagSpecifications: tags})).Vpc.VpcId
	}
	own, other := vpc(name), vpc("other")
	public := got(dns.CreateHostedZone(ctx, &route53.CreateHostedZoneInput{
		Name: new("dev.example.com"), CallerReference: new("1"),
	})).HostedZone.Id
	private := got(dns.CreateHostedZone(ctx, &route53.CreateHostedZoneInput{
		Name: new("dev.example.com"), CallerReference: new("2"), VPC: &r53types.VPC{VPCId: other, VPCRegion: "eu-west-1"},
		HostedZoneConfig: &r53types.HostedZoneConfig{PrivateZone: true, Comment: new("private")},
	})).HostedZone.Id
	holds := func(want ...string) {
		t.Helper()
		var sets []string
		listing := got(dns.ListResourceRecordSets(ctx, &route53.ListResourceRecordSetsInput{HostedZoneId: public}))
		for _, set := range listing.ResourceRecordSets {
			if set.AliasTarget != nil {
				sets = append(sets, fmt.Sprint(*set.Name, " ", set.Type, " ", *set.AliasTarget.DNSName))
			} else if set.Type == r53types.RRTypeA || *set.Name == "_dnsctl."+name+"." {
				sets = append(sets, fmt.Sprint(*set.Name, " ", set.Type))
			}
		}
		if !slices.Equal(sets, want) {
			t.Fatalf("the zone holds %q, want %q", sets, want)
		}
	}

	cli, spec := harness.CLI{T: t, Dir: dir, Env: testenv.Env(endpoint)}, harness.Repo("examples/kops.yaml")
	inventory, internal, controller := "_dnsctl."+name+". TXT", "api.internal."+name+". A", "kops-controller.internal."+name+". A"
	cli.Exits(0, "precreate", "-f", spec)
	holds(inventory, "api."+name+". A", internal, controller)
	cli.Exits(3, "apply", "-f", spec, "--yes")

	subnet := got(compute.CreateSubnet(ctx, &ec2.CreateSubnetInput{VpcId: own, CidrBlock: new("10.0.1.0/24")})).Subnet.SubnetId
	balancer := got(elbv2.NewFromConfig(cfg).CreateLoadBalancer(ctx, &elbv2.CreateLoadBalancerInput{
		Name: new("api-c1"), Type: elbv2types.LoadBalancerTypeEnumNetwork, Subnets: []string{*subnet},
		Tags: []elbv2types.Tag{{Key: new("Name"), Value: new("api." + name)}, {Key: new("KubernetesCluster"), Value: aws.String(name)}},
	})).LoadBalancers[0]
	cli.Exits(2, "plan", "-f", spec, "--detailed-exitcode")
	cli.Exits(0, "apply", "-f", spec, "--yes")
	holds(inventory, "api."+name+". A "+*balancer.DNSName+".", "api."+name+". AAAA "+*balancer.DNSName+".", internal, controller)
	cli.Exits(0, "plan", "-f", spec, "--detailed-exitcode")
	cli.Exits(0, "delete", name, "--provider", "route53", "--yes")
	holds()

	harness.WriteFile(t, filepath.Join(dir, "private.yaml"),
		"{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: "+name+"}, spec: {zone: {private: true}}}")
	cli.Exits(3, "validate", "-f", spec, "-f", "private.yaml")
	cli.Exits(0, "precreate", "-f", spec, "-f", "private.yaml")
	cli.Exits(0, "validate", "-f", spec, "-f", "private.yaml")
	if vpcs := got(dns.GetHostedZone(ctx, &route53.GetHostedZoneInput{Id: private})).VPCs; len(vpcs) != 2 {
		t.Errorf("the private zone has %d VPCs, want 2", len(vpcs))
	}

	var listed struct{ Zones []struct{ Private bool } }
	document := cli.Exits(0, "zones", "--provider", "route53", "-o", "json").Stdout
	if err := json.Unmarshal([]byte(document), &listed); err != nil || len(listed.Zones) != 2 {
		t.Errorf("zones lists %v, %v", listed, err)
	}
}
