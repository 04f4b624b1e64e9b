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

	"github.com/dnsctl/dnsctl/internal/inputlimit"
)

// ErrNoClusters is wrapped in the error for an input that is sound, and describes no cluster.
var ErrNoClusters = errors.New("no kops Cluster and no ClusterDNS document")

// Load reads files, directories (recursively) and, for the path "-", stdin. It returns the
// clusters in the order of their first documents, and warnings about the input. The error joins
// every fault that it found, each with its file and place.
func Load(paths []string, stdin io.Reader) (specs []Spec, warnings []string, err error) {
	return Input{Paths: paths, Stdin: stdin}.Load()
}

// Input is all of one run's documents.
type Input struct {
	// Paths and Stdin are as for Load.
	Paths []string
	Stdin io.Reader
	// Stored are the clusters of kops state stores. A ClusterDNS in Paths is laid over the one of its name.
	Stored []Stored
}

// Load is the function Load, with the stored clusters first. The limits hold for all of the input together.
func (in Input) Load() (specs []Spec, warnings []string, err error) {
	room := int64(inputlimit.Bytes)
	for _, stored := range in.Stored {
		if room -= int64(stored.size()); room < 0 {
			return nil, nil, fmt.Errorf("%s: %w", stored.Config.Name, inputlimit.ErrBytes)
		}
	}
	files, err := readAll(in.Paths, in.Stdin, room)
	if err != nil {
		return nil, nil, err
	}
	return parseFiles(in.Stored, files, strings.Join(in.Paths, ", "))
}

// Parse is Load for the content of one file. Messages give name as the place of a fault.
func Parse(name string, content []byte) (specs []Spec, warnings []string, err error) {
	if len(content) > inputlimit.Bytes {
		return nil, nil, fmt.Errorf("%s: %w", name, inputlimit.ErrBytes)
	}
	return parseFiles(nil, []File{{name, content}}, name)
}

func parseFiles(stored []Stored, files []File, inputName string) (specs []Spec, warnings []string, err error) {
	documents := newCollection()
	for _, one := range stored {
		if err := documents.addStored(one); err != nil {
			return nil, nil, err
		}
	}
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

// File is a text of YAML or JSON.
type File struct {
	// Name is the place that messages give for a fault.
	Name    string
	Content []byte
}

// readAll reads everything before anything is parsed, so that too much input is refused at once.
func readAll(paths []string, stdin io.Reader, room int64) ([]File, error) {
	var files []File
	seen := map[string]bool{}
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
			room -= int64(len(read.Content))
		}
	}
	return files, nil
}

func readFile(name string, stdin io.Reader, room int64) (File, error) {
	source := stdin
	if name == "-" {
		name = "stdin"
	} else {
		opened, err := os.Open(name)
		if err != nil {
			return File{}, err
		}
		defer opened.Close()
		source = opened
	}
	content, err := io.ReadAll(io.LimitReader(source, room+1))
	if err == nil && int64(len(content)) > room {
		err = inputlimit.ErrBytes
	}
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", name, err)
	}
	return File{name, content}, nil
}

// expand lists a directory's manifests.
func expand(path string) ([]string, error) {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
		return []string{path}, nil //nolint:nilerr // Opening the file reports why it can't be read.
	}
	var names []string
	err := walk(path, func(name string, _ fs.DirEntry) {
		if isManifest(name) {
			names = append(names, name)
		}
	})
	return names, err
}

// walk visits a directory's files and links. Hidden entries, such as .git and editors' files, are not input.
func walk(dir string, visit func(name string, entry fs.DirEntry)) error {
	// The separator makes WalkDir follow the path itself if it is a link.
	root := filepath.Clean(dir) + string(filepath.Separator)
	return filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		hidden := name != root && strings.HasPrefix(filepath.Base(name), ".")
		switch {
		case hidden && entry.IsDir():
			return filepath.SkipDir
		case err != nil:
			return err
		case !hidden && !entry.IsDir():
			visit(name, entry)
		}
		return nil
	})
}

func isManifest(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}
