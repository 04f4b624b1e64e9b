package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/dnsctl/dnsctl/internal/service/kubeclient"
	"github.com/dnsctl/dnsctl/internal/service/providerurl"
	"github.com/dnsctl/dnsctl/internal/util/memo"
	"github.com/dnsctl/dnsctl/pkg/cloud"
	"github.com/dnsctl/dnsctl/pkg/cloud/awscloud"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/clouddns"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/coredns/etcd"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/coredns/kubernetes"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/coredns/zonefile"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/route53"
)

const providerVariable = "DNSCTL_PROVIDER"

func addProviderFlag(cmd *cobra.Command, url *string) {
	cmd.Flags().StringVar(url, "provider", "", "`URL` of the DNS provider, such as route53 or coredns+file://DIR (or $"+providerVariable+")")
}

// givenURL is a provider's URL and where it came from.
type givenURL struct {
	text, source string
	fromSpec     bool
}

func flagOrEnvironment(flag string) givenURL {
	if flag != "" {
		return givenURL{text: flag, source: "--provider"}
	}
	return givenURL{text: os.Getenv(providerVariable), source: providerVariable}
}

func (g givenURL) parse() (providerurl.URL, error) {
	url, err := providerurl.Parse(g.text)
	if err == nil && g.fromSpec && url.Options["endpoint"] != "" {
		err = errors.New("endpoint is taken only from a flag or the environment, since it says where credentials are sent")
	}
	if err != nil {
		return url, fmt.Errorf("%s: %w", g.source, err)
	}
	return url, nil
}

// saved returns the URL for a saved plan. One with an endpoint has to be given again.
func (g givenURL) saved() string {
	if url, err := g.parse(); err != nil || url.Options["endpoint"] != "" {
		return ""
	}
	return g.text
}

// services opens each provider and cloud once, so that the clusters of a run share requests.
type services struct {
	providers memo.Map[providerKey, dnsprovider.Provider]
	aws       awscloud.Finder
	gce       memo.Map[string, cloud.Finder]
}

type providerKey struct{ url, defaultRegion string }

// commercialRegion matches the regions of AWS's main partition, which all share one Route 53.
var commercialRegion = regexp.MustCompile(`^(af|ap|ca|eu|il|me|mx|sa|us)-[a-z]+-\d+$`)

func (s *services) provider(ctx context.Context, given givenURL, where cluster.Cloud) (dnsprovider.Provider, error) {
	if given.text == "" {
		return nil, fmt.Errorf("no DNS provider: give --provider, spec.provider or %s as one of %s", providerVariable, providerurl.Forms())
	}
	url, err := given.parse()
	if err != nil {
		return nil, err
	}
	key := providerKey{url: fmt.Sprint(url)}
	if url.Scheme == providerurl.Route53 && where.Name == "aws" && !commercialRegion.MatchString(where.Region) {
		key.defaultRegion = where.Region
	}
	return s.providers.Get(key, func() (dnsprovider.Provider, error) {
		provider, err := open(ctx, url, key.defaultRegion)
		if err == nil {
			return provider, nil
		}
		traits, _ := traitsOf(given)
		return &unopened{traits, fmt.Errorf("%s: %w", given.source, err)}, nil
	})
}

func open(ctx context.Context, url providerurl.URL, defaultRegion string) (dnsprovider.Provider, error) {
	switch option := url.Options; url.Scheme {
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
	default:
		return zonefile.New(zonefile.Options{Dir: url.Place, MountDir: option["mountDir"], Port: url.Port, Plugins: url.Plugins})
	}
}

// traitsOf tells what a provider can hold without opening it.
func traitsOf(given givenURL) (dnsprovider.Traits, error) {
	if given.text == "" {
		return dnsprovider.Traits{}, nil
	}
	url, err := given.parse()
	for _, provider := range []dnsprovider.Provider{&route53.Provider{}, &clouddns.Provider{}, &zonefile.Provider{}, &etcd.Provider{}, &kubernetes.Provider{}} {
		if traits := provider.Traits(); traits.Name == url.Scheme {
			return traits, err
		}
	}
	return dnsprovider.Traits{}, err
}
