package kubernetes

import (
	"path"
	"sync"

	"github.com/dnsctl/dnsctl/internal/serving"
	"github.com/dnsctl/dnsctl/internal/text/corefile"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// index is an installation with its Corefile and pod template parsed once, so that the work for
// one zone does not grow with the others.
type index struct {
	ownsFile corefile.Owns
	// config and users are nil if the Corefile cannot be read.
	config *corefile.Index
	users  *serving.FileUsers
	draft  *corefile.Draft
	mounts *mountIndex
	parsed serving.ParsedZones
}

// lazyIndex makes the index when it is first needed.
func (s *installation) lazyIndex(opts Options) func() *index {
	return sync.OnceValue(func() *index { return s.newIndex(s.blocks.text(), s.workload.mountsOf(s.container), opts) })
}

// newIndex is for the installation with this text in s.blocks, and these mounts.
func (s *installation) newIndex(text string, m mounts, opts Options) *index {
	x := &index{ownsFile: s.ownsUnmarked(opts.MountDir), mounts: s.indexMounts(m)}
	config, blocks, err := s.configWith(text)
	x.draft = corefile.NewDraft(blocks, x.ownsFile)
	if err == nil {
		x.config = corefile.NewIndex(config)
		x.users = serving.NewFileUsers(x.draft.Claimed(config, x.draft.Strays()...), path.Clean)
	}
	return x
}

// around returns the part of the configuration that bears on a zone. ok is false if the index cannot tell.
func (x *index) around(zone string) (config corefile.Config, ok bool) {
	if x.config == nil {
		return corefile.Config{}, false
	}
	return x.draft.Claimed(x.config.Around(zone), zone), true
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
	diff, ok = x.draft.TryClaiming(config, block)
	return block, diff, ok
}

// changesFor gives what plan does, without making the whole edit where that is a plain one.
func (s *installation) changesFor(zone string, serve bool, opts Options) ([]dnsprovider.ConfigChange, error) {
	if serve && s.lacksOnlyItsFile(zone, opts) {
		return nil, nil
	}
	if changes, ok := s.tryChanges(zone, serve, opts); ok {
		return changes, nil
	}
	if err := s.refusal(zone, serve, opts); err != nil {
		return nil, err
	}
	e, err := s.besides(zone).plan(zone, serve, opts)
	if err != nil {
		return nil, err
	}
	return e.changes(), nil
}

// refusal returns the error of plan, if the index can tell it. With leftovers it cannot, as the edit starts from another text.
func (s *installation) refusal(zone string, serve bool, opts Options) error {
	x := s.index()
	config, ok := x.around(zone)
	if !ok || !s.gone.isEmpty() {
		return nil
	}
	if !serve {
		return x.draft.CheckRemove(zone)
	}
	block, err := s.checkedBlock(config, zone, opts)
	if err != nil {
		return err
	}
	return x.draft.CheckPut(config, block)
}

func (s *installation) tryChanges(zone string, serve bool, opts Options) (changes []dnsprovider.ConfigChange, ok bool) {
	var ofBlocks, ofMounts []string
	if s.gone.isEmpty() {
		ofBlocks, ofMounts, ok = s.tryEdit(s.index(), zone, serve, opts)
	} else {
		ofBlocks, ofMounts, ok = s.tryEditWithClearing(zone, serve, opts)
	}
	if !ok || len(ofMounts) > 0 && len(s.broken) > 0 {
		return nil, false
	}
	return s.configChanges(ofBlocks, len(ofBlocks) > 0, ofMounts), true
}

func (s *installation) tryEdit(x *index, zone string, serve bool, opts Options) (ofBlocks, ofMounts []string, ok bool) {
	if serve {
		return s.tryServing(x, zone, opts)
	}
	return s.tryRemoval(x, zone)
}

func (s *installation) tryServing(x *index, zone string, opts Options) (ofBlocks, ofMounts []string, ok bool) {
	_, ofBlocks, ok = s.tryBlock(x, zone, opts)
	// This is room for the lines' ends, and for one that the file lacks.
	const slack = 100
	growth := addedBytes([]dnsprovider.ConfigChange{{Diff: ofBlocks}}) + len(ofBlocks) + slack
	if !ok || len(ofBlocks) > 0 && s.checkBlocksEdit(true, len(s.blocks.text())+growth) != nil {
		return nil, nil, false
	}
	wanted, err := s.mountsFor(x.mounts, zone, opts)
	if wanted != nil {
		ofMounts = x.mounts.named[s.objectName(zone)].diff(*wanted)
	}
	return ofBlocks, ofMounts, err == nil
}

func (s *installation) tryRemoval(x *index, zone string) (ofBlocks, ofMounts []string, ok bool) {
	ofBlocks, ok = x.draft.TryRemove(zone)
	if !ok || len(ofBlocks) > 0 && s.checkBlocksEdit(false, len(s.blocks.text())) != nil {
		return nil, nil, false
	}
	own := x.mounts.named[s.objectName(zone)]
	if v := lists.Find(own.volumes, isZoneVolume); v != nil && !s.shared {
		ofMounts = own.diff(s.leftOf(*v))
	}
	return ofBlocks, ofMounts, true
}

// otherUsers returns the blocks that may depend on the zone's file.
func (s *installation) otherUsers(x *index, zone string, opts Options) []corefile.Server {
	configMap, key := s.placeOf(zone)
	paths := lists.Map(x.mounts.sources[configMap], func(from source) string { return from.pathOf(key) })
	return x.users.Others(zone, s.blocks.String(), append(paths, s.zonePath(zone, opts.MountDir))...)
}
