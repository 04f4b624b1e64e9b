package kubernetes

import (
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// source is a ConfigMap as a container sees it.
type source struct {
	configMap string
	// items, if there are any, are the only keys that it sees.
	items []corev1.KeyToPath
	mount corev1.VolumeMount
}

func (p podSpec) sources(container int) []source {
	volumes := map[string][]*corev1.Volume{}
	for i, v := range p.Volumes {
		volumes[v.known.Name] = append(volumes[v.known.Name], &p.Volumes[i].known)
	}
	var sources []source
	for _, m := range p.Containers[container].VolumeMounts {
		m.known.MountPath = path.Join("/", m.known.MountPath)
		for _, v := range volumes[m.known.Name] {
			switch {
			case v.ConfigMap != nil:
				sources = append(sources, source{v.ConfigMap.Name, v.ConfigMap.Items, m.known})
			case v.Projected != nil:
				for _, part := range v.Projected.Sources {
					if part.ConfigMap != nil {
						sources = append(sources, source{part.ConfigMap.Name, part.ConfigMap.Items, m.known})
					}
				}
			}
		}
	}
	return sources
}

func byConfigMap(sources []source) map[string][]source {
	grouped := map[string][]source{}
	for _, from := range sources {
		grouped[from.configMap] = append(grouped[from.configMap], from)
	}
	return grouped
}

// pathOf returns where the container sees a key, or "" if it does not.
func (s source) pathOf(key string) string {
	inVolume := key
	if len(s.items) > 0 {
		i := slices.IndexFunc(s.items, func(item corev1.KeyToPath) bool { return item.Key == key })
		if i < 0 {
			return ""
		}
		inVolume = s.items[i].Path
	}
	rest, seen := below(path.Join("/", inVolume), path.Join("/", s.mount.SubPath))
	if !seen {
		return ""
	}
	return path.Join(s.mount.MountPath, rest)
}

// keyAt is the reverse of pathOf.
func (s source) keyAt(file string) string {
	keys := []string{path.Base(file), s.mount.SubPath}
	for _, item := range s.items {
		keys = append(keys, item.Key)
	}
	for _, key := range keys {
		if key != "" && s.pathOf(key) == file {
			return key
		}
	}
	return ""
}

// frozen reports whether the kubelet never updates the files.
func (s source) frozen() bool { return s.mount.SubPath+s.mount.SubPathExpr != "" }

// below returns what file adds to dir, if it is dir or lies in it.
func below(file, dir string) (string, bool) {
	return strings.CutPrefix(file+"/", strings.TrimSuffix(dir, "/")+"/")
}

// mounting returns the containers that see a ConfigMap.
func (p podSpec) mounting(configMap string) []int {
	var containers []int
	for i := range p.Containers {
		if slices.ContainsFunc(p.sources(i), func(s source) bool { return s.configMap == configMap }) {
			containers = append(containers, i)
		}
	}
	return containers
}

// conf returns the path that follows -conf, or "".
func (c container) conf() string {
	words := strings.Fields(strings.Join(slices.Concat(c.Command, c.Args), " "))
	for i, word := range words {
		flag, value, joined := strings.Cut(word, "=")
		if !joined && i+1 < len(words) {
			value = words[i+1]
		}
		switch {
		case flag != "-conf" && flag != "--conf":
		case path.IsAbs(value):
			return path.Clean(value)
		default:
			return path.Join("/", c.WorkingDir, value)
		}
	}
	return ""
}

// coreDNS tells CoreDNS's container from a sidecar that mounts the same ConfigMap.
func (w *workload) coreDNS(configMap string) (int, error) {
	candidates := w.pod().mounting(configMap)
	if len(candidates) == 0 {
		return 0, fmt.Errorf("no container of %s mounts the ConfigMap %s; check workload= in the provider's URL", w, configMap)
	}
	for _, likely := range []func(container) bool{
		func(c container) bool { return c.conf() != "" },
		func(c container) bool { return c.Name == "coredns" },
		func(c container) bool { return strings.Contains(path.Base(c.Image), "coredns") },
	} {
		left := lists.Filter(candidates, func(i int) bool { return likely(w.pod().Containers[i]) })
		if len(left) > 0 {
			candidates = left
		}
	}
	if len(candidates) > 1 {
		return 0, fmt.Errorf("%d containers of %s mount the ConfigMap %s; name CoreDNS's coredns", len(candidates), w, configMap)
	}
	return candidates[0], nil
}
