package plan

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/dnsctl/dnsctl/internal/util/memo"
	"github.com/dnsctl/dnsctl/pkg/cloud"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
)

// Zones, networks and delegations are shared by clusters, so each is a step of its own that is safe
// to repeat, outside the inventory.

// prepareZone chooses the zone, and plans its creation and its networks.
func (p *Plan) prepareZone(ctx context.Context, zones *zoneFinder, task *model.DNSZone) error {
	networks := sync.OnceValues(func() ([]dnsprovider.Network, error) { return p.findNetworks(ctx, task) })
	zone, err := zoneChoice{zones, p.Provider, p.Spec.Name, task, p.Spec.NameOnly, networks}.choose(ctx)
	zoneErr, _ := errors.AsType[*ZoneError](err)
	missing := zoneErr != nil && zoneErr.missing
	switch {
	case missing && p.Goal() == Remove && (task.Create || p.opts.DeleteZone):
		p.Skipped = []Finding{{Cluster: p.Spec.Name, Name: p.Spec.Name, Reason: NothingOwned, Message: "its zone does not exist"}}
		return nil
	case err != nil && (!missing || !task.Create):
		return err
	case missing:
		zone = dnsprovider.Zone{Name: task.DNSName, Private: task.Private}
	case !p.Provider.Traits().Visibility:
		zone.Private = task.Private
	}
	if p.Zone = zone; p.Goal() == Remove {
		return nil
	}

	wanted, err := networks()
	switch {
	case err != nil:
		return err
	case missing && len(p.Pending) > 0:
		// A private zone is created on its network, so everything waits for that.
		p.Zone = dnsprovider.Zone{}
		return nil
	case missing:
		err = p.planZoneCreation(ctx, task, wanted)
	case len(wanted) > 0:
		if zone, err = zones.detail(ctx, p.Provider, zone); err == nil {
			p.Zone = zone
		}
	}
	if err != nil {
		return err
	}
	for i, network := range unattached(p.Zone, wanted) {
		p.addStep(Change{Action: AttachNetwork, Network: &network})
		if i == 0 {
			p.warnOfHiddenNames(ctx, zones)
		}
	}
	return nil
}

func (p *Plan) addStep(step Change) {
	step.Cluster, step.Zone, step.Name = p.Spec.Name, p.Zone.Name, p.Zone.Name
	p.Changes = append(p.Changes, step)
}

func (p *Plan) planZoneCreation(ctx context.Context, task *model.DNSZone, networks []dnsprovider.Network) error {
	creator, ok := p.Provider.(dnsprovider.ZoneCreator)
	if !ok {
		return fmt.Errorf("the zone %s does not exist, and dnsctl cannot create zones on %s", task.DNSName, p.Provider.Traits().Name)
	}
	p.newZone = dnsprovider.NewZone{
		Name: task.DNSName, Private: task.Private, Networks: networks, NameServers: task.NameServers,
		ForeignParent: !task.Private && p.Parent != nil && p.Parent != p.Provider,
	}
	if err := creator.CheckZone(ctx, p.newZone); err != nil {
		return err
	}
	if !p.Provider.Traits().Visibility && !task.Private && len(task.NameServers) == 0 {
		p.Warnings = append(p.Warnings, fmt.Sprintf("the new zone %s names localhost as its name server; set spec.zone.nameServers if it is to be delegated", task.DNSName))
	}
	p.addStep(Change{Action: CreateZone})
	return nil
}

// findNetworks returns the networks on which the zone must answer, as far as they exist yet.
func (p *Plan) findNetworks(ctx context.Context, task *model.DNSZone) ([]dnsprovider.Network, error) {
	if _, ok := p.Provider.(dnsprovider.NetworkAttacher); !ok {
		return nil, nil
	}
	if !task.ClusterNetwork {
		return task.Networks, nil
	}
	network, err := p.Cloud.Network(ctx, p.Spec)
	if missing, ok := errors.AsType[*cloud.NotFoundError](err); ok {
		if p.Goal() != Remove {
			p.wait(p.Spec.Name, NoNetwork, missing)
		}
		return nil, nil
	}
	return []dnsprovider.Network{network}, err
}

// warnOfHiddenNames looks at the public zone around the private one, if the same provider has it.
// On an attached network, the private zone alone answers for everything under its name.
func (p *Plan) warnOfHiddenNames(ctx context.Context, zones *zoneFinder) {
	hidden, err := p.publicNames(ctx, zones)
	lead := "on the networks that it is attached to, the private zone " + p.Zone.Name + " hides "
	switch _, none := errors.AsType[*ZoneError](err); {
	case none:
	case err != nil:
		slog.Debug(fmt.Sprintf("looking for public names under %s: %v", p.Zone.Name, err))
		p.Warnings = append(p.Warnings, lead+"any public names under it; dnsctl could not look for them")
	case len(hidden) > 0:
		p.Warnings = append(p.Warnings, lead+"public names that it lacks, such as "+strings.Join(hidden[:min(len(hidden), 3)], ", "))
	}
}

func (p *Plan) publicNames(ctx context.Context, zones *zoneFinder) ([]string, error) {
	browser, ok := p.Provider.(dnsprovider.Browser)
	if !ok {
		return nil, nil
	}
	public, err := zoneChoice{zoneFinder: zones, provider: p.Provider, cluster: p.Zone.Name, task: &model.DNSZone{}}.choose(ctx)
	if err != nil {
		return nil, err
	}
	sets, err := browser.Below(ctx, public, p.Zone.Name, sampleSize)
	var names []string
	for _, set := range sets {
		if (set.Name != public.Name || set.Type != "SOA" && set.Type != "NS") && !strings.HasPrefix(set.Name, model.InventoryName("")) {
			names = append(names, set.Name)
		}
	}
	private := records{}
	if err == nil && p.Zone.ID != "" {
		err = private.fill(ctx, p.Provider, p.Zone, names)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		return len(private[name]) > 0 || slices.ContainsFunc(p.Spec.Endpoints(), func(e cluster.Endpoint) bool { return e.Name == name })
	}), err
}

func (p *Plan) planServing(ctx context.Context, zones *zoneFinder) error {
	server, ok := p.Provider.(dnsprovider.ZoneServer)
	if !ok {
		return nil
	}
	config, err := zones.servingChanges(ctx, p.Provider, server, p.Zone.Name)
	if len(config) > 0 {
		p.addStep(Change{Action: Configure, Config: config})
	}
	return err
}

// applyZoneSteps takes each step once for all the clusters that share the zone.
func (p *Plan) applyZoneSteps(ctx context.Context, steps *memo.Map[string, receipt]) error {
	for i, change := range p.Changes {
		if change.IsRecord() || change.Delegation || change.isTeardown() {
			continue
		}
		done, err := steps.Get(fmt.Sprint(change.Action, change.Network), func() (receipt, error) { return p.takeStep(ctx, change) })
		if err != nil {
			return err
		}
		p.Zone.ID, p.Zone.Networks = done.zone.ID, done.zone.Networks
		p.Changes[i].Applied, p.receipts = true, append(p.receipts, done)
	}
	return nil
}

func (p *Plan) takeStep(ctx context.Context, change Change) (done receipt, err error) {
	done = receipt{provider: p.Provider, zone: p.Zone}
	creator, creates := p.Provider.(dnsprovider.ZoneCreator)
	attacher, attaches := p.Provider.(dnsprovider.NetworkAttacher)
	server, serves := p.Provider.(dnsprovider.ZoneServer)
	switch {
	case change.Action == CreateZone && creates:
		done.zone, err = creator.CreateZone(ctx, p.newZone)
	case change.Action == AttachNetwork && attaches:
		// A new zone comes with its first network.
		if len(unattached(p.Zone, []dnsprovider.Network{*change.Network})) > 0 {
			err = attacher.AttachNetwork(ctx, p.Zone, *change.Network)
		}
	case change.Action == Configure && serves:
		done.Receipt, err = server.Serve(ctx, p.Zone)
	default:
		err = fmt.Errorf("%s cannot %s", p.Provider.Traits().Name, change.Action)
	}
	return done, err
}
