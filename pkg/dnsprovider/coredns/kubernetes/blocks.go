package kubernetes

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/text/corefile"
)

// zonePath returns where the container sees a zone's file.
func (s *installation) zonePath(zone, mountDir string) string {
	_, key := s.placeOf(zone)
	if s.shared {
		return s.blocks.source.pathOf(key)
	}
	return path.Join(mountDir, zone, key)
}

// configuredZones returns the zones whose marked blocks name a file of this layout. Any other marked
// block was copied from elsewhere, and its file is not dnsctl's to miss.
func (s *installation) configuredZones() []string {
	var zones []string
	for zone, served := range corefile.Files(s.blocks.text()) {
		if strings.HasSuffix(served, s.zonePath(zone, "/")) {
			zones = append(zones, zone)
		}
	}
	slices.Sort(zones)
	return zones
}

// planBlocks returns the text of s.blocks with or without the zone, and without zones that are gone.
func (s *installation) planBlocks(zone string, serve bool, opts Options) (text string, err error) {
	text = s.blocks.text()
	for _, other := range append(slices.Sorted(maps.Keys(s.gone)), zone) {
		if s.gone[other] || other == zone && !serve {
			text, err = corefile.Remove(text, other)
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
	var all corefile.Outline
	outlines := make([]corefile.Outline, len(s.files))
	for i, f := range s.files {
		var err error
		outlines[i], err = corefile.ReadUnmarked(f.text())
		if err != nil {
			return "", fmt.Errorf("%s: %w", f.file, err)
		}
		all.Servers = append(all.Servers, outlines[i].Servers...)
	}
	settings, err := all.WithListenDefaults(corefile.Settings{Port: opts.Port, Plugins: opts.Plugins})
	if err == nil {
		err = all.CheckClusterDomain(zone, settings)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", s.files[0].file, err)
	}
	zonePath := s.zonePath(zone, opts.MountDir)
	for i, f := range s.files {
		err := checkNotImported(f, outlines[i], zonePath)
		if err == nil && !f.is(s.blocks.file) {
			err = corefile.CheckBeside(f.text(), zone, settings)
		}
		if err != nil {
			return "", fmt.Errorf("%s: %w", f.file, err)
		}
	}
	text, err = corefile.Put(text, zone, zonePath, settings)
	if err != nil {
		return "", fmt.Errorf("%s: %w", s.blocks.file, err)
	}
	return text, nil
}

// checkNotImported refuses a zone file that CoreDNS would take for a part of its Corefile.
func checkNotImported(f mounted, outline corefile.Outline, zonePath string) error {
	patterns := slices.Clone(outline.Imports)
	for _, server := range outline.Servers {
		patterns = append(patterns, server.Arguments("import")...)
	}
	for _, pattern := range patterns {
		if matches(f.absolute(pattern), zonePath) {
			return fmt.Errorf("import %s would also take in the zone file %s, and CoreDNS would not start; "+
				"narrow the pattern, as in *.server", pattern, zonePath)
		}
	}
	return nil
}
