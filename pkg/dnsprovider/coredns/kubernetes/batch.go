package kubernetes

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/dnsctl/dnsctl/internal/service/delivery"
	"github.com/dnsctl/dnsctl/internal/text/zonetext"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
	"github.com/dnsctl/dnsctl/internal/util/snapshot"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// parallelWrites is how many ConfigMaps are created or deleted at a time.
const parallelWrites = 4

// newcomer is one zone of a batch.
type newcomer struct {
	dnsprovider.ZoneSetUp
	dnsprovider.ZoneSetUpResult
	// isWritten is set once the batch has stored the zone.
	isWritten bool
}

func (n *newcomer) name() string { return n.ZoneSetUp.Zone.Name }

func (n *newcomer) text() string { return zonetext.New(n.ZoneSetUp.Zone, time.Now()) }

func (n *newcomer) isRead() bool { return n.ZoneSetUpResult.Zone.ID != "" }

func sound(batch []*newcomer) []*newcomer {
	return lists.Filter(batch, func(n *newcomer) bool { return n.Err == nil })
}

// SetUpZones implements dnsprovider.ZoneBatcher. It stores all the zones, then mounts them with one
// change to the workload, and then writes their blocks.
func (p *Provider) SetUpZones(ctx context.Context, zones []dnsprovider.ZoneSetUp) []dnsprovider.ZoneSetUpResult {
	ctx = snapshot.Without(ctx)
	batch := lists.Map(zones, func(zone dnsprovider.ZoneSetUp) *newcomer { return &newcomer{ZoneSetUp: zone} })
	p.createAll(ctx, lists.Filter(batch, func(n *newcomer) bool { return n.Create }))

	ctx, sent := delivery.Track(ctx)
	done := &undo{}
	err := retryOnConflict(ctx, func() error { return p.serveAll(ctx, sound(batch), done) })
	if err == nil {
		err = p.spareReturned(ctx, done)
	}
	if err != nil && done.blocks == nil && done.mounts != nil && done.mounts.changesText() {
		// The caller's Serve writes the blocks for these mounts, and they have to be undone as one.
		done.blocks = done.mounts
	}
	var receipt dnsprovider.Receipt
	if err == nil || sent.MayHaveApplied() {
		receipt = p.receipt(done)
	}
	return lists.Map(batch, func(n *newcomer) dnsprovider.ZoneSetUpResult {
		if n.Err == nil && (n.Serve || !n.isRead()) {
			n.Err = err
		}
		if _, isEdited := slices.BinarySearch(done.zones, n.name()); isEdited {
			n.Receipt, n.Err = receipt, sent.Mark(n.Err)
		}
		if n.isWritten && !n.isRead() {
			n.Err = delivery.Unfinished(n.Err)
		}
		return n.ZoneSetUpResult
	})
}

// batchView is a new reading for a batch, which follows a plan that has looked at every kind of workload.
func (p *Provider) batchView(batch []*newcomer) *view {
	v := p.newView(len(batch) > 1 || p.hasListed.Load())
	v.kind, _ = p.foundKind.Load().(string)
	return v
}

// createAll stores the zones that CoreDNS could serve, unless they exist.
func (p *Provider) createAll(ctx context.Context, batch []*newcomer) {
	if len(batch) == 0 {
		return
	}
	v := p.batchView(batch)
	s, err := v.surveyWithZones(ctx)
	for _, n := range batch {
		n.Err = cmp.Or(err, context.Cause(ctx), checkNewName(n.name()))
		if n.Err == nil {
			_, n.Err = s.changesFor(n.name(), true, p.opts)
		}
	}
	switch batch = sound(batch); {
	case len(batch) == 0:
	case s.shared:
		p.createShared(ctx, v, s.layout, batch)
	default:
		parallel.Each(batch, parallelWrites, func(n *newcomer) { p.createOwn(ctx, v, n) })
	}
}

// createOwn goes by the batch's view at first, since the API server refuses a write that is out of date.
func (p *Provider) createOwn(ctx context.Context, v *view, n *newcomer) {
	ctx, sent := delivery.Track(ctx)
	n.Err = sent.Mark(retryOnConflict(ctx, func() error {
		f, err := v.zoneFile(ctx, n.name())
		v = p.newView(false)
		if err != nil || f.exists() {
			return err
		}
		return p.write(ctx, f, new(n.text()))
	}))
	n.isWritten = sent.MayHaveApplied()
}

// createShared is createOwn for zones that share a ConfigMap, which takes them all in one write.
func (p *Provider) createShared(ctx context.Context, v *view, l layout, batch []*newcomer) {
	ctx, sent := delivery.Track(ctx)
	err := sent.Mark(retryOnConflict(ctx, func() error {
		configMap, err := v.configMap(ctx, l.configMap)
		v = p.newView(false)
		if err != nil {
			return err
		}
		missing := map[string]string{}
		for _, n := range batch {
			if _, key := l.placeOf(n.name()); !(file{configMap, key}).exists() {
				missing[key] = n.text()
			}
		}
		return p.writeFiles(ctx, configMap, missing)
	}))
	for _, n := range batch {
		n.Err, n.isWritten = err, sent.MayHaveApplied()
	}
}

// serveAll is one try. It reads anew, since storing the zones may have taken long.
func (p *Provider) serveAll(ctx context.Context, batch []*newcomer, done *undo) error {
	v := p.batchView(batch)
	var s *installation
	if slices.ContainsFunc(batch, func(n *newcomer) bool { return n.Serve }) {
		var err error
		if s, err = v.surveyWithZones(ctx); err != nil {
			return err
		}
	}
	for _, n := range batch {
		// CoreDNS does not start on a zone file that it cannot parse.
		f, parsed, err := v.readZone(ctx, n.name())
		n.Err = err
		if err == nil {
			n.ZoneSetUpResult.Zone = describe(n.name(), f, parsed)
			p.recent.keep(f.configMap)
		}
	}

	batch = lists.Filter(sound(batch), func(n *newcomer) bool { return n.Serve })
	if len(batch) == 0 {
		return nil
	}
	e, zones, err := p.planBatch(ctx, s, batch)
	if err != nil || len(zones) == 0 {
		return err
	}
	// A zone that drops out after an earlier try may have its mount from that.
	done.zones = lists.SortedSet(append(done.zones, zones...))
	if err := p.writeMounts(ctx, e, done); err != nil {
		return err
	}
	return p.writeBlocks(ctx, e, done)
}

// planBatch leaves out the zones that would be refused by themselves, and returns the others.
func (p *Provider) planBatch(ctx context.Context, s *installation, batch []*newcomer) (edit, []string, error) {
	zones := lists.Map(batch, (*newcomer).name)
	if e, err := s.besides(zones...).planAll(ctx, zones, true, p.opts); err == nil {
		return e, zones, nil
	}
	for _, n := range batch {
		n.Err = context.Cause(ctx)
		if n.Err == nil {
			_, n.Err = s.changesFor(n.name(), true, p.opts)
		}
	}
	zones = lists.Map(sound(batch), (*newcomer).name)
	e, err := s.besides(zones...).planAll(ctx, zones, true, p.opts)
	return e, zones, err
}
