//go:build tofu

package tofu

import (
	"testing"

	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/test/harness"
)

// Nothing stands in for Google here. The provider checks the file against its schema, and OpenTofu works the
// expressions out from what the data sources are said to hold.
const cloudDNSExpectations = `
mock_provider "google" {}
mock_provider "aws" {}

override_data {
  target = data.google_dns_managed_zones.p1
  values = {
    managed_zones = [for zone in [
      ["top", "example.com.", "public"],
      ["dev", "dev.example.com.", "public"],
      ["inside", "g1.dev.example.com.", "private"],
      ["lookalike", "1.dev.example.com.", "public"],
      ["wide", "192.in-addr.arpa.", "public"],
      ["narrow", "2.0.192.in-addr.arpa.", "public"],
    ] : {
      name = zone[0], dns_name = zone[1], visibility = zone[2],
      description = "", id = "", managed_zone_id = 1, name_servers = [], project = "p1"
    }]
  }
}

override_data {
  target = data.aws_lb.api-c2-dev-example-com
  values = { dns_name = "lb.example.net" }
}

run "zones" {
  command = plan
  plan_options {
    target = [
      google_dns_record_set.api-c1-dev-example-com,
      google_dns_record_set.api-c2-dev-example-com,
      google_dns_record_set._10-2-0-192-in-addr-arpa-PTR,
    ]
  }
  assert {
    condition     = google_dns_record_set.api-c1-dev-example-com.managed_zone == "dev"
    error_message = "the named zone"
  }
  assert {
    condition     = local.dnsctl_public_zone_of["g1.dev.example.com"] == "dev"
    error_message = "the longest public zone"
  }
  assert {
    condition     = google_dns_record_set._10-2-0-192-in-addr-arpa-PTR.managed_zone == "narrow"
    error_message = "the longest reverse zone"
  }
  assert {
    condition     = google_dns_record_set.api-c2-dev-example-com.rrdatas == tolist(["lb.example.net."])
    error_message = "the load balancer's name"
  }
}
`

func TestCloudDNSIsValid(t *testing.T) {
	if !harness.InOwnNamespaces(t) {
		return
	}
	m := newModule(t, testenv.Closed, "aws", "google")
	cli := harness.CLI{T: t, Dir: m.dir}
	m.write("dns.tf", cli.Exits(0, "render", "-o", "terraform", "-f", harness.Repo("pkg/export/testdata/clouddns.yaml")).Stdout)
	m.write("dns.tftest.hcl", cloudDNSExpectations)
	m.run("init")
	m.run("validate")
	m.run("test")
}
