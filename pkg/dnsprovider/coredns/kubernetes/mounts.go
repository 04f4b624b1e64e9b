package kubernetes

import (
	"fmt"
	"maps"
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

// planMounts returns the mounts with or without the zones', and without those of zones that are gone.
func (s *installation) planMounts(zones []string, serve bool, opts Options) (mounts, error) {
	m := s.workload.mountsOf(s.container)
	if s.shared {
		return m, nil
	}
	edited := lists.Map(zones, s.objectName)
	isLeaving := map[string]bool{}
	for _, name := range edited {
		isLeaving[name] = !serve
	}
	removed := map[string]mounts{}
	for _, v := range m.volumes {
		if name := v.known.Name; (s.gone.volumes[name] || isLeaving[name]) && isZoneVolume(v) {
			removed[name] = s.leftOf(v)
		}
	}
	m = m.with(removed)
	if !serve {
		return m, nil
	}
	x, added := s.indexMounts(m), map[string]mounts{}
	for i, zone := range zones {
		wanted, err := s.mountsFor(x, zone, opts)
		if err != nil {
			return mounts{}, err
		}
		if wanted != nil {
			added[edited[i]] = *wanted
		}
	}
	return m.with(added), nil
}

// mountIndex has a pod template's volumes and mounts by name, by directory and by ConfigMap.
type mountIndex struct {
	named   map[string]mounts
	at      map[string][]string
	sources map[string][]source
}

func (s *installation) indexMounts(m mounts) *mountIndex {
	x := &mountIndex{named: m.byName(), at: map[string][]string{}, sources: byConfigMap(s.workload.pod().sources(s.container))}
	for _, mount := range m.mounts {
		dir := path.Clean(mount.known.MountPath)
		x.at[dir] = append(x.at[dir], mount.known.Name)
	}
	return x
}

// mountsFor returns the volume and mount that a zone needs, or nil if it has what it needs.
func (s *installation) mountsFor(x *mountIndex, zone string, opts Options) (*mounts, error) {
	if s.shared {
		return nil, nil
	}
	name, dir := s.objectName(zone), path.Join(opts.MountDir, zone)
	for _, other := range x.at[dir] {
		if other != name {
			return nil, fmt.Errorf("%s already mounts the volume %s at %s; choose another mountDir", s.workload, other, dir)
		}
	}
	// A mount that works is left in whatever form it has, since any change restarts the pods.
	configMap, key := s.placeOf(zone)
	if slices.ContainsFunc(x.sources[configMap], func(from source) bool {
		return from.pathOf(key) == s.zonePath(zone, opts.MountDir) && !from.frozen()
	}) {
		return nil, nil
	}
	// An optional volume lets pods start even if the zone's ConfigMap is deleted.
	return &mounts{
		[]volume{{known: corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{
			LocalObjectReference: corev1.LocalObjectReference{Name: name}, Optional: new(true),
		}}}}},
		[]mount{{known: corev1.VolumeMount{Name: name, MountPath: dir, ReadOnly: true}}},
	}, nil
}

// leftOf returns what stays of a zone's volume and mounts when the zone goes.
func (s *installation) leftOf(v volume) mounts {
	if s.mountedElsewhere(v.known.Name) {
		return mounts{volumes: []volume{v}}
	}
	return mounts{}
}

// mountedElsewhere reports whether another container needs a volume.
func (s *installation) mountedElsewhere(name string) bool {
	pod := s.workload.pod()
	others := slices.Concat(pod.Containers[:s.container], pod.Containers[s.container+1:], pod.InitContainers)
	return slices.ContainsFunc(others, func(c container) bool {
		return slices.ContainsFunc(c.VolumeMounts, func(m mount) bool { return m.known.Name == name })
	})
}

func (m mounts) byName() map[string]mounts {
	named := map[string]mounts{}
	for _, v := range m.volumes {
		named[v.known.Name] = mounts{volumes: append(named[v.known.Name].volumes, v)}
	}
	for _, mount := range m.mounts {
		same := named[mount.known.Name]
		named[mount.known.Name] = mounts{same.volumes, append(same.mounts, mount)}
	}
	return named
}

// with returns m with these in place of the volume and mounts of each name.
func (m mounts) with(named map[string]mounts) mounts {
	return mounts{
		replace(m.volumes, volumeName, named, func(m mounts) []volume { return m.volumes }),
		replace(m.mounts, mountName, named, func(m mounts) []mount { return m.mounts }),
	}
}

// replace keeps dnsctl's items in the order of their names, and all others where they are.
func replace[T any](list []T, nameOf func(T) string, named map[string]mounts, itemsOf func(mounts) []T) []T {
	var next []T
	names := slices.Sorted(maps.Keys(named))
	for _, item := range list {
		if _, isReplaced := named[nameOf(item)]; isReplaced {
			continue
		}
		for ; len(names) > 0 && names[0] < nameOf(item) && objectNames.MatchString(nameOf(item)); names = names[1:] {
			next = append(next, itemsOf(named[names[0]])...)
		}
		next = append(next, item)
	}
	for _, name := range names {
		next = append(next, itemsOf(named[name])...)
	}
	return next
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
	return append(linesNotIn(before, after, "- "), linesNotIn(after, before, "+ ")...)
}

func linesNotIn(lines, others []string, sign string) []string {
	others = lists.SortedSet(others)
	var only []string
	for _, line := range lines {
		if _, found := slices.BinarySearch(others, line); !found {
			only = append(only, sign+line)
		}
	}
	return only
}
