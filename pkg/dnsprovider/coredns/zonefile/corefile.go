package zonefile

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/dnsctl/dnsctl/internal/serving"
	"github.com/dnsctl/dnsctl/internal/text/corefile"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/plainfile"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

const corefileName = "Corefile"

// disk is this machine's files, with the provider's directory also under the path that CoreDNS has for it.
type disk struct{ *Provider }

// relative returns a file's path from the provider's directory, if it lies in that.
func (d disk) relative(file string) (string, bool) {
	for _, dir := range []string{d.absDir, path.Clean(d.mountDir), filepath.ToSlash(d.realDir)} {
		if rest, inside := strings.CutPrefix(file+"/", strings.TrimSuffix(dir, "/")+"/"); inside {
			return path.Clean(rest), true
		}
	}
	return "", false
}

func (d disk) local(file string) string {
	if rest, inside := d.relative(file); inside {
		return d.path(rest)
	}
	return filepath.FromSlash(file)
}

func (d disk) Glob(pattern string) ([]string, error) {
	matches, err := filepath.Glob(d.local(pattern))
	if err != nil {
		return nil, err
	}
	return lists.Map(matches, func(match string) string {
		if rest, err := filepath.Rel(d.dir, match); err == nil && filepath.IsLocal(rest) {
			return path.Join(d.absDir, filepath.ToSlash(rest))
		}
		return filepath.ToSlash(match)
	}), nil
}

func (d disk) Read(file string) (corefile.File, error) {
	if file == "/etc/hosts" && d.mountDir != d.absDir {
		return corefile.File{}, errors.New("CoreDNS has an /etc/hosts of its own")
	}
	text, err := plainfile.Read(d.local(file))
	return corefile.File{Path: file, Name: d.local(file), Text: text, IsLocal: true}, err
}

func (d disk) Sees(dir string) bool {
	_, inside := d.relative(dir)
	matches, _ := d.Glob(dir) // Load has reported a malformed pattern.
	return inside || len(matches) > 0
}

// resolve returns where a path of CoreDNS's leads on this machine.
func (d disk) resolve(file string) string {
	if rest, inside := d.relative(file); inside {
		file = filepath.Join(d.realDir, rest)
	}
	return filepath.ToSlash(followLinks(filepath.FromSlash(file), maxLinks))
}

// lastConfig spares a run of many zones from parsing one Corefile for each.
type lastConfig struct {
	sync.Mutex
	corefile.Config
}

// config reads the Corefile, which may be missing, and what it imports.
func (p *Provider) config() (corefile.Config, error) {
	text, err := readOrEmpty(p.path(corefileName))
	if err != nil {
		return corefile.Config{}, err
	}
	p.last.Lock()
	defer p.last.Unlock()
	if len(p.last.Files) == 0 || p.last.Files[0].Text != text || len(p.last.Patterns) > 0 {
		main := corefile.File{Path: path.Join(p.absDir, corefileName), Name: p.path(corefileName), Text: text}
		config, err := corefile.Load(main, disk{p})
		if err != nil {
			return corefile.Config{}, err
		}
		p.last.Config = config
	}
	return p.last.Config, nil
}

func (p *Provider) owns(zone, file string) bool { return file == path.Join(p.mountDir, zone+".zone") }

// blockFor returns the block of a zone that is to be created.
func (p *Provider) blockFor(config corefile.Config, zone string) (corefile.Block, error) {
	settings, err := config.WithListenDefaults(zone, p.settings)
	return corefile.Block{Zone: zone, Path: path.Join(p.mountDir, zone+".zone"), Settings: settings}, err
}

// edit is a change to the Corefile.
type edit struct {
	before, after string
	block         corefile.Block
}

// planBlock works out the Corefile with a block for the zone: the given one, or else a new one.
func (p *Provider) planBlock(zone string, given *corefile.Block) (edit, error) {
	config, err := p.config()
	if err != nil {
		return edit{}, err
	}
	e := edit{before: config.Files[0].Text}
	if given != nil {
		e.block = *given
	} else if e.block, err = p.blockFor(config, zone); err != nil {
		return edit{}, err
	}
	e.after, err = config.Put(config.Files[0], e.block)
	if err != nil {
		return edit{}, err
	}
	// A relative import is matched against the path that the file has here.
	return e, config.CheckNotImported(path.Join(p.absDir, zone+".zone"))
}

// planRemoval works out the Corefile without the zone's block.
func (p *Provider) planRemoval(zone string) (edit, error) {
	before, err := readOrEmpty(p.path(corefileName))
	if err != nil {
		return edit{}, err
	}
	after, err := corefile.Remove(before, zone, p.owns)
	if err != nil {
		return edit{}, fmt.Errorf("%s: %w", p.path(corefileName), err)
	}
	return edit{before: before, after: after}, nil
}

// PlanConfig implements dnsprovider.ZoneConfigurer.
func (p *Provider) PlanConfig(_ context.Context, zone dnsprovider.Zone, create bool) ([]dnsprovider.ConfigChange, error) {
	var e edit
	var err error
	if create {
		e, err = p.planBlock(zone.Name, nil)
	} else {
		e, err = p.planRemoval(zone.Name)
	}
	if err != nil || e.before == e.after {
		return nil, err
	}
	if create {
		p.shown.Store(zone.Name, &e.block)
	}
	return []dnsprovider.ConfigChange{{Object: p.path(corefileName), Diff: corefile.Diff(e.before, e.after, p.owns)}}, nil
}

// ReviewServing implements dnsprovider.ServingReviewer.
func (p *Provider) ReviewServing(_ context.Context, query dnsprovider.ServingQuery) (dnsprovider.ServingReview, error) {
	before, err := p.config()
	if err != nil && query.Zone.ID != "" && !errors.Is(err, plainfile.ErrSpecial) {
		// A change to records needs no Corefile, and its user may have no right to read one.
		warning := fmt.Sprintf("dnsctl could not check that CoreDNS serves the names in %s: %v", query.Zone.Name, err)
		return dnsprovider.ServingReview{Warnings: []string{warning}}, nil
	}
	if err != nil {
		return dnsprovider.ServingReview{}, err
	}
	if query.IsDeleted {
		return p.reviewDeletion(before, query)
	}
	id, created := query.Zone.ID, query.NewZones
	if id == "" {
		id, created = query.Zone.Name+".zone", append([]string{query.Zone.Name}, created...)
	}
	after := before
	for _, zone := range created {
		// Planning a zone reports a block that cannot be made.
		if block, err := p.blockFor(before, zone); err == nil {
			after = after.With(block)
		}
	}
	review := serving.CoreDNS{Before: before, After: after, Disk: disk{p}}.Review(query, p.servedFile(id))
	// This is no refusal, since a CoreDNS that was built by hand may have other plugins.
	if err := before.CheckPlugins(p.settings); err != nil && query.Zone.ID == "" {
		review.Warnings = append(review.Warnings, err.Error())
	}
	return review, nil
}

func (p *Provider) reviewDeletion(before corefile.Config, query dnsprovider.ServingQuery) (dnsprovider.ServingReview, error) {
	e, err := p.planRemoval(query.Zone.Name)
	if err != nil {
		return dnsprovider.ServingReview{}, err
	}
	main := before.Files[0]
	main.Text = e.after
	after, err := corefile.Load(main, disk{p})
	if err != nil {
		return dnsprovider.ServingReview{}, err
	}
	return serving.CoreDNS{Before: before, After: after, Disk: disk{p}}.Review(query, p.servedFile(query.Zone.ID)), nil
}

func (p *Provider) servedFile(id string) serving.File {
	return serving.File{Path: path.Join(p.absDir, id), Resolve: disk{p}.resolve}
}
