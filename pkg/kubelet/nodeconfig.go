package kubelet

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/dnsctl/dnsctl/internal/text/yamldoc"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

const maxNodeConfig = 1 << 20

// NodeConfig is an OpenShift 3 node configuration.
type NodeConfig struct {
	file      string
	root      yamldoc.Field
	arguments []setting
	warnings  []string
}

// ReadNodeConfig reads YAML or JSON of up to 1 MiB. name is the file's, for messages. Fields that
// mean nothing to the kubelet are passed over. The last of a repeated key counts, and Flags warns of it.
func ReadNodeConfig(name string, r io.Reader) (*NodeConfig, error) {
	content, err := io.ReadAll(io.LimitReader(r, maxNodeConfig+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(content) > maxNodeConfig {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", name, maxNodeConfig>>20)
	}
	report := &yamldoc.Report{}
	reader := yamldoc.Reader{Report: report, MaxAliased: maxNodeConfig}
	var found []yamldoc.Field
	for document, err := range reader.Documents(name, content) {
		if err != nil {
			return nil, err
		}
		// Keys match in any case, so that a dnsIp is not passed over in silence.
		document = document.Folding(strings.ToLower)
		if document.IsMapping() && strings.EqualFold(document.Header("kind"), "NodeConfig") {
			found = append(found, document)
		}
	}
	if report.Err() != nil {
		return nil, report.Err()
	}
	if len(found) != 1 {
		return nil, fmt.Errorf("%s: expected one document with kind: NodeConfig, found %d", name, len(found))
	}

	config := &NodeConfig{file: name, root: found[0]}
	warnOfRepeats(config.root)
	config.arguments = readArguments(config.root.Get("kubeletArguments"))
	if report.Err() != nil {
		return nil, report.Err()
	}
	config.warnings = report.Warnings
	return config, nil
}

// warnOfRepeats looks as deep as the fields that give flags.
func warnOfRepeats(root yamldoc.Field) {
	for _, e := range root.Distinct() {
		if e.Value.IsMapping() {
			e.Value.Distinct()
		}
	}
}

func readArguments(arguments yamldoc.Field) []setting {
	var settings []setting
	for _, e := range arguments.Folding(normalise).Distinct() {
		name := normalise(e.Name())
		if !isFlagName(name) {
			e.Key.Fail("not the name of a flag")
		}
		settings = append(settings, readSetting(name, e.Value, allValues))
	}
	return settings
}

// readSetting gives a flag the values that read finds from this field. A fault is kept in the setting,
// since it counts only if nothing overrides the flag.
func readSetting(name string, from yamldoc.Field, read func(yamldoc.Field) (yamldoc.Field, []string)) setting {
	var report yamldoc.Report
	field, values := read(from.ReportingTo(&report))
	s := setting{name: name, values: values}
	if fault, failed := errors.AsType[*yamldoc.Fault](report.Err()); failed {
		field, s.err = fault.Field, errors.New(fault.Message)
	}
	s.origin = field.Place() + ": " + field.Path
	return s
}

// allValues reads a list, or a lone value. An empty one among them counts.
func allValues(field yamldoc.Field) (yamldoc.Field, []string) {
	return field, lists.Map(field.OneOrMore(), yamldoc.Field.Text)
}

// value gives a flag the value at a path, unless that is empty.
func (n *NodeConfig) value(name, path string) setting {
	return readSetting(name, n.root, func(root yamldoc.Field) (yamldoc.Field, []string) {
		field := root.Get(path)
		return field, given(name, "", field.Text()).values
	})
}

// list gives a flag all the values at a path.
func (n *NodeConfig) list(name, path string) setting {
	return readSetting(name, n.root, func(root yamldoc.Field) (yamldoc.Field, []string) { return allValues(root.Get(path)) })
}

// isSet reads a boolean.
func (n *NodeConfig) isSet(path string) (bool, error) {
	var report yamldoc.Report
	on := n.root.ReportingTo(&report).Get(path).Boolean(false)
	return on, report.Err()
}
