package zonefile

import (
	"os"
	"path/filepath"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// maxLinks ends a loop of symbolic links. It is Linux's own limit.
const maxLinks = 40

// Locate implements dnsprovider.Locator. The store is the directory, by whatever path it is reached.
func (p *Provider) Locate(dnsprovider.Zone) string {
	return "coredns+file://" + filepath.ToSlash(p.realDir)
}

// realPath returns the absolute path with no symbolic link in it. The path need not exist.
func realPath(path string) (string, error) {
	if filepath.IsAbs(path) {
		return followLinks(path, maxLinks), nil
	}
	workDir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	// The shell may have reached the working directory through a link, and ".." does not lead back.
	workDir = followLinks(workDir, maxLinks)
	return followLinks(filepath.Join(workDir, path), maxLinks), nil
}

// followLinks is filepath.EvalSymlinks for a path whose end, or a link's target, may be missing.
func followLinks(path string, linksLeft int) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	parent := filepath.Dir(path)
	if parent == path || linksLeft == 0 {
		return path
	}
	parent = followLinks(parent, linksLeft)
	path = filepath.Join(parent, filepath.Base(path))
	target, err := os.Readlink(path)
	if err != nil {
		return path
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(parent, target)
	}
	return followLinks(filepath.Clean(target), linksLeft-1)
}
