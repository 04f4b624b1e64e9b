// Package finding is what the planner has to say about a name. pkg/plan documents the reasons.
package finding

import "github.com/dnsctl/dnsctl/pkg/dnsprovider"

// Reason is the kind of a finding.
type Reason string

// The reasons.
const (
	NotOurs        Reason = "not-ours"
	Untouchable    Reason = "untouchable"
	Hidden         Reason = "hidden"
	BadInventory   Reason = "inventory"
	Stale          Reason = "stale"
	NoLoadBalancer Reason = "no-load-balancer"
	NoNetwork      Reason = "no-network"
	Answered       Reason = "answered"
	NoTarget       Reason = "no-target"
	Unmanaged      Reason = "unmanaged"
	Unpublished    Reason = "unpublished"
	ZoneInUse      Reason = "zone-in-use"
	Shared         Reason = "shared"
	Passed         Reason = "passed"
	Adopted        Reason = "adopted"
	NothingOwned   Reason = "nothing-owned"
	Dangling       Reason = "dangling"
	Displaces      Reason = "displaces"
	NoReverseZone  Reason = "no-reverse-zone"
	Parted         Reason = "parted"
)

// Finding is about a name, or with a Type about one of its sets.
type Finding struct {
	Name, Type   string
	Reason       Reason
	Message, Fix string
	// Adopt is the entry of spec.adopt that would take the set over, or "".
	Adopt string
	// SeeksOwner marks a set in the way whose owner the run's own clusters do not show.
	SeeksOwner bool
}

// About returns a finding about a set.
func About(set *dnsprovider.RecordSet, reason Reason, message, fix string) Finding {
	return Finding{Name: set.Name, Type: set.Type, Reason: reason, Message: message, Fix: fix}
}
