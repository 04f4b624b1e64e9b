package cluster_test

import (
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

const (
	clusterName = "c1.example.com"
	kopsHead    = "apiVersion: kops.k8s.io/v1alpha2\nkind: Cluster\nmetadata: {name: c1.example.com}\n"
	elb         = "api-1.elb.eu-west-1.amazonaws.com"
)

func diffSpecs(want, got cluster.Spec, opts ...cmp.Option) string {
	return cmp.Diff(want, got, append(opts, cmpopts.EquateComparable(netip.Addr{}))...)
}

func ignoreSources() cmp.Option {
	return cmp.Options{cmpopts.IgnoreFields(cluster.Spec{}, "Source"), cmpopts.IgnoreFields(cluster.Record{}, "Source")}
}

func addresses(texts ...string) []netip.Addr {
	var list []netip.Addr
	for _, text := range texts {
		list = append(list, netip.MustParseAddr(text))
	}
	return list
}

func parseOne(t testing.TB, text string) cluster.Spec {
	t.Helper()
	specs, _, err := cluster.Parse("spec.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return specs[0]
}

const untidyFile = head + `spec:
  provider: route53
  owner: team-a
  zone:
    name: example.com
    private: true
    networks: [eu-west-1/vpc-1]
    nameServers: {ns.example.com: [192.0.2.1, 192.0.2.2]}
  api: {target: lb.example.net, internalTarget: [10.0.0.1], aliasZoneID: Z1}
  records:
  - {name: "*.bücher.c1.example.com", type: AAAA, values: ["2001:db8::1", "2001:db8::2"]}
  - {name: www.c1.example.com, target: web.example.net, ttl: 300}
  placeholders: [oidc.c1.example.com]
  kubelet: {clusterDomain: cluster.local}`

// untidyLiteral says what untidyFile says, with no default and nothing in canonical form.
func untidyLiteral() cluster.Spec {
	return cluster.Spec{
		Name: "C1.Example.com.", Provider: " route53 ", Owner: "team-a",
		Zone: cluster.Zone{
			Name: "EXAMPLE.com.", Private: true,
			Networks:    []dnsprovider.Network{{ID: "eu-west-1/vpc-1"}},
			NameServers: map[string][]netip.Addr{"NS.example.com.": addresses("192.0.2.2", "192.0.2.1", "192.0.2.2")},
		},
		API: cluster.API{
			Target:         cluster.Target{Host: "LB.example.net."},
			InternalTarget: cluster.Target{Addresses: addresses("10.0.0.1")},
			AliasZoneID:    "/hostedzone/Z1",
		},
		Records: []cluster.Record{
			{Name: "*.Bücher.c1.example.com", Type: "aaaa", Values: []string{"2001:DB8::2", "2001:db8:0::1", "2001:db8::2"}},
			{Name: "WWW.c1.example.com", Target: cluster.Target{Host: "Web.example.net."}, TTL: 300},
		},
		Placeholders: []string{"OIDC.c1.example.com."},
		Kubelet:      cluster.Kubelet{ClusterDomain: "Cluster.Local."},
	}
}

const kopsFile = kopsHead + `spec:
  cloudProvider: aws
  subnets: [{zone: eu-west-1a}]
  networkID: vpc-1
  api: {loadBalancer: {}}
  etcdClusters: [{name: main, etcdMembers: [{name: a}]}]`

func kopsLiteral() cluster.Spec {
	return cluster.Spec{
		Name:  clusterName,
		Cloud: cluster.Cloud{Name: "AWS", Region: "eu-west-1"},
		Zone:  cluster.Zone{Networks: []dnsprovider.Network{{ID: "vpc-1"}}},
		Kops: &cluster.Kops{
			LoadBalancer:   &cluster.LoadBalancer{},
			ControllerName: "KOPS-controller.internal.c1.example.com.",
			Etcd:           []cluster.EtcdMember{{Name: "etcd-A.internal.c1.example.com."}},
		},
		Kubelet: cluster.Kubelet{ClusterDomain: "cluster.local", ServiceCIDR: "100.64.0.0/13"},
	}
}

func TestLiteralAndFileGiveTheSameSpec(t *testing.T) {
	for file, literal := range map[string]func() cluster.Spec{
		head:       func() cluster.Spec { return cluster.Spec{Name: clusterName} },
		untidyFile: untidyLiteral,
		kopsFile:   kopsLiteral,
	} {
		original := literal()
		spec := original
		if err := spec.Validate(); err != nil {
			t.Fatal(err)
		}
		if diff := diffSpecs(parseOne(t, file), spec, ignoreSources()); diff != "" {
			t.Errorf("%s\n(-file +literal)\n%s", file, diff)
		}
		if diff := diffSpecs(literal(), original); diff != "" {
			t.Errorf("Validate changed what the caller still refers to:\n%s", diff)
		}
		assertUnchanged(t, spec)
	}
}

func TestNewIsAFullSpecWithAFilesDefaults(t *testing.T) {
	spec, err := cluster.New("C1.example.com.")
	if diff := diffSpecs(parseOne(t, head), spec, ignoreSources()); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	if _, err := cluster.New("c 1"); err == nil {
		t.Error("a bad name was accepted")
	}
}

func TestParseNamesItsInput(t *testing.T) {
	for content, want := range map[string]string{
		head + "spec: {zone: x}": "a.yaml:4:14: spec.zone: expected a mapping, found a single value",
		"": "no kops Cluster and no ClusterDNS document in a.yaml, " +
			"nor a cluster of OpenShift, Cluster API, kubeadm or Talos",
		strings.Repeat("#", 32<<20+1): "a.yaml: the input is larger than the limit of 32 MiB",
	} {
		if _, _, err := cluster.Parse("a.yaml", []byte(content)); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestNormalizedInventsNoDefault(t *testing.T) {
	spec := cluster.Spec{
		Name:    clusterName,
		API:     cluster.API{PublicName: "k8s.example.com", Target: cluster.Target{Host: "lb.example.net"}},
		Records: []cluster.Record{{Name: "a.example.com", Type: "TXT", Values: []string{"a"}}},
		Kops:    &cluster.Kops{LoadBalancer: &cluster.LoadBalancer{}},
	}
	assertNormal(t, spec)
}

func TestEachCheck(t *testing.T) {
	type spec = cluster.Spec
	type record = cluster.Record
	type target = cluster.Target
	const name = "a.example.com"
	one := addresses("192.0.2.1")
	withAPI := func(api cluster.API) spec {
		api.IPv4 = true
		return spec{API: api}
	}
	withRecord := func(r record) spec { return spec{Records: []record{r}} }
	withValues := func(recordType string, values ...string) spec {
		return withRecord(record{Name: name, Type: recordType, Values: values})
	}
	withServers := func(servers map[string][]netip.Addr) spec { return spec{Zone: cluster.Zone{NameServers: servers}} }

	for _, c := range []struct {
		literal spec
		// file is the same fault under a ClusterDNS's spec, if a file can have it.
		file         string
		field, cause string
	}{
		{spec{Name: "c 1"}, "", "Name", "it contains ' '"},
		{spec{Owner: "a\n"}, `owner: "a\n"`, "Owner", "printable text"},
		{spec{Placeholders: []string{"*.a.com"}}, "placeholders: ['*.a.com']", "Placeholders", "is a wildcard"},
		{spec{Zone: cluster.Zone{Name: "a..com"}}, "zone: {name: a..com}", "Zone.Name", "an empty label"},
		{spec{Zone: cluster.Zone{ID: "../Z"}}, "zone: {id: ../Z}", "Zone.ID", "not a zone id"},
		{
			spec{Zone: cluster.Zone{Networks: []dnsprovider.Network{{ID: "vpc-1"}}}},
			"zone: {networks: [vpc-1]}", "Zone.Networks", "only a private zone",
		},
		{
			spec{Zone: cluster.Zone{Private: true, Networks: []dnsprovider.Network{{ID: "net"}}}},
			"zone: {private: true, networks: [net]}", "Zone.Networks", "a network is vpc-ID",
		},
		{withServers(map[string][]netip.Addr{"ns": one}), "zone: {nameServers: {ns: []}}", "Zone.NameServers", "not a full host name"},
		{withServers(map[string][]netip.Addr{"n.s": {{}}}), "zone: {nameServers: {n.s: x}}", "Zone.NameServers", "not an IP address"},
		{
			withServers(map[string][]netip.Addr{"n.s": one, "N.S": one}),
			"zone: {nameServers: {n.s: [], N.S: []}}", "Zone.NameServers", "given twice",
		},
		{withAPI(cluster.API{PublicName: "*.a.com"}), "api: {publicName: '*.a.com'}", "API.PublicName", "is a wildcard"},
		{withAPI(cluster.API{InternalName: "-a.com"}), "api: {internalName: -a.com}", "API.InternalName", "hyphen"},
		{withAPI(cluster.API{TTL: 1 << 31}), "api: {ttl: 2147483648}", "API.TTL", "from 0 to 2147483647"},
		{withAPI(cluster.API{AliasZoneID: "Z 1"}), "api: {aliasZoneID: Z 1}", "API.AliasZoneID", "not a zone id"},
		{withAPI(cluster.API{Target: target{Host: "lb"}}), "api: {target: lb}", "API.Target", "not a full host name"},
		{withAPI(cluster.API{Target: target{Host: "192.0.2.1"}}), "", "API.Target", "ends in a number"},
		{withAPI(cluster.API{Target: target{Addresses: []netip.Addr{{}}}}), "", "API.Target", "not an IP address"},
		{
			withAPI(cluster.API{InternalTarget: target{Addresses: addresses("::ffff:192.0.2.1")}}),
			"api: {internalTarget: '::ffff:192.0.2.1'}", "API.InternalTarget", "in IPv6 form",
		},
		{
			withAPI(cluster.API{Target: target{Host: name, Addresses: one}}),
			"api: {target: [a.example.com, 192.0.2.1]}", "API.Target", "does not stand alone",
		},
		{
			withAPI(cluster.API{PublicName: name, InternalName: "A.example.com", InternalTarget: target{Addresses: one}}),
			"api: {publicName: a.com, internalName: A.com, internalTarget: 192.0.2.1}", "API.InternalTarget", "a target of its own",
		},
		{spec{API: cluster.API{Target: target{Addresses: one}}}, "", "API", "call Validate, or start from New"},
		{spec{API: cluster.API{InternalTarget: target{Host: elb}}}, "", "API", "call Validate"},
		{spec{API: cluster.API{Target: target{Host: name}, AliasZoneID: "Z1"}}, "", "API", "call Validate"},
		{withValues("MX", "1 a.com"), "records: [{name: a.com, type: MX, values: x}]", "Records[0]: Type", `"MX" is not one of A,`},
		{withValues("", "x"), "records: [{name: a.com, type: '', values: x}]", "Type", `"" is not one of A,`},
		{withValues("A", "::1"), "records: [{name: a.com, type: A, values: '::1'}]", "Values", "type AAAA, not A"},
		{withValues("A"), "records: [{name: a.com, type: A}]", "Values", "needs a target, or a type and values"},
		{withValues(""), "records: [{name: a.com}]", "Values", "needs a target, or a type and values"},
		{withValues("CNAME", "a.b", "c.d"), "records: [{name: a.com, type: CNAME, values: [a.b, c.d]}]", "Values", "has one value"},
		{withRecord(record{Target: target{Addresses: one}}), "records: [{name: '', target: a.b}]", "Name", "it is empty"},
		{withRecord(record{Name: name, Target: target{Host: "lb"}}), "records: [{name: a.com, target: lb}]", "Target", "not a full host"},
		{withRecord(record{Name: name, Target: target{Addresses: one}, TTL: 1 << 31}), "", "TTL", "from 0 to 2147483647"},
		{
			withRecord(record{Name: name, Target: target{Addresses: one}, Type: "A"}),
			"records: [{name: a.com, target: 192.0.2.1, type: A}]", "Target", "not both",
		},
		{
			withRecord(record{Name: name, Target: target{Addresses: one}, AliasZoneID: "Z1"}),
			"records: [{name: a.com, target: 192.0.2.1, aliasZoneID: Z1}]", "AliasZoneID", "an alias needs a target that is a host",
		},
		{spec{Kubelet: cluster.Kubelet{ClusterDomain: "a b"}}, "kubelet: {clusterDomain: a b}", "Kubelet.ClusterDomain", "contains ' '"},
		{spec{Kubelet: cluster.Kubelet{ServiceCIDR: "x"}}, "kubelet: {serviceCIDR: x}", "Kubelet.ServiceCIDR", "an address range"},
		{spec{Kops: &cluster.Kops{BastionName: "a b"}}, "", "Kops.BastionName", "contains ' '"},
		{spec{Kops: &cluster.Kops{UnconfirmedBastionName: "a b"}}, "", "Kops.UnconfirmedBastionName", "contains ' '"},
		{spec{Kops: &cluster.Kops{ControllerName: "a b"}}, "", "Kops.ControllerName", "contains ' '"},
		{spec{Kops: &cluster.Kops{Etcd: []cluster.EtcdMember{{Name: "a b", Legacy: true}}}}, "", `"a b"`, "contains ' '"},
		{spec{Kops: &cluster.Kops{Publisher: "me"}}, "", "Kops.Publisher", "not one of dns-controller,"},
		{spec{Kops: &cluster.Kops{LoadBalancer: &cluster.LoadBalancer{Class: "x"}}}, "", "Kops.LoadBalancer.Class", "not one of Classic,"},
	} {
		if c.literal.Name == "" {
			c.literal.Name = clusterName
		}
		_, err := c.literal.Normalized()
		if !mentions(err, ": "+c.field) || !mentions(err, c.cause) {
			t.Errorf("got %v\nwant %s: %s", err, c.field, c.cause)
		}
		if c.file == "" {
			continue
		}
		if _, _, err := load(head + "spec: {" + c.file + "}"); !mentions(err, c.cause) {
			t.Errorf("%s:\n got %v\nwant %s", c.file, err, c.cause)
		}
	}
}

func mentions(err error, text string) bool {
	return err != nil && strings.Contains(err.Error(), text)
}

func TestValidateAloneRefusesWhatALaterChoiceLeavesBehind(t *testing.T) {
	addressTarget := cluster.Target{Addresses: addresses("192.0.2.1")}
	for want, spec := range map[string]cluster.Spec{
		"name or its id":      {Name: clusterName, Zone: cluster.Zone{Name: "example.com", ID: "Z1"}},
		"target is addresses": {Name: clusterName, API: cluster.API{Target: addressTarget, AliasZoneID: "Z1", IPv4: true}},
		"needs an address":    {Name: clusterName, Zone: cluster.Zone{Name: "com", NameServers: map[string][]netip.Addr{"ns.com": nil}}},
	} {
		assertNormal(t, spec)
		validated := spec
		if err := validated.Validate(); !mentions(err, want) {
			t.Errorf("got %v, want %s", err, want)
		}
		if diff := diffSpecs(spec, validated); diff != "" {
			t.Errorf("a refused spec was changed:\n%s", diff)
		}
	}
}

func assertNormal(t *testing.T, spec cluster.Spec) {
	t.Helper()
	got, err := spec.Normalized()
	if diff := diffSpecs(spec, got); err != nil || diff != "" {
		t.Errorf("Normalized of %s: %v\n%s", spec.Source, err, diff)
	}
}

func assertUnchanged(t *testing.T, spec cluster.Spec) {
	t.Helper()
	assertNormal(t, spec)
	validated := spec
	err := validated.Validate()
	if diff := diffSpecs(spec, validated); err != nil || diff != "" {
		t.Errorf("Validate of %s: %v\n%s", spec.Source, err, diff)
	}
}

func TestOddInputThatLoadTakesIsUnchanged(t *testing.T) {
	longName := strings.Repeat("a.", 124) + "com"
	for _, text := range []string{
		head + "spec: {api: {target: [192.0.2.2, 192.0.2.1, 192.0.2.2], ttl: 0, internalName: none, ipFamilies: IPv4}}",
		head + "spec: {records: [{name: a.com, target: ['']}, {name: b.com, type: TXT, values: [''], ttl: 0}]}",
		head + "spec: {zone: {nameServers: {}}}",
		strings.Replace(kopsHead, clusterName, longName, 1),
		kopsHead + "spec: {cloudProvider: gce, networkID: My_Net, kubelet: {clusterDomain: A B}}",
		kopsHead + "spec: {etcdClusters: [{name: main, etcdMembers: [{name: a b}]}]}",
		kopsHead + "spec: {cloudProvider: aws, networkID: vpc-1, topology: {dns: {type: Private}}}\n---\n" +
			head + "---\n" + head + "spec: {zone: {private: true}}",
	} {
		specs, _, err := load(text)
		if err != nil {
			t.Fatal(err)
		}
		for _, spec := range specs {
			assertUnchanged(t, spec)
		}
	}
}

func TestAnotherZoneMayBeChosenAfterLoading(t *testing.T) {
	for _, zone := range []string{"Z1", "example.net"} {
		spec := parseOne(t, head+"spec: {zone: {name: example.com, create: true, nameServers: {ns.example.net: []}}}")
		if err := spec.Zone.Select(zone); err != nil {
			t.Fatal(err)
		}
		assertUnchanged(t, spec)
	}
}

func TestAnotherTargetMayBeChosenAfterLoading(t *testing.T) {
	spec := parseOne(t, head+"spec: {api: {target: lb.example.net, aliasZoneID: Z1}}")
	spec.API.Target = cluster.Target{Addresses: addresses("192.0.2.1")}
	assertUnchanged(t, spec)
}

func TestRealInputIsUnchanged(t *testing.T) {
	// The manifests of kops's own integration tests are not part of this project.
	for _, dir := range []string{"../../examples", "../../../shared/kops-manifests"} {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			if _, err := os.Stat(dir); err != nil {
				t.Skipf("%s is absent", dir)
			}
			files, _ := filepath.Glob(filepath.Join(dir, "*.yaml"))
			checked := 0
			for _, file := range files {
				specs, _, err := cluster.Load([]string{file}, nil)
				if err != nil && !mentions(err, "no kops Cluster and no ClusterDNS document") {
					t.Error(err)
				}
				for _, spec := range specs {
					assertUnchanged(t, spec)
					checked++
				}
			}
			if checked < 5 {
				t.Errorf("only %d specs were checked", checked)
			}
		})
	}
}

func TestDefaultNames(t *testing.T) {
	spec, err := cluster.Named(clusterName)
	if err != nil {
		t.Fatal(err)
	}
	assertUnchanged(t, spec)
	want := []string{"api.c1.example.com", "api.internal.c1.example.com", "kops-controller.internal.c1.example.com"}
	if got := spec.DefaultNames(); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	spec.API.PublicName = ""
	if got := spec.DefaultNames(); !slices.Equal(got, want[1:]) {
		t.Errorf("with no public name, got %v", got)
	}
}

func TestOnlyGossipRulesOutRecords(t *testing.T) {
	for text, want := range map[string]bool{
		kopsHead: true,
		kopsHead + "spec: {topology: {dns: {type: None}}}":       true,
		strings.Replace(kopsHead, "example.com", "k8s.local", 1): false,
		strings.Replace(head, "example.com", "k8s.local", 1):     true,
	} {
		if got := parseOne(t, text).MayHaveRecords(); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}

func BenchmarkNormalized(b *testing.B) {
	spec := parseOne(b, untidyFile)
	for b.Loop() {
		if _, err := spec.Normalized(); err != nil {
			b.Fatal(err)
		}
	}
}
