package kubernetes

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/dnsctl/dnsctl/internal/text/corefile"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// This file looks at all the zones that a CoreDNS is configured for, since an edit for one bears on the others.

// brokenZone is one whose file would keep a new pod from starting.
type brokenZone struct {
	name string
	err  error
}

// surveyWithZones is survey, and fills in which zones are gone or broken.
func (v *view) surveyWithZones(ctx context.Context) (*installation, error) {
	return v.completed.GetUntilFound(struct{}{}, func() (*installation, error) {
		surveyed, err := v.survey(ctx)
		if err != nil {
			return nil, err
		}
		s := *surveyed
		return &s, v.readZones(ctx, &s)
	})
}

func (v *view) readZones(ctx context.Context, s *installation) error {
	s.gone, s.clearing = newLeftovers(), s.lazyClearing(v.opts)
	zones := corefile.Zones(s.blocks.text(), s.owns)
	// An upgrade can drop the blocks and leave the volumes, or the reverse.
	volumes := s.zoneVolumes()
	if !s.shared && max(len(zones), len(volumes)) > 2 {
		v.lists.Store(true)
	}
	for _, zone := range zones {
		name, key := s.placeOf(zone)
		configMap, err := v.configMap(ctx, name)
		if err != nil {
			return err
		}
		f := file{configMap, key}
		wasSeen := f.exists()
		if !wasSeen {
			f.configMap, err = v.confirm(ctx, name)
			if err != nil {
				return err
			}
		}
		switch {
		case wasSeen:
			_, err = v.parse(f, zone)
		case f.exists():
			// The view has only the files of its own reading.
			_, err = parseZone(f, zone, f.text())
		default:
			s.gone.zones[zone] = true
		}
		if err != nil {
			s.broken = append(s.broken, brokenZone{zone, err})
		}
	}
	for _, volume := range volumes {
		configMap, err := v.configMap(ctx, volume.known.Name)
		if err == nil && configMap.ResourceVersion == "" {
			configMap, err = v.confirm(ctx, volume.known.Name)
		}
		if err != nil {
			return err
		}
		if configMap.ResourceVersion == "" {
			s.gone.volumes[volume.known.Name] = true
		}
	}
	return nil
}

// zoneVolumes returns those that each mount one zone's ConfigMap.
func (s *installation) zoneVolumes() []volume {
	if s.shared {
		return nil
	}
	return lists.Filter(s.workload.pod().Volumes, isZoneVolume)
}

// confirm reads a ConfigMap again after the survey. A zone is stored before it is configured, so one
// that another run is adding cannot then look gone.
func (v *view) confirm(ctx context.Context, name string) (*corev1.ConfigMap, error) {
	v.secondBegun.Do(func() { v.second = v.newView(v.all(ctx) != nil) })
	return v.second.configMap(ctx, name)
}

// besides returns the installation for an edit of these zones, which are not among the others.
func (s *installation) besides(zones ...string) *installation {
	other, edited := *s, map[string]bool{}
	other.gone = s.gone.clone()
	for _, zone := range zones {
		edited[zone] = true
		delete(other.gone.zones, zone)
		delete(other.gone.volumes, s.objectName(zone))
	}
	other.broken = lists.Filter(s.broken, func(zone brokenZone) bool { return !edited[zone.name] })
	return &other
}
