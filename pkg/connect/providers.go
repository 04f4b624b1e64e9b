package connect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sync"

	"github.com/dnsctl/dnsctl/internal/service/awsconfig"
	"github.com/dnsctl/dnsctl/internal/service/kubeclient"
	"github.com/dnsctl/dnsctl/internal/service/providerurl"
	"github.com/dnsctl/dnsctl/internal/util/memo"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/clouddns"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/coredns/etcd"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/coredns/kubernetes"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/coredns/zonefile"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/rfc2136"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/route53"
)

// providerPool opens each provider once. Its zero value is ready.
type providerPool struct {
	opened memo.Map[providerKey, dnsprovider.Provider]
	// roles are shared with the clouds.
	roles awsconfig.Roles

	// opening is held for reading while a provider is opened, so that close waits for it.
	opening sync.RWMutex
	closed  bool

	mu      sync.Mutex
	closers []io.Closer
}

type providerKey struct{ url, defaultRegion string }

// get fails for a URL that may not be used. A provider that cannot be opened is returned as one that
// fails when it is used.
func (p *providerPool) get(ctx context.Context, given givenURL, where cluster.Cloud) (dnsprovider.Provider, error) {
	if given.err != nil {
		return nil, given.err
	}
	p.opening.RLock()
	defer p.opening.RUnlock()
	if p.closed {
		return nil, ErrClosed
	}

	key := providerKey{url: fmt.Sprint(given.url), defaultRegion: partitionRegion(given.url, where)}
	return p.opened.Get(key, func() (dnsprovider.Provider, error) {
		provider, err := open(p.roles.Share(ctx), given.url, key.defaultRegion)
		if err != nil {
			return &unopened{traits: traitsOf(given.url), err: fmt.Errorf("%s: %w", given.source, err)}, nil
		}
		if closer, ok := provider.(io.Closer); ok {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.closers = append(p.closers, closer)
		}
		return provider, nil
	})
}

func (p *providerPool) close() error {
	p.opening.Lock()
	defer p.opening.Unlock()
	var errs []error
	for _, closer := range p.closers {
		errs = append(errs, closer.Close())
	}
	p.closed, p.closers = true, nil
	return errors.Join(errs...)
}

// commercialRegion matches the regions of AWS's main partition, which all share one Route 53.
var commercialRegion = regexp.MustCompile(`^(af|ap|ca|eu|il|me|mx|sa|us)-[a-z]+-\d+$`)

// partitionRegion returns the cluster's region if that has a Route 53 of its own, as GovCloud and China do.
func partitionRegion(url providerurl.URL, where cluster.Cloud) string {
	if url.Scheme == providerurl.Route53 && where.Name == "aws" && !commercialRegion.MatchString(where.Region) {
		return where.Region
	}
	return ""
}

func open(ctx context.Context, url providerurl.URL, defaultRegion string) (dnsprovider.Provider, error) {
	option := url.Options
	switch url.Scheme {
	case providerurl.Route53:
		return route53.New(ctx, route53.Options{
			Profile: option["profile"], Role: option["role"], ExternalID: option["externalID"],
			Region: option["region"], DefaultRegion: defaultRegion,
		})
	case providerurl.CloudDNS:
		return clouddns.New(ctx, clouddns.Options{Project: url.Place, Endpoint: option["endpoint"]})
	case providerurl.CoreDNSEtcd:
		return etcd.New(ctx, etcd.Options(url.Etcd))
	case providerurl.CoreDNSK8s:
		config, err := kubeclient.Config("", option["context"])
		if err != nil {
			return nil, err
		}
		return kubernetes.New(config, kubernetes.Options{
			Namespace: url.Namespace, ConfigMap: url.ConfigMap, Key: option["key"], Workload: option["workload"],
			MountDir: option["mountDir"], Port: url.Port, Plugins: url.Plugins,
		})
	case providerurl.RFC2136:
		return rfc2136.New(rfc2136.Options{Server: url.Server, KeyFile: option["keyFile"]})
	case providerurl.CoreDNSFile:
		return zonefile.New(zonefile.Options{Dir: url.Place, MountDir: option["mountDir"], Port: url.Port, Plugins: url.Plugins})
	}
	return nil, fmt.Errorf("no provider has the scheme %s", url.Scheme)
}

// traitsOf tells what a provider can hold without opening it.
func traitsOf(url providerurl.URL) dnsprovider.Traits {
	kinds := []dnsprovider.Provider{
		&route53.Provider{}, &clouddns.Provider{}, &zonefile.Provider{}, &etcd.Provider{}, &kubernetes.Provider{}, &rfc2136.Provider{},
	}
	for _, provider := range kinds {
		if traits := provider.Traits(); traits.Name == url.Scheme {
			return traits
		}
	}
	return dnsprovider.Traits{}
}
