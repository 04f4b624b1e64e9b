package main

import (
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/dnsctl/dnsctl/internal/testing/fakeaws"
	"github.com/dnsctl/dnsctl/internal/testing/fakegcp"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

var (
	// A policy is the block of JSON under a heading, and Google's permissions are a row of a table.
	policySection = regexp.MustCompile("(?ms)^### ([^\n]+)\n.*?^```json\n(.*?)^```$")
	permissionRow = regexp.MustCompile("(?m)^\\| ([^|]+) \\| (`(?:dns|compute|storage)\\.[^|]+) \\|")
	permission    = regexp.MustCompile(`\w+\.\w+\.\w+`)
)

// documentedRights returns what the docs print for each job, whose name gets hyphens for spaces.
func documentedRights(pattern *regexp.Regexp) (map[string]string, error) {
	page, err := os.ReadFile("../../docs/permissions.md")
	rights := map[string]string{}
	for _, match := range pattern.FindAllStringSubmatch(string(page), -1) {
		rights[strings.ReplaceAll(match[1], " ", "-")] = match[2]
	}
	return rights, err
}

func rightsFor(ts *testscript.TestScript, pattern *regexp.Regexp, job string) string {
	rights, err := documentedRights(pattern)
	ts.Check(err)
	if rights[job] == "" {
		ts.Fatalf("docs/permissions.md has no job %s", job)
	}
	return rights[job]
}

// allowCommand leaves a caller only the rights that docs/permissions.md gives for some jobs.
//
//	allow ACCOUNT JOB... [WORD=VALUE...]   on AWS; each WORD in the policies is replaced
//	allow gcp JOB@PROJECT[/ZONE]...        on Google Cloud; a bucket goes in place of a project
func allowCommand(ts *testscript.TestScript, _ bool, args []string) {
	if args[0] == "gcp" {
		gcp := ts.Value("gcp").(*fakegcp.Server)
		gcp.Revoke()
		for _, arg := range args[1:] {
			job, on, _ := strings.Cut(arg, "@")
			gcp.Grant(on, permission.FindAllString(rightsFor(ts, permissionRow, job), -1)...)
		}
		return
	}
	var policies, replacements []string
	for _, arg := range args[1:] {
		if word, value, isReplacement := strings.Cut(arg, "="); isReplacement {
			replacements = append(replacements, word, value)
		} else {
			policies = append(policies, rightsFor(ts, policySection, arg))
		}
	}
	policies = lists.Map(policies, strings.NewReplacer(replacements...).Replace)
	ts.Check(ts.Value("aws").(*fakeaws.Server).SetPolicies(args[0], policies...))
}

// unused ACCOUNT|gcp prints the rights that no request has needed since allow.
func unusedCommand(ts *testscript.TestScript, _ bool, args []string) {
	var unused []string
	if args[0] == "gcp" {
		unused = ts.Value("gcp").(*fakegcp.Server).UnusedGrants()
	} else {
		unused = ts.Value("aws").(*fakeaws.Server).UnusedActions(args[0])
	}
	_, err := io.WriteString(ts.Stdout(), strings.Join(unused, "\n"))
	ts.Check(err)
}

func TestEveryDocumentedJobIsTried(t *testing.T) {
	for script, pattern := range map[string]*regexp.Regexp{"route53": policySection, "clouddns": permissionRow} {
		rights, err := documentedRights(pattern)
		if err != nil || len(rights) == 0 {
			t.Fatalf("no rights for %s: %v", script, err)
		}
		file := script + "_permissions.txtar"
		text := readPages(t, "testdata/"+file)[file]
		for job := range rights {
			if !regexp.MustCompile(`(?m)^allow .* ` + job + `[ @\n]`).MatchString(text) {
				t.Errorf("%s runs nothing with the rights for %s", file, job)
			}
		}
	}
}
