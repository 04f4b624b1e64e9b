package main

import (
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dnsctl/dnsctl/pkg/plan"
)

const (
	exitOK    = int(plan.Done)
	exitError = int(plan.Failed)
	exitWrong = int(plan.Unmet)
)

// jsonKeys is the annotation that lists a command's JSON keys, so that its document has them all
// however early the command fails. "ok" is a boolean, one that ends in = a string, and any other a list.
const jsonKeys = "json-keys"

// results collects what a run ends with.
type results struct {
	outcome plan.Outcome
	// isParted is set if a zone and its NS set have come apart, which no other failure may hide.
	isParted bool
	errors   []runError
	warnings []string
	document map[string]any
}

type runError struct {
	Cluster string `json:"cluster"`
	Message string `json:"message"`
}

func (r *results) exitWith(code int) {
	r.outcome = plan.Worst(r.outcome, plan.Outcome(code))
}

func (r *results) exitCode() int {
	if r.isParted {
		return exitWrong
	}
	return int(r.outcome)
}

// addTo appends to a list of the JSON document.
func addTo[T any](r *results, key string, items ...T) {
	if list, _ := r.document[key].([]T); len(items) > 0 {
		r.document[key] = append(list, items...)
	}
}

// fail reports an error, of one cluster or of the run.
func (a *app) fail(cluster string, err error) {
	a.exitWith(exitError)
	a.errors = append(a.errors, runError{cluster, err.Error()})
	message := err.Error()
	if cluster != "" {
		message = cluster + ": " + message
	}
	a.log.line(red, "error:", " "+message)
}

// failAllButLast reports the faults that errors.Join gathered, one a line, and returns the last.
func (a *app) failAllButLast(err error) error {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return err
	}
	faults := joined.Unwrap()
	for _, fault := range faults[:len(faults)-1] {
		a.fail("", fault)
	}
	return faults[len(faults)-1]
}

func (a *app) warn(message string) {
	a.warnings = append(a.warnings, message)
	a.log.line(yellow, "warning:", " "+message)
}

func (a *app) printDocument(cmd *cobra.Command) {
	if a.document == nil {
		a.document = map[string]any{}
	}
	for key := range strings.FieldsSeq(cmd.Annotations[jsonKeys] + " errors warnings") {
		key, isString := strings.CutSuffix(key, "=")
		switch {
		case key == "ok":
			a.document[key] = a.exitCode() == exitOK
		case a.document[key] != nil:
		case isString:
			a.document[key] = ""
		default:
			a.document[key] = []any{}
		}
	}
	addTo(&a.results, "errors", a.errors...)
	addTo(&a.results, "warnings", a.warnings...)

	encoder := json.NewEncoder(a.out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(a.document); err != nil && a.out.err == nil {
		a.out.err = err
	}
}

// text returns where results for people go: nowhere, if the results are JSON.
func (a *app) text() *stream {
	if a.format == "text" {
		return a.out
	}
	return discard()
}
