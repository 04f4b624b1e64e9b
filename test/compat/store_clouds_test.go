//go:build compat

package compat

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/internal/testing/fakeaws"
	"github.com/dnsctl/dnsctl/internal/testing/fakegcp"
	"github.com/dnsctl/dnsctl/internal/testing/testenv"
)

const (
	region           = "eu-west-1"
	loadBalancerHost = "api-k1.elb.eu-west-1.amazonaws.com"
)

// cloudZones are all the zones that a scenario may leave in a cloud.
var cloudZones = []string{topZone, subzone, "corp.example.com"}

func startAWS(t *testing.T) *fakeaws.Server {
	aws := fakeaws.Start()
	t.Cleanup(aws.Close)
	return aws
}

// addLoadBalancer adds the one that kops makes for testdata/kops.yaml.
func addLoadBalancer(aws *fakeaws.Server) {
	aws.AddLoadBalancer(fakeaws.LoadBalancer{
		Name: "api-k1", Region: region, DNSName: loadBalancerHost, AliasZoneID: "ZNLB",
		Tags: map[string]string{"Name": "api.k1.example.com", "KubernetesCluster": "k1.example.com"},
	})
}

type route53 struct{ aws *fakeaws.Server }

func newRoute53(t *testing.T, _ string) store {
	aws := startAWS(t)
	aws.AddZone(fakeaws.Zone{ID: "ZTOP", Name: topZone})
	return route53{aws}
}

func (route53) url() string     { return "route53" }
func (s route53) env() []string { return testenv.Env(s.aws.URL) }

func (s route53) records(zoneName string) []string {
	var records []string
	for _, zone := range s.aws.Zones(zoneName) {
		for _, set := range zone.Sets() {
			name := strings.ReplaceAll(set.Name, `\052`, "*")
			if alias := set.AliasTarget; alias != nil {
				records = append(records, fmt.Sprintf("%s alias %s %s %s", name, set.Type, alias.DNSName, alias.ZoneID))
			}
			for _, record := range set.Records {
				records = append(records, fmt.Sprintf("%s %d %s %s", name, *set.TTL, set.Type, record.Value))
			}
		}
	}
	return records
}

func (s route53) content() map[string]string {
	content := map[string]string{}
	for _, name := range cloudZones {
		for _, zone := range s.aws.Zones(name) {
			content[zone.ID] = zone.Dump()
		}
	}
	return content
}

func (s route53) replacePlaceholder(name, address string) {
	s.aws.Zones(topZone)[0].Put(fakeaws.NewSet(name, 10, "A", address))
}

type cloudDNS struct{ gcp *fakegcp.Server }

func newCloudDNS(t *testing.T, _ string) store {
	gcp := fakegcp.Start()
	t.Cleanup(gcp.Close)
	gcp.AddZone("corp-dns", fakegcp.ManagedZone{Name: "top", DNSName: topZone + "."})
	return cloudDNS{gcp}
}

func (s cloudDNS) url() string { return "clouddns://corp-dns?endpoint=" + s.gcp.URL }
func (cloudDNS) env() []string { return nil }

func (s cloudDNS) records(zoneName string) []string {
	var records []string
	for _, zone := range s.gcp.Zones(zoneName) {
		for _, set := range zone.Sets() {
			for _, value := range set.Rrdatas {
				records = append(records, fmt.Sprintf("%s %d %s %s", set.Name, *set.TTL, set.Type, value))
			}
		}
	}
	return records
}

func (s cloudDNS) content() map[string]string {
	content := map[string]string{}
	for _, name := range cloudZones {
		for _, zone := range s.gcp.Zones(name) {
			content[zone.Managed().Name] = zone.Dump()
		}
	}
	return content
}

func (s cloudDNS) replacePlaceholder(name, address string) {
	s.gcp.Zones(topZone)[0].Put(fakegcp.NewSet(name, 10, "A", address))
}
