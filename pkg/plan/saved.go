package plan

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/pkg/cluster"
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
}

type savedCluster struct {
	Name        string     `json:"name"`
	Region      string     `json:"awsRegion,omitempty"`
	Unpublished string     `json:"unpublished,omitempty"`
	Error       string     `json:"error,omitempty"`
	Zone        *savedZone `json:"zone,omitempty"`
	Parent      *savedZone `json:"parent,omitempty"`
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
	file := savedFile{savedVersion, []savedCluster{}, []savedChange{}, []savedFinding{}, []savedFinding{}, []savedFinding{}}
	for i, p := range plans {
		if p.Goal() != Converge {
			return errors.New("only a plan to converge can be saved")
		}
		if file.Clusters = append(file.Clusters, p.saved()); p.Err != nil {
			continue
		}
		for _, change := range p.Changes {
			file.Changes = append(file.Changes, savedChange{i, change})
		}
		for list, findings := range map[*[]savedFinding][]Finding{&file.Conflicts: p.Conflicts, &file.Pending: p.Pending, &file.Skipped: p.Skipped} {
			for _, finding := range findings {
				*list = append(*list, savedFinding{i, finding})
			}
		}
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
	switch {
	case p.Err != nil:
		saved.Error = p.Err.Error()
	case p.Zone.Name != "":
		saved.Zone = &savedZone{p.Provider.Traits().Name, p.ProviderURL, p.Zone.ID, p.Zone.Name, p.Zone.Private, p.newZone.Networks, p.Spec.Zone.NameServers}
		if p.parent.ID != "" {
			saved.Parent = &savedZone{Provider: p.Parent.Traits().Name, URL: p.ParentURL, ID: p.parent.ID, Name: p.parent.Name}
		}
	}
	return saved
}

func decodeSaved(r io.Reader) (savedFile, error) {
	content, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxSavedBytes+1))
	if err != nil {
		return savedFile{}, err
	}
	if len(content) > maxSavedBytes {
		return savedFile{}, fmt.Errorf("it is larger than the limit of %d MiB", maxSavedBytes>>20)
	}
	var file savedFile
	// A newer format may not fit these types, but Unmarshal fills what does.
	switch err := json.Unmarshal(content, &file); {
	case file.Version > savedVersion:
		return savedFile{}, errors.New("it was written by a newer dnsctl; upgrade dnsctl")
	case err != nil:
		return savedFile{}, fmt.Errorf("it is not a saved plan: %w", err)
	case file.Version != savedVersion || len(file.Clusters) == 0:
		return savedFile{}, errors.New("it is not a saved plan; dnsctl plan --out writes one")
	}
	return file, nil
}

// plans rebuilds the plans, without their providers. The file may have been edited, so nothing in
// it is taken that Make could not have produced from a spec.
func (f savedFile) plans() ([]*Plan, error) {
	plans := make([]*Plan, len(f.Clusters))
	for i, saved := range f.Clusters {
		if plans[i] = saved.plan(); !saved.isValid() {
			return nil, fmt.Errorf("clusters[%d] has a name that is not valid, or outside its zone", i)
		}
	}
	for i, saved := range f.Changes {
		if saved.Index < 0 || saved.Index >= len(plans) || !plans[saved.Index].couldMake(saved.Change) {
			return nil, fmt.Errorf("changes[%d] is not a change that dnsctl makes", i)
		}
		p := plans[saved.Index]
		saved.Applied = false
		if p.Changes = append(p.Changes, saved.Change); saved.Delegation && saved.Before != nil {
			p.opts.Adopt = []string{p.Zone.Name}
		}
	}
	for _, list := range []struct {
		findings []savedFinding
		of       func(*Plan) *[]Finding
	}{
		{f.Conflicts, func(p *Plan) *[]Finding { return &p.Conflicts }},
		{f.Pending, func(p *Plan) *[]Finding { return &p.Pending }},
		{f.Skipped, func(p *Plan) *[]Finding { return &p.Skipped }},
	} {
		for _, saved := range list.findings {
			if saved.Index < 0 || saved.Index >= len(plans) {
				return nil, fmt.Errorf("the finding about %s belongs to no cluster", saved.Name)
			}
			into := list.of(plans[saved.Index])
			*into = append(*into, saved.Finding)
		}
	}
	return plans, nil
}

func (s savedCluster) plan() *Plan {
	p := &Plan{Cluster: Cluster{Spec: cluster.Spec{Name: s.Name, Source: "the saved plan", Unpublished: s.Unpublished}}}
	if s.Region != "" {
		p.Spec.Cloud = cluster.Cloud{Name: "aws", Region: s.Region}
	}
	if s.Error != "" {
		p.Err = errors.New("it could not be planned: " + s.Error)
	}
	if zone := s.Zone; zone != nil {
		p.ProviderURL, p.Zone = zone.URL, dnsprovider.Zone{ID: zone.ID, Name: zone.Name, Private: zone.Private}
		p.Spec.Zone = cluster.Zone{ID: zone.ID, Name: zone.Name, Private: zone.Private, NameServers: zone.NameServers}
		p.newZone = dnsprovider.NewZone{Name: zone.Name, Private: zone.Private, Networks: zone.Networks, NameServers: zone.NameServers}
	}
	if parent := s.Parent; parent != nil {
		p.ParentURL, p.parent = parent.URL, dnsprovider.Zone{ID: parent.ID, Name: parent.Name}
	}
	return p
}

func isName(name string) bool {
	parsed, err := dnsname.Parse(name)
	return err == nil && parsed == name
}

func (s savedCluster) isValid() bool {
	if s.Zone == nil {
		return isName(s.Name) && s.Parent == nil
	}
	for server, addresses := range s.Zone.NameServers {
		if !isName(server) || slices.ContainsFunc(addresses, func(addr netip.Addr) bool { return !addr.IsValid() || addr.Zone() != "" }) {
			return false
		}
	}
	return isName(s.Name) && isName(s.Zone.Name) && dnsname.Within(s.Name, s.Zone.Name) &&
		(s.Parent == nil || isName(s.Parent.Name) && s.Parent.ID != "" && dnsname.Within(dnsname.Parent(s.Zone.Name), s.Parent.Name))
}

func (p *Plan) couldMake(c Change) bool {
	name, err := dnsname.ParseOwner(c.Name)
	if p.Zone.Name == "" || err != nil || name != c.Name || !dnsname.Within(name, p.Zone.Name) {
		return false
	}
	if !c.IsRecord() && !c.Delegation {
		return c.Action == CreateZone && p.Zone.ID == "" || c.Action == Configure || c.Action == AttachNetwork && c.Network != nil
	}
	for _, set := range []*dnsprovider.RecordSet{c.Before, c.After} {
		if set != nil && (keyOf(set) != setKey{c.Name, c.Type} || set.Policy != "") {
			return false
		}
	}
	switch {
	case c.Action != actionOf(c.Before, c.After), c.Before == nil && c.After == nil:
		return false
	case c.Delegation:
		// Its values are read from the zone again when it is applied.
		return p.parent.ID != "" && c.After != nil
	case c.Type == "SOA" || c.Type == "NS":
		return false
	case c.After == nil:
		return true
	case c.After.Alias != nil:
		return rdata.IsAddressOrCNAME(c.Type) && isName(c.After.Alias.DNSName)
	}
	return len(c.After.Values) > 0 && !slices.ContainsFunc(c.After.Values, func(text string) bool {
		value, err := rdata.Parse(c.Type, text)
		return err != nil || value != text
	})
}
