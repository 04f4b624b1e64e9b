package kubelet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const maxNodeConfig = 1 << 20

// NodeConfig is an OpenShift 3 node configuration.
type NodeConfig struct {
	root      field
	arguments []setting
}

// ReadNodeConfig reads YAML or JSON of up to 1 MiB. name is the file's, for messages. Fields that
// mean nothing to the kubelet are passed over.
func ReadNodeConfig(name string, r io.Reader) (*NodeConfig, error) {
	content, err := io.ReadAll(io.LimitReader(r, maxNodeConfig+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(content) > maxNodeConfig {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", name, maxNodeConfig>>20)
	}
	var found []field
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("%s: not valid YAML or JSON: %s", name, strings.TrimPrefix(err.Error(), "yaml: "))
		}
		root := field{file: name}.at("", document.Content[0])
		if root.node == nil || root.node.Kind != yaml.MappingNode {
			continue
		}
		if kind, err := root.get("kind").text(); err != nil {
			return nil, fmt.Errorf("%s: %w", root.get("kind").place(), err)
		} else if strings.EqualFold(kind, "NodeConfig") {
			found = append(found, root)
		}
	}
	if len(found) != 1 {
		return nil, fmt.Errorf("%s: expected one document with kind: NodeConfig, found %d", name, len(found))
	}
	arguments, err := readArguments(found[0].get("kubeletArguments"))
	if err != nil {
		return nil, err
	}
	return &NodeConfig{found[0], arguments}, nil
}

func readArguments(arguments field) ([]setting, error) {
	entries, err := arguments.entries()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", arguments.place(), err)
	}
	var settings []setting
	seen, size := map[string]bool{}, 0
	for _, entry := range entries {
		s := entry.list(normalise(entry.key))
		for _, value := range s.values {
			size += len(value) + 1
		}
		switch {
		case !isFlagName(s.name):
			return nil, fmt.Errorf("%s: not the name of a flag", s.origin)
		case seen[s.name]:
			return nil, fmt.Errorf("%s: given twice; put all its values in one list", s.origin)
		case size > maxNodeConfig:
			return nil, fmt.Errorf("%s: YAML aliases expand past the limit of %d MiB", s.origin, maxNodeConfig>>20)
		}
		settings, seen[s.name] = append(settings, s), true
	}
	return settings, nil
}

// field is a place in the document, which may be absent. A fault on the way to it is kept in err.
type field struct {
	node            *yaml.Node
	file, path, key string
	line            int
	err             error
}

func (f field) at(key string, node *yaml.Node) field {
	f.key, f.path, f.node = key, strings.TrimPrefix(fmt.Sprintf("%s.%.100s", f.path, key), "."), nil
	if node != nil {
		f.line = node.Line
		if node.Kind == yaml.AliasNode {
			node = node.Alias
		}
		if node.ShortTag() != "!!null" {
			f.node = node
		}
	}
	return f
}

func (f field) place() string {
	return strings.TrimSuffix(fmt.Sprintf("%s:%d: %s", f.file, f.line, f.path), ": ")
}

func (f field) entries() ([]field, error) {
	if f.err != nil || f.node == nil {
		return nil, f.err
	}
	if f.node.Kind != yaml.MappingNode {
		return nil, errors.New("expected a mapping")
	}
	var entries []field
	for pair := range slices.Chunk(f.node.Content, 2) {
		if pair[0].ShortTag() == "!!merge" {
			return nil, errors.New("merge keys (<<) are not read here; write the fields out")
		}
		entries = append(entries, f.at(pair[0].Value, pair[1]))
	}
	return entries, nil
}

// get follows a path of keys, in any case, so that a dnsIp is not passed over in silence.
func (f field) get(path string) field {
	for key := range strings.SplitSeq(path, ".") {
		entries, err := f.entries()
		if err != nil {
			f.err = err
			return f
		}
		entries = slices.DeleteFunc(entries, func(e field) bool { return !strings.EqualFold(e.key, key) })
		f = f.at(key, nil)
		if len(entries) > 0 {
			f = entries[len(entries)-1]
		}
		if len(entries) > 1 {
			f.err = errors.New("given twice")
		}
	}
	return f
}

func (f field) text() (string, error) {
	switch {
	case f.err != nil || f.node == nil:
		return "", f.err
	case f.node.Kind != yaml.ScalarNode:
		return "", errors.New("expected a single value")
	}
	return f.node.Value, nil
}

// setting gives a flag the field's value.
func (f field) setting(name string) setting {
	value, err := f.text()
	s := given(name, f.place(), value)
	s.err = err
	return s
}

// list gives a flag the values of a list, or a lone value. An empty one among them counts.
func (f field) list(name string) setting {
	s := setting{name: name, origin: f.place(), err: f.err}
	if f.err != nil || f.node == nil {
		return s
	}
	items := f.node.Content
	if f.node.Kind != yaml.SequenceNode {
		items = []*yaml.Node{f.node}
	}
	for _, item := range items {
		value, err := f.at("", item).text()
		if err != nil {
			s.err = errors.New("expected a list of single values")
		}
		s.values = append(s.values, value)
	}
	return s
}
