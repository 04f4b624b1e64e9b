package kubernetes

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/text/corefile"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// zonePath returns where the container sees a zone's file.
func (s *installation) zonePath(zone, mountDir string) string {
	_, key := s.placeOf(zone)
	if s.shared {
		return s.blocks.source.pathOf(key)
	}
	return path.Join(mountDir, zone, key)
}

// owns goes by the end of the path, since the mount directory may have been another. A block that
// names any other file was copied from elsewhere, and that file is not dnsctl's to miss.
func (s *installation) owns(zone, file string) bool {
	return strings.HasSuffix(file, s.zonePath(zone, "/"))
}

// ownsUnmarked asks more of a block that has no markers: the zone's volume or this run's own path
// must show that the file is dnsctl's, and not a user's that is named alike.
func (s *installation) ownsUnmarked(mountDir string) corefile.Owns {
	sources := byConfigMap(s.workload.pod().sources(s.container))
	return func(zone, file string) bool {
		configMap, key := s.placeOf(zone)
		shows := func(from source) bool { return from.pathOf(key) == file }
		return file == s.zonePath(zone, mountDir) || slices.ContainsFunc(sources[configMap], shows)
	}
}

// planBlocks returns the text of s.blocks with or without the zones, and without zones that are gone.
func (s *installation) planBlocks(ctx context.Context, zones []string, serve bool, opts Options) (text string, err error) {
	removed := slices.Sorted(maps.Keys(s.gone.zones))
	if !serve {
		removed = append(removed, zones...)
	}
	if text, err = s.removeBlocks(ctx, removed, opts); err != nil {
		return "", err
	}
	if serve {
		if text, err = s.putBlocks(ctx, text, zones, opts); err != nil {
			return "", err
		}
	}
	if text == s.blocks.text() {
		return text, nil
	}
	return text, s.checkBlocksEdit(serve, len(text))
}

// checkBlocksEdit says why s.blocks cannot get a new text of this length.
func (s *installation) checkBlocksEdit(serve bool, length int) error {
	if reverter := revertedBy(s.blocks.configMap); reverter != "" {
		return fmt.Errorf("%s is managed by %s, which would undo an edit; "+
			"import a ConfigMap of your own, and name that in the provider's URL", s.blocks.file, reverter)
	}
	if serve && s.blocks.source.frozen() {
		return fmt.Errorf("%s mounts %s with subPath, so its pods would never see the new block; "+
			"mount the ConfigMap as a directory", s.workload, s.blocks.file)
	}
	return s.blocks.checkLength(length)
}

// removeBlocks takes the plain blocks out in one pass, and the others one by one.
func (s *installation) removeBlocks(ctx context.Context, zones []string, opts Options) (_ string, err error) {
	text, owns := s.blocks.text(), s.ownsUnmarked(opts.MountDir)
	if len(zones) > 1 {
		draft := corefile.NewDraft(s.blocks.asFile(), owns)
		isPlain := func(zone string) bool {
			_, ok := draft.TryRemove(zone)
			return ok
		}
		text, zones = draft.Remove(lists.Filter(zones, isPlain)), slices.DeleteFunc(slices.Clone(zones), isPlain)
	}
	for _, zone := range zones {
		if err := context.Cause(ctx); err != nil {
			return "", err
		}
		if text, err = corefile.Remove(text, zone, owns); err != nil {
			return "", fmt.Errorf("%s: %w", s.blocks.file, err)
		}
	}
	return text, nil
}

// putBlocks writes the plain blocks in one pass, and the others one by one.
func (s *installation) putBlocks(ctx context.Context, text string, zones []string, opts Options) (_ string, err error) {
	if len(zones) > 1 {
		x := s.newIndex(text, s.workload.mountsOf(s.container), opts)
		var plain []corefile.Block
		var others []string
		for _, zone := range zones {
			if block, _, ok := s.tryBlock(x, zone, opts); ok {
				plain = append(plain, block)
			} else {
				others = append(others, zone)
			}
		}
		text, zones = x.draft.Put(plain), others
	}
	for _, zone := range zones {
		if err = context.Cause(ctx); err == nil {
			text, err = s.putBlock(text, zone, opts)
		}
		if err != nil {
			return "", err
		}
	}
	return text, nil
}

func (s *installation) putBlock(text, zone string, opts Options) (string, error) {
	config, into, err := s.configWith(corefile.Claim(text, zone, s.ownsUnmarked(opts.MountDir)))
	if err != nil {
		return "", err
	}
	block, err := s.checkedBlock(config, zone, opts)
	if err != nil {
		return "", err
	}
	return config.Put(into, block)
}

// checkedBlock is blockFor, but refuses a block that would harm cluster DNS.
func (s *installation) checkedBlock(config corefile.Config, zone string, opts Options) (corefile.Block, error) {
	block, err := s.blockFor(config, zone, opts)
	if err != nil {
		return corefile.Block{}, err
	}
	if err = config.CheckPlugins(block.Settings); err == nil {
		err = config.CheckClusterDomain(zone, block.Settings)
	}
	if err != nil {
		return corefile.Block{}, fmt.Errorf("%s: %w", s.main.file, err)
	}
	return block, nil
}

// configWith returns the configuration that CoreDNS would have with this text in s.blocks, and that file.
func (s *installation) configWith(text string) (corefile.Config, corefile.File, error) {
	main, blocks := s.main.asFile(), s.blocks.asFile()
	blocks.Text = text
	if !s.shared {
		main = blocks
	}
	config, err := corefile.Load(main, edited{s.disk, blocks})
	return config, blocks, err
}

func (s *installation) blockFor(config corefile.Config, zone string, opts Options) (corefile.Block, error) {
	// Every run writes its block anew, so one that followed another of dnsctl's would move with that.
	settings, err := withoutOwnBlocks(config).WithListenDefaults(zone, corefile.Settings{Port: opts.Port, Plugins: opts.Plugins})
	return corefile.Block{Zone: zone, Path: s.zonePath(zone, opts.MountDir), Settings: settings}, err
}

func withoutOwnBlocks(config corefile.Config) corefile.Config {
	config.Servers = lists.Filter(config.Servers, func(server corefile.Server) bool { return server.Label == "" })
	return config
}
