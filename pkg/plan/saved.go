package plan

import (
	"errors"
	"io"
	"iter"
	"net/netip"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/text/jsondoc"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// docs/formats.md describes the format. Every release must read what an earlier one wrote.
const (
	firstVersion = 1
	// latestVersion added the other goals, records of runs, and clusters in zones that do not hold their names.
	latestVersion = 2
	// maxSavedBytes leaves room for the record of the largest fleet, which must be fit for a revert.
	maxSavedBytes = 1 << 30
)

// savedFile is the JSON plan, with a version and what it takes to find each cluster's zone again.
// Its keys are in the methods write and fields.
type savedFile struct {
	Version int
	Goal    string
	// Record is set if the file says what a run did, and not what one is to do.
	Record bool

	Clusters                    []savedCluster
	Changes                     []savedChange
	Conflicts, Pending, Skipped []savedFinding
	// Effects is nil in a plan of a release that did not look for any.
	Effects []Effect
}

type savedCluster struct {
	Name        string     `json:"name"`
	Region      string     `json:"awsRegion,omitempty"`
	Unpublished string     `json:"unpublished,omitempty"`
	Error       string     `json:"error,omitempty"`
	Zone        *savedZone `json:"zone,omitempty"`
	Parent      *savedZone `json:"parent,omitempty"`
	// Batch is the first of the zone's clusters whose changes must land with this one's, if that is another.
	Batch string `json:"batch,omitempty"`
	// Cloud is the URL of the account that has the networks to attach. Nothing else in a plan needs it.
	Cloud string `json:"cloud,omitempty"`
	// Forward is, for a reverse zone, the index of the cluster's own zone.
	Forward *int `json:"forward,omitempty"`
}

type savedZone struct {
	Provider string `json:"provider"`
	URL      string `json:"url"`
	// ID is empty for a zone to create, which is what Networks are for.
	ID          string                  `json:"id"`
	Name        string                  `json:"name"`
	Private     bool                    `json:"private"`
	Networks    []dnsprovider.Network   `json:"networks,omitempty"`
	NameServers map[string][]netip.Addr `json:"nameServers,omitempty"`
	// Create marks a cluster whose URL has the options that shape the zone.
	Create bool `json:"create,omitempty"`
	// IsAtReverseProvider marks a reverse zone whose URL is not that of the cluster's provider.
	IsAtReverseProvider bool `json:"reverseProvider,omitempty"`
}

// Index is the place in Clusters, since the two halves of a split horizon have the same names.
type savedChange struct {
	Index int `json:"index"`
	Change
}

type savedFinding struct {
	Index int `json:"index"`
	Finding
}

// goalNames are the file's words for the goals. Version 1 has none, and is a plan to converge.
var goalNames = map[Goal]string{Converge: "", Precreate: "precreate", Remove: "delete", Revert: "revert"}

// Save writes plans that have not been applied, for Open. They must have one goal.
func Save(w io.Writer, plans []*Plan) error {
	file := newSavedFile(plans)
	for i, p := range plans {
		if p.Goal() != plans[0].Goal() {
			return errors.New("only plans of one goal can be saved together")
		}
		saved := p.saved()
		if p.batch != p.Spec.Name && p.Writable() {
			saved.Batch = p.batch
		}
		if slices.ContainsFunc(p.Changes, func(c Change) bool { return c.Action == AttachNetwork }) {
			saved.Cloud = p.Spec.CloudURL
		}
		if p.Err != nil {
			saved.Zone, saved.Parent = nil, nil
		} else {
			file.addFindings(i, p)
		}
		file.Clusters = append(file.Clusters, saved)
	}
	return file.write(w, plans, func(index int) []Change {
		if plans[index].Err != nil {
			return nil
		}
		return plans[index].Changes
	})
}

// newSavedFile is of version 1 if it can be, so that an earlier release can apply it.
func newSavedFile(plans []*Plan) savedFile {
	file := savedFile{Version: latestVersion}
	if len(plans) > 0 {
		file.Goal = goalNames[plans[0].Goal()]
	}
	if len(plans) > 0 && plans[0].Goal() == Converge && !slices.ContainsFunc(plans, (*Plan).needsLatestVersion) {
		file.Version = firstVersion
	}
	return file
}

func (p *Plan) needsLatestVersion() bool {
	isOutside := p.Err == nil && p.Zone.Name != "" && !dnsname.Within(p.Spec.Name, p.Zone.Name)
	return p.isReverse() || isOutside || slices.ContainsFunc(p.Changes, func(c Change) bool { return c.Type == "PTR" })
}

// addFindings takes the plan of the cluster at this index.
func (f *savedFile) addFindings(index int, p *Plan) {
	indexed := func(finding Finding) savedFinding { return savedFinding{index, finding} }
	f.Conflicts = append(f.Conflicts, lists.Map(p.Conflicts, indexed)...)
	f.Pending = append(f.Pending, lists.Map(p.Pending, indexed)...)
	f.Skipped = append(f.Skipped, lists.Map(p.Skipped, indexed)...)
	f.Effects = append(f.Effects, p.Effects...)
}

// write takes the plans that the file's clusters are those of. It asks for one cluster's changes at a time,
// so that those of a fleet are not in memory twice.
func (f *savedFile) write(w io.Writer, plans []*Plan, changesOf func(index int) []Change) error {
	indexOf := map[*Plan]*int{}
	for i, p := range plans {
		indexOf[p] = &i
	}
	for i, p := range plans {
		f.Clusters[i].Forward = indexOf[p.forward]
		if p.isReverse() && indexOf[p.forward] == nil {
			return errors.New("the plan of a reverse zone can only be saved with that of its forward zone")
		}
	}

	object := jsondoc.New(w)
	object.Value("version", f.Version)
	if f.Goal != "" {
		object.Value("goal", f.Goal)
	}
	if f.Record {
		object.Value("record", f.Record)
	}
	object.List("clusters", jsondoc.Items(f.Clusters))
	object.List("changes", savedChanges(len(plans), changesOf))
	object.List("conflicts", jsondoc.Items(f.Conflicts))
	object.List("pending", jsondoc.Items(f.Pending))
	object.List("skipped", jsondoc.Items(f.Skipped))
	object.List("effects", jsondoc.Items(f.Effects))
	return object.Close()
}

func savedChanges(clusters int, changesOf func(index int) []Change) iter.Seq[any] {
	return func(yield func(any) bool) {
		for index := range clusters {
			for _, change := range changesOf(index) {
				if !yield(savedChange{index, change}) {
					return
				}
			}
		}
	}
}

func (p *Plan) saved() savedCluster {
	saved := savedCluster{Name: p.Spec.Name, Unpublished: p.Spec.Unpublished}
	if p.Spec.Cloud.Name == "aws" {
		saved.Region = p.Spec.Cloud.Region
	}
	if p.Err != nil {
		saved.Error = p.Err.Error()
	}
	zone := p.Zone
	if zone.Name == "" && p.tearsDown() {
		// The zone is gone, and its NS set is to follow.
		zone.Name = p.in.zone.Name
	}
	if zone.Name == "" || p.Provider == nil {
		return saved
	}

	saved.Zone = &savedZone{
		Provider: p.Provider.Traits().Name, URL: p.ProviderURL, ID: zone.ID, Name: zone.Name, Private: zone.Private,
		Create: p.Spec.Zone.Create && !p.isReverse(), IsAtReverseProvider: p.IsAtReverseProvider,
	}
	if p.in == nil {
		return saved
	}
	saved.Zone.NameServers = p.in.zone.Wish.NameServers
	if zone.ID == "" {
		saved.Zone.Networks = p.in.zone.Wish.Networks
	}
	saved.Parent = p.savedParent()
	return saved
}

// savedParent is nil unless the plan has to do with a parent that a cluster names.
func (p *Plan) savedParent() *savedZone {
	parent, naming := p.in.zone.Parent, p
	switch {
	case parent == nil || parent.ID == "":
		return nil
	case p.tearsDown() && p.in.parentLead != nil:
		naming = p.in.parentLead
	case !p.delegates():
		return nil
	}
	return &savedZone{Provider: naming.Parent.Traits().Name, URL: naming.ParentURL, ID: parent.ID, Name: parent.Name}
}
