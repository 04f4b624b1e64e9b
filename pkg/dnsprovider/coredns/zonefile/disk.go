package zonefile

import (
	"errors"
	"path"
	"path/filepath"
	"strings"

	"github.com/dnsctl/dnsctl/internal/text/corefile"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/plainfile"
)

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
