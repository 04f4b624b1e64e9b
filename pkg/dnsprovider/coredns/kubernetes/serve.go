package kubernetes

import (
	"context"
	"fmt"

	"github.com/dnsctl/dnsctl/internal/service/delivery"
	"github.com/dnsctl/dnsctl/internal/text/corefile"
	"github.com/dnsctl/dnsctl/internal/util/snapshot"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// edit is an installation, and what it should hold.
type edit struct {
	*installation
	text   string
	mounts mounts
	// ownsFile tells the blocks that are dnsctl's without their markers.
	ownsFile corefile.Owns
}

// plan decides without I/O.
func (s *installation) plan(zone string, serve bool, opts Options) (edit, error) {
	return s.planAll(context.Background(), []string{zone}, serve, opts)
}

// planAll is plan for several zones, which may take long enough for ctx to end.
func (s *installation) planAll(ctx context.Context, zones []string, serve bool, opts Options) (e edit, err error) {
	e.installation, e.ownsFile = s, s.ownsUnmarked(opts.MountDir)
	e.text, err = s.planBlocks(ctx, zones, serve, opts)
	if err != nil {
		return edit{}, err
	}
	e.mounts, err = s.planMounts(zones, serve, opts)
	if err != nil {
		return edit{}, err
	}
	if len(s.broken) > 0 && len(e.mountsDiff()) > 0 {
		return edit{}, fmt.Errorf("this would restart CoreDNS, which does not start on a broken zone file; first mend %w", s.broken[0].err)
	}
	return e, nil
}

func (e edit) changesText() bool { return e.text != e.blocks.text() }

func (e edit) mountsDiff() []string { return e.workload.mountsOf(e.container).diff(e.mounts) }

func (e edit) changes() []dnsprovider.ConfigChange {
	var ofBlocks []string
	if e.changesText() {
		ofBlocks = corefile.Diff(e.blocks.text(), e.text, e.ownsFile)
	}
	return e.configChanges(ofBlocks, e.changesText(), e.mountsDiff())
}

// configChanges is told of a change to the text, since one of line ends alone has no diff.
func (s *installation) configChanges(ofBlocks []string, changesText bool, ofMounts []string) []dnsprovider.ConfigChange {
	var changes []dnsprovider.ConfigChange
	if changesText {
		changes = append(changes, dnsprovider.ConfigChange{Object: s.blocks.String(), Diff: ofBlocks})
	}
	if len(ofMounts) > 0 {
		object := fmt.Sprintf("%s, container %s (restarts its pods)", s.workload, s.workload.pod().Containers[s.container].Name)
		changes = append(changes, dnsprovider.ConfigChange{Object: object, Diff: ofMounts})
	}
	return changes
}

func (p *Provider) planEdit(ctx context.Context, zones []string, serve bool) (edit, error) {
	s, err := p.view(ctx).surveyWithZones(ctx)
	if err != nil {
		return edit{}, err
	}
	return s.besides(zones...).planAll(ctx, zones, serve, p.opts)
}

// PlanServing implements dnsprovider.ZoneServer.
func (p *Provider) PlanServing(ctx context.Context, zone string, serve bool) ([]dnsprovider.ConfigChange, error) {
	s, err := p.view(ctx).surveyWithZones(ctx)
	if err != nil {
		return nil, err
	}
	return s.changesFor(zone, serve, p.opts)
}

// Serve implements dnsprovider.ZoneServer.
func (p *Provider) Serve(ctx context.Context, zone dnsprovider.Zone) (dnsprovider.Receipt, error) {
	ctx = snapshot.Without(ctx)
	// CoreDNS does not start on a zone file that it cannot parse.
	if _, _, err := p.view(ctx).readZone(ctx, zone.Name); err != nil {
		return dnsprovider.Receipt{}, err
	}
	ctx, sent := delivery.Track(ctx)
	done, err := p.configure(ctx, []string{zone.Name}, true)
	if err != nil {
		return dnsprovider.Receipt{}, sent.Mark(err)
	}
	return p.receipt(done), nil
}

// configure mounts a zone before a block names it, and unmounts it only when none does.
func (p *Provider) configure(ctx context.Context, zones []string, serve bool) (*undo, error) {
	done := &undo{zones: zones}
	err := retryOnConflict(ctx, func() error {
		e, err := p.planEdit(ctx, zones, serve)
		if err != nil {
			return err
		}
		steps := []func(context.Context, edit, *undo) error{p.writeMounts, p.writeBlocks}
		if !serve {
			steps[0], steps[1] = steps[1], steps[0]
		}
		for _, step := range steps {
			if err := step(ctx, e, done); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return done, err
	}
	return done, p.spareReturned(ctx, done)
}

// The steps note an edit before they send it, since it may land with no reply.

func (p *Provider) writeMounts(ctx context.Context, e edit, done *undo) error {
	if len(e.mountsDiff()) == 0 {
		return nil
	}
	done.mounts = &e
	return p.setMounts(ctx, e.workload, e.container, e.mounts)
}

func (p *Provider) writeBlocks(ctx context.Context, e edit, done *undo) error {
	if !e.changesText() {
		return nil
	}
	done.blocks = &e
	return p.setBlocks(ctx, e.layout, e.blocks.file, e.text)
}

// setBlocks leaves no empty file in a ConfigMap that it shares.
func (p *Provider) setBlocks(ctx context.Context, l layout, f file, text string) error {
	if l.shared && text == "" {
		return p.write(ctx, f, nil)
	}
	return p.write(ctx, f, &text)
}
