package plan

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

// Open reads what Save wrote, for Apply. It reads the zones again: a cluster whose records have
// moved on gets a Stale conflict. It writes nothing.
//
// connect sets a cluster's Provider, and its Parent if delegated is true. The URLs that it finds in
// the cluster come from the file, and deserve no more trust than a spec.
func Open(ctx context.Context, r io.Reader, connect func(c *Cluster, delegated bool) error) ([]*Plan, error) {
	file, err := decodeSaved(r)
	if err != nil {
		return nil, err
	}
	plans, err := file.plans()
	if err != nil {
		return nil, err
	}
	zones := &zoneFinder{}
	for i, p := range plans {
		saved := file.Clusters[i]
		if saved.Zone == nil || p.Err != nil {
			continue
		}
		if err := connect(&p.Cluster, saved.Parent != nil); err != nil {
			return nil, err
		}
		p.newZone.ForeignParent = p.Parent != nil && p.Parent != p.Provider
		if p.Err = bind(ctx, zones, p.Provider, saved.Zone); p.Err == nil && saved.Parent != nil {
			p.Err = bind(ctx, zones, p.Parent, saved.Parent)
		}
		if p.Writable() {
			p.Err = p.checkSavedSteps(ctx, zones)
		}
	}
	eachZone(plans, (*Plan).Writable, func(group []*Plan) {
		existing, err := read(ctx, group)
		for _, p := range group {
			if p.Err = err; err == nil {
				p.checkSaved(existing)
			}
		}
	})
	return plans, nil
}

// bind makes sure that the provider has the very zone that the plan was made for.
func bind(ctx context.Context, zones *zoneFinder, provider dnsprovider.Provider, saved *savedZone) error {
	if name := provider.Traits().Name; name != saved.Provider {
		return fmt.Errorf("the plan was made for %s, not for %s", saved.Provider, name)
	}
	if saved.ID == "" {
		return nil
	}
	found, err := zones.ask(ctx, provider, dnsprovider.ZoneQuery{ID: saved.ID})
	if err == nil && (len(found) != 1 || found[0].Name != saved.Name) {
		return fmt.Errorf("the plan was made for the zone %s (%s), which this provider does not have", saved.Name, saved.ID)
	}
	return err
}

// checkSavedSteps looks for changes since the plan in the server's configuration and in the parent.
func (p *Plan) checkSavedSteps(ctx context.Context, zones *zoneFinder) error {
	for _, change := range p.Changes {
		server, serves := p.Provider.(dnsprovider.ZoneServer)
		_, browses := p.Parent.(dnsprovider.Browser)
		switch {
		case change.Action == Configure && serves:
			now, err := zones.servingChanges(ctx, p.Provider, server, p.Zone.Name)
			if err != nil {
				return err
			}
			if len(now) > 0 && !reflect.DeepEqual(now, change.Config) {
				p.stale(change, "the server's configuration changed after the plan was made")
			}
		case change.Delegation && !browses:
			return fmt.Errorf("%s cannot hold a delegation", p.Parent.Traits().Name)
		case change.Delegation:
			held, err := zones.parents.Get(parentQuestion{p.Parent, p.Zone.Name}, func() (records, error) { return p.readParent(ctx) })
			if err != nil {
				return err
			}
			p.checkBefore(change, held)
		}
	}
	return nil
}

// checkSaved stands in for the planner: it says whether the saved changes still hold, and puts the
// sets as they were just read in the place of their copies.
func (p *Plan) checkSaved(existing records) {
	edited := map[setKey]bool{}
	for _, change := range p.batch() {
		edited[keyOf(change.Set())] = true
	}
	for i, change := range p.Changes {
		if !change.IsRecord() || !p.checkBefore(change, existing) {
			continue
		}
		if p.Changes[i].Before = existing.plain(setKey{change.Name, change.Type}); change.After == nil {
			continue
		}
		for _, name := range append(dnsname.PathBelow(dnsname.Parent(change.Name), p.Zone.Name), change.Name) {
			if at := slices.IndexFunc(existing[name], func(set dnsprovider.RecordSet) bool {
				return (!edited[keyOf(&set)] || set.Policy != "") && p.obstructs(&set, change.After)
			}); at >= 0 {
				p.stale(change, fmt.Sprintf("%s %s was added after the plan was made", name, describe(&existing[name][at])))
			}
		}
	}
}

// obstructs reports whether a set at or above a name would have changed the plan to write there.
func (p *Plan) obstructs(set, written *dnsprovider.RecordSet) bool {
	if set.Name != written.Name {
		return set.Type == "NS" || set.Type == "DNAME"
	}
	return collides(set.Type, written.Type) || set.Type == "NS" && set.Name != p.Zone.Name ||
		precreate.IsPlaceholder(written) && rdata.IsAddressOrCNAME(set.Type) && !precreate.IsPlaceholder(set)
}

func (p *Plan) checkBefore(change Change, existing records) bool {
	now := existing.plain(setKey{change.Name, change.Type})
	if now.Equal(change.Before) {
		return true
	}
	change.Before = now
	p.Conflicts = append(p.Conflicts, staleFinding(change))
	return false
}

func (p *Plan) stale(change Change, message string) {
	finding := staleFinding(change)
	finding.Message = message
	p.Conflicts = append(p.Conflicts, finding)
}
