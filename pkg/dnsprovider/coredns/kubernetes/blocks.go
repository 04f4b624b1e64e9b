package kubernetes

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/serving"
	"github.com/dnsctl/dnsctl/internal/text/corefile"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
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
	return func(zone, file string) bool {
		configMap, key := s.placeOf(zone)
		return file == s.zonePath(zone, mountDir) || slices.ContainsFunc(s.workload.pod().sources(s.container), func(from source) bool {
			return from.configMap == configMap && from.pathOf(key) == file
		})
	}
}

// planBlocks returns the text of s.blocks with or without the zone, and without zones that are gone.
func (s *installation) planBlocks(zone string, serve bool, opts Options) (text string, err error) {
	text = s.blocks.text()
	for _, other := range append(slices.Sorted(maps.Keys(s.gone)), zone) {
		if s.gone[other] || other == zone && !serve {
			text, err = corefile.Remove(text, other, s.ownsUnmarked(opts.MountDir))
			if err != nil {
				return "", fmt.Errorf("%s: %w", s.blocks.file, err)
			}
		}
	}
	if serve {
		text, err = s.putBlock(text, zone, opts)
		if err != nil {
			return "", err
		}
	}
	if text == s.blocks.text() {
		return text, nil
	}
	if reverter := revertedBy(s.blocks.configMap); reverter != "" {
		return "", fmt.Errorf("%s is managed by %s, which would undo an edit; "+
			"import a ConfigMap of your own, and name that in the provider's URL", s.blocks.file, reverter)
	}
	if serve && s.blocks.source.frozen() {
		return "", fmt.Errorf("%s mounts %s with subPath, so its pods would never see the new block; "+
			"mount the ConfigMap as a directory", s.workload, s.blocks.file)
	}
	return text, s.blocks.checkWrite(text)
}

func (s *installation) putBlock(text, zone string, opts Options) (string, error) {
	config, into, err := s.configWith(corefile.Claim(text, zone, s.ownsUnmarked(opts.MountDir)))
	if err != nil {
		return "", err
	}
	block, err := s.blockFor(config, zone, opts)
	if err != nil {
		return "", err
	}
	if err = config.CheckPlugins(block.Settings); err == nil {
		err = config.CheckClusterDomain(zone, block.Settings)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", s.main.file, err)
	}
	return config.Put(into, block)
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
	config.Servers = slices.DeleteFunc(slices.Clone(config.Servers), func(server corefile.Server) bool { return server.Label != "" })
	settings, err := config.WithListenDefaults(zone, corefile.Settings{Port: opts.Port, Plugins: opts.Plugins})
	return corefile.Block{Zone: zone, Path: s.zonePath(zone, opts.MountDir), Settings: settings}, err
}

// ReviewServing implements dnsprovider.ServingReviewer.
func (p *Provider) ReviewServing(ctx context.Context, query dnsprovider.ServingQuery) (dnsprovider.ServingReview, error) {
	s, err := p.survey(ctx)
	if err != nil {
		return dnsprovider.ServingReview{}, err
	}
	return s.review(query, p.opts)
}

func (s *installation) review(query dnsprovider.ServingQuery, opts Options) (dnsprovider.ServingReview, error) {
	zone := query.Zone.Name
	before, _, err := s.configWith(corefile.Claim(s.blocks.text(), zone, s.ownsUnmarked(opts.MountDir)))
	if err != nil {
		return dnsprovider.ServingReview{}, err
	}
	after, err := s.configAfter(before, query, opts)
	if err != nil {
		return dnsprovider.ServingReview{}, err
	}
	own, owns := s.zonePath(zone, opts.MountDir), s.ownsUnmarked(opts.MountDir)
	resolve := func(file string) string {
		if owns(zone, file) {
			return own
		}
		return file
	}
	review := serving.CoreDNS{Before: before, After: after, Disk: s.disk}.Review(query, serving.File{Path: own, Resolve: resolve})
	review.Warnings = append(review.Warnings, s.upgradeWarnings()...)
	return review, nil
}

// configAfter returns the configuration once the query's zones are served, or its zone is deleted.
func (s *installation) configAfter(config corefile.Config, query dnsprovider.ServingQuery, opts Options) (corefile.Config, error) {
	if query.IsDeleted {
		text, err := corefile.Remove(s.blocks.text(), query.Zone.Name, s.ownsUnmarked(opts.MountDir))
		if err == nil {
			config, _, err = s.configWith(text)
		}
		return config, err
	}
	after := config
	for _, served := range append([]string{query.Zone.Name}, query.NewZones...) {
		block, err := s.blockFor(config, served, opts)
		if err != nil {
			return corefile.Config{}, err
		}
		after = after.With(block)
	}
	return after, nil
}
