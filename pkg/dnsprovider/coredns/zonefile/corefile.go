package zonefile

import (
	"context"
	"fmt"
	"path"
	"sync"

	"github.com/dnsctl/dnsctl/internal/serving"
	"github.com/dnsctl/dnsctl/internal/text/corefile"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

const corefileName = "Corefile"

// loaded is the Corefile with what it imports, and what is worked out from that when it is first needed.
type loaded struct {
	corefile.Config
	index   func() *corefile.Index
	draft   func() *corefile.Draft
	files   func() []serving.ZoneFile
	unnamed func() zoneList
}

// lastConfig spares a run of many writes from parsing one Corefile for each.
type lastConfig struct {
	sync.Mutex
	// config is nil unless all of it follows from the Corefile's text.
	config *loaded
}

// loadConfig reads the Corefile, which may be missing, and what it imports.
func (p *Provider) loadConfig() (*loaded, error) {
	main, err := p.readCorefile()
	if err != nil {
		return nil, err
	}
	p.last.Lock()
	defer p.last.Unlock()
	if p.last.config != nil && p.last.config.Files[0].Text == main.Text {
		return p.last.config, nil
	}
	config, err := corefile.Load(main, disk{p})
	if err != nil {
		return nil, err
	}
	l := &loaded{
		Config: config,
		index:  sync.OnceValue(func() *corefile.Index { return corefile.NewIndex(config) }),
		draft:  sync.OnceValue(func() *corefile.Draft { return corefile.NewDraft(main, p.owns) }),
		files:  sync.OnceValue(func() []serving.ZoneFile { return serving.ZoneFiles(config, disk{p}) }),
	}
	l.unnamed = sync.OnceValue(func() zoneList { return p.unnamedZones(l.files()) })
	if len(config.Patterns) == 0 && !config.Uses("auto") {
		p.last.config = l
	}
	return l, nil
}

func (p *Provider) readCorefile() (corefile.File, error) {
	text, err := readOrEmpty(p.path(corefileName))
	return corefile.File{Path: path.Join(p.absDir, corefileName), Name: p.path(corefileName), Text: text}, err
}

// readDraft is for removals. A block can go even if the Corefile is broken, or an import cannot be read.
func (v *view) readDraft() (*corefile.Draft, error) {
	if config, err := v.config(); err == nil {
		return config.draft(), nil
	}
	main, err := v.readCorefile()
	if err != nil {
		return nil, err
	}
	return corefile.NewDraft(main, v.owns), nil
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
func (v *view) planBlock(zone string, given *corefile.Block) (edit, error) {
	config, err := v.config()
	if err != nil {
		return edit{}, err
	}
	e, around := edit{before: config.Files[0].Text}, config.index().Around(zone)
	if given != nil {
		e.block = *given
	} else if e.block, err = v.blockFor(around, zone); err != nil {
		return edit{}, err
	}
	if err := config.draft().CheckPut(around, e.block); err != nil {
		return edit{}, err
	}
	e.after, err = config.Put(config.Files[0], e.block)
	if err != nil {
		return edit{}, err
	}
	return e, v.checkNotImported(config, zone)
}

// checkNotImported is for a relative import, which is matched against the path that the file has here.
func (p *Provider) checkNotImported(config *loaded, zone string) error {
	return config.CheckNotImported(path.Join(p.absDir, zone+".zone"))
}

// tryBlock is planBlock without the new text. ok is false if only planBlock can tell.
func (p *Provider) tryBlock(config *loaded, zone string, given *corefile.Block) (block corefile.Block, diff []string, ok bool) {
	around := config.index().Around(zone)
	var err error
	if given != nil {
		block = *given
	} else if block, err = p.blockFor(around, zone); err != nil {
		return corefile.Block{}, nil, false
	}
	diff, ok = config.draft().Try(around, block)
	return block, diff, ok && p.checkNotImported(config, zone) == nil
}

// previewBlock returns a new zone's block, and what that changes in the Corefile.
func (v *view) previewBlock(zone string) (corefile.Block, []dnsprovider.ConfigChange, error) {
	config, err := v.config()
	if err != nil {
		return corefile.Block{}, nil, err
	}
	if block, diff, ok := v.tryBlock(config, zone, nil); ok {
		return block, v.changesBy(diff), nil
	}
	e, err := v.planBlock(zone, nil)
	if err != nil {
		return corefile.Block{}, nil, err
	}
	return e.block, v.changesOf(e), nil
}

// previewRemoval returns what deleting a zone changes in the Corefile.
func (v *view) previewRemoval(zone string) ([]dnsprovider.ConfigChange, error) {
	draft, err := v.draft()
	if err != nil {
		return nil, err
	}
	if diff, ok := draft.TryRemove(zone); ok {
		return v.changesBy(diff), nil
	}
	if err := draft.CheckRemove(zone); err != nil {
		return nil, err
	}
	e, err := v.planRemoval(zone)
	return v.changesOf(e), err
}

func (p *Provider) changesBy(diff []string) []dnsprovider.ConfigChange {
	if len(diff) == 0 {
		return nil
	}
	return []dnsprovider.ConfigChange{{Object: p.path(corefileName), Diff: diff}}
}

func (p *Provider) changesOf(e edit) []dnsprovider.ConfigChange {
	if e.before == e.after {
		return nil
	}
	return []dnsprovider.ConfigChange{{Object: p.path(corefileName), Diff: corefile.Diff(e.before, e.after, p.owns)}}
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

// editCorefile needs the lock. It makes no file where there was none, and nothing to remove.
func (p *Provider) editCorefile(before, after string) error {
	if before == after {
		return nil
	}
	return replace(p.path(corefileName), before, after)
}

// PlanConfig implements dnsprovider.ZoneConfigurer.
func (p *Provider) PlanConfig(ctx context.Context, zone dnsprovider.Zone, create bool) ([]dnsprovider.ConfigChange, error) {
	if !create {
		return p.view(ctx).previewRemoval(zone.Name)
	}
	block, changes, err := p.view(ctx).previewBlock(zone.Name)
	if len(changes) > 0 {
		p.shown.Store(zone.Name, &block)
	}
	return changes, err
}
