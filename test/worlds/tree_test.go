//go:build e2e

package worlds

import (
	"fmt"
	"slices"
	"strings"

	"github.com/miekg/dns"
)

// host is a machine, and the last part of its addresses.
type host int

const (
	noHost host = 0
	// strangerHost runs a name server that has none of the world's zones.
	strangerHost host = 9
	// goneHost runs nothing, and is silent.
	goneHost host = 8
	// lostHost has an IPv4 address to which there is no route.
	lostHost host = 7
)

// tree is a world with its faults worked in: who serves what, and what each parent says of its children.
type tree struct {
	zones  []*zone
	lame   map[host]bool
	silent map[host]bool
	// ipv6Only leaves the world without A records. With noIPv4Route it has them, but they can't be reached.
	ipv6Only, noIPv4Route bool

	// aliases are the way from the API name to a last name in endZone. With neither, the API name is the last.
	aliases []alias
	endZone *zone
	end     ending
	// underWildcard puts the API name's set at a wildcard under the cluster's name.
	underWildcard bool
	// nameFlaw is in the signature of the API name's own set, and targetFlaw in that of the addresses behind a CNAME.
	nameFlaw, targetFlaw flaw
	// manyAddresses makes the address set too large for UDP.
	manyAddresses bool
}

type zone struct {
	zoneSpec
	parent *zone
	// servers is the zone's own NS set, with the true addresses.
	servers []nameServer
	// delegation is the parent's NS set, with its glue.
	delegation []nameServer
	// oddDelegation takes its place at the parent's oddHost, if parentsDisagree.
	oddDelegation   []nameServer
	parentsDisagree bool
	// serversIn is the zone that holds the servers' names, if that is another.
	serversIn *zone
	// sharesHost says that one of the parent's servers, or both, serve this zone too.
	sharesHost  bool
	ipv6Servers bool

	// oldHost serves an old copy of the zone, which is validly signed and has neither children nor CNAME targets.
	oldHost host
	// oldCopyAnswers gives the cluster's names other addresses in the old copy, which otherwise lacks them.
	oldCopyAnswers bool
	// oddHost serves a copy of the zone that has its children's odd delegations, and in which the first name server of
	// misdirected has the address of its oldHost.
	oddHost     host
	misdirected *zone
	// oddFlaw is in every signature of that copy.
	oddFlaw flaw

	ds []dsKind
	// dsFlaw and keysFlaw are in the signatures of the DS set and the DNSKEY set.
	dsFlaw, keysFlaw flaw
	// noDenial leaves the cut out of the parent's NSEC or NSEC3 chain.
	noDenial bool
	// manyKeys makes the DNSKEY set too large for UDP.
	manyKeys bool

	wildcard bool
	// dnameAtCut puts a DNAME in the parent, where the NS set should be.
	dnameAtCut bool
}

type nameServer struct {
	name string
	// host is noHost in a delegation that has no glue for the name.
	host host
}

type flaw int

const (
	sound flaw = iota
	expired
	stripped
)

type dsKind int

const (
	matchingDS dsKind = iota
	staleDS
	unknownAlgorithmDS
	unknownDigestDS
)

// alias is one step towards the addresses: a CNAME in a zone, which a DNAME may lead to.
type alias struct {
	zone  *zone
	dname bool
}

// ending is what the last name of that way holds.
type ending int

const (
	addresses ending = iota
	wildcardAddresses
	dangling
	loop
)

// grow works a world's faults into a healthy tree. It returns nil if one of them has no room there.
func grow(w world) *tree {
	t := &tree{lame: map[host]bool{strangerHost: true}, silent: map[host]bool{}}
	for _, spec := range w.zones {
		fits := t.applyFaults(t.addZone(spec), w.faults)
		if !fits {
			return nil
		}
	}
	if t.endZone == nil && len(t.aliases) > 0 {
		t.endZone = t.clusterZone()
	}
	return t
}

func (t *tree) addZone(spec zoneSpec) *zone {
	base := host(10 * (len(t.zones) + 1))
	z := &zone{zoneSpec: spec, oldHost: base + 3}
	for _, above := range t.zones {
		if dns.IsSubDomain(above.name, z.name) {
			z.parent = above
		}
	}
	for i := range 2 {
		z.servers = append(z.servers, nameServer{z.below(fmt.Sprintf("ns%d.dns", i+1)), base + host(i+1)})
	}
	z.delegation = slices.Clone(z.servers)
	if z.isSigned() && z.parent != nil && z.parent.isSigned() {
		z.ds = []dsKind{matchingDS}
	}
	t.zones = append(t.zones, z)
	return z
}

// applyFaults goes by the order of the kinds, so that each may rely on those before it.
func (t *tree) applyFaults(z *zone, faults []fault) bool {
	for _, k := range kinds {
		isOfKind := func(f fault) bool { return f.kind == k && f.zone == z.name }
		i := slices.IndexFunc(faults, isOfKind)
		if i < 0 {
			continue
		}
		fits := k.apply(t, z, faults[i].server)
		if !fits || slices.ContainsFunc(faults[i+1:], isOfKind) {
			return false
		}
	}
	return true
}

// hasIdleZone reports whether the hosting zone is there and has no bearing on the cluster's names.
func (t *tree) hasIdleZone() bool {
	hosting := t.zone(hostingZone)
	holdsAlias := slices.ContainsFunc(t.aliases, func(a alias) bool { return a.zone == hosting })
	return hosting != nil && !t.holdsServerNames(hosting) && !holdsAlias && t.endZone != hosting
}

// resolversDiffer reports whether the outcome is a resolver's own choice, so that Unbound's would prove nothing.
func (t *tree) resolversDiffer() bool {
	// Some resolvers validate the addresses of name servers, and Unbound does only if it is asked for them.
	hosting := t.zone(hostingZone)
	if hosting != nil && t.holdsServerNames(hosting) && hosting.security() == bogus && t.root().security() != bogus {
		return true
	}
	// With no root server there is no world, and dnsctl falls back to the resolver.
	return !slices.ContainsFunc(t.root().servers, func(s nameServer) bool { return t.answers(s.host) })
}

func (t *tree) root() *zone        { return t.zones[0] }
func (t *tree) clusterZone() *zone { return t.zones[len(t.zones)-1] }

func (t *tree) zone(name string) *zone {
	for _, z := range t.zones {
		if z.name == name {
			return z
		}
	}
	return nil
}

func (t *tree) answers(h host) bool { return h != noHost && !t.lame[h] && !t.silent[h] }

func (t *tree) holdsServerNames(holder *zone) bool {
	return slices.ContainsFunc(t.zones, func(z *zone) bool { return z.serversIn == holder })
}

// hasCNAME reports whether the API name holds a CNAME, and not the addresses themselves.
func (t *tree) hasCNAME() bool { return t.endZone != nil }

func (z *zone) isSigned() bool { return z.signing != unsigned }

func (z *zone) below(labels string) string { return labels + "." + strings.TrimPrefix(z.name, ".") }

func (z *zone) oldServer() nameServer { return nameServer{z.below("old.dns"), z.oldHost} }

func (z *zone) isDelegated() bool { return len(z.delegation) > 0 }

// delegationIn returns the NS set and glue that one of the parent's copies has.
func (z *zone) delegationIn(v version) []nameServer {
	if v == oddCopy && z.parentsDisagree {
		return z.oddDelegation
	}
	return z.delegation
}

// makeOdd gives one server a copy of its own, unless the other has that already.
func (z *zone) makeOdd(server int) bool {
	isFree := z.oddHost == noHost || z.oddHost == z.servers[server].host
	z.oddHost = z.servers[server].host
	return isFree
}
