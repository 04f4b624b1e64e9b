package kubernetes

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"

	"github.com/dnsctl/dnsctl/internal/text/zonetext"
	"github.com/dnsctl/dnsctl/internal/util/memo"
	"github.com/dnsctl/dnsctl/internal/util/snapshot"
)

// listPage is about as many zones as one Corefile can hold.
const listPage = 5000

// view is one reading of the namespace, in which each object is read once. It keeps no failure.
type view struct {
	*Provider
	// lists is set once a listing is worth more than a request for each ConfigMap.
	lists atomic.Bool
	// kind, if not "", is the only kind of workload to look among at first.
	kind string

	listing   sync.Once
	listed    map[string]*corev1.ConfigMap
	fetched   memo.Map[string, *corev1.ConfigMap]
	parsed    memo.Map[string, *zonetext.Zone]
	surveyed  memo.Map[struct{}, *installation]
	completed memo.Map[struct{}, *installation]

	// second is a reading that begins after the survey.
	second      *view
	secondBegun sync.Once
}

// view returns the one that a plan's reads share. Outside a plan, each call gives a new one.
func (p *Provider) view(ctx context.Context) *view {
	if ctx.Err() != nil {
		// A read that needs no request would not notice.
		return &view{Provider: p}
	}
	return snapshot.Get(ctx, p, func() *view { return p.newView(snapshot.IsForMany(ctx)) })
}

func (p *Provider) newView(lists bool) *view {
	v := &view{Provider: p}
	v.lists.Store(lists)
	return v
}

// configMap returns an empty one, with no resourceVersion, if there is none.
func (v *view) configMap(ctx context.Context, name string) (*corev1.ConfigMap, error) {
	return v.fetched.GetUntilFound(name, func() (*corev1.ConfigMap, error) {
		switch listed := v.all(ctx); {
		case listed == nil:
			return v.getConfigMap(ctx, name)
		case listed[name] == nil:
			return v.noConfigMap(name), nil
		default:
			return listed[name], nil
		}
	})
}

// all returns the namespace's ConfigMaps by name, or nil if the view does not list them.
func (v *view) all(ctx context.Context) map[string]*corev1.ConfigMap {
	if !v.lists.Load() {
		return nil
	}
	v.listing.Do(func() {
		v.listed = v.listConfigMaps(ctx)
		v.hasListed.Store(v.listed != nil)
	})
	return v.listed
}

// listConfigMaps returns nil if it fails, as it does for a role that may only get. It asks for no
// label, since a zone whose ConfigMap has lost dnsctl's would look absent.
func (p *Provider) listConfigMaps(ctx context.Context) map[string]*corev1.ConfigMap {
	listed := map[string]*corev1.ConfigMap{}
	for next := ""; ; {
		page, err := p.configMaps.ListPage(ctx, "", listPage, next)
		if err != nil {
			slog.Debug(fmt.Sprintf("reading each ConfigMap by itself: %v", err))
			return nil
		}
		for i := range page.Items {
			listed[page.Items[i].Name] = &page.Items[i]
		}
		// A proxy's empty reply must not pass for an empty namespace.
		if page.ResourceVersion == "" {
			return nil
		}
		if next = page.Continue; next == "" {
			return listed
		}
	}
}

func (v *view) zoneFile(ctx context.Context, zone string) (file, error) {
	l, err := v.findLayout(ctx)
	if err != nil {
		return file{}, err
	}
	name, key := l.placeOf(zone)
	configMap, err := v.configMap(ctx, name)
	return file{configMap, key}, err
}

// parse is for the file that zoneFile has given.
func (v *view) parse(f file, zone string) (*zonetext.Zone, error) {
	return v.parsed.Get(zone, func() (*zonetext.Zone, error) { return parseZone(f, zone, f.text()) })
}

func (v *view) readZone(ctx context.Context, zone string) (file, *zonetext.Zone, error) {
	f, err := v.zoneFile(ctx, zone)
	if err != nil {
		return file{}, nil, err
	}
	if !f.exists() {
		return file{}, nil, fmt.Errorf("the zone %s does not exist: there is no %s", zone, f)
	}
	parsed, err := v.parse(f, zone)
	return f, parsed, err
}
