//go:build e2e

package test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/test/harness"
)

// The zones are on the parent's own server, so only a transfer shows what the parent holds under their names.
func TestE2ERFC2136DelegatesAFleetTogether(t *testing.T) {
	onEachPrimary(t, func(t *testing.T, server primaryKind) {
		t.Parallel()
		dir, zones := t.TempDir(), exampleWith("www.c2 A 192.0.2.80")
		for i := range 4 {
			name := fmt.Sprintf("c%d.example.com", i)
			zones[name] = harness.EmptyZone(name)
			clusterFile(t, dir, "fleet/"+name+".yaml", name, "api: {target: 192.0.2.1}, zone: {name: "+name+", delegateFrom: same}")
		}
		primary := server.start(t, t.TempDir(), harness.PrimaryOptions{Zones: zones})
		cli := harness.CLI{T: t, Dir: dir, Env: []string{"DNSCTL_PROVIDER=" + primary.URL}}

		result := cli.Exits(3, "apply", "-f", "fleet", "--yes", "-v=2")
		requireSays(t, result, "www.c2.example.com")
		if updates := strings.Count(result.Stderr, "an update of example.com with"); updates != 1 {
			t.Errorf("the parent got %d updates:\n%s", updates, result.Stderr)
		}
		sets := got(providerFor(primary).Below(t.Context(), exampleZone, "example.com", 100))
		cuts := lists.Filter(sets, func(set dnsprovider.RecordSet) bool { return set.Type == "NS" && set.Name != "example.com" })
		names := lists.SortedSet(lists.Map(cuts, func(set dnsprovider.RecordSet) string { return set.Name }))
		if strings.Join(names, " ") != "c0.example.com c1.example.com c3.example.com" {
			t.Errorf("the parent delegates %q", names)
		}
	})
}
