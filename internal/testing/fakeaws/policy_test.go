package fakeaws

import (
	"fmt"
	"testing"
)

const (
	changeAction = "route53:ChangeResourceRecordSets"
	zoneARN      = "arn:aws:route53:::hostedzone/Z1"
)

func policyOf(statements string) string {
	return `{"Version": "2012-10-17", "Statement": [` + statements + `]}`
}

func TestPoliciesAreEvaluatedAsIAMDoes(t *testing.T) {
	allow := func(action, resource string) string {
		return fmt.Sprintf(`{"Effect": "Allow", "Action": %q, "Resource": [%q]}`, action, resource)
	}
	onNames := func(effect, operator, name string) string {
		return fmt.Sprintf(`{"Effect": %q, "Action": "route53:*", "Resource": "*", "Condition": {%q: {%q: %q}}}`,
			effect, operator, "route53:ChangeResourceRecordSetsNormalizedRecordNames", name)
	}
	change := func(names ...string) access {
		batch := ""
		for _, name := range names {
			batch += "<Change><ResourceRecordSet><Name>" + name + "</Name></ResourceRecordSet></Change>"
		}
		return access{changeAction, zoneARN, conditionValues([]byte("<R><ChangeBatch><Changes>" + batch + "</Changes></ChangeBatch></R>"))}
	}
	listing := access{action: "route53:ListHostedZonesByName", resource: "*"}
	const allLike = "ForAllValues:StringLike"

	for _, test := range []struct {
		name, statements string
		asked            access
		want             bool
	}{
		{"an action in any case", allow("ROUTE53:change*", zoneARN), change("a"), true},
		{"another action", allow("route53:Get*", "*"), change("a"), false},
		{"another zone", allow(changeAction, zoneARN+"0"), change("a"), false},
		{"a resource in another case", allow(changeAction, "arn:aws:route53:::hostedzone/z1"), change("a"), false},
		{"an ARN for an action that has none", allow("route53:*", "arn:aws:route53:::hostedzone/*"), listing, false},
		{"* spans labels", onNames("Allow", allLike, "*.c1.test"), change("API.internal.c1.test.", "*.c1.test"), true},
		{"* leaves out the name itself", onNames("Allow", allLike, "*.c1.test"), change("c1.test"), false},
		{"one name outside", onNames("Allow", allLike, "*.c1.test"), change("a.c1.test", "a.c2.test"), false},
		{"a final dot never matches", onNames("Allow", allLike, "*.c1.test."), change("a.c1.test."), false},
		{"a wildcard is escaped", onNames("Allow", "ForAllValues:StringEquals", `\052.c1.test`), change("*.c1.test"), true},
		{"Equals has no wildcards", onNames("Allow", "ForAllValues:StringEquals", "*.c1.test"), change("*.c1.test"), false},
		{"ForAllValues without the key", onNames("Allow", allLike, "a"), listing, true},
		{"ForAnyValue without the key", onNames("Allow", "ForAnyValue:StringLike", "*"), listing, false},
		{"two statements share no batch", onNames("Allow", allLike, "a") + "," + onNames("Allow", allLike, "b"), change("a", "b"), false},
		{"a denial wins", allow("*", "*") + "," + onNames("Deny", "ForAnyValue:StringNotLike", "a"), change("a", "b"), false},
		{"a denial that does not apply", allow("*", "*") + "," + onNames("Deny", "ForAnyValue:StringNotLike", "a"), change("a"), true},
	} {
		statements, err := parsePolicy(policyOf(test.statements))
		if got := len(allowedBy(statements, test.asked)) > 0; err != nil || got != test.want {
			t.Errorf("%s: allowed is %v, %v", test.name, got, err)
		}
	}
}

func TestAPolicyThatTheFakeCannotJudgeIsRefused(t *testing.T) {
	const opening = `{"Effect": "Allow", "Action": "*", "Resource": "*", `
	for _, statement := range []string{
		opening + `"NotAction": "s3:*"}`,
		opening + `"Condition": {"StringLike": {"route53:ChangeResourceRecordSetsActions": "CREATE"}}}`,
		opening + `"Condition": {"ForAllValues:StringLike": {"route53:ChangeResourceRecordSetsRecordNames": "a"}}}`,
		`{"Effect": "Allow", "Action": "*"}`,
	} {
		if _, err := parsePolicy(policyOf(statement)); err == nil {
			t.Errorf("%s was taken", statement)
		}
	}
}
