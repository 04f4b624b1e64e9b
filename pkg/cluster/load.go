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

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/inputlimit"
)

// ErrNoClusters is wrapped in the error for an input that is sound, and describes no cluster.
var ErrNoClusters = errors.New("no kops Cluster and no ClusterDNS document")

// Load reads files, directories (recursively) and, for the path "-", stdin. It returns the
// clusters in the order of their first documents, with those of other installers than kops last, and
// warnings about the input. The error joins every fault that it found, each with its file and place.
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

	// AllKinds makes the documents of other installers count beside kops and ClusterDNS ones. Without
	// it they count only in an input that has none of those, or where a ClusterDNS names them.
	AllKinds bool
	// BaseDomain makes NAME.BaseDomain of a cluster whose document gives no DNS name.
	BaseDomain string
	// KubeletOnly is for a caller that uses only Spec.Kubelet. A cluster that has no DNS name then
	// goes by its short name.
	KubeletOnly bool
}

// Contents are what an Input holds.
type Contents struct {
	Specs    []Spec
	Warnings []string
	// PassedOver are the other installers' clusters that do not count. They are not gone.
	PassedOver []PassedOver
}

// PassedOver is a cluster that the input describes, and that is not among its Specs.
type PassedOver struct {
	// Spec has a Source and an Installer. It has a Name unless there is an Err, and records only if its documents are sound.
	Spec Spec
	// Err says why the cluster's name cannot be worked out.
	Err error
}

// Load is the function Load, with the stored clusters first. The limits hold for all of the input together.
func (in Input) Load() (specs []Spec, warnings []string, err error) {
	return summarize(in.Read())
}

// Read is Load for a caller that must know of every cluster, as one that prunes must.
func (in Input) Read() (Contents, error) {
	if in.BaseDomain != "" {
		var err error
		if in.BaseDomain, err = dnsname.Parse(in.BaseDomain); err != nil {
			return Contents{}, fmt.Errorf("the base domain: %w", err)
		}
	}
	room := int64(inputlimit.Bytes)
	for _, stored := range in.Stored {
		if room -= int64(stored.size()); room < 0 {
			return Contents{}, fmt.Errorf("%s: %w", stored.Config.Name, inputlimit.ErrBytes)
		}
	}
	files, err := readAll(in.Paths, in.Stdin, room)
	if err != nil {
		return Contents{}, err
	}
	return in.parse(files, strings.Join(in.Paths, ", "))
}

// Parse is Load for the content of one file. Messages give name as the place of a fault.
func Parse(name string, content []byte) (specs []Spec, warnings []string, err error) {
	if len(content) > inputlimit.Bytes {
		return nil, nil, fmt.Errorf("%s: %w", name, inputlimit.ErrBytes)
	}
	return summarize(Input{}.parse([]File{{name, content}}, name))
}

// summarize makes one warning of all that was passed over.
func summarize(contents Contents, err error) ([]Spec, []string, error) {
	if passed := contents.PassedOver; len(passed) > 0 {
		contents.Warnings = append(contents.Warnings, fmt.Sprintf(
			"%s: passed over, since no spec.from names it; other installers' clusters that are passed over: %d",
			passed[0].Spec.Source, len(passed)))
	}
	return contents.Specs, contents.Warnings, err
}

func (in Input) parse(files []File, inputName string) (Contents, error) {
	documents := newCollection()
	for _, one := range in.Stored {
		if err := documents.addStored(one); err != nil {
			return Contents{}, err
		}
	}
	for _, file := range files {
		if err := documents.addFile(file); err != nil {
			return Contents{}, err
		}
	}
	contents := documents.contents(in)
	if err := documents.reader.Report.Err(); err != nil {
		return Contents{}, err
	}
	if len(contents.Specs) == 0 {
		return Contents{}, fmt.Errorf("%w in %s, nor a cluster of OpenShift, Cluster API, kubeadm or Talos", ErrNoClusters, inputName)
	}
	return contents, nil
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
