package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/dnsctl/dnsctl/internal/service/kubeclient"
	"github.com/dnsctl/dnsctl/internal/util/retry"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// The label of the ConfigMaps that dnsctl created.
const (
	managedBy = "app.kubernetes.io/managed-by"
	manager   = "dnsctl"
)

// file is one key of a ConfigMap as it was read. Either may be missing.
type file struct {
	configMap *corev1.ConfigMap
	key       string
}

func (f file) text() string { return f.configMap.Data[f.key] }

func (f file) exists() bool {
	_, ok := f.configMap.Data[f.key]
	return ok
}

func (f file) is(other file) bool {
	return f.configMap.Name == other.configMap.Name && f.key == other.key
}

func (f file) String() string {
	return fmt.Sprintf("ConfigMap %s/%s, key %s", f.configMap.Namespace, f.configMap.Name, f.key)
}

// readOnly says why the file cannot be written, or returns "".
func (f file) readOnly() string {
	if f.configMap.Immutable != nil && *f.configMap.Immutable {
		return f.String() + " is immutable; create the ConfigMap again without that field"
	}
	return ""
}

// checkWrite says why the API server would refuse this text.
func (f file) checkWrite(text string) error { return f.checkLength(len(text)) }

func (f file) checkLength(length int) error {
	if reason := f.readOnly(); reason != "" {
		return errors.New(reason)
	}
	return f.checkSize(length)
}

func (f file) checkSize(length int) error {
	size := length - len(f.text())
	for _, value := range f.configMap.Data {
		size += len(value)
	}
	for _, value := range f.configMap.BinaryData {
		size += len(value)
	}
	if size > corev1.MaxSecretSize {
		return fmt.Errorf("%s: the ConfigMap would hold %d bytes, and Kubernetes allows %d; "+
			"remove what is stale, or give some clusters a zone of their own",
			f, size, corev1.MaxSecretSize)
	}
	return nil
}

// getConfigMap returns an empty one, with no resourceVersion, if there is none.
func (p *Provider) getConfigMap(ctx context.Context, name string) (*corev1.ConfigMap, error) {
	found, err := p.configMaps.Get(ctx, name)
	if apierrors.IsNotFound(err) {
		return p.noConfigMap(name), nil
	}
	// Only an absent one may lack its version, and a proxy's empty reply must not pass for that.
	if err == nil && found.ResourceVersion == "" {
		return nil, fmt.Errorf("the reply about the ConfigMap %s/%s is not an API server's", p.opts.Namespace, name)
	}
	return found, readError(err)
}

func (p *Provider) noConfigMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: p.opts.Namespace, Name: name}}
}

// write sets a file, or with nil removes it, unless its ConfigMap has changed since it was read.
func (p *Provider) write(ctx context.Context, f file, text *string) error {
	switch {
	case text != nil:
		return p.writeFiles(ctx, f.configMap, map[string]string{f.key: *text})
	case !f.exists():
		return nil
	}
	return p.removeFiles(ctx, f.configMap, []string{f.key})
}

// removeFiles removes some of a ConfigMap's keys in one step, unless it has changed since it was read.
// One that dnsctl created goes with its last file.
func (p *Provider) removeFiles(ctx context.Context, configMap *corev1.ConfigMap, keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	if configMap.Labels[managedBy] == manager && len(configMap.Data)+len(configMap.BinaryData) == len(keys) {
		unchanged := &metav1.Preconditions{ResourceVersion: &configMap.ResourceVersion}
		return writeError(p.configMaps.Delete(ctx, configMap.Name, metav1.DeleteOptions{Preconditions: unchanged}))
	}
	removals := map[string]any{}
	for _, key := range keys {
		removals[key] = nil
	}
	_, err := p.patch(ctx, configMap, removals)
	return writeError(err)
}

// writeFiles sets some keys in one step, unless the ConfigMap has changed since it was read.
func (p *Provider) writeFiles(ctx context.Context, configMap *corev1.ConfigMap, texts map[string]string) (err error) {
	if len(texts) == 0 {
		return nil
	}
	first, growth := file{configMap, slices.Min(slices.Collect(maps.Keys(texts)))}, 0
	for key, text := range texts {
		growth += len(text) - len(configMap.Data[key])
	}
	if err := first.checkLength(len(first.text()) + growth); err != nil {
		return err
	}
	var written *corev1.ConfigMap
	if configMap.ResourceVersion == "" {
		written, err = p.configMaps.Create(ctx, &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Name: configMap.Name, Labels: map[string]string{managedBy: manager}},
			Data:       texts,
		})
	} else {
		written, err = p.patch(ctx, configMap, texts)
	}
	// In a ConfigMap of many zones, another one's write is likely to follow.
	if err == nil && len(written.Data) > 2 && written.ResourceVersion != "" {
		p.recent.keep(written)
	} else {
		p.recent.take(configMap.Name)
	}
	return writeError(err)
}

func (p *Provider) patch(ctx context.Context, configMap *corev1.ConfigMap, data any) (*corev1.ConfigMap, error) {
	return p.configMaps.Patch(ctx, configMap.Name, types.MergePatchType, map[string]any{
		"metadata": map[string]string{"resourceVersion": configMap.ResourceVersion},
		"data":     data,
	})
}

func readError(err error) error {
	if failure, ok := errors.AsType[*kubeclient.Error](err); ok && failure.Code == http.StatusForbidden {
		action := failure.Right.String()
		return &dnsprovider.DeniedError{Action: action, Detail: strings.TrimPrefix(failure.Error(), action+": ")}
	}
	return err
}

// noVerdictError is a write that neither a success nor a refusal came back for. Only the request's
// delivery.Tracker knows whether it was sent at all.
type noVerdictError struct{ error }

func (e noVerdictError) Unwrap() error { return e.error }

func writeError(err error) error {
	switch code := kubeclient.Code(err); {
	case err == nil:
		return nil
	case code == http.StatusConflict || code == http.StatusNotFound:
		return fmt.Errorf("%w: %w", dnsprovider.ErrConflict, err)
	case code == 0 || code >= http.StatusInternalServerError:
		return noVerdictError{err}
	}
	return readError(err)
}

// onLostRace has many tries, since all runs write to one Corefile and one workload, and each round has
// only one winner. A run may have to let every other go first.
var onLostRace = retry.Policy{Tries: 50, FirstPause: 50 * time.Millisecond, LongestPause: 4 * time.Second}

// retryOnConflict repeats a step, which must read before it writes, while it loses races or replies.
func retryOnConflict(ctx context.Context, step func() error) error {
	lostReplies := 0
	return onLostRace.Do(ctx, func() (again bool, err error) {
		err = step()
		if _, noVerdict := errors.AsType[noVerdictError](err); noVerdict {
			lostReplies++
			return lostReplies < retry.OnConflict.Tries, err
		}
		return errors.Is(err, dnsprovider.ErrConflict), err
	})
}
