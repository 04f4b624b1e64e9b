package fakeaws

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The condition keys of a batch of changes. IAM ignores the case of a key.
const (
	namesKey   = "route53:changeresourcerecordsetsnormalizedrecordnames"
	typesKey   = "route53:changeresourcerecordsetsrecordtypes"
	actionsKey = "route53:changeresourcerecordsetsactions"
)

// access is what IAM is asked: may this action be taken on this resource?
type access struct {
	action, resource string
	// values has the request's values for each condition key.
	values map[string][]string
}

// statement is one of an identity-based policy. What it has no field for, the fake refuses to load.
type statement struct {
	Sid, Effect      string
	Action, Resource oneOrMore
	// Condition has the wanted values by operator and key.
	Condition map[string]map[string]oneOrMore
}

type oneOrMore []string

func (o *oneOrMore) UnmarshalJSON(text []byte) error {
	var one string
	if json.Unmarshal(text, &one) == nil {
		*o = oneOrMore{one}
		return nil
	}
	return json.Unmarshal(text, (*[]string)(o))
}

// Every key that the fake knows has several values, so IAM needs to be told whether all must match.
var operator = regexp.MustCompile(`^(ForAllValues|ForAnyValue):String(Not)?(Equals|Like)$`)

func parsePolicy(text string) ([]statement, error) {
	var policy struct {
		Version   string
		Statement []statement
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&policy); err != nil {
		return nil, err
	}
	if policy.Version != "2012-10-17" || len(policy.Statement) == 0 {
		return nil, errors.New("a policy needs the Version 2012-10-17 and a Statement")
	}
	for _, s := range policy.Statement {
		if err := s.check(); err != nil {
			return nil, err
		}
	}
	return policy.Statement, nil
}

func (s statement) check() error {
	if s.Effect != "Allow" && s.Effect != "Deny" || len(s.Action) == 0 || len(s.Resource) == 0 {
		return errors.New("a statement needs an Effect of Allow or Deny, an Action and a Resource")
	}
	for name, keys := range s.Condition {
		for key := range keys {
			if !operator.MatchString(name) || !slices.Contains([]string{namesKey, typesKey, actionsKey}, strings.ToLower(key)) {
				return fmt.Errorf("the fake does not know the condition %s on %s", name, key)
			}
		}
	}
	return nil
}

// actionFor returns the statement's pattern that covers the access, or "" if the statement does not apply.
func (s statement) actionFor(asked access) string {
	at := slices.IndexFunc(s.Action, func(pattern string) bool { return isLike(strings.ToLower(asked.action), strings.ToLower(pattern)) })
	if at < 0 || !slices.ContainsFunc(s.Resource, func(pattern string) bool { return isLike(asked.resource, pattern) }) {
		return ""
	}
	for name, keys := range s.Condition {
		for key, wanted := range keys {
			if !holds(name, wanted, asked.values[strings.ToLower(key)]) {
				return ""
			}
		}
	}
	return s.Action[at]
}

// holds evaluates one condition. As in IAM, ForAllValues holds for a request that lacks the key.
func holds(operatorName string, wanted, given []string) bool {
	parts := operator.FindStringSubmatch(operatorName)
	needsAll, isNegated, hasWildcards := parts[1] == "ForAllValues", parts[2] == "Not", parts[3] == "Like"
	passes := func(value string) bool {
		isWanted := slices.ContainsFunc(wanted, func(want string) bool { return value == want || hasWildcards && isLike(value, want) })
		return isWanted != isNegated
	}
	if needsAll {
		return !slices.ContainsFunc(given, func(value string) bool { return !passes(value) })
	}
	return slices.ContainsFunc(given, passes)
}

// isLike takes * for any text, dots included, and ? for any one character.
func isLike(value, pattern string) bool {
	expression := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern))
	return regexp.MustCompile("^" + expression + "$").MatchString(value)
}

// allowedBy returns the patterns of actions that allow the access. It returns none if a statement denies it.
func allowedBy(statements []statement, asked access) []string {
	var patterns []string
	for _, s := range statements {
		switch pattern := s.actionFor(asked); {
		case pattern == "":
		case s.Effect == "Deny":
			return nil
		default:
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}
