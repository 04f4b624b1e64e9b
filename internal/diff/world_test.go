package diff_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/diff"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/inventory"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

// The rows' zone is z. In them, names are relative to it, and PH is the placeholder address.
const zoneName = "z"

var (
	apply     = diff.Policy{Targets: true, Placeholders: true}
	hold      = diff.Policy{Placeholders: true}
	remove    = diff.Policy{Remove: true}
	longAgo   = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	hasNoAPIs = "api: {publicName: none, internalName: none}"
)

func adopting(policy diff.Policy, names ...string) diff.Policy {
	policy.Adopt, policy.AdoptAll = names, len(names) == 0
	return policy
}

// row is one situation and its right result.
type row struct {
	name   string
	policy diff.Policy
	// specs has "CLUSTER: SPEC" for a ClusterDNS with no API names but those it gives, or "CLUSTER by name [TARGET]".
	specs []string
	// zone has "NAME TYPE VALUE", and then any of: weighted, readonly, ttl=N, and by=CLUSTER,
	// handover=CLUSTER or edited=CLUSTER for the inventories that list it.
	zone []string
	// owner is that of the inventories in the zone.
	owner    string
	reserved map[string]string
	// want has, for each cluster: "+", "~" or "-" and a change; "!" or "=" and a finding; "lists" and
	// its new inventory, or "unlisted"; and "with" the first cluster of its batch.
	want []string
}

func (r row) states(t *testing.T) []desired.State {
	t.Helper()
	var states []desired.State
	for _, text := range r.specs {
		state, err := desired.Build(parseSpec(t, text), dnsprovider.Traits{Aliases: true})
		if err != nil {
			t.Fatal(err)
		}
		states = append(states, state)
	}
	return states
}

func parseSpec(t *testing.T, text string) cluster.Spec {
	t.Helper()
	if name, target, byName := strings.Cut(text, " by name"); byName {
		spec, _ := cluster.Named(name + ".z")
		spec.API.Target, _ = cluster.ParseTarget(strings.Fields(target))
		return spec
	}
	name, fields, _ := strings.Cut(text, ":")
	if !strings.Contains(fields, "api:") {
		fields = hasNoAPIs + "," + fields
	}
	specs, _, err := cluster.Parse(name, fmt.Appendf(nil,
		"{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: %s.z}, spec: {%s}}", name, fields))
	if err != nil {
		t.Fatal(err)
	}
	return specs[0]
}

func (r row) observed() observe.Zone {
	var sets []dnsprovider.RecordSet
	inventories := map[string]inventory.Inventory{}
	for _, line := range r.zone {
		words := strings.Fields(line)
		set := dnsprovider.RecordSet{Name: strings.TrimPrefix(words[0]+".z", "@."), Type: words[1], TTL: 60, Values: words[2:3]}
		if words[2] == "PH" {
			set.TTL, set.Values = precreate.TTL, []string{precreate.Value(set.Type)}
		}
		for _, mark := range words[3:] {
			switch kind, value, _ := strings.Cut(mark, "="); kind {
			case "weighted":
				set.Policy = kind
			case "readonly":
				set.ReadOnly = "it is read-only"
			case "ttl":
				_, _ = fmt.Sscan(value, &set.TTL)
			default:
				if inventories[value].Claims == nil {
					inventories[value] = inventory.New(r.owner, longAgo)
				}
				claim := inventory.Claim{Digest: inventory.Digest(&set), Handover: kind == "handover"}
				if kind != "by" && !precreate.IsPlaceholder(&set) {
					claim.Digest = "aaaaaaaa"
				}
				inventories[value].Claims[rrset.KeyOf(&set)] = claim
			}
		}
		if words[2] != "gone" {
			sets = append(sets, set)
		}
	}
	for name, inv := range inventories {
		inv.Serial = 1
		sets = append(sets, *inv.Encode("_dnsctl."+name+".z", name+".z"))
	}
	return observe.Zone{Zone: dnsprovider.Zone{ID: "Z1", Name: zoneName}, Records: rrset.Index(sets)}
}

func short(text string) string {
	return strings.NewReplacer(".z", "", precreate.Value("A"), "PH", precreate.Value("AAAA"), "PH").Replace(text)
}

func describe(t *testing.T, result diff.Result) []string {
	t.Helper()
	var lines []string
	add := func(words ...string) {
		lines = append(lines, short(result.State.Cluster+": "+strings.Join(strings.Fields(strings.Join(words, " ")), " ")))
	}
	if result.Err != nil {
		add("error:", result.Err.Error())
	}
	for _, conflict := range result.Conflicts {
		add("!", conflict.Name, conflict.Type, string(conflict.Reason))
	}
	if result.IsBlocked() {
		return lines
	}
	for _, change := range result.Changes {
		add(describeChange(t, change, result.State.Cluster)...)
	}
	for _, skipped := range result.Skipped {
		add("=", skipped.Name, skipped.Type, string(skipped.Reason))
	}
	if result.Batch != result.State.Cluster {
		add("with", result.Batch)
	}
	return lines
}

func describeChange(t *testing.T, change diff.Change, clusterName string) []string {
	t.Helper()
	var words []string
	switch {
	case change.Inventory && change.After == nil:
		words = []string{"unlisted"}
	case change.Inventory:
		words = append([]string{"lists"}, listedBy(t, change, clusterName)...)
	case change.After == nil:
		words = []string{"-", change.Name, change.Type}
	case change.Before == nil:
		words = []string{"+", change.Name, change.Type, change.After.Data()}
	default:
		words = []string{"~", change.Name, change.Type, change.After.Data()}
	}
	if set := change.After; set != nil && set.TTL > 60 {
		words = append(words, fmt.Sprint("ttl=", set.TTL))
	}
	if change.Adopted {
		words = append(words, "adopted")
	}
	if change.From != "" {
		words = append(words, "from", change.From)
	}
	return words
}

func listedBy(t *testing.T, change diff.Change, clusterName string) []string {
	t.Helper()
	inv, err := inventory.Decode(change.After, clusterName)
	if err != nil {
		t.Fatal(err)
	}
	if change.Before != nil {
		if old, err := inventory.Decode(change.Before, clusterName); err == nil && inv.Serial <= old.Serial {
			t.Errorf("the serial goes from %d to %d", old.Serial, inv.Serial)
		}
	}
	var names []string
	for _, key := range rrset.SortedKeys(inv.Claims) {
		names = append(names, key.Name+":"+key.Type)
	}
	return names
}

// run checks each row with its clusters in the given order, and in the reverse.
func run(t *testing.T, rows []row) {
	t.Helper()
	for _, r := range rows {
		t.Run(r.name, func(t *testing.T) {
			states := r.states(t)
			for range 2 {
				results := diff.Records(diff.Fleet{States: states, Reserved: r.reserved}, r.observed(), r.policy)
				slices.SortFunc(results, func(a, b diff.Result) int { return desired.ByCluster(a.State, b.State) })
				var got []string
				for _, result := range results {
					got = append(got, describe(t, result)...)
				}
				if !slices.Equal(got, r.want) {
					t.Fatalf("got\n  %s\nwant\n  %s", strings.Join(got, "\n  "), strings.Join(r.want, "\n  "))
				}
				slices.Reverse(states)
			}
		})
	}
}

// record returns a spec's field for records at one name.
func record(name, target string) string {
	return fmt.Sprintf("records: [{name: %s.z, target: '%s'}]", name, target)
}

func lines(items ...string) []string { return items }
