package desired_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

func clusterDNS(name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: %s.z}, spec: {%s}}\n", name, spec)
}

func kops(name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: kops/v1alpha2, kind: Cluster, metadata: {name: %s.z}, spec: {cloudProvider: aws, %s}}\n",
		name, spec)
}

func build(t *testing.T, input string) []desired.State {
	t.Helper()
	specs, _, err := cluster.Parse("in", []byte(input))
	if err != nil {
		t.Fatal(err)
	}
	var states []desired.State
	for _, spec := range specs {
		state, err := desired.Build(spec, dnsprovider.Traits{Aliases: true})
		if err != nil {
			t.Fatal(err)
		}
		states = append(states, state)
	}
	return states
}

func TestModes(t *testing.T) {
	modes := map[desired.Mode]string{desired.Write: "write", desired.Keep: "keep", desired.Placeholder: "hold", desired.Unmanaged: "leave"}
	const oldKops = "kubernetesVersion: 1.19.0, "
	for input, want := range map[string]string{
		clusterDNS("a", "api: {target: 192.0.2.1, internalName: none}"): "write api.a.z A, hold api.a.z A",
		clusterDNS("a", "api: {managed: false, internalName: none}"):    "leave api.a.z A",
		kops("a", oldKops+"api: {loadBalancer: {}}"): "keep api.a.z A, keep api.a.z AAAA, hold api.a.z A, " +
			"hold api.internal.a.z A",
		kops("a", "topology: {dns: {type: None}}"): "",
	} {
		var got []string
		for _, set := range build(t, input)[0].Sets {
			got = append(got, modes[set.Mode]+" "+set.Name+" "+set.Type)
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q, want %q", input, got, want)
		}
	}
}

func TestOnlyNamesUnderTheClustersOwnAreHandedOver(t *testing.T) {
	input := kops("a", "masterPublicName: k8s.z, etcdClusters: [{name: main, etcdMembers: [{name: m}]}]") + clusterDNS("a",
		"placeholders: x.a.z")
	names := build(t, input)[0].HandoverNames
	for name, want := range map[string]bool{"api.internal.a.z": true, "etcd-m.internal.a.z": true, "k8s.z": false, "x.a.z": false} {
		if names[name] != want {
			t.Errorf("%s: got %t", name, names[name])
		}
	}
}

func TestNamesThatCouldNeverResolve(t *testing.T) {
	for _, row := range []struct{ input, zone, want string }{
		{clusterDNS("a", ""), "b.z", "outside the zone"},
		{
			clusterDNS("a", "api: {publicName: k8s.z, managed: false}"), "a.z",
			"outside the zone a.z, where they could never resolve: k8s.z;",
		},
		{clusterDNS("a", "records: [{name: z, target: lb.example.net}]"), "z", "CNAME at the top"},
	} {
		if _, _, err := build(t, row.input)[0].InZone(row.zone); err == nil || !strings.Contains(err.Error(), row.want) {
			t.Errorf("%s: got %v", row.input, err)
		}
	}

	state := build(t, kops("a", "masterPublicName: z, nonMasqueradeCIDR: '::/0', api: {dns: {}}, externalDns: {provider: "+
		"external-dns}"))[0]
	inZone, warnings, err := state.InZone("z")
	if err != nil || len(warnings) != 1 || slices.Contains(inZone.Names(), "aaaa-z") || !slices.Contains(state.Names(), "aaaa-z") {
		t.Errorf("an ownership record outside the zone gives %v, %q, %v", inZone.Names(), warnings, err)
	}
}

func TestMergeInAnyOrder(t *testing.T) {
	const ns1, ns2 = "zone: {name: z, nameServers: {ns1.net: []}}", "zone: {name: z, nameServers: {ns2.net: []}}"
	networks := func(list string) string { return "zone: {private: true, networks: [" + list + "]}" }
	for _, row := range []struct{ a, b, want string }{
		{"zone: {name: z, create: true}", ns1, "true false [] map[ns1.net:[]] false"},
		{ns1, ns1, "false false [] map[ns1.net:[]] false"},
		{ns1, ns2, "false false [] map[ns1.net:[]] true"},
		{networks("vpc-2, vpc-1"), networks("vpc-3, vpc-2"), "false true [vpc-2 vpc-1 vpc-3] map[] false"},
		{"zone: {private: true}", "", "false false [] map[] false"},
	} {
		states := build(t, clusterDNS("a", row.a)+clusterDNS("b", row.b))
		for range 2 {
			wish, err := desired.Merge(states)
			if got := fmt.Sprint(wish.Create, wish.Private, wish.Networks, wish.NameServers, err != nil); got != row.want {
				t.Errorf("%s and %s: got %s, want %s", row.a, row.b, got, row.want)
			}
			slices.Reverse(states)
		}
	}
}

func TestClashes(t *testing.T) {
	x := func(name, target, zone string) string {
		return clusterDNS(name, "records: [{name: x.z, target: "+target+"}], zone: {"+zone+"}")
	}
	const balanced = "masterPublicName: x.z, api: {loadBalancer: {}}"
	for _, row := range []struct {
		name, input string
		inOneZone   bool
		want        string
	}{
		{name: "equal records", input: x("a", "192.0.2.1", "") + x("b", "192.0.2.1", "")},
		{name: "two families", input: x("a", "192.0.2.1", "") + x("b", "'2001:db8::1'", "")},
		{
			name: "two values", input: x("a", "192.0.2.1", "") + x("b", "192.0.2.1", "") + x("c", "192.0.2.2", "") + clusterDNS("d",
				""), want: "abc",
		},
		{name: "a CNAME", input: x("a", "192.0.2.1", "") + x("b", "lb.example.net", ""), want: "ab"},
		{name: "each its own load balancer", input: kops("a", balanced) + kops("b", balanced), want: "ab"},
		{name: "two zones", input: x("a", "192.0.2.1", "id: Z1") + x("b", "192.0.2.2", "id: Z2")},
		{name: "two horizons", input: x("a", "192.0.2.1", "") + x("b", "192.0.2.2", "private: true")},
		{
			name: "two horizons in one file", input: x("a", "192.0.2.1", "") + x("b", "192.0.2.2", "private: true"), inOneZone: true,
			want: "ab",
		},
	} {
		states := build(t, row.input)
		got := ""
		for i, err := range desired.Clashes(states, row.inOneZone) {
			if err != nil {
				got += states[i].Cluster[:1]
			}
		}
		if got != row.want {
			t.Errorf("%s: %q clash, want %q", row.name, got, row.want)
		}
	}
}
