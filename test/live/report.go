package main

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/providertest"
)

type verdict string

const (
	held    verdict = "held"
	broken  verdict = "NOT HELD"
	unknown verdict = "unknown"
	skipped verdict = "skipped"
)

var errInterrupted = errors.New("the run was interrupted")

// result is what came of one assumption. Its err may name the account.
type result struct {
	assumption string
	verdict    verdict
	err        error
}

// judge keeps a missing right or a lost reply from passing for a fact about the service.
func judge(assumption string, err error) result {
	_, denied := errors.AsType[*dnsprovider.DeniedError](err)
	switch {
	case err == nil:
		return result{assumption, held, nil}
	case errors.Is(err, providertest.ErrSkipped):
		return result{assumption, skipped, nil}
	case denied, errors.Is(err, dnsprovider.ErrUncertain), errors.Is(err, errInterrupted):
		return result{assumption, unknown, err}
	}
	return result{assumption, broken, err}
}

type report struct {
	store      string
	private    bool
	results    []result
	left       []dnsprovider.RecordSet
	cleanUpErr error
	inDoubt    bool
}

func (r report) has(wanted verdict) bool {
	return slices.ContainsFunc(r.results, func(result result) bool { return result.verdict == wanted })
}

func (r report) exitCode() int {
	switch {
	case len(r.left) > 0 || r.cleanUpErr != nil:
		return exitUnknown
	case r.has(broken):
		return exitBroken
	case r.has(unknown):
		return exitUnknown
	}
	return exitHeld
}

// text is the part to paste. All in it that is not dnsctl's own words goes through the redactor.
func (r report) text(hide redactor) string {
	var out strings.Builder
	fmt.Fprintf(&out, "--- dnsctl live report ---\n%s, %s %s/%s\n", revision(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	fmt.Fprintf(&out, "Provider: %s", r.store)
	if r.private {
		out.WriteString(", in a private zone")
	}
	out.WriteString("\n\n")

	said := ""
	for _, result := range r.results {
		fmt.Fprintf(&out, "%-8s  %s\n", result.verdict, result.assumption)
		// A cause that stops case after case is said once.
		reason := hide.reason(result.err)
		if reason != "" && reason != said {
			fmt.Fprintf(&out, "%12s%s\n", "", reason)
		}
		said = reason
	}

	out.WriteString("\nNot tried: creating, attaching and deleting zones; aliases to load balancers; DNS answers.\n")
	switch {
	case len(r.left) > 0:
		fmt.Fprintf(&out, "Clean-up: FAILED, with %d sets left. %s\n", len(r.left), hide.reason(r.cleanUpErr))
	case r.cleanUpErr != nil:
		fmt.Fprintf(&out, "Clean-up: FAILED, as the zone could not be read. %s\n", hide.reason(r.cleanUpErr))
	case r.inDoubt:
		out.WriteString("Clean-up: nothing is left now, but a write had no reply and may yet land. Look under the label again later.\n")
	default:
		out.WriteString("Clean-up: nothing is left.\n")
	}
	return out.String()
}

func revision() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				return fmt.Sprintf("Commit %.12s", setting.Value)
			}
		}
	}
	return "Commit unknown"
}
