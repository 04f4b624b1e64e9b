package fakegcp

import (
	"maps"
	"net/http"
	"slices"
	"strings"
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

// AggregatedRuleList is a page of a project's rules, by scope.
type AggregatedRuleList struct {
	Kind  string                 `json:"kind"`
	Items map[string]ScopedRules `json:"items"`
	Next  string                 `json:"nextPageToken,omitempty"`
}

// ScopedRules are those of one region. A region that has none is listed too.
type ScopedRules struct {
	Rules []ForwardingRule `json:"forwardingRules,omitempty"`
}

func (s *Server) listAllRules(r *http.Request) (any, *failure) {
	list := AggregatedRuleList{Kind: "compute#forwardingRuleAggregatedList", Items: map[string]ScopedRules{"global": {}}}
	var places []string
	places, list.Next = paged(s, r, slices.Sorted(maps.Keys(s.rules)))
	for _, place := range places {
		if region, isInProject := strings.CutPrefix(place, r.PathValue("project")+"/"); isInProject {
			list.Items["regions/"+region] = ScopedRules{s.rules[place]}
		}
	}
	return list, nil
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
		{"compute.forwardingRules.aggregatedList", "GET", project + "/aggregated/forwardingRules", []string{"pageToken"}, s.listAllRules},
		{"compute.networks.get", "GET", project + "/global/networks/{network}", nil, func(r *http.Request) (any, *failure) {
			if !slices.Contains(s.networks, r.PathValue("project")+"/"+r.PathValue("network")) {
				return nil, notFound(r.URL.Path)
			}
			return map[string]any{"kind": "compute#network", "name": r.PathValue("network")}, nil
		}},
	}
}
