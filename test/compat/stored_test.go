//go:build compat

package compat

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/test/etcdtest"
	"github.com/dnsctl/dnsctl/test/harness"
)

// In each scenario one build writes, and another takes over. The release and today's build play both parts.
func TestStored(t *testing.T) {
	t.Parallel()
	kube := harness.StartKubernetes(t, t.TempDir())
	etcd := etcdtest.Start(t, 1)[0].Endpoint
	forEachRelease(t, func(t *testing.T, release build) {
		for _, kind := range storeKinds(release, kube, etcd) {
			for name, scenario := range kind.scenarios {
				for direction, builds := range map[string][2]build{"upgrade": {release, today}, "downgrade": {today, release}} {
					t.Run(kind.name+"/"+name+"/"+direction, func(t *testing.T) {
						t.Parallel()
						dir := newWorkDir(t)
						scenario(newSwitchover(t, kind.open(t, dir), dir, builds[0], builds[1]))
					})
				}
			}
		}
	})
}

type scenarios map[string]func(*switchover)

// storeKind opens a new store, for runs in dir, and lists the scenarios that such a store allows.
type storeKind struct {
	name      string
	open      func(t *testing.T, dir string) store
	scenarios scenarios
}

func storeKinds(release build, kube *harness.Kubernetes, etcd string) []storeKind {
	everywhere := scenarios{"records": storedRecords, "placeholders": storedPlaceholders, "saved plan": savedPlan}
	withZones := everywhere.and(scenarios{"created zone": createdZone, "saved fleet": savedFleetInNewZone})
	withZones["PTR records"] = storedPointers
	inCloud := withZones.and(scenarios{"parent elsewhere": parentElsewhere})
	inCluster := func(corefileTail string) func(*testing.T, string) store {
		return func(t *testing.T, dir string) store { return newConfigMaps(t, kube, corefileTail, release.cli(t, dir)) }
	}
	return []storeKind{
		{"route53", newRoute53, inCloud.and(scenarios{"aliases": storedAliases, "private zone": savedPrivateZone})},
		{"clouddns", newCloudDNS, inCloud},
		{"file", newZoneFiles, withZones},
		{"etcd", func(t *testing.T, _ string) store { return newEtcd(t, etcd) }, everywhere.and(scenarios{"saved fleet": savedFleet})},
		{"k8s", inCluster(""), withZones},
		{"k8s-custom", inCluster("import custom/*.server\n"), withZones},
	}
}

func (s scenarios) and(more scenarios) scenarios {
	maps.Copy(more, s)
	return more
}

// switchover is one store, and two builds that work on it.
type switchover struct {
	*testing.T
	store         store
	dir           string
	first, second pipeline
	// initial is the store's content before either build ran.
	initial map[string]string
}

func newSwitchover(t *testing.T, s store, dir string, first, second build) *switchover {
	env := append(s.env(), "DNSCTL_PROVIDER="+s.url())
	return &switchover{
		T: t, store: s, dir: dir, initial: s.content(),
		first: pipeline{first.cli(t, dir, env...), first == today}, second: pipeline{second.cli(t, dir, env...), second == today},
	}
}

// pipeline is one of the two builds.
type pipeline struct {
	cli     harness.CLI
	isToday bool
}

func (p pipeline) exits(code int, line string) {
	p.cli.T.Helper()
	mustExit(p.cli, code, line)
}

func (p pipeline) run(line string) {
	p.cli.T.Helper()
	p.exits(0, line)
}

func (p pipeline) findsNothingToDo(input string) {
	p.cli.T.Helper()
	p.run("plan --detailed-exitcode " + input)
}

// applySaved names the provider only where it must: a saved plan does not keep an endpoint.
func (s *switchover) applySaved(code int) {
	s.Helper()
	line := "apply --plan plan.json"
	if strings.Contains(s.store.url(), "endpoint=") {
		line += " --provider " + s.store.url()
	}
	s.second.exits(code, line)
}

// holds requires the zone's records to be exactly these, apart from inventories.
func (s *switchover) holds(zone string, want ...string) {
	s.Helper()
	got := lists.Filter(recordsIn(s.store, zone), func(record string) bool { return !strings.HasPrefix(record, "_dnsctl.") })
	if diff := cmp.Diff(lists.SortedSet(want), slices.Sorted(slices.Values(got))); diff != "" {
		s.Fatalf("the records of %s (-want +got):\n%s", zone, diff)
	}
}

// inventoryField returns the value of a key in the inventory of c1.example.com.
func (s *switchover) inventoryField(key string) string {
	s.Helper()
	records := strings.Join(s.store.records(topZone), "\n")
	match := regexp.MustCompile(`(?m)^_dnsctl\.c1\.example\.com\. \d+ TXT .*\b` + key + `=([^ "]*)`).FindStringSubmatch(records)
	if match == nil {
		s.Fatalf("no inventory has %s= in\n%s", key, records)
	}
	return match[1]
}

// soaSerial matches the one thing that a write leaves changed for good.
var soaSerial = regexp.MustCompile(`(SOA\s+\S+\s+\S+\s+)\d+`)

// isAsItWas requires that nothing is left: no record, inventory, zone, marked block, mount or key.
func (s *switchover) isAsItWas() {
	s.Helper()
	ignoreSerial := cmpopts.AcyclicTransformer("ignoreSerial", func(text string) string { return soaSerial.ReplaceAllString(text, "$1") })
	if diff := cmp.Diff(s.initial, s.store.content(), ignoreSerial); diff != "" {
		s.Fatalf("the store is not as it was (-before +after):\n%s", diff)
	}
}
