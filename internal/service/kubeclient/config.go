// Package kubeclient reaches core/v1 and apps/v1 objects without client-go's clientset, whose scheme
// of every API group would be most of the binary and of its start-up time.
package kubeclient

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // The one auth-provider that kubectl still has.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
)

// requestTimeout bounds each request, where the caller's configuration doesn't.
const requestTimeout = 20 * time.Second

// silenceKlog keeps client-go's log off stderr. klog's logger may not be set while it is in use.
var silenceKlog = sync.OnceFunc(func() { klog.SetLogger(klog.Logger{}) })

// Config finds the cluster as kubectl does: in the file kubeconfig, or else in those that
// KUBECONFIG lists, or else in ~/.kube/config, or else the one in which this pod runs. An empty
// context is the current one. It is for commands, since it silences klog for the whole process.
func Config(kubeconfig, context string) (*rest.Config, error) {
	silenceKlog()
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	// Migration would write to the user's home directory.
	rules.ExplicitPath, rules.MigrationRules = kubeconfig, nil
	// With no defaults among the overrides, there is no falling back to localhost:8080.
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: context})
	config, err := loader.ClientConfig()
	if err != nil {
		return nil, explainConfig(loader, rules.GetLoadingPrecedence(), context, err)
	}
	config.Timeout, config.UserAgent = requestTimeout, "dnsctl"
	config.WarningHandler = rest.NoWarnings{}
	config.RateLimiter = newPacer()
	return config, nil
}

func explainConfig(loader clientcmd.ClientConfig, paths []string, context string, err error) error {
	where := strings.Join(paths, ", ")
	exists := func(path string) bool {
		_, err := os.Stat(path)
		return !errors.Is(err, fs.ErrNotExist)
	}
	if !slices.ContainsFunc(paths, exists) && (clientcmd.IsEmptyConfig(err) || errors.Is(err, fs.ErrNotExist) || context != "") {
		return fmt.Errorf("no kubeconfig: there is no file %s; set KUBECONFIG to the cluster's kubeconfig file", where)
	}
	raw, loadErr := loader.RawConfig()
	if loadErr != nil {
		return fmt.Errorf("reading the kubeconfig: %w", loadErr)
	}
	context = cmp.Or(context, raw.CurrentContext)
	contexts := strings.Join(slices.Sorted(maps.Keys(raw.Contexts)), ", ")
	switch chosen := raw.Contexts[context]; {
	case len(raw.Contexts) == 0:
		return fmt.Errorf("no kubeconfig: %s defines no context; set KUBECONFIG to the cluster's kubeconfig file", where)
	case context == "":
		return fmt.Errorf("the kubeconfig %s has no current context; choose one of %s with kubectl config use-context", where, contexts)
	case chosen == nil:
		return fmt.Errorf("the kubeconfig %s has no context %q; it has %s", where, context, contexts)
	case clientcmd.IsEmptyConfig(err):
		return fmt.Errorf("the kubeconfig %s gives no server for the cluster %q of context %q", where, chosen.Cluster, context)
	}
	return fmt.Errorf("the kubeconfig %s: %w", where, err)
}
