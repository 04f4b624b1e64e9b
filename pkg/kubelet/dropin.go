package kubelet

import (
	"bytes"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// DropIn returns a KubeletConfiguration for the kubelet's --config-dir that holds only these
// settings, and the flags that must still be given on the command line: those with no field, and
// those whose values the kubelet would replace or add to if only a file gave them.
func (a Args) DropIn() (config []byte, rest Args, err error) {
	fields, rest := map[string]any{}, Args{}
	for _, name := range a.names() {
		flag := lookup(name)
		if flag.field == "" {
			rest[name] = a[name]
		}
		if flag.field == "" || !a.has(name) || isIgnored(name, a[name]) {
			continue
		}
		value, err := decode(flag.kind, a[name])
		if err != nil {
			return nil, nil, fmt.Errorf("--%s: %w", name, err)
		}
		place(fields, flag.field, value)
		if !survivesInFile(name, value) {
			rest[name] = a[name]
		}
	}

	out := bytes.NewBufferString("apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n")
	if len(fields) > 0 {
		encoder := yaml.NewEncoder(out)
		encoder.SetIndent(2)
		if err := encoder.Encode(fields); err != nil {
			return nil, nil, err
		}
	}
	return out.Bytes(), rest, nil
}

func place(fields map[string]any, path string, value any) {
	key, below, nested := strings.Cut(path, ".")
	if !nested {
		fields[key] = value
		return
	}
	inner, ok := fields[key].(map[string]any)
	if !ok {
		inner = map[string]any{}
		fields[key] = inner
	}
	place(inner, below, value)
}
