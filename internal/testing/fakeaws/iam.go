package fakeaws

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// identity is the policies of one access key.
type identity struct {
	statements []statement
	// used has the statements' actions that have allowed a request.
	used []string
}

// SetPolicies leaves an access key only the rights that these IAM policies give. A key for which it
// was never called may do everything.
func (s *Server) SetPolicies(account string, policies ...string) error {
	limited := &identity{}
	for _, policy := range policies {
		statements, err := parsePolicy(policy)
		if err != nil {
			return fmt.Errorf("%w, in the policy %s", err, policy)
		}
		limited.statements = append(limited.statements, statements...)
	}
	s.locked(func() { s.identities[account] = limited })
	return nil
}

// UnusedActions returns those that a key's policies allow, and that no request has needed since SetPolicies.
func (s *Server) UnusedActions(account string) (unused []string) {
	s.locked(func() {
		limited := s.identities[account]
		for _, granted := range limited.statements {
			unused = append(unused, lists.Filter(granted.Action, func(action string) bool {
				return granted.Effect == "Allow" && !slices.Contains(limited.used, action)
			})...)
		}
	})
	return lists.SortedSet(unused)
}

// authorize comes before any look at what the request names, so a denial does not tell whether that exists.
func (s *Server) authorize(req request) *failure {
	limited := s.identities[req.Account]
	if limited == nil {
		return nil
	}
	for _, asked := range accessesOf(req) {
		patterns := allowedBy(limited.statements, asked)
		if len(patterns) == 0 {
			refusal := refusalFor(Deny, req.Call)
			refusal.message = fmt.Sprintf("User: %s is not authorized to perform: %s on resource: %s",
				req.Account, asked.action, asked.resource)
			return refusal
		}
		limited.used = lists.SortedSet(append(limited.used, patterns...))
	}
	return nil
}

// accessesOf returns all that IAM must allow for a request. An action that has no resources of its
// own is on "*", which no ARN in a policy matches.
func accessesOf(req request) []access {
	own := access{action: req.Action, resource: "*"}
	switch {
	case strings.HasPrefix(req.Action, "s3:"):
		own = s3Access(req)
	case req.Action == "sts:AssumeRole":
		own.resource = req.Form.Get("RoleArn")
	case req.Action == "route53:GetChange":
		own.resource = "arn:aws:route53:::change/" + req.id
	case req.id != "":
		own.resource = "arn:aws:route53:::hostedzone/" + req.id
	}
	switch req.Action {
	case "route53:ChangeResourceRecordSets":
		own.values = conditionValues(req.body)
	case "route53:CreateHostedZone", "route53:AssociateVPCWithHostedZone":
		return []access{own, {action: "ec2:DescribeVpcs", resource: "*"}}
	}
	return []access{own}
}

// conditionValues has names as Route 53 normalises them: lower case, no final dot, and \052 for *.
func conditionValues(body []byte) map[string][]string {
	var input batchXML
	_ = xml.Unmarshal(body, &input) // An unreadable batch is refused next.
	values := map[string][]string{}
	for _, change := range input.Changes {
		values[namesKey] = append(values[namesKey], strings.TrimSuffix(storedName(change.Set.Name), "."))
		values[typesKey] = append(values[typesKey], change.Set.Type)
		values[actionsKey] = append(values[actionsKey], change.Action)
	}
	return values
}
