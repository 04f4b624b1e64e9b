package kubernetes

import (
	"sync"

	"github.com/dnsctl/dnsctl/internal/serving"
	"github.com/dnsctl/dnsctl/internal/text/corefile"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// index is an installation with its Corefile and pod template parsed once, so that the work for
// one zone does not grow with the others.
type index struct {
	ownsFile corefile.Owns
	// config is nil if the Corefile cannot be read.
	config *corefile.Index
	draft  *corefile.Draft
	mounts *mountIndex
	parsed serving.ParsedZones
}

// lazyIndex makes the index when it is first needed.
func (s *installation) lazyIndex(opts Options) func() *index {
	return sync.OnceValue(func() *index { return s.newIndex(s.blocks.text(), opts) })
}

// newIndex is for the installation with this text in s.blocks.
func (s *installation) newIndex(text string, opts Options) *index {
	x := &index{ownsFile: s.ownsUnmarked(opts.MountDir), mounts: s.indexMounts(s.workload.mountsOf(s.container))}
	config, blocks, err := s.configWith(text)
	if err == nil {
		x.config = corefile.NewIndex(config)
	}
	x.draft = corefile.NewDraft(blocks, x.ownsFile)
	return x
}

// around returns the part of the configuration that bears on a zone. ok is false if the index cannot tell.
func (x *index) around(zone string) (config corefile.Config, ok bool) {
	if x.config == nil || x.draft.IsStray(zone) {
		return corefile.Config{}, false
	}
	return x.config.Around(zone), true
}

// tryBlock returns the zone's block, and what it changes in the text. ok is false if only putBlock can tell.
func (s *installation) tryBlock(x *index, zone string, opts Options) (block corefile.Block, diff []string, ok bool) {
	config, ok := x.around(zone)
	if !ok {
		return corefile.Block{}, nil, false
	}
	block, err := s.checkedBlock(config, zone, opts)
	if err != nil {
		return corefile.Block{}, nil, false
	}
	diff, ok = x.draft.Try(config, block)
	return block, diff, ok
}

// changesToServe gives what plan does, without making the whole edit where that is a plain one.
func (s *installation) changesToServe(zone string, opts Options) ([]dnsprovider.ConfigChange, error) {
	s = s.besides(zone)
	if changes, ok := s.tryChanges(s.index(), zone, opts); ok {
		return changes, nil
	}
	e, err := s.plan(zone, true, opts)
	if err != nil {
		return nil, err
	}
	return e.changes(), nil
}

func (s *installation) tryChanges(x *index, zone string, opts Options) (changes []dnsprovider.ConfigChange, ok bool) {
	if len(s.gone) > 0 {
		return nil, false
	}
	_, ofBlocks, ok := s.tryBlock(x, zone, opts)
	// This is room for the lines' ends, and for one that the file lacks.
	const slack = 100
	growth := addedBytes([]dnsprovider.ConfigChange{{Diff: ofBlocks}}) + len(ofBlocks) + slack
	if !ok || len(ofBlocks) > 0 && s.checkBlocksEdit(true, len(s.blocks.text())+growth) != nil {
		return nil, false
	}
	wanted, err := s.mountsFor(x.mounts, zone, opts)
	var ofMounts []string
	if wanted != nil {
		ofMounts = x.mounts.named[s.objectName(zone)].diff(*wanted)
	}
	if err != nil || len(ofMounts) > 0 && len(s.broken) > 0 {
		return nil, false
	}
	return s.configChanges(ofBlocks, len(ofBlocks) > 0, ofMounts), true
}
