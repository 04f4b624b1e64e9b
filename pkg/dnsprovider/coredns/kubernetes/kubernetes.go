// Package kubernetes is the provider for zones that a cluster's own CoreDNS serves from ConfigMaps.
// docs/coredns-k8s.md describes what it stores, and the rights that it needs.
package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"github.com/dnsctl/dnsctl/internal/service/delivery"
	"github.com/dnsctl/dnsctl/internal/service/kubeclient"
	"github.com/dnsctl/dnsctl/internal/text/corefile"
	"github.com/dnsctl/dnsctl/internal/text/zonetext"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/snapshot"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

const (
	defaultKey      = "Corefile"
	defaultMountDir = "/etc/dnsctl"
)

// Options say which CoreDNS is meant and how it serves a zone.
type Options struct {
	// ConfigMap holds the Corefile, or files that the Corefile imports.
	Namespace, ConfigMap string
	// Key is the file in it that takes the server blocks. The default is the Corefile, or where files
	// are imported one of dnsctl's own.
	Key string
	// Workload is KIND/NAME. The default is the one that mounts the ConfigMap.
	Workload string
	// MountDir is where the zones are mounted. The default is /etc/dnsctl.
	MountDir string
	// Port is 0 for that of the Corefile's main block.
	Port int
	// Plugins are further lines for each server block, such as "log" or "cache 30".
	Plugins []string
}

// Provider is one CoreDNS. It is safe for concurrent use, by other processes too.
type Provider struct {
	opts       Options
	client     *kubeclient.Client
	configMaps kubeclient.Objects[corev1.ConfigMap]
	named      workloadName
	// foundKind is that of the workload which was last found without a name.
	foundKind atomic.Value
	// hasListed is set if the last listing of the namespace went through.
	hasListed atomic.Bool
	recent    recent
	// turn is held for a change to records in the shared layout, where this run's own would all collide.
	turn chan struct{}

	mu sync.Mutex
	// layout is nil until it has been looked up.
	layout *layout
	// undos are what the receipts stand for.
	undos map[string]*undo
}

// New checks the options, and sends no request.
func New(config *rest.Config, opts Options) (*Provider, error) {
	opts.MountDir = path.Clean(cmp.Or(opts.MountDir, defaultMountDir))
	switch {
	case len(validation.IsDNS1123Label(opts.Namespace)) > 0:
		return nil, fmt.Errorf("%.70q is not the name of a namespace", opts.Namespace)
	case len(validation.IsDNS1123Subdomain(opts.ConfigMap)) > 0:
		return nil, fmt.Errorf("%.70q is not the name of a ConfigMap", opts.ConfigMap)
	case opts.Key != "" && len(validation.IsConfigMapKey(opts.Key)) > 0:
		return nil, fmt.Errorf("%.70q is not a key of a ConfigMap", opts.Key)
	case !path.IsAbs(opts.MountDir) || strings.Contains(opts.MountDir, ":"):
		return nil, fmt.Errorf("mountDir %.70q must be an absolute path with no colon", opts.MountDir)
	}
	if err := (corefile.Settings{Port: opts.Port, Plugins: opts.Plugins}).Check(); err != nil {
		return nil, err
	}
	named, err := parseWorkloadName(opts.Workload)
	if err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return delivery.Transport{Send: next.RoundTrip} })
	client, err := kubeclient.New(config)
	if err != nil {
		return nil, err
	}
	return &Provider{
		opts: opts, client: client, named: named, undos: map[string]*undo{}, turn: make(chan struct{}, 1),
		configMaps: kubeclient.Core[corev1.ConfigMap](client, "configmaps", opts.Namespace),
	}, nil
}

// Traits implements dnsprovider.Provider.
func (*Provider) Traits() dnsprovider.Traits {
	return dnsprovider.Traits{Name: "coredns+k8s", HoldsDNAME: true, SerialCounts: true}
}

// Locate implements dnsprovider.Locator. The store is the API server and the ConfigMap that takes
// the server blocks. That may be one which the named ConfigMap imports, as the first call of Zones
// finds out.
func (p *Provider) Locate(dnsprovider.Zone) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	configMap := p.opts.ConfigMap
	if p.layout != nil {
		configMap = p.layout.configMap
	}
	return fmt.Sprintf("coredns+k8s://%s/%s at %s", p.opts.Namespace, configMap, p.client.Server())
}

// Get implements dnsprovider.Provider.
func (p *Provider) Get(ctx context.Context, zone dnsprovider.Zone, names []string) ([]dnsprovider.RecordSet, error) {
	_, parsed, err := p.view(ctx).readZone(ctx, zone.Name)
	if err != nil {
		return nil, err
	}
	return parsed.Get(names), nil
}

// Below implements dnsprovider.Browser.
func (p *Provider) Below(ctx context.Context, zone dnsprovider.Zone, name string, _ int) ([]dnsprovider.RecordSet, error) {
	_, parsed, err := p.view(ctx).readZone(ctx, zone.Name)
	if err != nil {
		return nil, err
	}
	return parsed.Below(name), nil
}

// Check implements dnsprovider.Provider.
func (*Provider) Check(changes []dnsprovider.Change) error {
	return zonetext.Check(changes)
}

// Apply implements dnsprovider.Provider.
func (p *Provider) Apply(ctx context.Context, zone dnsprovider.Zone, changes []dnsprovider.Change) (dnsprovider.Receipt, error) {
	if len(changes) == 0 {
		return dnsprovider.Receipt{}, nil
	}
	ctx = snapshot.Without(ctx)
	l, err := p.view(ctx).findLayout(ctx)
	if err != nil {
		return dnsprovider.Receipt{}, err
	}
	// A write to any other set or zone in the ConfigMap gets this one refused. That is no conflict for
	// the caller while each Old still holds.
	return dnsprovider.Receipt{}, onLostRace.Do(ctx, func() (again bool, err error) {
		if l.shared {
			select {
			case p.turn <- struct{}{}:
				defer func() { <-p.turn }()
			case <-ctx.Done():
				return false, context.Cause(ctx)
			}
		}
		f, text, isRecent, err := p.edited(ctx, l, zone.Name, changes)
		if err != nil {
			return false, err
		}
		ctx, sent := delivery.Track(ctx)
		err = sent.Mark(p.write(ctx, f, &text))
		isOutOfDate := kubeclient.Code(err) == http.StatusConflict || isRecent && kubeclient.Code(err) == http.StatusNotFound
		return isOutOfDate && !errors.Is(err, dnsprovider.ErrUncertain), err
	})
}

// edited returns a zone's file, and its text after the changes. Only a new read can refuse them.
func (p *Provider) edited(
	ctx context.Context, l layout, zone string, changes []dnsprovider.Change,
) (f file, text string, isRecent bool, err error) {
	name, key := l.placeOf(zone)
	if f = (file{p.recent.take(name), key}); f.configMap != nil && f.exists() {
		parsed, err := parseZone(f, zone, f.text())
		if err == nil {
			text, err = parsed.Apply(changes)
		}
		if err == nil && f.checkWrite(text) == nil {
			return f, text, true, nil
		}
	}
	f, parsed, err := p.view(ctx).readZone(ctx, zone)
	if err == nil {
		text, err = parsed.Apply(changes)
	}
	return f, text, false, err
}

// Review implements dnsprovider.Reviewer. It refuses changes that would overfill the ConfigMap.
func (p *Provider) Review(ctx context.Context, zone dnsprovider.Zone, changes []dnsprovider.Change) ([]string, error) {
	v := p.view(ctx)
	l, err := v.findLayout(ctx)
	if err != nil {
		return nil, err
	}
	var warnings []string
	if !l.reloads {
		warnings = []string{"the Corefile has no reload plugin, so a pod sees a new or changed server block only when it starts; " +
			"add reload, or restart CoreDNS after such a change"}
	}
	changes = lists.Filter(changes, func(c dnsprovider.Change) bool { return !c.Old.Equal(c.New) })
	if len(changes) == 0 {
		return warnings, nil
	}
	f, err := v.zoneFile(ctx, zone.Name)
	if err != nil {
		return nil, err
	}
	// Most zones are far from full, and a run of many clusters should not edit theirs once for each.
	if f.exists() && f.checkSize(len(f.text())+mostGrowth(changes)) == nil {
		return warnings, nil
	}
	alone := dnsprovider.ZoneChanges{Zone: dnsprovider.NewZone{Name: zone.Name}, Changes: changes}
	return warnings, l.checkRoom([]growing{{file: f, ZoneChanges: alone}})
}

// mostGrowth bounds what changes add to a zone file, with every byte of every value escaped.
func mostGrowth(changes []dnsprovider.Change) int {
	const markers, perLine, perByte = 200, 50, 5
	growth := markers
	for _, change := range changes {
		for _, value := range change.Set().Values {
			growth += perLine + len(change.Set().Name) + perByte*len(value)
		}
	}
	return growth
}
