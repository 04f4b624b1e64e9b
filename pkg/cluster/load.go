package cluster

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The limits of one run's input.
const (
	maxInputBytes = 32 << 20
	maxClusters   = 10_000
)

var errTooLarge = fmt.Errorf("the input is larger than the limit of %d MiB", maxInputBytes>>20)

// ErrNoClusters is wrapped in the error for an input that is sound, and describes no cluster.
var ErrNoClusters = errors.New("no kops Cluster and no ClusterDNS document")

// Load reads files, directories (recursively) and, for the path "-", stdin. It returns the
// clusters in the order of their first documents, and warnings about the input. The error joins
// every fault that it found, each with its file and place.
func Load(paths []string, stdin io.Reader) (specs []Spec, warnings []string, err error) {
	files, err := readAll(paths, stdin)
	if err != nil {
		return nil, nil, err
	}
	return parseFiles(files, strings.Join(paths, ", "))
}

// Parse is Load for the content of one file. Messages give name as the place of a fault.
func Parse(name string, content []byte) (specs []Spec, warnings []string, err error) {
	if len(content) > maxInputBytes {
		return nil, nil, fmt.Errorf("%s: %w", name, errTooLarge)
	}
	return parseFiles([]file{{name, content}}, name)
}

func parseFiles(files []file, inputName string) (specs []Spec, warnings []string, err error) {
	documents := newCollection()
	for _, file := range files {
		if err := documents.addFile(file); err != nil {
			return nil, nil, err
		}
	}
	specs = documents.specs()
	if err := documents.reader.Report.Err(); err != nil {
		return nil, nil, err
	}
	if len(specs) == 0 {
		return nil, nil, fmt.Errorf("%w in %s", ErrNoClusters, inputName)
	}
	return specs, documents.reader.Report.Warnings, nil
}

type file struct {
	name    string
	content []byte
}

// readAll reads everything before anything is parsed, so that too much input is refused at once.
func readAll(paths []string, stdin io.Reader) ([]file, error) {
	var files []file
	room, seen := int64(maxInputBytes), map[string]bool{}
	for _, path := range paths {
		names, err := expand(path)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			identity, err := filepath.Abs(name)
			if err != nil {
				return nil, err
			}
			if seen[identity] {
				continue
			}
			seen[identity] = true
			read, err := readFile(name, stdin, room)
			if err != nil {
				return nil, err
			}
			files = append(files, read)
			room -= int64(len(read.content))
		}
	}
	return files, nil
}

func readFile(name string, stdin io.Reader, room int64) (file, error) {
	source := stdin
	if name == "-" {
		name = "stdin"
	} else {
		opened, err := os.Open(name)
		if err != nil {
			return file{}, err
		}
		defer opened.Close()
		source = opened
	}
	content, err := io.ReadAll(io.LimitReader(source, room+1))
	if err == nil && int64(len(content)) > room {
		err = errTooLarge
	}
	if err != nil {
		return file{}, fmt.Errorf("%s: %w", name, err)
	}
	return file{name, content}, nil
}

// expand lists a directory's manifests. Hidden entries, such as .git and editors' files, are not input.
func expand(path string) ([]string, error) {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
		return []string{path}, nil //nolint:nilerr // Opening the file reports why it can't be read.
	}
	var names []string
	// The separator makes WalkDir follow the path itself if it is a link.
	root := filepath.Clean(path) + string(filepath.Separator)
	err := filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		hidden := name != root && strings.HasPrefix(filepath.Base(name), ".")
		switch {
		case hidden && entry.IsDir():
			return filepath.SkipDir
		case err != nil:
			return err
		case !hidden && !entry.IsDir() && isManifest(name):
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

func isManifest(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}
