package kubernetes

import (
	"sync"

	corev1 "k8s.io/api/core/v1"
)

// recent has ConfigMaps as this provider last wrote or set them up. A write may start from one and
// save a read, since it is conditional on that version. Nothing else may go by them.
type recent struct{ byName sync.Map }

func (r *recent) keep(configMap *corev1.ConfigMap) { r.byName.Store(configMap.Name, configMap) }

// take returns nil if there is none, and gives each only once.
func (r *recent) take(name string) *corev1.ConfigMap {
	found, _ := r.byName.LoadAndDelete(name)
	configMap, _ := found.(*corev1.ConfigMap)
	return configMap
}
