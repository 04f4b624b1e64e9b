package test

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

const (
	modelParent           = "example.com"
	specNameServer        = "ns1." + dev
	specNameServerAddress = "192.0.2.53"
)

var (
	fleetNames = []string{"a", "b", "c", "d", "e"}
	// commonNames are those that any cluster may ask for.
	commonNames = []string{inDev("www"), inDev("shop"), inDev("mail"), inDev("x.a")}
)

func inDev(name string) string { return name + "." + dev }

func apiNames(cluster string) []string {
	return []string{inDev("api." + cluster), inDev("k8s." + cluster), inDev("api.internal." + cluster)}
}

// recordNames are all that the specs and the other writer draw from.
func recordNames() []string {
	names := slices.Clone(commonNames)
	for _, cluster := range fleetNames {
		names = append(names, apiNames(cluster)...)
	}
	return names
}

// recordData is what a spec wants at a name: the values of each type. With none, the name has no
// target yet and gets a placeholder.
type recordData map[string][]string

var (
	targetChoices = []recordData{
		{},
		{"A": {"192.0.2.1"}},
		{"A": {"192.0.2.1", "192.0.2.2"}},
		{"AAAA": {"2001:db8::1"}},
		{"A": {"192.0.2.3"}, "AAAA": {"2001:db8::3"}},
		{"CNAME": {"lb.example.net"}},
	}
	recordChoices = append([]recordData{{"TXT": {"one", "two"}}, {"TXT": {"three"}}}, targetChoices...)
)

func (d recordData) yamlValues() string {
	if d["CNAME"] != nil {
		return d["CNAME"][0]
	}
	values := slices.Concat(d["A"], d["AAAA"], d["TXT"])
	for i, value := range values {
		values[i] = "'" + value + "'"
	}
	return "[" + strings.Join(values, ", ") + "]"
}

// clusterWish is one cluster's spec, in a form from which the oracle can tell what it wants.
type clusterWish struct {
	name       string
	publicName string
	// data has the two API names, and the common names that the cluster asks for.
	data map[string]recordData

	createsZone, givesNameServers, givesParent bool
}

func (w clusterWish) internalName() string { return inDev("api.internal." + w.name) }

// sets returns the sets whose values the spec gives.
func (w clusterWish) sets() []*dnsprovider.RecordSet {
	var sets []*dnsprovider.RecordSet
	for _, name := range slices.Sorted(maps.Keys(w.data)) {
		for _, recordType := range slices.Sorted(maps.Keys(w.data[name])) {
			values := w.data[name][recordType]
			sets = append(sets, &dnsprovider.RecordSet{Name: name, Type: recordType, TTL: cluster.DefaultTTL, Values: values})
		}
	}
	return sets
}

func (w clusterWish) wantsName(name string) bool { return w.data[name] != nil }

func (w clusterWish) wantsSet(set *dnsprovider.RecordSet) bool {
	return slices.ContainsFunc(w.sets(), set.Equal)
}

// clashesWith reports whether the two specs want sets that one name cannot hold together.
func (w clusterWish) clashesWith(other clusterWish) bool {
	return slices.ContainsFunc(other.sets(), w.isObstructedBy)
}

// isObstructedBy reports whether the set has to go before the spec's can be written.
func (w clusterWish) isObstructedBy(set *dnsprovider.RecordSet) bool {
	return slices.ContainsFunc(w.sets(), func(wanted *dnsprovider.RecordSet) bool {
		return wanted.Name == set.Name && rrset.Collide(wanted.Type, set.Type) && !wanted.Equal(set)
	})
}

func (w clusterWish) yaml() string {
	zone := "name: " + dev
	if w.createsZone {
		zone += ", create: true"
	}
	if w.givesNameServers {
		zone += ", nameServers: {" + specNameServer + ": [" + specNameServerAddress + "]}"
	}
	api := fmt.Sprintf("publicName: %s, target: %s, internalTarget: %s",
		w.publicName, w.data[w.publicName].yamlValues(), w.data[w.internalName()].yamlValues())

	var records, placeholders []string
	for _, name := range commonNames {
		switch data := w.data[name]; {
		case data == nil:
		case len(data) == 0:
			placeholders = append(placeholders, name)
		case data["TXT"] != nil:
			records = append(records, fmt.Sprintf("{name: %s, type: TXT, values: %s}", name, data.yamlValues()))
		default:
			records = append(records, fmt.Sprintf("{name: %s, target: %s}", name, data.yamlValues()))
		}
	}
	return fmt.Sprintf("metadata: {name: %s}, spec: {zone: {%s}, api: {%s}, records: [%s], placeholders: [%s]}",
		inDev(w.name), zone, api, strings.Join(records, ", "), strings.Join(placeholders, ", "))
}

func (w clusterWish) spec() cluster.Spec {
	document := "{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, " + w.yaml() + "}"
	specs, _, err := cluster.Load([]string{"-"}, strings.NewReader(document))
	return got(specs, err)[0]
}

// fleetCommand is one call of dnsctl.
type fleetCommand struct {
	goal       plan.Goal
	deleteZone bool
	// adoptsZone says that no parent has the zone's NS set.
	adoptsZone bool
	// adopts is only for a trial, since the histories' own rules know no adoption.
	adopts bool
	// saved sends the plan through Save and Open.
	saved  bool
	wishes []clusterWish
}

func (c fleetCommand) String() string {
	text := map[plan.Goal]string{plan.Converge: "apply", plan.Precreate: "precreate", plan.Remove: "delete"}[c.goal]
	if c.deleteZone {
		text += " --delete-zone"
	}
	if c.adoptsZone {
		text += " --adopt=" + dev
	}
	if c.adopts {
		text += " --adopt"
	}
	if c.saved {
		text += ", by a saved plan"
	}
	for _, wish := range c.wishes {
		text += "\n    " + wish.yaml()
		if wish.givesParent {
			text += " and the parent"
		}
	}
	return text
}

// clustersThat returns the names of the command's clusters that match.
func (c fleetCommand) clustersThat(match func(clusterWish) bool) []string {
	var names []string
	for _, wish := range c.wishes {
		if match(wish) {
			names = append(names, wish.name)
		}
	}
	return names
}

func (c fleetCommand) clusters() []string {
	return c.clustersThat(func(clusterWish) bool { return true })
}

func (c fleetCommand) has(match func(clusterWish) bool) bool {
	return slices.ContainsFunc(c.wishes, match)
}

func (c fleetCommand) knowsParent() bool {
	return c.has(func(w clusterWish) bool { return w.givesParent })
}

func (c fleetCommand) wantsName(name string) bool {
	return c.goal != plan.Remove && c.has(func(w clusterWish) bool { return w.wantsName(name) })
}

// clashing returns the clusters whose specs contradict another's.
func (c fleetCommand) clashing() []string {
	return c.clustersThat(func(w clusterWish) bool { return c.has(w.clashesWith) })
}
