package kubelet

import (
	"slices"
	"strings"
	"time"
)

// The kubelet merges a drop-in into its configuration as a JSON merge patch, fills in its defaults,
// and only then applies the flags. So a flag can say some things that a file can't.

// zeroMeansDefault are the numbers and texts whose fields can't tell a zero or "" from no value.
var zeroMeansDefault = []string{
	"authorization-mode", "cgroup-driver", "container-log-max-size", "container-runtime-endpoint",
	"cpu-manager-policy", "event-burst", "hairpin-mode", "kube-api-burst", "kube-api-content-type",
	"logging-format", "max-open-files", "max-pods", "memory-manager-policy", "port", "registry-burst",
	"topology-manager-policy", "topology-manager-scope", "volume-plugin-dir",
}

// defaultSignals get a hard eviction threshold where the file of --config gives none.
var defaultSignals = []string{"memory.available", "nodefs.available", "nodefs.inodesFree", "imagefs.available", "imagefs.inodesFree"}

// isIgnored reports whether the kubelet passes over the flag. In a file the same value would bring the default back.
func isIgnored(name string, values []string) bool {
	return (name == "address" || name == "healthz-bind-address") && strings.Join(values, "") == ""
}

// survivesInFile reports whether a flag's decoded value has the same effect in a drop-in.
func survivesInFile(name string, value any) bool {
	switch value := value.(type) {
	case int64:
		if name == "pod-max-pids" {
			return value >= -1
		}
		return value != 0 || !slices.Contains(zeroMeansDefault, name)
	case string:
		if lookup(name).kind == duration {
			span, _ := time.ParseDuration(value)
			return span != 0
		}
		return value != "" || !slices.Contains(zeroMeansDefault, name)
	case map[string]string:
		// A flag replaces a map, and a drop-in adds to it. So an empty one clears nothing.
		lacks := func(signal string) bool { return value[signal] == "" }
		return len(value) > 0 && (name != "eviction-hard" || !slices.ContainsFunc(defaultSignals, lacks))
	case map[string][]string:
		return len(value) > 0
	}
	return true
}
