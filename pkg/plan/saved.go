package plan

import (
	"encoding/json"
	"errors"
	"io"
	"net/netip"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// docs/formats.md describes the format. Every release must read what an earlier one wrote.
const (
	savedVersion  = 1
	maxSavedBytes = 256 << 20
)

// savedFile is the JSON plan, with a version and what it takes to find each cluster's zone again.
type savedFile struct {
	Version   int            `json:"version"`
	Clusters  []savedCluster `json:"clusters"`
	Changes   []savedChange  `json:"changes"`
	Conflicts []savedFinding `json:"conflicts"`
	Pending   []savedFinding `json:"pending"`
	Skipped   []savedFinding `json:"skipped"`
	// Effects is nil in a plan of a release that did not look for any.
	Effects []Effect `json:"effects"`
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

// Save writes plans that Make made to Converge, for Open.
func Save(w io.Writer, plans []*Plan) error {
	file := savedFile{savedVersion, []savedCluster{}, []savedChange{}, []savedFinding{}, []savedFinding{}, []savedFinding{}, []Effect{}}
	for i, p := range plans {
		if p.Goal() != Converge {
			return errors.New("only a plan to converge can be saved")
		}
		file.Clusters = append(file.Clusters, p.saved())
		if p.Err != nil {
			continue
		}
		for _, change := range p.Changes {
			file.Changes = append(file.Changes, savedChange{i, change})
		}
		indexed := func(finding Finding) savedFinding { return savedFinding{i, finding} }
		file.Conflicts = append(file.Conflicts, lists.Map(p.Conflicts, indexed)...)
		file.Pending = append(file.Pending, lists.Map(p.Pending, indexed)...)
		file.Skipped = append(file.Skipped, lists.Map(p.Skipped, indexed)...)
		file.Effects = append(file.Effects, p.Effects...)
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(file)
}

func (p *Plan) saved() savedCluster {
	saved := savedCluster{Name: p.Spec.Name, Unpublished: p.Spec.Unpublished}
	if p.Spec.Cloud.Name == "aws" {
		saved.Region = p.Spec.Cloud.Region
	}
	if p.Err != nil {
		saved.Error = p.Err.Error()
	}
	if p.Err != nil || p.Zone.Name == "" {
		return saved
	}

	saved.Zone = &savedZone{
		Provider: p.Provider.Traits().Name, URL: p.ProviderURL, ID: p.Zone.ID, Name: p.Zone.Name, Private: p.Zone.Private,
		Create: p.Spec.Zone.Create,
	}
	if p.in == nil {
		return saved
	}
	saved.Zone.NameServers = p.in.zone.Wish.NameServers
	if p.Zone.ID == "" {
		saved.Zone.Networks = p.in.zone.Wish.Networks
	}
	if p.delegates() {
		parent := p.in.zone.Parent
		saved.Parent = &savedZone{Provider: p.Parent.Traits().Name, URL: p.ParentURL, ID: parent.ID, Name: parent.Name}
	}
	if p.batch != p.Spec.Name && p.Writable() {
		saved.Batch = p.batch
	}
	return saved
}
