package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/dnsctl/dnsctl/internal/service/kubeclient"
	"github.com/dnsctl/dnsctl/internal/util/cancellable"
	"github.com/dnsctl/dnsctl/pkg/clusterdomain"
)

const resolvConfSource = "resolv-conf"

func sourceNames() []string { return []string{resolvConfSource, "corefile", "kube-dns", "kubelet"} }

// discoveryFlags say which cluster to ask, and how.
type discoveryFlags struct {
	kubeconfig, context string
	sources             []string
	readOnly            bool
	resolvConf          string
	dnsNamespace        string
	probe               clusterdomain.ProbeOptions
	flags               *pflag.FlagSet
}

func addDiscoveryFlags(to *pflag.FlagSet, readOnly bool) *discoveryFlags {
	f := &discoveryFlags{flags: pflag.NewFlagSet("discovery", pflag.ContinueOnError)}
	f.flags.StringVar(&f.kubeconfig, "kubeconfig", "", "the cluster's kubeconfig `file`, as in kubectl")
	f.flags.StringVar(&f.context, "context", "", "`name` of the kubeconfig's context")
	f.flags.StringSliceVar(&f.sources, "sources", sourceNames(), "`names` of the sources to ask, in order")
	f.flags.BoolVar(&f.readOnly, "read-only", readOnly, "create no probe pod")
	f.flags.StringVar(&f.resolvConf, "resolv-conf", "", "a pod's resolv.conf `file`, to read in place of starting a probe pod")
	f.flags.StringVar(&f.dnsNamespace, "dns-namespace", "kube-system", "`namespace` in which the cluster's DNS runs")
	f.flags.StringVar(&f.probe.Image, "probe-image", clusterdomain.DefaultProbeImage, "the probe pod's `image`, which must have cat")
	f.flags.StringVar(&f.probe.Namespace, "probe-namespace", "default", "the probe pod's `namespace`")
	f.flags.DurationVar(&f.probe.Timeout, "probe-timeout", clusterdomain.DefaultProbeTimeout, "how long to wait for the probe pod")
	to.AddFlagSet(f.flags)
	return f
}

// names checks the flags, and returns the sources to ask.
func (f *discoveryFlags) names() ([]string, error) {
	for _, flag := range []string{"dns-namespace", "probe-namespace"} {
		if value := f.flags.Lookup(flag).Value.String(); len(validation.IsDNS1123Label(value)) > 0 {
			return nil, fmt.Errorf("--%s: %q is not the name of a namespace", flag, value)
		}
	}
	if f.probe.Timeout <= 0 {
		return nil, errors.New("--probe-timeout must be more than 0")
	}
	var names []string
	for _, name := range f.sources {
		name = strings.ToLower(strings.TrimSpace(name))
		if !slices.Contains(sourceNames(), name) {
			return nil, fmt.Errorf("--sources: there is no source %q; the sources are %s", name, strings.Join(sourceNames(), ", "))
		}
		needsPod := name == resolvConfSource && f.resolvConf == ""
		if !slices.Contains(names, name) && (!needsPod || !f.readOnly) {
			names = append(names, name)
		}
	}
	switch {
	case len(f.sources) == 0:
		return nil, fmt.Errorf("--sources is empty; the sources are %s", strings.Join(sourceNames(), ", "))
	case len(names) == 0:
		return nil, errors.New("resolv-conf is the only source, and it needs a probe pod; give --read-only=false, or --resolv-conf FILE")
	case f.resolvConf != "" && !slices.Contains(names, resolvConfSource):
		return nil, errors.New("--resolv-conf is given, but --sources leaves out resolv-conf")
	}
	return names, nil
}

func (f *discoveryFlags) connect(ctx context.Context) (*clusterdomain.Cluster, error) {
	return cancellable.Run(ctx, func() (*clusterdomain.Cluster, error) {
		config, err := kubeclient.Config(f.kubeconfig, f.context)
		if err != nil {
			return nil, err
		}
		return clusterdomain.New(config, f.dnsNamespace)
	})
}

// source returns one of sourceNames. A file can be read with no cluster; the others fail with noCluster.
func (f *discoveryFlags) source(name string, cluster *clusterdomain.Cluster, noCluster error) clusterdomain.Source {
	source := clusterdomain.Source{Name: name}
	switch {
	case name == resolvConfSource && f.resolvConf != "":
		source.Find = func(ctx context.Context) (clusterdomain.Answer, error) {
			find := clusterdomain.ResolvConf(f.resolvConf).Find
			return cancellable.Run(ctx, func() (clusterdomain.Answer, error) { return find(ctx) })
		}
	case noCluster != nil:
		source.Find = func(context.Context) (clusterdomain.Answer, error) { return clusterdomain.Answer{}, noCluster }
	default:
		all := []clusterdomain.Source{cluster.Probe(f.probe), cluster.Corefile(), cluster.KubeDNS(), cluster.Kubelet()}
		source = all[slices.IndexFunc(all, func(s clusterdomain.Source) bool { return s.Name == name })]
	}
	return source
}
