// Package gce finds a kops cluster's API forwarding rules and network on Google Compute Engine.
//
// It makes its few calls by hand, because the generated Compute client is larger than all of dnsctl.
package gce

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"google.golang.org/api/googleapi"

	"github.com/dnsctl/dnsctl/internal/service/gcpclient"
	"github.com/dnsctl/dnsctl/internal/util/memo"
	"github.com/dnsctl/dnsctl/pkg/cloud"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
)

const clusterLabel = "k8s-io-cluster-name"

// Finder uses the default credentials. It lists each region once and remembers what it saw,
// until Forget. The zero value is ready.
type Finder struct {
	// Endpoint replaces https://compute.googleapis.com/compute/v1/. One that starts with http://
	// gets no credentials.
	Endpoint string

	client memo.Map[struct{}, *http.Client]
	rules  memo.Map[cluster.Cloud, map[string][]forwardingRule]
	// fronts has the addresses of each project's rules.
	fronts memo.Map[string, []netip.Prefix]
}

// Forget implements cloud.Forgetter.
func (f *Finder) Forget() {
	f.rules.Clear()
	f.fronts.Clear()
}

type forwardingRule struct {
	Name    string            `json:"name"`
	Address string            `json:"IPAddress"`
	Scheme  string            `json:"loadBalancingScheme"`
	Labels  map[string]string `json:"labels"`
}

// gceName is a cluster's name as kops writes it in GCE's names and labels.
func gceName(spec cluster.Spec) string { return strings.ReplaceAll(spec.Name, ".", "-") }

// LoadBalancer implements cloud.Finder. An internal load balancer has one rule for each subnet.
func (f *Finder) LoadBalancer(ctx context.Context, spec cluster.Spec, target model.Target) (cloud.LoadBalancer, error) {
	if spec.Cloud.Project == "" || spec.Cloud.Region == "" {
		return cloud.LoadBalancer{}, fmt.Errorf("%s: finding the load balancer needs the spec's project, and a subnet with a region",
			spec.Source)
	}
	rules, err := f.rules.Get(spec.Cloud, func() (map[string][]forwardingRule, error) { return f.listRules(ctx, spec.Cloud) })
	if err != nil {
		return cloud.LoadBalancer{}, fmt.Errorf("looking for the API load balancer: %w", err)
	}
	addresses := map[bool][]netip.Addr{}
	for _, rule := range rules[gceName(spec)] {
		if addr, err := netip.ParseAddr(rule.Address); err == nil && addr.Is4() && strings.HasPrefix(rule.Name, "api-") {
			internal := strings.HasPrefix(rule.Scheme, "INTERNAL")
			addresses[internal] = append(addresses[internal], addr)
		}
	}
	found, kind := addresses[target.Internal], "external"
	if target.Internal {
		kind = "internal"
		// A public load balancer that has no internal twin serves the internal name too.
		if len(found) == 0 && !spec.Kops.LoadBalancer.Internal && !spec.Kops.LoadBalancer.HasInternalTwin {
			found = addresses[false]
		}
	}
	if len(found) == 0 {
		return cloud.LoadBalancer{}, &cloud.NotFoundError{
			Message: fmt.Sprintf("no %s forwarding rule api-... in %s, %s has the label %s=%s",
				kind, spec.Cloud.Project, spec.Cloud.Region, clusterLabel, gceName(spec)),
			Fix: "apply again once it exists, or give its addresses with --api-target",
		}
	}
	return cloud.LoadBalancer{Addresses: found}, nil
}

func (f *Finder) listRules(ctx context.Context, where cluster.Cloud) (map[string][]forwardingRule, error) {
	path := fmt.Sprintf("projects/%s/regions/%s/forwardingRules", url.PathEscape(where.Project), url.PathEscape(where.Region))
	byCluster := map[string][]forwardingRule{}
	for query := ""; ; {
		var page struct {
			Items []forwardingRule `json:"items"`
			Next  string           `json:"nextPageToken"`
		}
		if err := f.get(ctx, "compute.forwardingRules.list", path+query, &page, "items"); err != nil {
			return nil, err
		}
		for _, rule := range page.Items {
			byCluster[rule.Labels[clusterLabel]] = append(byCluster[rule.Labels[clusterLabel]], rule)
		}
		if page.Next == "" {
			return byCluster, nil
		}
		query = "?pageToken=" + url.QueryEscape(page.Next)
	}
}

// Network implements cloud.Finder. kops names the network that it makes after the cluster.
func (f *Finder) Network(ctx context.Context, spec cluster.Spec) (dnsprovider.Network, error) {
	path := fmt.Sprintf("projects/%s/global/networks/%s", url.PathEscape(spec.Cloud.Project), gceName(spec))
	err := f.get(ctx, "compute.networks.get", path, &struct{}{}, "name")
	if gcpclient.Status(err) == http.StatusNotFound {
		err = &cloud.NotFoundError{
			Message: "there is no network " + path, Fix: "run again once it exists, or name it in networkID or spec.zone.networks",
		}
	}
	return dnsprovider.Network{ID: path}, err
}

// get reads a resource or a listing, of which field is the heart.
func (f *Finder) get(ctx context.Context, permission, path string, into any, field string) error {
	endpoint := strings.TrimSuffix(cmp.Or(f.Endpoint, "https://compute.googleapis.com/compute/v1"), "/") + "/"
	client, err := f.client.Get(struct{}{}, func() (*http.Client, error) { return gcpclient.New(ctx, endpoint) })
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, endpoint+path, nil)
	if err != nil {
		return err
	}
	_, err = gcpclient.Call(ctx, permission, gcpclient.Transient, func() (struct{}, error) {
		response, err := client.Do(request)
		if err != nil {
			return struct{}{}, err
		}
		defer response.Body.Close()
		if err := googleapi.CheckResponse(response); err != nil {
			return struct{}{}, err
		}
		return struct{}{}, decode(response.Body, into, field)
	})
	return err
}

// decode fails a reply that has neither the field nor a kind, since it would pass for an empty
// listing. A real one that is empty leaves the field out.
func decode(reply io.Reader, into any, field string) error {
	body, err := io.ReadAll(reply)
	if err != nil {
		return err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(body, &fields); err != nil {
		return err
	}
	if fields[field] == nil && !bytes.HasPrefix(fields["kind"], []byte(`"compute#`)) {
		return gcpclient.ErrNotGoogles
	}
	return json.Unmarshal(body, into)
}
