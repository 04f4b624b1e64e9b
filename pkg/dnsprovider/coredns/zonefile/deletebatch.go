package zonefile

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/dnsctl/dnsctl/internal/service/delivery"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// leaver is one zone of a batch that is deleted.
type leaver struct {
	dnsprovider.Zone
	// text is its file, as it was when it was found empty.
	text   string
	isGone bool
	err    error
}

func (l *leaver) isOpen() bool { return l.err == nil && !l.isGone }

func namesOf(batch []*leaver) []string {
	return lists.Map(batch, func(l *leaver) string { return l.Name })
}

// DeleteZones implements dnsprovider.ZoneBatchDeleter. It writes the Corefile once, and then removes
// the zones' files, in the order of DeleteZone.
func (p *Provider) DeleteZones(ctx context.Context, zones []dnsprovider.Zone) []dnsprovider.ZoneDeletionResult {
	batch := lists.Map(zones, func(zone dnsprovider.Zone) *leaver {
		// Any other file may be the second one of a zone, or lie outside the directory.
		if zone.ID != zone.Name+".zone" || checkNewName(zone.Name) != nil {
			return &leaver{err: errNotPlain}
		}
		return &leaver{Zone: zone}
	})
	var err error
	if open := lists.Filter(batch, (*leaver).isOpen); len(open) > 0 {
		p.deleteDamagedFirst(ctx, open)
		files := append(lists.Map(open, func(l *leaver) string { return l.ID }), corefileName)
		err = p.locked(ctx, files, func() error { return p.deleteAll(ctx, open) })
	}
	return lists.Map(batch, func(l *leaver) dnsprovider.ZoneDeletionResult {
		if l.isGone {
			return dnsprovider.ZoneDeletionResult{}
		}
		return dnsprovider.ZoneDeletionResult{Err: cmp.Or(l.err, err)}
	})
}

// deleteDamagedFirst takes out the blocks that may be what breaks the Corefile. Only a file that can be read shows
// which other blocks need a zone's file, and which have lost their markers.
func (p *Provider) deleteDamagedFirst(ctx context.Context, batch []*leaver) {
	v := p.newView()
	draft, err := v.draft()
	if err != nil {
		return
	}
	if _, err := v.config(); err == nil && !draft.IsBroken() {
		return
	}
	for _, l := range batch {
		if _, isPlain := draft.TryRemove(l.Name); !isPlain && draft.CheckRemove(l.Name) == nil {
			// A zone that stays is tried again by itself, which reports why.
			_, _ = p.DeleteZone(ctx, l.Zone)
		}
	}
}

// deleteAll needs the lock.
func (p *Provider) deleteAll(ctx context.Context, batch []*leaver) error {
	v := p.newView()
	draft, err := v.draft()
	if err != nil {
		return err
	}
	for _, l := range batch {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		l.text, l.err = v.readDeletable(l.Zone)
		l.isGone = errors.Is(l.err, fs.ErrNotExist)
		if l.isOpen() && !v.goesPlainly(draft, l.Zone) {
			l.err = errNotPlain
		}
	}
	batch = lists.Filter(batch, (*leaver).isOpen)
	withoutAll := draft.Remove(namesOf(batch))
	if err := p.editCorefile(draft.Text(), withoutAll); err != nil {
		return err
	}

	for _, l := range batch {
		// An editor takes no lock, and has had the time of the whole batch.
		l.err = cmp.Or(context.Cause(ctx), checkUnchanged(p.path(l.ID), l.text))
		if l.err == nil {
			l.err = os.Remove(p.path(l.ID))
		}
		l.isGone = l.err == nil
	}
	// The zones that stay get their blocks back.
	gone := lists.Filter(batch, func(l *leaver) bool { return l.isGone || !p.hasFile(l.Zone) })
	if err := p.editCorefile(withoutAll, draft.Remove(namesOf(gone))); err != nil {
		for _, l := range batch {
			l.err = delivery.Unfinished(errors.Join(l.err, err))
		}
	}
	return nil
}
