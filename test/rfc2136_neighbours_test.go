//go:build e2e

package test

import (
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/test/harness"
)

// This file is about what else the server answers from: other zones, and other views.

func TestE2ERFC2136RefusesNamesThatAnotherZoneHides(t *testing.T) {
	onEachPrimary(t, func(t *testing.T, server primaryKind) {
		t.Parallel()
		// No NS set leads to either of the two zones.
		zones := emptyZones("example.com", "kid.example.com", "api.c2.example.com")
		cli, primary, lookup := onInternet(t, server, harness.PrimaryOptions{Zones: zones})
		for cluster, hider := range map[string]string{"c1.kid.example.com": "kid.example.com", "c2.example.com": "api.c2.example.com"} {
			says := "answers from its zone " + hider + ", so records for that in example.com would be hidden"
			args := []string{cluster, "--dns-zone=example.com", "--api-target=192.0.2.1"}
			requireSays(t, cli.Exits(3, append([]string{"apply", "--yes"}, args...)...), says)
			requireSays(t, cli.Exits(3, append(append([]string{"validate"}, args...), lookup...)...), says)
		}
		requireStored(t, providerFor(primary), "api.c1.kid _dnsctl.c1.kid api.c2 api.internal.c2 _dnsctl.c2")

		cli.Exits(0, "apply", "c1.kid.example.com", "--api-target=192.0.2.1", "--yes")
		harness.Answers(t, primary.Addr, "api.c1.kid.example.com", "A", "60 192.0.2.1")
	})
}

func TestE2ERFC2136TakesABuiltInZoneForNone(t *testing.T) {
	// The built-in zone also hides its part of a wider one.
	opts := harness.PrimaryOptions{Zones: emptyZones("example.com", "192.in-addr.arpa"), EmptyZones: true}
	primary := harness.StartBIND(t, t.TempDir(), opts)
	cli := harness.CLI{T: t, Dir: t.TempDir(), Env: []string{"DNSCTL_PROVIDER=" + primary.URL}}
	const says = "is one of BIND's built-in empty zones"
	result := cli.Exits(0, "apply", "-f", harness.Repo("examples/openshift"), "--yes")
	requireSays(t, result, "no PTR record for 192.0.2.5", says, "6 created")
	if strings.Contains(result.Stdout, "in-addr.arpa") {
		t.Errorf("PTR records are planned:\n%s", result.Stdout)
	}
	requireSays(t, cli.Run("plan", "c1.home.arpa", "--api-target=192.0.2.1"), says)
}

func TestE2ERFC2136KeepsToTheViewOfItsKey(t *testing.T) {
	opts := harness.PrimaryOptions{Zones: exampleWith(""), OtherView: true}
	cli, primary, lookup := onInternet(t, primaryKind{"BIND", harness.StartBIND}, opts)
	cli.Exits(0, "apply", "c1.example.com", "--api-target=192.0.2.1", "--yes")
	requireStored(t, providerFor(primary), "api.c1", "api.c1 60 A 192.0.2.1")
	requireSays(t, cli.Exits(0, "list", "--dns-zone=example.com"), "c1.example.com")
	// A resolver has no key.
	requireSays(t, cli.Exits(3, append([]string{"status", "c1.example.com"}, lookup...)...), "0 of 2 live")
}
