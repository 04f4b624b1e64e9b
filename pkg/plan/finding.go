package plan

import (
	"errors"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// Finding is something that a user should know about a name.
type Finding struct {
	Cluster string `json:"cluster"`
	Name    string `json:"name"`
	Type    string `json:"type,omitempty"`
	Reason  Reason `json:"reason"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
	// Adopt is, for a set in the way, the entry of spec.adopt that would take it over, in YAML.
	Adopt string `json:"adopt,omitempty"`
}

// Reason is the kind of a finding.
type Reason string

// The reasons.
const (
	// NotOurs is a record that dnsctl does not own.
	NotOurs = Reason(finding.NotOurs)
	// Untouchable is a record that dnsctl does not change even with Adopt.
	Untouchable = Reason(finding.Untouchable)
	// Hidden is a name below a delegation inside the zone, or one that its DNS server answers from elsewhere.
	Hidden = Reason(finding.Hidden)
	// Displaces is a zone that would take names which its DNS server now answers from elsewhere. It is
	// served all the same if Options.Adopt has the zone's name.
	Displaces = Reason(finding.Displaces)
	// BadInventory is an inventory that is mangled or another owner's.
	BadInventory = Reason(finding.BadInventory)
	// Stale is a plan whose records changed before it was applied.
	Stale = Reason(finding.Stale)
	// NoLoadBalancer and NoNetwork are what a pending task waits for.
	NoLoadBalancer = Reason(finding.NoLoadBalancer)
	NoNetwork      = Reason(finding.NoNetwork)
	// Answered is a name that needs no placeholder.
	Answered = Reason(finding.Answered)
	// NoTarget is a real record that stays because the spec has nothing to put in its place.
	NoTarget = Reason(finding.NoTarget)
	// Unmanaged is a name that another tool writes.
	Unmanaged = Reason(finding.Unmanaged)
	// Unpublished is a cluster that has no DNS.
	Unpublished = Reason(finding.Unpublished)
	// ZoneInUse is a zone that was to be deleted and must stay.
	ZoneInUse = Reason(finding.ZoneInUse)
	// Shared is a record that another cluster of the run needs too, or writes for both.
	Shared = Reason(finding.Shared)
	// NothingOwned is a cluster to remove that has no inventory or no zone.
	NothingOwned = Reason(finding.NothingOwned)
	// Passed is a record that goes from one cluster of the run to another.
	Passed = Reason(finding.Passed)
	// Adopted is a record that is already right, and only becomes dnsctl's.
	Adopted = Reason(finding.Adopted)
	// Dangling is a parent's NS set whose zone was not found. A teardown of that zone removes it if
	// Options.Adopt has the zone's name.
	Dangling = Reason(finding.Dangling)
	// NoReverseZone is an address whose PTR record has no zone, or a reverse zone that the run cannot reach.
	NoReverseZone = Reason(finding.NoReverseZone)
	// Parted is a zone that this run left without its NS set, or an NS set that it left without its zone.
	Parted = Reason(finding.Parted)
)

// SpecError is a spec whose records could never be served, whatever the zone holds.
type SpecError struct{ error }

// NewSpecError returns the fault of a spec as a SpecError.
func NewSpecError(fault error) SpecError { return SpecError{fault} }

func (e SpecError) Unwrap() error { return e.error }

// ZoneError says that the provider was asked, and has no single zone that suits the cluster.
type ZoneError struct {
	Message string
	Fix     string
}

func (e *ZoneError) Error() string { return e.Message + "; " + e.Fix }

// findings returns the planner's findings as this plan's.
func (p *Plan) findings(found ...finding.Finding) []Finding {
	return lists.Map(found, func(f finding.Finding) Finding {
		return Finding{
			Cluster: p.Spec.Name, Name: f.Name, Type: f.Type, Reason: Reason(f.Reason), Message: f.Message, Fix: f.Fix, Adopt: f.Adopt,
		}
	})
}

// exported returns the planner's error as one that a caller can tell apart.
func exported(err error) error {
	if specErr, ok := errors.AsType[desired.SpecError](err); ok {
		return SpecError{specErr.Err}
	}
	if zoneErr, ok := errors.AsType[*observe.ZoneError](err); ok {
		return &ZoneError{Message: zoneErr.Message, Fix: zoneErr.Fix}
	}
	return err
}
