package plan

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/inventory"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// This file makes plans of a saved file. Its text may have been edited, so it is checked as a spec is.

// plans rebuilds the plans, without their providers. Nothing is taken
// that Make could not have produced from a spec.
func (f savedFile) plans() ([]*Plan, error) {
	goal, err := f.goal()
	if err != nil {
		return nil, err
	}
	plans := make([]*Plan, len(f.Clusters))
	for i, saved := range f.Clusters {
		plans[i] = saved.plan()
		plans[i].opts.Goal = goal
		if !saved.isValid(f.Version) {
			return nil, entryError{"clusters", i, badCluster}
		}
	}
	for i, saved := range f.Clusters {
		switch at := saved.Forward; {
		case at == nil:
		case *at < 0 || *at >= len(plans) || f.Clusters[*at].Forward != nil || f.Clusters[*at].Name != saved.Name:
			return nil, fmt.Errorf("clusters[%d] is a reverse zone of no cluster", i)
		default:
			plans[i].linkTo(plans[*at])
		}
	}
	for i, saved := range f.Changes {
		if saved.Index < 0 || saved.Index >= len(plans) || !f.Clusters[saved.Index].couldMake(saved.Change, goal) {
			return nil, entryError{"changes", i, badChange}
		}
		saved.Applied = false
		plans[saved.Index].Changes = append(plans[saved.Index].Changes, saved.Change)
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

func (f savedFile) goal() (Goal, error) {
	for goal, name := range goalNames {
		if name == f.Goal {
			return goal, nil
		}
	}
	return 0, fmt.Errorf("%.40q is not a goal that dnsctl has", f.Goal)
}

func (s savedCluster) plan() *Plan {
	p := &Plan{Cluster: Cluster{Spec: cluster.Spec{Name: s.Name, Source: "the saved plan", Unpublished: s.Unpublished}}}
	p.batch = cmp.Or(s.Batch, s.Name)
	p.Spec.CloudURL = s.Cloud
	if s.Region != "" {
		p.Spec.Cloud = cluster.Cloud{Name: "aws", Region: s.Region}
	}
	if s.Error != "" {
		p.Err = errors.New("it could not be planned: " + s.Error)
	}
	if zone := s.Zone; zone != nil {
		p.ProviderURL, p.Zone = zone.URL, dnsprovider.Zone{ID: zone.ID, Name: zone.Name, Private: zone.Private}
		p.Spec.Zone = cluster.Zone{ID: zone.ID, Name: zone.Name, Private: zone.Private, Create: zone.Create}
		p.IsAtReverseProvider = zone.IsAtReverseProvider
		p.Spec.Zone.Networks, p.Spec.Zone.NameServers = zone.Networks, zone.NameServers
	}
	if parent := s.Parent; parent != nil {
		p.ParentURL = parent.URL
	}
	return p
}

func isName(name string) bool {
	parsed, err := dnsname.Parse(name)
	return err == nil && parsed == name
}

func (s savedCluster) isValid(version int) bool {
	if s.Zone == nil {
		return isName(s.Name) && s.Parent == nil
	}
	for server, addresses := range s.Zone.NameServers {
		if !isName(server) || slices.ContainsFunc(addresses, func(addr netip.Addr) bool { return !addr.IsValid() || addr.Zone() != "" }) {
			return false
		}
	}
	return isName(s.Name) && isName(s.Zone.Name) && (version > firstVersion || dnsname.Within(s.Name, s.Zone.Name)) &&
		(s.Parent == nil || isName(s.Parent.Name) && s.Parent.ID != "" && dnsname.Within(dnsname.Parent(s.Zone.Name), s.Parent.Name))
}

func (s savedCluster) couldMake(c Change, goal Goal) bool {
	name, err := dnsname.ParseOwner(c.Name)
	if s.Zone == nil || err != nil || name != c.Name || !dnsname.Within(name, s.Zone.Name) {
		return false
	}
	if !goal.allows(c) {
		return false
	}
	if c.Action == DeleteZone {
		return s.Zone.ID != ""
	}
	if !c.IsRecord() && !c.Delegation {
		return c.Action == CreateZone && (s.Zone.ID == "" || c.Applied) ||
			c.Action == Configure || c.Action == AttachNetwork && c.Network != nil
	}
	for _, set := range []*dnsprovider.RecordSet{c.Before, c.After} {
		if set != nil && (rrset.KeyOf(set) != c.key() || set.Policy != "") {
			return false
		}
	}
	switch {
	case c.Action != actionOf(c.Before, c.After), c.Before == nil && c.After == nil:
		return false
	case c.Delegation:
		// What the parent is to hold, or to lose, is worked out again before it is applied.
		return s.Parent != nil || goal == Remove
	case c.Type == "SOA" || c.Type == "NS":
		return false
	case c.After == nil:
		return true
	case goal == Revert:
		return isRestorable(c.After)
	case c.After.Alias != nil:
		return rdata.IsAddressOrCNAME(c.Type) && isName(c.After.Alias.DNSName)
	}
	return len(c.After.Values) > 0 && !slices.ContainsFunc(c.After.Values, func(text string) bool {
		value, err := rdata.Parse(c.Type, text)
		return err != nil || value != text
	})
}

// allows reports whether a plan with this goal can have such a step.
func (g Goal) allows(c Change) bool {
	switch g {
	case Remove:
		// An inventory stays while it lists a reverse zone.
		staysListed := c.Inventory && c.Type == "TXT" && c.Before != nil && inventory.IsName(c.Name)
		return (c.After == nil || staysListed) && (c.IsRecord() || c.isTeardown())
	case Revert:
		return c.IsRecord()
	}
	return !c.isTeardown()
}

// isRestorable reports whether a set that a store once held is safe to hand to one. It may be of a
// type, or in a form, that no spec could give.
func isRestorable(set *dnsprovider.RecordSet) bool {
	switch {
	case set == nil:
		return true
	case set.Alias != nil:
		_, err := dnsname.ParseOwner(set.Alias.DNSName)
		return err == nil
	}
	isMalformed := func(value string) bool {
		text := rdata.RFC1035.Encode(set.Type, value)
		record, err := dns.NewRR(". 0 IN " + set.Type + " " + text)
		return err != nil || record == nil || dns.Type(record.Header().Rrtype).String() != set.Type || strings.ContainsAny(text, "\r\n")
	}
	return len(set.Values) > 0 && !slices.ContainsFunc(set.Values, isMalformed)
}
