//go:build compat

package compat

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/testing/fakeaws"
	"github.com/dnsctl/dnsctl/test/harness"
)

// What the specs in testdata stand for.
var (
	c1Records = []string{
		"api.c1.example.com. 60 A 192.0.2.10",
		"api.c1.example.com. 60 A 192.0.2.11",
		"api.c1.example.com. 60 AAAA 2001:db8::10",
		"api.internal.c1.example.com. 60 A 10.0.0.10",
		"etcd-0.c1.example.com. 300 A 10.0.0.20",
		"_etcd._tcp.c1.example.com. 60 SRV 5 100 2380 etcd-0.c1.example.com.",
		"console.apps.c1.example.com. 60 CNAME ingress.example.net.",
		`note.example.com. 60 TXT "say \"hello\""`,
		"oidc.c1.example.com. 10 A 203.0.113.123",
	}
	c1ChangedRecords = []string{
		"api.c1.example.com. 30 A 192.0.2.12",
		"api.internal.c1.example.com. 30 A 192.0.2.12",
		"etcd-0.c1.example.com. 300 A 10.0.0.20",
		"console.apps.c1.example.com. 60 A 192.0.2.20",
		`note.example.com. 60 TXT "changed"`,
		`new.c1.example.com. 60 TXT "new"`,
	}
	fleetRecords = []string{
		"api.blue.dev.example.com. 60 A 192.0.2.1",
		"api.internal.blue.dev.example.com. 60 A 192.0.2.1",
		"api.green.dev.example.com. 60 AAAA 2001:db8::2",
		"api.internal.green.dev.example.com. 60 AAAA 2001:db8::2",
		"api.red.dev.example.com. 10 A 203.0.113.123",
		"api.internal.red.dev.example.com. 10 A 203.0.113.123",
	}
)

func storedRecords(s *switchover) {
	s.first.run("apply -f records.yaml --yes")
	s.holds(topZone, c1Records...)
	created := s.inventoryField("created")

	s.second.findsNothingToDo("-f records.yaml")
	s.second.exits(3, "apply -f records-changed.yaml --yes --owner someone-else")
	s.second.run("apply -f records-changed.yaml --yes")
	s.holds(topZone, c1ChangedRecords...)
	for key, want := range map[string]string{"v": "dnsctl1", "owner": "team+a", "created": created, "serial": "2"} {
		if got := s.inventoryField(key); got != want {
			s.Errorf("the inventory has %s=%s, want %s", key, got, want)
		}
	}

	s.first.findsNothingToDo("-f records-changed.yaml")
	s.first.run("apply -f records.yaml --yes")
	s.holds(topZone, c1Records...)

	// With only a name, all that delete knows comes from the inventory.
	s.second.cli.Exits(0, "delete", "c1.example.com", "--dns-zone", topZone, "--owner", "team a", "--yes")
	s.isAsItWas()
}

func storedPlaceholders(s *switchover) {
	placeholders := []string{
		"api.c1.example.com. 10 A 203.0.113.123",
		"api.internal.c1.example.com. 10 A 203.0.113.123",
		"oidc.c1.example.com. 10 A 203.0.113.123",
	}
	s.first.run("precreate -f placeholders.yaml")
	s.holds(topZone, placeholders...)
	s.second.findsNothingToDo("-f placeholders.yaml")
	s.second.run("apply -f placeholders.yaml --api-target 192.0.2.1 --yes")
	s.holds(topZone, "api.c1.example.com. 60 A 192.0.2.1", "api.internal.c1.example.com. 60 A 192.0.2.1", placeholders[2])
	s.second.run("delete -f placeholders.yaml --yes")
	s.isAsItWas()

	// The API name is handed over, so what replaced its placeholder goes with the cluster. The other name is theirs.
	s.first.run("precreate -f placeholders.yaml")
	s.store.replacePlaceholder("api.c1.example.com", "198.51.100.1")
	s.store.replacePlaceholder("oidc.c1.example.com", "198.51.100.2")
	s.holds(topZone, "api.c1.example.com. 10 A 198.51.100.1", placeholders[1], "oidc.c1.example.com. 10 A 198.51.100.2")
	s.second.run("delete c1.example.com --dns-zone example.com --yes")
	s.holds(topZone, "oidc.c1.example.com. 10 A 198.51.100.2")
}

func savedPlan(s *switchover) {
	s.first.run("apply -f records.yaml --yes")
	s.first.run("plan -f records-changed.yaml --out plan.json")
	s.holds(topZone, c1Records...)

	s.applySaved(0)
	s.holds(topZone, c1ChangedRecords...)
	s.applySaved(3) // A plan can be applied once.

	s.first.findsNothingToDo("-f records-changed.yaml")
	s.first.run("delete -f records-changed.yaml --yes")
	s.isAsItWas()
}

func createdZone(s *switchover) {
	const input = "-f own-zone.yaml --delegate"
	s.first.run("apply --yes " + input)
	s.hasRecords("api.c1.dev.example.com. 60 A 192.0.2.10", "*.apps.c1.dev.example.com. 60 A 192.0.2.20")
	s.delegates(s.store.records(topZone))

	s.second.findsNothingToDo(input)
	s.second.run("apply --yes --api-target 192.0.2.11 " + input)
	s.hasRecords("api.c1.dev.example.com. 60 A 192.0.2.11")
	s.first.findsNothingToDo("--api-target 192.0.2.11 " + input)

	s.second.run("delete --delete-zone --yes " + input)
	s.isAsItWas()
}

// parentElsewhere is for the clouds, where a zone's comment records that another provider delegates it.
func parentElsewhere(s *switchover) {
	const delegate = " --delegate=coredns+file://parent"
	parent := zoneFiles{s.T, filepath.Join(s.dir, "parent")}
	harness.WriteFile(s, filepath.Join(parent.dir, topZone+".zone"), emptyZone)
	s.first.run("apply -f own-zone.yaml --yes" + delegate)

	// Without the parent the zone stays, or its NS set would dangle.
	s.second.exits(3, "delete -f own-zone.yaml --delete-zone --yes")
	s.delegates(parent.records(topZone))

	s.second.run("delete -f own-zone.yaml --delete-zone --yes" + delegate)
	s.isAsItWas()
	if left := recordsIn(parent, topZone); len(left) > 0 {
		s.Errorf("the parent still holds %q", left)
	}
}

// hasRecords requires these records in the subzone, beside any others.
func (s *switchover) hasRecords(want ...string) {
	s.Helper()
	got := s.store.records(subzone)
	for _, record := range want {
		if !slices.Contains(got, record) {
			s.Fatalf("%q is not in\n%s", record, strings.Join(got, "\n"))
		}
	}
}

// delegates requires a parent's records to name the subzone's servers, and no others.
func (s *switchover) delegates(parentRecords []string) {
	s.Helper()
	got, want := nameServersIn(parentRecords, subzone), nameServersIn(s.store.records(subzone), subzone)
	if len(want) == 0 || !slices.Equal(got, want) {
		s.Fatalf("the parent names the servers %q, and the zone %q", got, want)
	}
}

func savedFleetInNewZone(s *switchover) {
	const input = "-f fleet.yaml --create-zone --delegate"
	s.first.run("plan --out plan.json " + input)
	s.isAsItWas()

	s.applySaved(0)
	s.holds(subzone, fleetRecords...)
	s.delegates(s.store.records(topZone))

	s.first.findsNothingToDo(input)
	s.first.run("delete --delete-zone --yes " + input)
	s.isAsItWas()
}

// savedFleet is for etcd, which has no zones to create and cannot delegate.
func savedFleet(s *switchover) {
	s.first.run("plan -f fleet.yaml --out plan.json")
	s.applySaved(0)
	s.holds(subzone, fleetRecords...)

	s.first.findsNothingToDo("-f fleet.yaml")
	s.first.run("delete -f fleet.yaml --yes")
	s.isAsItWas()
}

func storedAliases(s *switchover) {
	addLoadBalancer(s.store.(route53).aws)
	s.first.run("precreate -f kops.yaml")
	s.first.run("plan -f kops.yaml --out plan.json")
	s.applySaved(0)
	s.holds(topZone,
		"api.k1.example.com. alias A "+loadBalancerHost+". ZNLB",
		"api.k1.example.com. alias AAAA "+loadBalancerHost+". ZNLB",
		"api.internal.k1.example.com. 10 A 203.0.113.123",
		"kops-controller.internal.k1.example.com. 10 A 203.0.113.123")

	s.first.findsNothingToDo("-f kops.yaml")
	s.first.run("delete k1.example.com --yes")
	s.isAsItWas()
}

func savedPrivateZone(s *switchover) {
	aws := s.store.(route53).aws
	aws.AddVPC(fakeaws.VPC{ID: "vpc-1", Region: region})
	aws.AddVPC(fakeaws.VPC{ID: "vpc-2", Region: region})
	s.first.run("plan -f private.yaml --create-zone --out plan.json")
	s.applySaved(0)
	s.holds("corp.example.com", "api.c1.corp.example.com. 60 A 10.0.0.10", "api.internal.c1.corp.example.com. 60 A 10.0.0.10")
	if got := aws.Zones("corp.example.com")[0].VPCIDs(); !slices.Equal(got, []string{"vpc-1", "vpc-2"}) {
		s.Errorf("the zone is attached to %q", got)
	}

	s.first.findsNothingToDo("-f private.yaml")
	s.first.run("delete -f private.yaml --delete-zone --yes")
	s.isAsItWas()
}

// storedPointers has today's build give a cluster PTR records and take them away again. In between,
// a release that does not know them must refuse the cluster, and must go on working beside it.
func storedPointers(s *switchover) {
	current, other := s.first, s.second
	if s.second.isToday {
		current, other = s.second, s.first
	}
	reverse := zoneFiles{s.T, filepath.Join(s.dir, "reverse")}
	harness.WriteFile(s, filepath.Join(reverse.dir, "2.0.192.in-addr.arpa.zone"), emptyZone)
	s.first.run("apply -f records.yaml --yes")
	current.run("plan -f pointers.yaml --out plan.json")
	other.exits(1, "apply --plan plan.json --provider "+s.store.url())
	current.run("apply -f pointers.yaml --yes")
	if got := s.inventoryField("v"); got != "dnsctl2" {
		s.Errorf("the inventory has v=%s", got)
	}

	other.exits(1, "delete -f records.yaml --yes")
	other.run("precreate c2.example.com --dns-zone example.com")
	other.run("delete c2.example.com --dns-zone example.com --yes")
	current.findsNothingToDo("-f pointers.yaml")

	current.run("apply -f records.yaml --yes --reverse-provider coredns+file://reverse")
	if left := recordsIn(reverse, "2.0.192.in-addr.arpa"); len(left) > 0 {
		s.Errorf("the reverse zone still holds %q", left)
	}
	other.findsNothingToDo("-f records.yaml")
	other.run("delete -f records.yaml --yes")
	s.isAsItWas()
}
