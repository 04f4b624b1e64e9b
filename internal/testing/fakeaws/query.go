package fakeaws

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// LoadBalancer is a Classic, an application or a network load balancer.
type LoadBalancer struct {
	Name, DNSName, AliasZoneID string
	Region, Account            string
	Classic, Application       bool
	Tags                       map[string]string
}

// VPC is a network.
type VPC struct {
	ID, Region, Account string
	Tags                map[string]string
}

// Role is what AssumeRole gives: the credentials of an account.
type Role struct {
	Account, ExternalID string
	// MFADevice, if not empty, must come with one of the MFACodes. Each of those is taken once.
	MFADevice string
	MFACodes  []string
}

// AddLoadBalancer creates a load balancer.
func (s *Server) AddLoadBalancer(balancer LoadBalancer) {
	s.locked(func() { s.balancers = append(s.balancers, balancer) })
}

// DeleteLoadBalancer removes a load balancer.
func (s *Server) DeleteLoadBalancer(name string) {
	s.locked(func() {
		s.balancers = slices.DeleteFunc(s.balancers, func(b LoadBalancer) bool { return b.Name == name })
	})
}

// AddVPC creates a VPC.
func (s *Server) AddVPC(vpc VPC) {
	s.locked(func() { s.vpcs = append(s.vpcs, vpc) })
}

// AddRole creates a role that anyone with its external ID may assume.
func (s *Server) AddRole(arn string, role Role) {
	s.locked(func() { s.roles[arn] = role })
}

// routeQuery serves the APIs that take a form with an Action.
func (s *Server) routeQuery(req *request) (string, handler) {
	req.Form, _ = url.ParseQuery(string(req.body)) // An unreadable form has no action.
	action := req.Form.Get("Action")
	return action, map[string]handler{
		"DescribeLoadBalancers": s.describeBalancers,
		"DescribeTags":          s.describeTags,
		"DescribeVpcs":          s.describeVPCs,
		"AssumeRole":            s.assumeRole,
	}[action]
}

func isClassic(req request) bool { return req.Form.Get("Version") == "2012-06-01" }

func (s *Server) balancersFor(req request) []LoadBalancer {
	return lists.Filter(s.balancers, func(b LoadBalancer) bool {
		return b.Classic == isClassic(req) && b.Region == req.Region && visibleTo(b.Account, req.Account)
	})
}

func (b LoadBalancer) arn() string {
	return fmt.Sprintf("arn:aws:elasticloadbalancing:%s:111111111111:loadbalancer/net/%s", b.Region, b.Name)
}

func (s *Server) describeBalancers(req request) (any, *failure) {
	type balancerXML struct {
		LoadBalancerName, DNSName string
		ARN                       string `xml:"LoadBalancerArn,omitempty"`
		Type                      string `xml:",omitempty"`
		ClassicZone               string `xml:"CanonicalHostedZoneNameID,omitempty"`
		Zone                      string `xml:"CanonicalHostedZoneId,omitempty"`
	}
	var page struct {
		Classic []balancerXML `xml:"DescribeLoadBalancersResult>LoadBalancerDescriptions>member"`
		Others  []balancerXML `xml:"DescribeLoadBalancersResult>LoadBalancers>member"`
		Next    string        `xml:"DescribeLoadBalancersResult>NextMarker,omitempty"`
	}
	size, err := strconv.Atoi(req.Form.Get("PageSize"))
	if err != nil {
		size = 400
	}
	if size < 1 || size > 400 {
		return nil, badRequest("ValidationError", "PageSize must be from 1 to 400")
	}
	balancers := s.balancersFor(req)
	start, _ := strconv.Atoi(req.Form.Get("Marker"))
	if start+size < len(balancers) {
		page.Next = strconv.Itoa(start + size)
	}
	for _, b := range balancers[min(start, len(balancers)):min(start+size, len(balancers))] {
		if b.Classic {
			page.Classic = append(page.Classic, balancerXML{LoadBalancerName: b.Name, DNSName: b.DNSName, ClassicZone: b.AliasZoneID})
		} else {
			kind := "network"
			if b.Application {
				kind = "application"
			}
			page.Others = append(page.Others,
				balancerXML{LoadBalancerName: b.Name, DNSName: b.DNSName, ARN: b.arn(), Type: kind, Zone: b.AliasZoneID})
		}
	}
	return page, nil
}

func members(form url.Values, format string) []string {
	var values []string
	for i := 1; form.Has(fmt.Sprintf(format, i)); i++ {
		values = append(values, form.Get(fmt.Sprintf(format, i)))
	}
	return values
}

func (s *Server) describeTags(req request) (any, *failure) {
	type tagXML struct{ Key, Value string }
	type descriptionXML struct {
		Name string   `xml:"LoadBalancerName,omitempty"`
		ARN  string   `xml:"ResourceArn,omitempty"`
		Tags []tagXML `xml:"Tags>member"`
	}
	var reply struct {
		Descriptions []descriptionXML `xml:"DescribeTagsResult>TagDescriptions>member"`
	}
	ids := append(members(req.Form, "LoadBalancerNames.member.%d"), members(req.Form, "ResourceArns.member.%d")...)
	if len(ids) < 1 || len(ids) > 20 {
		return nil, badRequest("ValidationError", "DescribeTags takes 1 to 20 load balancers")
	}
	balancers := s.balancersFor(req)
	for _, id := range ids {
		i := slices.IndexFunc(balancers, func(b LoadBalancer) bool { return b.Classic && b.Name == id || !b.Classic && b.arn() == id })
		if i < 0 {
			return nil, badRequest("LoadBalancerNotFound", "There is no load balancer %s", id)
		}
		description := descriptionXML{ARN: id}
		if isClassic(req) {
			description = descriptionXML{Name: id}
		}
		for key, value := range balancers[i].Tags {
			description.Tags = append(description.Tags, tagXML{key, value})
		}
		reply.Descriptions = append(reply.Descriptions, description)
	}
	return reply, nil
}

func (s *Server) describeVPCs(req request) (any, *failure) {
	type itemXML struct {
		ID string `xml:"vpcId"`
	}
	var reply struct {
		Items []itemXML `xml:"vpcSet>item"`
	}
	for _, vpc := range s.vpcs {
		tags := map[string]string{}
		for key, value := range vpc.Tags {
			tags["tag:"+key] = value
		}
		matches := vpc.Region == req.Region && visibleTo(vpc.Account, req.Account)
		for i, name := range members(req.Form, "Filter.%d.Name") {
			matches = matches && slices.Contains(members(req.Form, fmt.Sprintf("Filter.%d.Value.%%d", i+1)), tags[name])
		}
		if matches {
			reply.Items = append(reply.Items, itemXML{vpc.ID})
		}
	}
	return reply, nil
}

func (s *Server) assumeRole(req request) (any, *failure) {
	role, exists := s.roles[req.Form.Get("RoleArn")]
	if !exists || role.ExternalID != req.Form.Get("ExternalId") {
		return nil, refusalFor(Deny, req.Call)
	}
	if role.MFADevice != "" {
		at := slices.Index(role.MFACodes, req.Form.Get("TokenCode"))
		if at < 0 || role.MFADevice != req.Form.Get("SerialNumber") {
			return nil, &failure{http.StatusForbidden, "AccessDenied", "MultiFactorAuthentication failed: the code is not valid."}
		}
		role.MFACodes = role.MFACodes[at+1:]
		s.roles[req.Form.Get("RoleArn")] = role
	}
	type credentialsXML struct {
		AccessKeyID                   string `xml:"AccessKeyId"`
		SecretAccessKey, SessionToken string
		Expiration                    time.Time
	}
	return struct {
		Credentials credentialsXML `xml:"AssumeRoleResult>Credentials"`
	}{credentialsXML{role.Account, "dummy-secret", "dummy-token", time.Now().Add(time.Hour).UTC()}}, nil
}
