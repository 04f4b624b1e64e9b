//go:build e2e

package worlds

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// The sources of mismatches that are this test's own, and not a command's.
const (
	oracle  = "ORACLE" // Unbound does not bear the prediction out.
	servers = "SERVERS"
)

type mismatch struct{ source, problem string }

// trial is a world that was served, and what came of it.
type trial struct {
	world      world
	mismatches []mismatch
	// evidence has the zone files, and what Unbound and dnsctl said.
	evidence string
}

// try serves a world in a subtest, which stops its servers when it ends.
func try(t *testing.T, name string, w world) trial {
	result := trial{world: w}
	ran := t.Run(name, func(t *testing.T) {
		s, dir := site{grow(w), newNetwork()}, t.TempDir()
		l := s.layout(time.Now())
		s.serve(t, dir, l)

		var unboundSaid, dnsctlSaid string
		result.mismatches, unboundSaid = s.askUnbound(t, dir)
		// dnsctl is held only to a prediction that Unbound bears out.
		if len(result.mismatches) == 0 && !*oracleOnly {
			result.mismatches, dnsctlSaid = s.askDnsctl(t, dir)
		}
		result.evidence = fmt.Sprintf("%s\n-- Unbound --\n%s\n-- dnsctl --\n%s", l, unboundSaid, dnsctlSaid)
	})
	if !ran {
		result.mismatches = append(result.mismatches, mismatch{servers, "the world could not be served or asked"})
	}
	return result
}

// shrink makes the world smaller for as long as its first mismatch stays.
func shrink(t *testing.T, name string, failed trial) trial {
	for _, w := range failed.world.smaller() {
		smaller := try(t, name, w)
		i := slices.Index(smaller.mismatches, failed.mismatches[0])
		if i >= 0 {
			smaller.mismatches[0], smaller.mismatches[i] = smaller.mismatches[i], smaller.mismatches[0]
			return shrink(t, name, smaller)
		}
	}
	return failed
}

// String is one line, which says a problem once for all the commands that have it.
func (r trial) String() string {
	var problems []string
	sources := map[string][]string{}
	for _, m := range r.mismatches {
		if sources[m.problem] == nil {
			problems = append(problems, m.problem)
		}
		sources[m.problem] = append(sources[m.problem], m.source)
	}
	for i, problem := range problems {
		problems[i] = strings.Join(sources[problem], ", ") + ": " + problem
	}
	return fmt.Sprintf("%s gives %s | %s", r.world, grow(r.world).predict().api, strings.Join(problems, " | "))
}
