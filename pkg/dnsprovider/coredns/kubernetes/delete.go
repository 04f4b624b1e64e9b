package kubernetes

import (
	"context"
	"errors"
	"fmt"

	"github.com/dnsctl/dnsctl/internal/service/delivery"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
	"github.com/dnsctl/dnsctl/internal/util/snapshot"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Contents implements dnsprovider.ZoneDeleter.
func (p *Provider) Contents(ctx context.Context, zone dnsprovider.Zone, _ int) ([]dnsprovider.RecordSet, error) {
	_, parsed, err := p.view(ctx).readZone(ctx, zone.Name)
	if err != nil {
		return nil, err
	}
	return parsed.Contents(), nil
}

// DeleteZone implements dnsprovider.ZoneDeleter.
func (p *Provider) DeleteZone(ctx context.Context, zone dnsprovider.Zone) (dnsprovider.Receipt, error) {
	result := p.DeleteZones(ctx, []dnsprovider.Zone{zone})[0]
	return result.Receipt, result.Err
}

// leaver is one zone of a batch that is deleted.
type leaver struct {
	name string
	file file
	// deletedText is that of its file, once a request to remove that is made.
	deletedText string
	// isInUse is set if it got a record after it had stopped being served.
	isInUse bool
	err     error
}

func (l *leaver) isSound() bool { return l.err == nil }

func namesOf(batch []*leaver) []string {
	return lists.Map(batch, func(l *leaver) string { return l.name })
}

// DeleteZones implements dnsprovider.ZoneBatchDeleter. The server blocks go first, then the mounts, with one
// change to the workload, and the zones last. So a run which stops in between leaves them for the next to find.
func (p *Provider) DeleteZones(ctx context.Context, zones []dnsprovider.Zone) []dnsprovider.ZoneDeletionResult {
	ctx = snapshot.Without(ctx)
	v := p.newView(len(zones) > 1)
	batch := lists.Map(zones, func(zone dnsprovider.Zone) *leaver {
		l := &leaver{name: zone.Name}
		l.file, l.err = v.zoneFile(ctx, l.name)
		if l.err == nil {
			l.err = checkDeletable(l.file, l.name)
		}
		return l
	})
	var receipt dnsprovider.Receipt
	if empty := lists.Filter(batch, (*leaver).isSound); len(empty) > 0 {
		receipt = p.deleteAll(ctx, empty)
	}
	return lists.Map(batch, func(l *leaver) dnsprovider.ZoneDeletionResult {
		if l.err != nil {
			return dnsprovider.ZoneDeletionResult{Err: l.err}
		}
		return dnsprovider.ZoneDeletionResult{Receipt: receipt}
	})
}

// deleteAll returns the receipt of the zones that have gone.
func (p *Provider) deleteAll(ctx context.Context, batch []*leaver) dnsprovider.Receipt {
	ctx, sent := delivery.Track(ctx)
	done, err := p.configure(ctx, namesOf(batch), false)
	if err != nil {
		for _, l := range batch {
			l.err = sent.Mark(err)
		}
		return dnsprovider.Receipt{}
	}

	v := p.newView(len(batch) > 1)
	byConfigMap := lists.GroupBy(batch, func(l *leaver) string { return l.file.configMap.Name })
	parallel.Each(byConfigMap, parallelWrites, func(neighbours []*leaver) {
		err := p.removeZones(ctx, v, neighbours)
		for _, l := range lists.Filter(neighbours, (*leaver).isSound) {
			l.err = sent.Mark(err)
		}
	})
	if inUse := lists.Filter(batch, func(l *leaver) bool { return l.isInUse }); len(inUse) > 0 {
		// Another run has just written to these, and found them served. So they must be served again,
		// even if this run has been cancelled.
		failure := sent.Mark(p.restore(ctx, done.only(namesOf(inUse))))
		for _, l := range inUse {
			l.err = errors.Join(l.err, failure)
		}
	}

	gone := lists.Filter(batch, (*leaver).isSound)
	if len(gone) == 0 {
		return dnsprovider.Receipt{}
	}
	done = done.only(namesOf(gone))
	done.deleted = lists.Filter(gone, func(l *leaver) bool { return l.deletedText != "" })
	return p.receipt(done)
}

// removeZones takes the zones that are still empty out of the ConfigMap that they share. It goes by the
// batch's view at first, since the API server refuses a write that is out of date.
func (p *Provider) removeZones(ctx context.Context, v *view, neighbours []*leaver) error {
	return retryOnConflict(ctx, func() error {
		configMap, err := v.configMap(ctx, neighbours[0].file.configMap.Name)
		v = p.newView(false)
		if err != nil {
			return err
		}
		var keys []string
		for _, l := range neighbours {
			f := file{configMap, l.file.key}
			l.err = checkDeletable(f, l.name)
			l.isInUse = l.err != nil
			if f.exists() && !l.isInUse {
				keys, l.deletedText = append(keys, f.key), f.text()
			}
		}
		return p.removeFiles(ctx, configMap, keys)
	})
}

func checkDeletable(f file, zone string) error {
	if !f.exists() {
		return nil
	}
	parsed, err := parseZone(f, zone, f.text())
	if err != nil {
		return err
	}
	if !parsed.Marked() {
		return fmt.Errorf("the zone %s stays: dnsctl did not create it", zone)
	}
	if sets := parsed.Contents(); len(sets) > 0 {
		return fmt.Errorf("the zone %s stays: it still holds %s %s", zone, sets[0].Name, sets[0].Type)
	}
	return nil
}
