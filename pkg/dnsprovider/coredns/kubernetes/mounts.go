package kubernetes

import (
	"fmt"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/dnsctl/dnsctl/internal/util/lists"
)

func volumeName(v volume) string { return v.known.Name }
func mountName(m mount) string   { return m.known.Name }

func isZoneVolume(v volume) bool {
	return objectNames.MatchString(v.known.Name) && v.known.ConfigMap != nil && v.known.ConfigMap.Name == v.known.Name
}

// planMounts returns the mounts with or without the zone's, and without those of zones that are gone.
func (s *installation) planMounts(zone string, serve bool, opts Options) (mounts, error) {
	m := s.workload.mountsOf(s.container)
	if s.shared {
		return m, nil
	}
	name, dir := s.objectName(zone), path.Join(opts.MountDir, zone)
	for _, v := range s.workload.pod().Volumes {
		if isZoneVolume(v) && (s.gone[v.known.Name] || v.known.Name == name && !serve) {
			m = m.with(v.known.Name, mounts{})
			if s.mountedElsewhere(v.known.Name) {
				m.volumes = replace(m.volumes, volumeName, v.known.Name, []volume{v})
			}
		}
	}
	if !serve {
		return m, nil
	}
	for _, other := range m.mounts {
		if other.known.Name != name && path.Clean(other.known.MountPath) == dir {
			return mounts{}, fmt.Errorf("%s already mounts the volume %s at %s; choose another mountDir",
				s.workload, other.known.Name, dir)
		}
	}
	// An optional volume lets pods start even if the zone's ConfigMap is deleted.
	wanted := mounts{
		[]volume{{known: corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{
			LocalObjectReference: corev1.LocalObjectReference{Name: name}, Optional: new(true),
		}}}}},
		[]mount{{known: corev1.VolumeMount{Name: name, MountPath: dir, ReadOnly: true}}},
	}
	// A mount that works is left in whatever form it has, since any change restarts the pods.
	configMap, key := s.placeOf(zone)
	if slices.ContainsFunc(s.workload.pod().sources(s.container), func(from source) bool {
		return from.configMap == configMap && from.pathOf(key) == s.zonePath(zone, opts.MountDir) && !from.frozen()
	}) {
		return m, nil
	}
	return m.with(name, wanted), nil
}

// mountedElsewhere reports whether another container needs a volume.
func (s *installation) mountedElsewhere(name string) bool {
	pod := s.workload.pod()
	others := slices.Concat(pod.Containers[:s.container], pod.Containers[s.container+1:], pod.InitContainers)
	return slices.ContainsFunc(others, func(c container) bool {
		return slices.ContainsFunc(c.VolumeMounts, func(m mount) bool { return m.known.Name == name })
	})
}

// with returns m with the volume and mounts of one name as they are in from.
func (m mounts) with(name string, from mounts) mounts {
	return mounts{replace(m.volumes, volumeName, name, from.volumes), replace(m.mounts, mountName, name, from.mounts)}
}

// replace keeps dnsctl's items in the order of their names, and all others where they are.
func replace[T any](list []T, nameOf func(T) string, name string, from []T) []T {
	others := lists.Filter(list, func(item T) bool { return nameOf(item) != name })
	named := lists.Filter(from, func(item T) bool { return nameOf(item) == name })
	at := slices.IndexFunc(others, func(item T) bool { return objectNames.MatchString(nameOf(item)) && nameOf(item) > name })
	if at < 0 {
		at = len(others)
	}
	return slices.Insert(others, at, named...)
}

// describe has a line for each volume and mount, which tells all that dnsctl may change about it.
func (m mounts) describe() []string {
	var lines []string
	for _, v := range m.volumes {
		line := "volume " + v.known.Name
		if from := v.known.ConfigMap; from != nil && len(from.Items) > 0 {
			line += ", from some keys of the ConfigMap " + from.Name
		} else if from != nil && from.Name != v.known.Name {
			line += ", from the ConfigMap " + from.Name
		} else if from == nil {
			line += ", from no ConfigMap"
		}
		lines = append(lines, line)
	}
	for _, m := range m.mounts {
		what := path.Join(m.known.Name, m.known.SubPath, m.known.SubPathExpr)
		lines = append(lines, fmt.Sprintf("mount %s at %s", what, m.known.MountPath))
	}
	return lines
}

// diff is empty if next differs in nothing that matters.
func (m mounts) diff(next mounts) []string {
	return diffLines(m.describe(), next.describe())
}

// diffLines lists the lines that only one side has.
func diffLines(before, after []string) []string {
	var diff []string
	for _, line := range before {
		if !slices.Contains(after, line) {
			diff = append(diff, "- "+line)
		}
	}
	for _, line := range after {
		if !slices.Contains(before, line) {
			diff = append(diff, "+ "+line)
		}
	}
	return diff
}
