package kubernetes

import (
	"context"
	"fmt"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/dnsctl/dnsctl/internal/text/corefile"
)

// disk is the files that CoreDNS's container gets from ConfigMaps.
type disk struct {
	sources []source
	open    func(configMap string) (*corev1.ConfigMap, error)
}

// disk reads each ConfigMap when it is first needed.
func (r *surveyor) disk(ctx context.Context) disk {
	return disk{r.sources, func(configMap string) (*corev1.ConfigMap, error) {
		f, err := r.open(ctx, source{configMap: configMap}, "")
		return f.configMap, err
	}}
}

func (d disk) Glob(pattern string) ([]string, error) {
	var paths []string
	for _, from := range d.sources {
		if _, inside := below(pattern, from.mount.MountPath); !inside && !matches(pattern, from.mount.MountPath) {
			continue
		}
		configMap, err := d.open(from.configMap)
		if err != nil {
			return nil, err
		}
		for key := range configMap.Data {
			if matches(pattern, from.pathOf(key)) {
				paths = append(paths, from.pathOf(key))
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

func (d disk) Read(name string) (corefile.File, error) {
	for _, from := range d.sources {
		key := from.keyAt(name)
		if key == "" {
			continue
		}
		configMap, err := d.open(from.configMap)
		if err != nil {
			return corefile.File{}, err
		}
		if f := (mounted{file{configMap, key}, from}); f.exists() {
			return f.asFile(), nil
		}
	}
	return corefile.File{}, fmt.Errorf("%s is in no ConfigMap", name)
}

func (d disk) Sees(dir string) bool {
	return slices.ContainsFunc(d.sources, func(from source) bool {
		_, inside := below(path.Join(dir, "*"), from.mount.MountPath)
		return inside
	})
}

func matches(pattern, file string) bool {
	ok, _ := path.Match(pattern, file) // A malformed pattern matches nothing.
	return ok
}

// edited is a disk on which one file has another text.
type edited struct {
	corefile.Disk
	file corefile.File
}

func (e edited) Read(name string) (corefile.File, error) {
	if name == e.file.Path {
		return e.file, nil
	}
	return e.Disk.Read(name)
}
