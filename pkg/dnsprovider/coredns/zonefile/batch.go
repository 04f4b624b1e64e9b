package zonefile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/dnsctl/dnsctl/internal/service/delivery"
	"github.com/dnsctl/dnsctl/internal/text/corefile"
	"github.com/dnsctl/dnsctl/internal/text/zonetext"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

var errNotPlain = errors.New("its block has to be written by itself")

// newcomer is one zone of a batch.
type newcomer struct {
	wanted dnsprovider.NewZone
	dnsprovider.ZoneSetUpResult
	block corefile.Block
}

func (n *newcomer) file() string { return n.wanted.Name + ".zone" }

func (n *newcomer) isOpen() bool { return n.Err == nil && n.Zone.ID == "" }

func blocksOf(batch []*newcomer) []corefile.Block {
	return lists.Map(batch, func(n *newcomer) corefile.Block { return n.block })
}

// SetUpZones implements dnsprovider.ZoneBatcher. It writes the Corefile once, and then the zones'
// files, in the order of CreateZone.
func (p *Provider) SetUpZones(ctx context.Context, zones []dnsprovider.ZoneSetUp) []dnsprovider.ZoneSetUpResult {
	batch := lists.Map(zones, func(zone dnsprovider.ZoneSetUp) *newcomer {
		n := &newcomer{wanted: zone.Zone}
		n.Err = checkNewName(zone.Zone.Name)
		if !zone.Create || zone.Serve {
			n.Err = fmt.Errorf("%w: a zone file is served from its creation", errors.ErrUnsupported)
		}
		return n
	})
	var err error
	if open := lists.Filter(batch, (*newcomer).isOpen); len(open) > 0 {
		if err = os.MkdirAll(p.dir, 0o755); err == nil {
			files := append(lists.Map(open, (*newcomer).file), corefileName)
			err = p.locked(ctx, files, func() error { return p.createAll(ctx, open) })
		}
	}
	return lists.Map(batch, func(n *newcomer) dnsprovider.ZoneSetUpResult {
		if n.isOpen() {
			n.Err = err
		}
		return n.ZoneSetUpResult
	})
}

// createAll needs the lock.
func (p *Provider) createAll(ctx context.Context, batch []*newcomer) error {
	v := p.newView()
	for _, n := range batch {
		n.Zone, n.Err = v.onlyZone(n.wanted.Name)
	}
	config, err := v.config()
	if err != nil {
		return err
	}
	for _, n := range lists.Filter(batch, (*newcomer).isOpen) {
		block, _, ok := p.tryBlock(config, n.wanted.Name, p.shownBlock(n.wanted.Name))
		n.block = block
		if !ok {
			n.Err = errNotPlain
		}
	}
	if batch = lists.Filter(batch, (*newcomer).isOpen); len(batch) == 0 {
		return nil
	}
	withAll := config.draft().Put(blocksOf(batch))
	if err := replace(p.path(corefileName), config.Files[0].Text, withAll); err != nil {
		return err
	}

	for _, n := range batch {
		n.Err = context.Cause(ctx)
		if n.Err == nil {
			n.Err = replace(p.path(n.file()), "", zonetext.New(n.wanted, time.Now()))
		}
	}
	created := lists.Filter(batch, (*newcomer).isOpen)
	if len(created) < len(batch) {
		// A block without its file fails the zone's queries, so those go again. If they cannot, the next run adds the files.
		_ = replace(p.path(corefileName), withAll, config.draft().Put(blocksOf(created)))
	}
	v = p.newView()
	for _, n := range created {
		p.shown.Delete(n.wanted.Name)
		n.Zone, err = v.onlyZone(n.wanted.Name)
		if n.Zone.ID == "" {
			n.Err = delivery.Unfinished(cmp.Or(err, fmt.Errorf("%s was removed as soon as it was written", p.path(n.file()))))
		}
	}
	return nil
}

// onlyZone returns the zero Zone if there is none.
func (v *view) onlyZone(name string) (dnsprovider.Zone, error) {
	found, err := v.describe(dnsprovider.ZoneQuery{Name: name})
	switch {
	case err != nil || len(found) == 0:
		return dnsprovider.Zone{}, err
	case len(found) > 1:
		return dnsprovider.Zone{}, fmt.Errorf("%s has %d files for %s, not one", v.dir, len(found), name)
	}
	return found[0], nil
}
