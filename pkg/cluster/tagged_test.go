package cluster_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/pkg/cluster"
)

func TestTagsAndCloudsAreCheckedInFilesAndInGo(t *testing.T) {
	type tags = map[string]string
	tagged := func(tags tags, region string) cluster.Target {
		return cluster.Target{LoadBalancer: &cluster.TaggedLoadBalancer{Tags: tags, Region: region}}
	}
	sound, withHost := tagged(tags{"a": "b"}, ""), tagged(tags{"a": "b"}, "")
	withHost.Host = "lb.example.net"
	for _, test := range []struct {
		want, yaml string
		spec       *cluster.Spec
	}{
		{"a cloud URL has the form", "cloud: route53", &cluster.Spec{CloudURL: "route53"}},
		{"at least one tag", "api: {target: {loadBalancer: {}}}", &cluster.Spec{API: cluster.API{Target: tagged(nil, "")}}},
		{"at least one tag", "api: {target: {}}", nil},
		{"a value is missing", "api: {target: {loadBalancer: {tags: {a: }}}}", nil},
		{
			"a key of 1 to 128", `api: {internalTarget: {loadBalancer: {tags: {"": b}}}}`,
			&cluster.Spec{API: cluster.API{InternalTarget: tagged(tags{"": "b"}, "")}},
		},
		{
			"the region is not a name", "records: [{name: a.example.com, target: {loadBalancer: {tags: {a: b}, region: x.test/}}}]",
			&cluster.Spec{Records: []cluster.Record{{Name: "a.example.com", Target: tagged(tags{"a": "b"}, "x.test/")}}},
		},
		{
			"its own alias zone", "api: {aliasZoneID: Z1, target: {loadBalancer: {tags: {a: b}}}}",
			&cluster.Spec{API: cluster.API{Target: sound, AliasZoneID: "Z1"}},
		},
		{"not two of these", "", &cluster.Spec{API: cluster.API{Target: withHost}}},
	} {
		if test.yaml != "" {
			const header = "{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: c1.example.com}, spec: {"
			_, _, err := load(header + test.yaml + "}}")
			if !strings.Contains(fmt.Sprint(err), test.want) {
				t.Errorf("%s: got %v, want %s", test.yaml, err, test.want)
			}
		}
		if test.spec != nil {
			test.spec.Name = "c1.example.com"
			if err := test.spec.Validate(); !strings.Contains(fmt.Sprint(err), test.want) {
				t.Errorf("in Go: got %v, want %s", err, test.want)
			}
		}
	}
}
