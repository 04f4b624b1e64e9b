package cluster

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Unread returns what Load passes over in these paths although it may stand for clusters: links to
// directories that are not input themselves, and manifests and directories that are empty. Ask before taking a cluster
// that the input lacks for one that is gone.
func Unread(paths []string) (links, empty []string) {
	var read []string
	for _, path := range paths {
		if resolved, err := realPath(path); err == nil {
			read = append(read, resolved+string(filepath.Separator))
		}
	}
	isRead := func(link string) bool {
		target, err := realPath(link)
		isInside := func(dir string) bool {
			below, isBelow := strings.CutPrefix(target+string(filepath.Separator), dir)
			return isBelow && !strings.Contains(string(filepath.Separator)+below, string(filepath.Separator)+".")
		}
		return err == nil && slices.ContainsFunc(read, isInside)
	}

	visit := func(name string, entry fs.DirEntry) {
		info, err := os.Stat(name)
		isLink := entry.Type()&fs.ModeSymlink != 0
		switch {
		case isLink && (err != nil || info.IsDir() && !isRead(name)):
			links = append(links, name)
		case err == nil && info.Mode().IsRegular() && isManifest(name) && isBlank(name, info.Size()):
			empty = append(empty, name)
		}
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			visit(path, fs.FileInfoToDirEntry(info))
		} else if err == nil {
			_ = walk(path, visit) // Load reports what cannot be read.
			if manifests, _ := expand(path); len(manifests) == 0 {
				empty = append(empty, path)
			}
		}
	}
	return links, empty
}

var blank = regexp.MustCompile(`^(?:\s|\x{feff}|#.*|---)*$`)

// isBlank reports whether a file has nothing but comments.
func isBlank(name string, size int64) bool {
	const longestComment = 1 << 20
	if size > longestComment {
		return false
	}
	content, err := os.ReadFile(name)
	return err == nil && blank.Match(content)
}

func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}
