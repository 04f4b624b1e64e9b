//go:build e2e

package worlds

import (
	"slices"
	"strings"
)

// outcomes is the set of ways in which a lookup can end. It has several if that depends on the servers picked.
type outcomes uint8

const (
	specAnswer outcomes = 1 << iota
	// oldAnswer comes from an old copy of the cluster's zone.
	oldAnswer
	// wildcardAnswer comes from a wildcard above the cluster's zone.
	wildcardAnswer
	// noAnswer is NXDOMAIN, an empty answer or SERVFAIL.
	noAnswer
	// timeOut is no answer because servers on the way are silent, and targetTimeOut the same behind a CNAME.
	timeOut
	targetTimeOut
)

func (o outcomes) has(some outcomes) bool { return o&some != 0 }

func (o outcomes) String() string {
	var words []string
	for i, word := range []string{"the answer", "an old answer", "a wildcard's answer", "no answer", "a time-out", "a target's time-out"} {
		if o.has(1 << i) {
			words = append(words, word)
		}
	}
	return strings.Join(words, " or ")
}

// prediction is what a cold validating resolver gets for the two names, and for the SOA of the cluster's zone.
type prediction struct{ api, internal, soa outcomes }

func (t *tree) predict() prediction {
	z := t.clusterZone()
	oldNames := noAnswer
	if z.oldCopyAnswers {
		oldNames = oldAnswer
	}
	p := prediction{
		api:      t.lookUp(z, t.followAPIName(), oldNames),
		internal: t.lookUp(z, specAnswer, oldNames),
		soa:      t.lookUp(z, specAnswer, oldAnswer),
	}
	if p.soa.has(wildcardAnswer) {
		p.soa = p.soa&^wildcardAnswer | noAnswer
	}
	return p
}

// lookUp returns the outcomes of a question whose outcomes in the zone and in its old copy are given.
func (t *tree) lookUp(z *zone, inCurrent, inOld outcomes) outcomes {
	r := t.reach(z)
	if z.security() == bogus {
		inCurrent, inOld = z.afterRejection(inCurrent), z.afterRejection(inOld)
	}
	result := r.stops
	if t.mayBeLeftWithBogusCopy(z) && (r.isCurrent() || r.old) {
		result |= noAnswer
	}
	if r.isCurrent() {
		result |= inCurrent
	}
	if r.old {
		result |= inOld
	}
	return result
}

// followAPIName returns the outcomes for a resolver that has come to the current copy of the cluster's zone.
func (t *tree) followAPIName() outcomes {
	result := specAnswer
	if t.hasCNAME() {
		result = t.followAliases()
	}
	if rejects(t.clusterZone(), t.nameFlaw, t.underWildcard) {
		return t.afterFlaw(t.clusterZone(), t.nameFlaw, result)
	}
	return result
}

func (t *tree) followAliases() outcomes {
	result := specAnswer
	if t.end == dangling || t.end == loop {
		result = noAnswer
	}
	if rejects(t.endZone, t.targetFlaw, t.end == wildcardAddresses) {
		result = t.afterFlaw(t.endZone, t.targetFlaw, result)
	}
	for _, step := range slices.Backward(append(slices.Clone(t.aliases), alias{zone: t.endZone})) {
		result = t.lookUp(step.zone, result, noAnswer)
		if result.has(timeOut) {
			result = result&^timeOut | targetTimeOut
		}
	}
	return result
}

// rejects reports whether a validator refuses an answer for the flaw in its signature.
func rejects(z *zone, f flaw, fromWildcard bool) bool {
	// The name that was asked for is not in the chain, so under opt-out it could be an unsigned delegation.
	if f == stripped && fromWildcard && z.signing == optOut {
		return false
	}
	return f != sound && z.security() == secure
}

// afterFlaw is afterRejection for one set. An old copy of an opt-out zone may lack the set's name. A resolver that
// asks that copy for a DS set there takes its denial for an unsigned delegation, and accepts the unsigned set.
func (t *tree) afterFlaw(z *zone, f flaw, unvalidated outcomes) outcomes {
	if f == stripped && z.signing == optOut && t.reach(z).old {
		return noAnswer | unvalidated
	}
	return z.afterRejection(unvalidated)
}

// afterRejection returns the outcomes of a question whose answer from the zone is badly signed.
func (z *zone) afterRejection(unvalidated outcomes) outcomes {
	if z.mayPassForUnsigned() {
		return noAnswer | unvalidated
	}
	return noAnswer
}

// mayPassForUnsigned reports whether one server of an opt-out zone above lacks a delegation on the way. A resolver
// that gets the referral from the other, and asks that one for the DS set, takes its denial for a proof that there is none.
func (z *zone) mayPassForUnsigned() bool {
	if z.parent == nil {
		return false
	}
	isDeniedByOne := z.parentsDisagree && len(z.oddDelegation) == 0
	return isDeniedByOne && z.parent.signing == optOut && z.parent.security() == secure || z.parent.mayPassForUnsigned()
}

// reach is where a resolver can end up that looks for a zone.
type reach struct {
	// usual, odd and old are the zone's copies.
	usual, odd, old bool
	// stops are the outcomes of the ways that lead to no copy.
	stops outcomes
}

func (r reach) isCurrent() bool { return r.usual || r.odd }

func (r reach) or(other reach) reach {
	return reach{r.usual || other.usual, r.odd || other.odd, r.old || other.old, r.stops | other.stops}
}

func (t *tree) reach(z *zone) reach {
	if z.parent == nil {
		return t.follow(z, z.servers)
	}
	parent := t.reach(z.parent)
	var r reach
	if parent.usual {
		r = t.enter(z, usualCopy)
	}
	if parent.odd {
		r = r.or(t.enter(z, oddCopy))
	}
	// Having met the zone, a resolver goes by its own NS set, which may name servers that the parent does not.
	if r.isCurrent() {
		own := t.follow(z, z.servers)
		own.stops = 0
		r = r.or(own)
	}
	r.stops |= parent.stops
	if parent.old {
		r.stops |= noAnswer
	}
	return r
}

// enter returns where one of the parent's copies sends a resolver that looks for the zone.
func (t *tree) enter(z *zone, v version) reach {
	switch {
	case len(z.delegationIn(v)) > 0:
		return t.follow(z, z.delegationIn(v))
	case z.parent.wildcard && !z.dnameAtCut && z.parent.security() != bogus:
		return reach{stops: wildcardAnswer}
	default:
		return reach{stops: noAnswer}
	}
}

// follow returns where an NS set leads. A resolver moves on from a lame or silent server, but not from one that answers.
func (t *tree) follow(z *zone, set []nameServer) reach {
	var r reach
	for _, found := range t.findServers(z, set) {
		answering := slices.DeleteFunc(slices.Clone(found.hosts), func(h host) bool { return !t.answers(h) })
		for _, h := range answering {
			r.old = r.old || h == z.oldHost
			r.odd = r.odd || h == z.oddHost
			r.usual = r.usual || h != z.oldHost && h != z.oddHost
		}
		if len(answering) == 0 {
			r.stops |= t.failure(found)
		}
	}
	return r
}

// foundServers is one result of looking for the addresses of an NS set, and the outcome if none of them answers.
type foundServers struct {
	hosts   []host
	failure outcomes
}

func (t *tree) failure(found foundServers) outcomes {
	if slices.ContainsFunc(found.hosts, func(h host) bool { return t.silent[h] }) {
		return timeOut
	}
	return found.failure
}

func (t *tree) findServers(z *zone, set []nameServer) []foundServers {
	var glue, usual, odd []host
	for _, listed := range set {
		i := slices.IndexFunc(z.servers, func(s nameServer) bool { return s.name == listed.name })
		switch {
		case z.serversIn == nil || i < 0:
			glue = append(glue, listed.host)
		case i == 0 && z.serversIn.misdirected == z:
			usual, odd = append(usual, z.servers[i].host), append(odd, z.oldHost)
		default:
			usual, odd = append(usual, z.servers[i].host), append(odd, z.servers[i].host)
		}
	}
	if z.serversIn == nil {
		return []foundServers{{glue, noAnswer}}
	}
	var results []foundServers
	holder := t.reach(z.serversIn)
	if holder.usual {
		results = append(results, foundServers{slices.Concat(glue, usual), noAnswer})
	}
	if holder.odd {
		results = append(results, foundServers{slices.Concat(glue, odd), noAnswer})
	}
	if holder.old {
		results = append(results, foundServers{glue, noAnswer})
	}
	if holder.stops != 0 {
		results = append(results, foundServers{glue, holder.stops})
	}
	return results
}

// security is a zone's standing with a validator whose anchor is the root's key (RFC 4035, section 4.3).
type security int

const (
	secure security = iota
	insecure
	bogus
)

func (z *zone) security() security {
	if z.parent == nil && !z.isSigned() {
		return insecure
	}
	if z.parent != nil && z.cutSecurity() != secure {
		return z.cutSecurity()
	}
	if z.keysFlaw != sound {
		return bogus
	}
	return secure
}

func (z *zone) cutSecurity() security {
	switch {
	case z.parent.security() != secure:
		return z.parent.security()
	case z.dsFlaw != sound || z.noDenial:
		return bogus
	case slices.Contains(z.ds, matchingDS):
		return secure
	case slices.Contains(z.ds, staleDS):
		return bogus
	default:
		// A DS that a validator can't use counts as none.
		return insecure
	}
}

// hasBogusServer reports whether a validator rejects what one of the zone's servers says.
func (t *tree) hasBogusServer(z *zone) bool {
	return z.oddFlaw != sound && t.reach(z).odd && z.security() == secure
}

// mayBeLeftWithBogusCopy reports whether a resolver can run out of other servers, or of tries, on its way to the zone.
func (t *tree) mayBeLeftWithBogusCopy(z *zone) bool {
	const surelyPassed = 2
	bogusServers := 0
	for ; z != nil; z = z.parent {
		if !t.hasBogusServer(z) {
			continue
		}
		// Unbound asks again after a bad signature, and still fails now and then.
		if z.oddFlaw == expired {
			return true
		}
		bogusServers++
		for _, set := range t.setsLeadingTo(z) {
			for _, found := range t.findServers(z, set) {
				isSound := func(h host) bool { return h != z.oddHost && t.answers(h) }
				if slices.Contains(found.hosts, z.oddHost) && !slices.ContainsFunc(found.hosts, isSound) {
					return true
				}
			}
		}
	}
	return bogusServers > surelyPassed
}

// setsLeadingTo returns the NS sets of a zone that a resolver may be given.
func (t *tree) setsLeadingTo(z *zone) (sets [][]nameServer) {
	if z.parent == nil {
		return [][]nameServer{z.servers}
	}
	parent := t.reach(z.parent)
	if parent.usual {
		sets = append(sets, z.delegationIn(usualCopy))
	}
	if parent.odd {
		sets = append(sets, z.delegationIn(oddCopy))
	}
	return sets
}

// hasDeadServer reports whether a resolver may have to move on from a lame or silent server of the zone.
func (t *tree) hasDeadServer(z *zone) bool {
	return slices.ContainsFunc(z.servers, func(s nameServer) bool { return !t.answers(s.host) })
}
