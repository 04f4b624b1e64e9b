package desired

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/service/providerurl"
)

// ByCluster orders states by their clusters' names. Wherever one cluster has to go first, this
// decides, so that the order of the input changes nothing.
func ByCluster(a, b State) int { return strings.Compare(a.Cluster, b.Cluster) }

// demand is one set, and the states that ask for just that.
type demand struct {
	set  Set
	zone ZoneWish
	// login is set only for a target that is found by its tags, which mean nothing outside their account.
	login  providerurl.Login
	states []int
}

// Clashes returns an error, or nil, for each of these states of one store. It is for those that
// want different records at one name. Until they are known to be in one zone, two whose specs
// mean different zones do not clash.
func Clashes(states []State, inOneZone bool) []error {
	errs := make([]error, len(states))
	demands := demandsByName(states)
	for _, name := range slices.Sorted(maps.Keys(demands)) {
		for _, own := range demands[name] {
			at := slices.IndexFunc(demands[name], func(other *demand) bool {
				return own.contradicts(other) && (inOneZone || !InOtherZones(own.zone, other.zone))
			})
			if at < 0 {
				continue
			}
			rival := states[demands[name][at].states[0]]
			for _, i := range own.states {
				errs[i] = SpecError{fmt.Errorf("%s: %s wants other records at %s than %s does (%s); a name holds one set of a type",
					states[i].SourceOf(name), states[i].Cluster, name, rival.Cluster, rival.SourceOf(name))}
			}
		}
	}
	return errs
}

// demandsByName takes equal wishes together, since a whole fleet may share one record.
func demandsByName(states []State) map[string][]*demand {
	order := make([]int, len(states))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return ByCluster(states[a], states[b]) })

	type wanted struct {
		state int
		set   *Set
	}
	byName := map[string][]wanted{}
	for _, i := range order {
		for at, set := range states[i].Sets {
			if set.Mode == Write || set.Mode == Keep {
				byName[set.Name] = append(byName[set.Name], wanted{i, &states[i].Sets[at]})
			}
		}
	}

	demands := map[string][]*demand{}
	for name, wishes := range byName {
		if wishes[0].state == wishes[len(wishes)-1].state {
			continue
		}
		known := map[string]*demand{}
		for _, wish := range wishes {
			zone := states[wish.state].Zone
			var login providerurl.Login
			if len(wish.set.Task.Target().Tags) > 0 {
				login = states[wish.state].Login
			}
			identity := fmt.Sprintf("%#v %#v %v", wish.set.Asked(), login, []any{zone.ID, zone.Private, zone.Networks})
			if wish.set.Task.Target().LoadBalancer != "" {
				identity += states[wish.state].Cluster
			}
			if known[identity] == nil {
				known[identity] = &demand{set: *wish.set, zone: zone, login: login}
				demands[name] = append(demands[name], known[identity])
			}
			known[identity].states = append(known[identity].states, wish.state)
		}
	}
	return demands
}

func (d *demand) contradicts(other *demand) bool {
	if d == other || !rrset.Collide(d.set.Type, other.set.Type) {
		return false
	}
	a, b := d.set.Asked(), other.set.Asked()
	// Each cluster has a load balancer of its own, however alike the two tasks look.
	return a.Target.LoadBalancer != "" || d.login != other.login || a.Type != b.Type || a.TTL != b.TTL || !a.Target.Equal(b.Target)
}

// InOtherZones reports whether two wishes certainly mean different zones, as private zones of one
// name on different networks are.
func InOtherZones(a, b ZoneWish) bool {
	if a.Private != b.Private || a.ID != "" && b.ID != "" && a.ID != b.ID {
		return true
	}
	onNetworks := a.Private && len(a.Networks) > 0 && len(b.Networks) > 0
	return onNetworks && len(Unattached(a.Networks, b.Networks)) == len(b.Networks)
}
