package fleet

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/audit"
	"github.com/dnsctl/dnsctl/internal/scan"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/plan"
	"github.com/dnsctl/dnsctl/pkg/validate"
)

// The ids of the findings. docs/fleets.md says what proves each.
const (
	// DanglingDelegation is an NS set whose servers do not have the zone.
	DanglingDelegation = audit.DanglingDelegation
	// StaleDelegation is an NS set that names other servers than the provider's zone of that name has.
	StaleDelegation = audit.StaleDelegation
	// DanglingCNAME leads to a name that does not exist.
	DanglingCNAME = audit.DanglingCNAME
	// DanglingAlias leads to a load balancer that is gone.
	DanglingAlias = audit.DanglingAlias
	// StuckPlaceholder should have been replaced by now.
	StuckPlaceholder = audit.StuckPlaceholder
	// Hidden is a set below a delegation.
	Hidden = audit.Hidden
	// Drift is a set that an inventory lists, and that is gone or changed.
	Drift = audit.Drift
	// Inventory is one that is mangled or of a newer version.
	Inventory = audit.Inventory
	// Orphan is a cluster that Options.Input does not account for.
	Orphan = audit.Orphan
)

// Finding is something wrong with a set, or with a cluster as a whole.
type Finding struct {
	ID string `json:"id"`
	// Status is validate.Fail, validate.Warn, or validate.Unknown for what could not be asked.
	Status validate.Verdict `json:"status"`
	Zone   string           `json:"zone"`
	ZoneID string           `json:"zoneID"`
	// Cluster is empty for a set that is no cluster's.
	Cluster string `json:"cluster"`
	Name    string `json:"name"`
	Type    string `json:"type"`
	// Message has a headline, and may go on with a line for each thing that was seen.
	Message string `json:"message"`
	Fix     string `json:"fix"`
	// ApplyMends is set if the Fix has to do with applying the cluster's spec, and DeleteMends with deleting it.
	ApplyMends  bool `json:"-"`
	DeleteMends bool `json:"-"`
}

// Report is what Audit finds.
type Report struct {
	Listing
	// Findings has the failures first, then the unknowns and then the warnings, each by zone and name.
	Findings []Finding
}

// Audit is List, and finds what is dead, dangling or drifted. It writes nothing.
func Audit(ctx context.Context, store Store, opts Options) (Report, error) {
	scanned, err := store.scan(ctx, opts)
	if err != nil {
		return Report{}, err
	}
	if !store.Provider.Traits().Visibility {
		takeVisibility(scanned, opts.Input)
	}
	auditor := audit.Auditor{
		Store: scanned, DNS: opts.newClient(), Cloud: store.finder(), Input: opts.Input, Now: opts.now(), Progress: opts.Progress,
	}
	report := Report{Listing: listingOf(scanned), Findings: lists.Map(auditor.Findings(ctx), exportFinding)}
	slices.SortStableFunc(report.Findings, byUrgency)
	return report, context.Cause(ctx)
}

// takeVisibility is for a store on which the specs decide. A zone is private if all those of its clusters say so.
func takeVisibility(scanned *scan.Store, input []cluster.Spec) {
	wishes := map[string][]bool{}
	for _, spec := range input {
		wishes[spec.Name] = append(wishes[spec.Name], spec.Zone.Private)
	}
	for _, zone := range scanned.Sound() {
		var arePrivate []bool
		for _, c := range zone.Clusters {
			arePrivate = append(arePrivate, wishes[c.Name]...)
		}
		zone.Private = len(arePrivate) > 0 && !slices.Contains(arePrivate, false)
	}
}

func exportFinding(f audit.Finding) Finding {
	exported := Finding{
		ID: f.ID, Status: validate.Verdict(f.Status), Zone: f.Zone.Name, ZoneID: f.Zone.ID, Name: f.Name, Type: f.Type,
		Message: f.Message, Fix: f.Fix, ApplyMends: f.ApplyMends, DeleteMends: f.DeleteMends,
	}
	if f.Cluster != nil {
		exported.Cluster = f.Cluster.Name
	}
	return exported
}

func byUrgency(a, b Finding) int {
	order := []validate.Verdict{validate.Fail, validate.Unknown, validate.Warn}
	return cmp.Or(slices.Index(order, a.Status)-slices.Index(order, b.Status),
		strings.Compare(a.Zone, b.Zone), strings.Compare(a.ZoneID, b.ZoneID),
		strings.Compare(a.Name, b.Name), strings.Compare(a.Type, b.Type), strings.Compare(a.ID, b.ID))
}

// Outcome is Unmet for a failure, and if strict for a warning. Otherwise it is Failed if a zone could
// not be read or a finding is unknown. What is proven comes first, so that one silent server does
// not mask a name that can be taken over.
func (r Report) Outcome(strict bool) plan.Outcome {
	has := func(status validate.Verdict) bool {
		return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Status == status })
	}
	switch {
	case has(validate.Fail), strict && has(validate.Warn):
		return plan.Unmet
	case has(validate.Unknown), len(r.Errs) > 0:
		return plan.Failed
	}
	return plan.Done
}
