package cloud_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/dnsctl/dnsctl/internal/testing/fakeaws"
	"github.com/dnsctl/dnsctl/internal/testing/fakegcp"
	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/pkg/cloud"
	"github.com/dnsctl/dnsctl/pkg/cloud/awscloud"
	"github.com/dnsctl/dnsctl/pkg/cloud/gce"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/model"
)

var spec = cluster.Spec{Name: "c1.example.com", Cloud: cluster.Cloud{Project: "apps", Region: "eu-west-1"}}

// lookUp asks for the load balancer of a class, or for the network if class is "".
func lookUp(ctx context.Context, finder cloud.Finder, class string) (err error) {
	if class == "" {
		_, err = finder.Network(ctx, spec)
	} else {
		_, err = finder.LoadBalancer(ctx, spec, model.Target{LoadBalancer: "api", Class: class})
	}
	return err
}

func isAbsence(err error) bool {
	_, ok := errors.AsType[*cloud.NotFoundError](err)
	return ok
}

// checkFault requires that one bad reply is asked for again, and that nothing but bad ones is a failure.
func checkFault(t *testing.T, what string, lookUpAfter func(badReplies int) error) {
	t.Helper()
	if err := lookUpAfter(1); err != nil {
		t.Errorf("%s, once: %v", what, err)
	}
	if err := lookUpAfter(1000); err == nil || isAbsence(err) {
		t.Errorf("%s, every time: got %v, want a failure", what, err)
	}
}

func TestOnAWSABadReplyIsNoAbsence(t *testing.T) {
	server := fakeaws.Start()
	defer server.Close()
	testenv.Setenv(t, server.URL)
	t.Setenv("AWS_MAX_ATTEMPTS", "2")
	tags := map[string]string{"Name": "api." + spec.Name, "KubernetesCluster": spec.Name}
	server.AddLoadBalancer(fakeaws.LoadBalancer{Name: "new", Region: spec.Cloud.Region, Tags: tags})
	server.AddLoadBalancer(fakeaws.LoadBalancer{Name: "old", Region: spec.Cloud.Region, Tags: tags, Classic: true})
	server.AddVPC(fakeaws.VPC{
		ID: "vpc-1", Region: spec.Cloud.Region, Tags: map[string]string{"Name": spec.Name, "KubernetesCluster": spec.Name},
	})

	for _, call := range []struct{ action, class string }{
		{"DescribeLoadBalancers", "Network"}, {"DescribeTags", "Network"},
		{"DescribeLoadBalancers", "Classic"}, {"DescribeTags", "Classic"},
		{"DescribeVpcs", ""},
	} {
		for name, fault := range map[string]fakeaws.Fault{
			"empty": fakeaws.EmptyReply, "no content": fakeaws.NoContent, "page": fakeaws.ProxyPage, "cut off": fakeaws.CutReply,
		} {
			checkFault(t, call.class+" "+call.action+", "+name, func(badReplies int) error {
				faults := make(chan fakeaws.Fault, badReplies)
				for range badReplies {
					faults <- fault
				}
				close(faults)
				server.Intercept(func(made fakeaws.Call) fakeaws.Fault {
					if strings.HasSuffix(made.Action, call.action) {
						return <-faults
					}
					return fakeaws.None
				})
				return lookUp(t.Context(), &awscloud.Finder{}, call.class)
			})
		}
	}
}

func TestOnGCEABadReplyIsNoAbsence(t *testing.T) {
	testenv.Setenv(t, testenv.Closed)
	server := fakegcp.Start()
	defer server.Close()
	// Without sockets, the clock can be one on which the pauses between tries take no time.
	sockets := http.DefaultTransport
	http.DefaultTransport = server
	defer func() { http.DefaultTransport = sockets }()
	newFinder := func() cloud.Finder { return &gce.Finder{Endpoint: server.URL + "/compute/v1/"} }

	synctest.Test(t, func(t *testing.T) {
		for _, class := range []string{"Network", ""} {
			if err := lookUp(t.Context(), newFinder(), class); !isAbsence(err) {
				t.Errorf("before anything exists: %v", err)
			}
		}
		server.AddNetwork("apps", "c1-example-com")
		server.AddForwardingRule("apps", spec.Cloud.Region, fakegcp.ForwardingRule{
			Name: "api-c1", Address: "192.0.2.1", Scheme: "EXTERNAL", Labels: map[string]string{"k8s-io-cluster-name": "c1-example-com"},
		})
		for what, class := range map[string]string{"load balancer": "Network", "network": ""} {
			for name, fault := range map[string]fakegcp.Fault{
				"empty": fakegcp.EmptyReply, "no content": fakegcp.NoContent, "page": fakegcp.ProxyPage,
				"other JSON": fakegcp.ProxyJSON, "page with 404": fakegcp.ProxyNotFound, "cut off": fakegcp.CutReply,
			} {
				checkFault(t, what+", "+name, func(badReplies int) error {
					server.Intercept(func(string) fakegcp.Fault {
						if badReplies--; badReplies >= 0 {
							return fault
						}
						return fakegcp.None
					})
					return lookUp(t.Context(), newFinder(), class)
				})
			}
		}
	})
}
