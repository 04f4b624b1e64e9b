package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/dnsctl/dnsctl/internal/text/zonetext"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// growing is a zone's file, and all that a run does to it.
type growing struct {
	file
	dnsprovider.ZoneChanges
	// index is its place among the run's zones.
	index int
}

// CheckRoom implements dnsprovider.RoomChecker. The limit is that of a ConfigMap.
func (p *Provider) CheckRoom(ctx context.Context, zones []dnsprovider.ZoneChanges) []error {
	errs := make([]error, len(zones))
	v := p.view(ctx)
	l, err := v.findLayout(ctx)
	if err != nil {
		return lists.Map(zones, func(dnsprovider.ZoneChanges) error { return err })
	}
	var files []growing
	for i, zone := range zones {
		var f file
		if f, errs[i] = v.zoneFile(ctx, zone.Zone.Name); errs[i] == nil {
			files = append(files, growing{f, zone, i})
		}
	}
	for _, sharing := range lists.GroupBy(files, func(g growing) string { return g.configMap.Name }) {
		err := l.checkRoom(sharing)
		for _, g := range sharing {
			errs[g.index] = err
		}
	}
	return errs
}

// checkRoom is for the zones of one ConfigMap. Room that one of them frees does not count for
// another, which may be written first.
func (l layout) checkRoom(zones []growing) error {
	growth := 0
	for _, zone := range zones {
		text, err := zone.textAfter()
		if err != nil {
			return err
		}
		growth += max(len(text)-len(zone.text()), 0)
		if l.shared {
			growth += addedBytes(zone.Config)
		}
	}
	return zones[0].checkSize(len(zones[0].text()) + growth)
}

func (g growing) textAfter() (string, error) {
	text := cmp.Or(g.text(), zonetext.New(g.Zone, time.Now()))
	parsed, err := parseZone(g.file, g.Zone.Name, text)
	if err != nil {
		return "", err
	}
	after, err := parsed.Apply(g.Changes)
	if errors.Is(err, dnsprovider.ErrConflict) {
		// Another run got in between. Apply meets the same conflict, and the caller plans again.
		return text, nil
	}
	return after, err
}

// addedBytes returns the length of the lines that the changes add.
func addedBytes(changes []dnsprovider.ConfigChange) int {
	added := 0
	for _, change := range changes {
		for _, line := range lists.Filter(change.Diff, func(line string) bool { return line[0] == '+' }) {
			added += len(line) - len("+ ") + len("\n")
		}
	}
	return added
}
