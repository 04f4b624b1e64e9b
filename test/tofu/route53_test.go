//go:build tofu

package tofu

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	r53types "github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/dnsctl/dnsctl/internal/service/awsconfig"
	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/precreate"
	"github.com/dnsctl/dnsctl/test/harness"
)

const region = "eu-west-1"

// account is one of moto's.
type account struct {
	t      *testing.T
	config aws.Config
}

func newAccount(t *testing.T, role string) account {
	return account{t, got(awsconfig.Load(t.Context(), awsconfig.Options{Region: region, Role: role}))}
}

// zone is private if it has a VPC.
func (a account) zone(name, vpc string) string {
	input := &route53.CreateHostedZoneInput{Name: &name, CallerReference: new(name + vpc)}
	if vpc != "" {
		input.VPC = &r53types.VPC{VPCId: &vpc, VPCRegion: region}
		input.HostedZoneConfig = &r53types.HostedZoneConfig{PrivateZone: true, Comment: new("private")}
	}
	zone := got(route53.NewFromConfig(a.config).CreateHostedZone(a.t.Context(), input)).HostedZone
	return strings.TrimPrefix(*zone.Id, "/hostedzone/")
}

func (a account) vpc(cluster string) string {
	tags := []ec2types.TagSpecification{{
		ResourceType: ec2types.ResourceTypeVpc,
		Tags:         []ec2types.Tag{{Key: new("Name"), Value: &cluster}, {Key: new("KubernetesCluster"), Value: &cluster}},
	}}
	input := &ec2.CreateVpcInput{CidrBlock: new("10.0.0.0/16"), TagSpecifications: tags}
	return *got(ec2.NewFromConfig(a.config).CreateVpc(a.t.Context(), input)).Vpc.VpcId
}

// balancers makes those of the spec, and others that a careless lookup would take.
func (a account) balancers(vpc string) {
	ctx := a.t.Context()
	subnet := got(ec2.NewFromConfig(a.config).CreateSubnet(ctx, &ec2.CreateSubnetInput{VpcId: &vpc, CidrBlock: new("10.0.1.0/24")}))
	subnets := []string{*subnet.Subnet.SubnetId}
	for name, tags := range map[string]map[string]string{
		"api":       {"Name": "api.nlb.dev.example.com", "KubernetesCluster": "nlb.dev.example.com"},
		"ingress":   {"role": "ingress ${x}"},
		"stranger":  {"Name": "api.nlb.dev.example.com", "role": "ingress"},
		"otherkind": {"Name": "api.classic.dev.example.com"},
	} {
		input := &elbv2.CreateLoadBalancerInput{Name: &name, Type: elbv2types.LoadBalancerTypeEnumNetwork, Subnets: subnets}
		for key, value := range tags {
			input.Tags = append(input.Tags, elbv2types.Tag{Key: &key, Value: &value})
		}
		got(elbv2.NewFromConfig(a.config).CreateLoadBalancer(ctx, input))
	}
	got(elb.NewFromConfig(a.config).CreateLoadBalancer(ctx, &elb.CreateLoadBalancerInput{
		LoadBalancerName: new("classic"), Subnets: subnets,
		Listeners: []elbtypes.Listener{{Protocol: new("TCP"), LoadBalancerPort: 443, InstancePort: aws.Int32(443)}},
		Tags:      []elbtypes.Tag{{Key: new("Name"), Value: new("api.classic.dev.example.com")}},
	}))
	// A real one always has a health check, and the provider counts on that.
	five := aws.Int32(5)
	check := &elbtypes.HealthCheck{Target: new("TCP:443"), HealthyThreshold: five, UnhealthyThreshold: five, Interval: five, Timeout: five}
	got(elb.NewFromConfig(a.config).ConfigureHealthCheck(ctx, &elb.ConfigureHealthCheckInput{
		LoadBalancerName: new("classic"), HealthCheck: check,
	}))
}

// find returns a set of a zone, or nil.
func (a account) find(zone, name string, recordType r53types.RRType) *r53types.ResourceRecordSet {
	input := &route53.ListResourceRecordSetsInput{HostedZoneId: &zone}
	sets := got(route53.NewFromConfig(a.config).ListResourceRecordSets(a.t.Context(), input)).ResourceRecordSets
	return lists.Find(sets, func(set r53types.ResourceRecordSet) bool { return *set.Name == name+"." && set.Type == recordType })
}

type change struct {
	Action, Name, Type string
	Inventory          bool
	Before, After      *dnsprovider.RecordSet
}

func TestRoute53OnMoto(t *testing.T) {
	if !harness.InOwnNamespaces(t) {
		return
	}
	endpoint := harness.StartMoto(t, t.TempDir())
	testenv.Setenv(t, endpoint)
	own := newAccount(t, "")
	inside := own.vpc("inside")
	own.vpc("own.example.org")
	own.balancers(inside)
	own.zone("example.com", "")
	dev := own.zone("dev.example.com", "")
	private := own.zone("dev.example.com", inside)
	own.zone("dev.example.com", own.vpc("other"))
	own.zone("192.in-addr.arpa", "")
	reverse := own.zone("2.0.192.in-addr.arpa", "")
	own.zone("8.b.d.0.1.0.0.2.ip6.arpa", "")
	newAccount(t, "arn:aws:iam::222222222222:role/dns").zone("dev.example.com", "")

	m := newModule(t, endpoint, "aws")
	specs := harness.ReadFile(t, harness.Repo("pkg/export/testdata/route53.yaml"))
	specs = strings.NewReplacer("Z0DEV", dev, "vpc-0inside", inside).Replace(specs)
	m.write("specs.yaml", specs)
	// An installer's PTR records are only a default, and its IPv6 one has no reverse zone.
	m.write("install-config.yaml", installConfig)
	input := []string{"-f", "specs.yaml", "-f", "install-config.yaml", "--all-kinds"}
	cli := harness.CLI{T: t, Dir: m.dir, Env: append(testenv.Env(endpoint), "DNSCTL_PROVIDER=route53")}
	rendered := cli.Exits(0, append([]string{"render", "-o", "terraform"}, input...)...)
	// moto gives a Classic load balancer no zone id, so only its host name comes from the data source.
	m.write("dns.tf", strings.ReplaceAll(rendered.Stdout, "data.aws_elb.api-classic-dev-example-com.zone_id", `"Z0CLASSIC"`))

	m.run("init")
	m.run("fmt", "-check", "-diff", "dns.tf")
	m.run("apply", "-auto-approve", "-parallelism=50")
	m.run("plan", "-detailed-exitcode")
	for _, name := range []string{"10.2.0.192.in-addr.arpa", "77.2.0.192.in-addr.arpa"} {
		if own.find(reverse, name, r53types.RRTypePtr) == nil {
			t.Errorf("%s is not in the longest reverse zone", name)
		}
	}
	// Without that zone id dnsctl cannot plan the cluster, so its alias is looked at instead.
	classic := own.find(private, "api.classic.dev.example.com", r53types.RRTypeA)
	if classic == nil || !strings.HasPrefix(*classic.AliasTarget.DNSName, "classic.") {
		t.Errorf("the alias to the Classic load balancer is %+v", classic)
	}
	isClassic := func(document string) bool { return strings.Contains(document, "class: Classic") }
	m.write("specs.yaml", strings.Join(slices.DeleteFunc(strings.Split(specs, "---\n"), isClassic), "---\n"))

	var planned struct{ Changes []change }
	if err := json.Unmarshal([]byte(cli.Exits(0, append([]string{"plan", "-o", "json"}, input...)...).Stdout), &planned); err != nil {
		t.Fatal(err)
	}
	for _, c := range planned.Changes {
		holdsOpen := c.Before == nil && precreate.IsPlaceholder(c.After) && strings.Contains(rendered.Stderr, " "+c.Name+" is left out")
		if !c.Inventory && !holdsOpen {
			t.Errorf("dnsctl would %s %s %s: %+v to %+v", c.Action, c.Name, c.Type, c.Before, c.After)
		}
	}
}

const installConfig = `apiVersion: v1
baseDomain: dev.example.com
metadata: {name: ocp}
platform:
  baremetal:
    apiVIPs: [192.0.2.77, "fd00::77"]
    ingressVIPs: [192.0.2.78, "fd00::78"]
`
