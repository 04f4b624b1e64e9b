package fakegcp

import (
	"net/http"
	"slices"
)

// ForwardingRule is the front of a load balancer.
type ForwardingRule struct {
	Name    string            `json:"name"`
	Address string            `json:"IPAddress"`
	Scheme  string            `json:"loadBalancingScheme"`
	Labels  map[string]string `json:"labels,omitempty"`
}

// RuleList is a page of rules.
type RuleList struct {
	Kind  string           `json:"kind"`
	Items []ForwardingRule `json:"items,omitempty"`
	Next  string           `json:"nextPageToken,omitempty"`
}

// AddForwardingRule creates a regional rule.
func (s *Server) AddForwardingRule(project, region string, rule ForwardingRule) {
	s.locked(func() { s.rules[project+"/"+region] = append(s.rules[project+"/"+region], rule) })
}

// AddNetwork creates a VPC network.
func (s *Server) AddNetwork(project, name string) {
	s.locked(func() { s.networks = append(s.networks, project+"/"+name) })
}

func (s *Server) computeRoutes() []Route {
	const project = "compute/v1/projects/{project}"
	const rules = project + "/regions/{region}/forwardingRules"
	return []Route{
		{"compute.forwardingRules.list", "GET", rules, []string{"pageToken"}, func(r *http.Request) (any, *failure) {
			items, next := paged(s, r, s.rules[r.PathValue("project")+"/"+r.PathValue("region")])
			return RuleList{"compute#forwardingRuleList", items, next}, nil
		}},
		{"compute.networks.get", "GET", project + "/global/networks/{network}", nil, func(r *http.Request) (any, *failure) {
			if !slices.Contains(s.networks, r.PathValue("project")+"/"+r.PathValue("network")) {
				return nil, notFound(r.URL.Path)
			}
			return map[string]any{"kind": "compute#network", "name": r.PathValue("network")}, nil
		}},
	}
}
