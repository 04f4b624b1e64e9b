package awscloud

import (
	"cmp"
	"context"
	"fmt"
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
	var found []balancer
	for _, kind := range []kind{{catalog: others}, {catalog: others, application: true}, {catalog: classic}} {
		balancers, err := f.withTags(ctx, kind)
		if err != nil {
			return cloud.LoadBalancer{}, fmt.Errorf("looking for the load balancer tagged %s: %w", tags, err)
		}
		found = append(found, lists.Filter(balancers, func(b balancer) bool { return b.hasTags(target.Tags) })...)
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

func (b balancer) hasTags(wanted map[string]string) bool {
	for key, value := range wanted {
		if actual, isTagged := b.tags[key]; !isTagged || actual != value {
			return false
		}
	}
	return true
}
