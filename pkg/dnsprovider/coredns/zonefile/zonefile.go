// Package zonefile is the provider for a directory of zone files that CoreDNS serves.
package zonefile

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"sync"

	"github.com/dnsctl/dnsctl/internal/text/corefile"
	"github.com/dnsctl/dnsctl/internal/text/zonetext"
	"github.com/dnsctl/dnsctl/internal/util/cancellable"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Options say where the files are and how the Corefile serves a zone that dnsctl creates.
type Options struct {
	Dir string
	// MountDir is Dir as CoreDNS sees it. The default is Dir's absolute path.
	MountDir string
	// Port is 0 for that of the block that gets the zone's queries now, or else CoreDNS's default.
	Port int
	// Plugins are further lines for the server block, such as "log" or "cache 30".
	Plugins []string
}

// Provider is one directory. It is safe for concurrent use, by other processes too.
type Provider struct {
	dir      string
	absDir   string
	realDir  string
	mountDir string
	settings corefile.Settings

	last lastConfig
	look lastLook
	// shown has the block that a plan showed, by the name of its zone.
	shown sync.Map
	// parsed has each zone as it was last read, by its ID. A run reads a zone many times.
	parsed sync.Map
}

// New checks the options. The directory need not exist until a zone is created in it.
func New(opts Options) (*Provider, error) {
	settings := corefile.Settings{Port: opts.Port, Plugins: opts.Plugins}
	if err := settings.Check(); err != nil {
		return nil, err
	}
	absolute, err := filepath.Abs(opts.Dir)
	if err != nil {
		return nil, err
	}
	dir := filepath.Clean(opts.Dir)
	realDir, err := realPath(dir)
	if err != nil {
		return nil, err
	}
	absDir := filepath.ToSlash(absolute)
	return &Provider{dir: dir, absDir: absDir, realDir: realDir, mountDir: cmp.Or(opts.MountDir, absDir), settings: settings}, nil
}

// Traits implements dnsprovider.Provider.
func (*Provider) Traits() dnsprovider.Traits {
	return dnsprovider.Traits{Name: "coredns+file", HoldsDNAME: true, SerialCounts: true}
}

// Get implements dnsprovider.Provider.
func (p *Provider) Get(ctx context.Context, zone dnsprovider.Zone, names []string) ([]dnsprovider.RecordSet, error) {
	parsed, err := p.read(ctx, zone)
	if err != nil {
		return nil, err
	}
	return parsed.Get(names), nil
}

// Below implements dnsprovider.Browser.
func (p *Provider) Below(ctx context.Context, zone dnsprovider.Zone, name string, _ int) ([]dnsprovider.RecordSet, error) {
	parsed, err := p.read(ctx, zone)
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
	return dnsprovider.Receipt{}, p.lockedZone(ctx, zone, nil, func() error {
		v := p.newView()
		parsed, err := cancellable.Run(ctx, func() (*zonetext.Zone, error) { return v.read(zone) })
		if err != nil {
			return err
		}
		after, err := cancellable.Run(ctx, func() (string, error) {
			if why := v.whyShared(zone, parsed.Text()); why != "" {
				return "", errors.New(why)
			}
			return parsed.Apply(changes)
		})
		if err != nil {
			return err
		}
		return replace(p.path(zone.ID), parsed.Text(), after)
	})
}

// read gives up with the context, since a file of millions of records takes seconds to parse.
func (p *Provider) read(ctx context.Context, zone dnsprovider.Zone) (*zonetext.Zone, error) {
	return cancellable.Run(ctx, func() (*zonetext.Zone, error) { return p.view(ctx).read(zone) })
}

func (p *Provider) path(file string) string {
	return filepath.Join(p.dir, file)
}
