//go:build e2e

package worlds

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/dnsctl/dnsctl/test/harness"
)

// command is one way to ask dnsctl about a world.
type command struct {
	name  string
	args  []string
	judge func(*tree, report) []string
}

const providerFlag = "--provider=coredns+file://" + providerDir

var commands = []command{
	{"validate", []string{"validate", "-f", specFile, providerFlag}, judgeValidate},
	{"validate without a provider", []string{"validate", "-f", specFile}, judgeValidateFromDNS},
	{"validate NAME", []string{"validate", cluster}, judgeValidateOfName},
	{"status -f --provider", []string{"status", "-f", specFile, providerFlag}, judgeStatusOfSpec},
	{"status -f", []string{"status", "-f", specFile}, judgeStatusOfSpec},
	// A wait starts with a look that passes over servers, and must end as if it had not.
	{"status -f --wait", []string{"status", "-f", specFile, "--wait=200ms"}, judgeStatusOfSpec},
	{"status NAME", []string{"status", cluster}, judgeStatusOfName},
}

// report is what a run of dnsctl says.
type report struct {
	code     int
	Checks   []check
	Names    []row
	Warnings []any
}

type check struct{ ID, Status, Message string }

type row struct{ Name, State string }

// askDnsctl runs the commands side by side, so that their waits on silent servers overlap.
func (s site) askDnsctl(t *testing.T, dir string) (mismatches []mismatch, transcript string) {
	t.Helper()
	_, resolver := s.startUnbound(t, dir, resolverHost)
	flags := []string{"-o", "json", "--root-hints", hintsFile, "--resolver", resolver}
	cli := harness.CLI{T: t, Dir: dir, Wrapper: []string{*binary}}
	results := make([]harness.Result, len(commands))
	var running sync.WaitGroup
	for i, c := range commands {
		running.Go(func() { results[i] = cli.Run(slices.Concat(c.args, flags)...) })
	}
	running.Wait()

	for i, c := range commands {
		result := results[i]
		for _, problem := range c.problems(s.tree, result) {
			mismatches = append(mismatches, mismatch{c.name, problem})
		}
		transcript += fmt.Sprintf("$ dnsctl %s\n%s%sexit %d\n\n", strings.Join(c.args, " "), result.Stdout, result.Stderr, result.Code)
	}
	return mismatches, transcript
}

func (c command) problems(t *tree, result harness.Result) []string {
	r := report{code: result.Code}
	err := json.Unmarshal([]byte(result.Stdout), &r)
	if err != nil {
		return []string{fmt.Sprintf("exit %d without a JSON document", result.Code)}
	}
	return c.judge(t, r)
}

// checksWith returns the ids of the checks that have a status.
func (r report) checksWith(status string) []string {
	var ids []string
	for _, c := range r.Checks {
		if c.Status == status {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

// states returns the states of a name's rows.
func (r report) states(name string) []string {
	var states []string
	for _, row := range r.Names {
		if row.Name+"." == name {
			states = append(states, row.State)
		}
	}
	return states
}
