package awscloud

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/cloud"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/model"
)

// byTags looks at every kind, also after it has found one, since a second would make the first a guess.
func (f *Finder) byTags(ctx context.Context, spec cluster.Spec, target model.Target) (cloud.LoadBalancer, error) {
	tags := target.DescribeTags()
	cfg, err := f.configFor(ctx, cmp.Or(target.Region, spec.AWSRegion()))
	if err != nil {
		return cloud.LoadBalancer{}, fmt.Errorf("looking for the load balancer tagged %s: %w", tags, err)
	}
	others, classic := catalog{region: cfg.Region}, catalog{region: cfg.Region, classic: true}
	isMeant := func(b balancer) bool { return b.hasTags(target) && !b.isAnothersRouter(spec, target) }
	var found []balancer
	for _, kind := range []kind{{catalog: others}, {catalog: others, application: true}, {catalog: classic}} {
		balancers, err := f.withTags(ctx, kind)
		if err != nil {
			return cloud.LoadBalancer{}, fmt.Errorf("looking for the load balancer tagged %s: %w", tags, err)
		}
		found = append(found, lists.Filter(balancers, isMeant)...)
	}

	switch len(found) {
	case 0:
		return cloud.LoadBalancer{}, &cloud.NotFoundError{
			Message: fmt.Sprintf("no load balancer in %s is tagged %s", cfg.Region, tags),
			Fix:     "apply again once it exists; if it is in another account, name that in spec.cloud",
		}
	case 1:
		return found[0].LoadBalancer, nil
	}
	hosts := lists.SortedSet(lists.Map(found, func(b balancer) string { return b.DNSName }))
	return cloud.LoadBalancer{}, fmt.Errorf("several load balancers in %s are tagged %s: %s; add a tag that only one of them has",
		cfg.Region, tags, strings.Join(hosts, ", "))
}

func (b balancer) hasTags(target model.Target) bool {
	for _, key := range target.TagKeys {
		if _, isTagged := b.tags[key]; !isTagged {
			return false
		}
	}
	for key, value := range target.Tags {
		if actual, isTagged := b.tags[key]; !isTagged || actual != value {
			return false
		}
	}
	return true
}

// isAnothersRouter tells OpenShift clusters' ingress load balancers apart. All of them have the same
// service name, and each also has a tag with its cluster's infrastructure id.
func (b balancer) isAnothersRouter(spec cluster.Spec, target model.Target) bool {
	if spec.Installer.Kind != cluster.OpenShift || len(target.Tags) > 1 || target.Tags["kubernetes.io/service-name"] == "" {
		return false
	}
	for key := range b.tags {
		if id, isClusters := strings.CutPrefix(key, "kubernetes.io/cluster/"); isClusters && !isInfrastructureID(id, spec.Installer.Name) {
			return true
		}
	}
	return false
}

var separators = regexp.MustCompile(`[^a-z0-9]+`)

// isInfrastructureID reports whether openshift-install can have made this id of the cluster's short
// name. It takes the name's start, and adds a hyphen and five random characters.
func isInfrastructureID(id, name string) bool {
	const kept, random = 21, 5
	name = separators.ReplaceAllString(name, "-")
	suffix, hasName := strings.CutPrefix(id, strings.TrimRight(name[:min(len(name), kept)], "-")+"-")
	return hasName && len(suffix) == random
}
