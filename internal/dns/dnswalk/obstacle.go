package dnswalk

import (
	"errors"
	"fmt"
	"net/netip"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
)

// This file tells, from all the steps of a walk, which referrals can leave a resolver with no usable server.
// A resolver has only the one referral that it got, so another server's better one is no help.

// ErrNoRoot means that a walk could not start. It is Unasked.
var ErrNoRoot = fmt.Errorf("the root %w", ErrNoRoute)

// errNoFamily is the ErrNoRoute of an address whose version of IP this machine lacks. It may be right for others.
var errNoFamily = fmt.Errorf("%w over that version of IP", ErrNoRoute)

// Disagreement is an obstacle that a resolver meets only if it learns a host's addresses from the wrong server.
type Disagreement struct {
	Host  string
	Views []View
	// Wrong is the view that leads nowhere, and Err says why.
	Wrong View
	Err   error
}

func (d *Disagreement) Error() string {
	return fmt.Sprintf("servers disagree about the address of %s, and after asking %s, %v", d.Host, d.Wrong.Source(), d.Err)
}

func (d *Disagreement) Unwrap() error { return d.Err }

// IsStuck reports whether the step's referral has an obstacle. Servers on a version of IP that this machine
// lacks are none, since they may be right for others.
func (s Step) IsStuck() bool { return kindOf(s.Obstacle) > unroutable }

// results is what came of each visit of a walk that has ended.
type results struct {
	// failures is nil for a server that is usable.
	failures map[visit]error
	lookedUp map[visit]Resolution
}

func (t *tracer) markObstacles() {
	r := results{failures: map[visit]error{}, lookedUp: t.lookedUp}
	for _, step := range t.found {
		failure := step.Err
		if t.LacksFamily(step.Addr, failure) {
			failure = errNoFamily
		}
		r.failures[visit{step.Level, step.Host, step.Addr}] = failure
	}
	for i, step := range t.found {
		if step.Outcome == Refers {
			t.found[i].Obstacle, t.found[i].deadNames = r.obstacleAfter(step), r.deadNamesAfter(step)
		}
	}
}

// obstacleAfter returns nil if any one host of a referral is sure to be usable.
func (r results) obstacleAfter(referral Step) error {
	var obstacle error
	for _, host := range referral.Hosts {
		failure := r.failureOfHost(referral.Cut, host)
		if failure == nil {
			return nil
		}
		obstacle = mostHopeful(obstacle, failure)
	}
	if _, isGamble := errors.AsType[*Disagreement](obstacle); isGamble {
		return obstacle
	}
	return levelError(referral.Cut, obstacle)
}

func (r results) failureOfHost(level string, host Host) error {
	isInsideZone := dnsname.Within(host.Name, level)
	if !hasGlue(host) && isInsideZone {
		return unresolved(host.Name, fmt.Errorf("%w, and has no glue", errCircular))
	}
	if !hasGlue(host) {
		return r.failureOfLookup(level, host.Name)
	}
	atGlue := r.failureAt(level, host.Name, host.Glue)
	_, wasLookedUp := r.lookedUp[visit{level: level, host: host.Name}]
	if atGlue == nil || !wasLookedUp || isInsideZone {
		return atGlue
	}
	byName := r.failureOfLookup(level, host.Name)
	if byName == nil {
		return nil
	}
	return mostHopeful(atGlue, byName)
}

// failureOfLookup returns nil if the host is usable whichever server a resolver learns its addresses from.
func (r results) failureOfLookup(level, host string) error {
	resolution := r.lookedUp[visit{level: level, host: host}]
	if resolution.Err != nil {
		return unresolved(host, resolution.Err)
	}
	found := r.failureAt(level, host, resolution.Addresses)
	for _, view := range resolution.Views {
		failure := view.Err
		if failure == nil {
			failure = r.failureAt(level, host, view.Addresses)
		}
		if kindOf(failure) > unroutable {
			found = surest(found, &Disagreement{Host: host, Views: resolution.Views, Wrong: view, Err: failure})
		}
	}
	return found
}

// failureAt returns nil if the host is usable at any one of these addresses.
func (r results) failureAt(level, host string, addresses []netip.Addr) error {
	var found error
	for _, addr := range addresses {
		failure := r.failures[visit{level, host, addr}]
		if failure == nil {
			return nil
		}
		found = mostHopeful(found, fmt.Errorf("%s (%s) %w", host, addr, failure))
	}
	return found
}

func unresolved(host string, err error) error {
	return fmt.Errorf("%s does not resolve: %w", host, err)
}

// levelError counts any failure at the root as one of this machine's network.
func levelError(zone string, err error) error {
	switch {
	case errors.Is(err, errTooManyHosts):
		// The hosts that lead to the limit are as many as it allows, and tell nothing.
		return errTooManyHosts
	case zone == "" && !errors.Is(err, ErrLimit):
		return ErrNoRoot
	}
	return fmt.Errorf("no server of %s is usable: %w", Display(zone), err)
}

// failureKind orders failures by how much hope they leave that a resolver gets on all the same.
type failureKind int

const (
	noFailure failureKind = iota
	// unroutable is an address family that this machine lacks, which says nothing either way.
	unroutable
	// circular is a lookup that needs its own result, which another failure usually explains.
	circular
	proven
	// unheard is a server that might have had the answer.
	unheard
)

func kindOf(err error) failureKind {
	switch {
	case err == nil:
		return noFailure
	case errors.Is(err, errNoFamily):
		return unroutable
	case errors.Is(err, errCircular):
		return circular
	case Unasked(err):
		return unheard
	}
	return proven
}

// mostHopeful picks the failure that stands for two ways, of which a resolver tries both.
func mostHopeful(a, b error) error {
	if kindOf(b) > kindOf(a) {
		return b
	}
	return a
}

// surest picks the failure that stands for two ways, of which a resolver may take either.
func surest(a, b error) error {
	isProven := func(err error) bool { return err != nil && !Unasked(err) }
	switch {
	case isProven(a) == isProven(b):
		return mostHopeful(a, b)
	case isProven(a):
		return a
	}
	return b
}
