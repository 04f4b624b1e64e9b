package main

import (
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dnsctl/dnsctl/internal/text/jsondoc"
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
	// isProvenWrong is set for harm that no other failure may hide, such as an NS set without its zone.
	isProvenWrong bool
	failures
	warnings []string
	warned   map[string]bool
	document map[string]any
	comment  comment
}

func (r *results) exitWith(code int) {
	r.outcome = plan.Worst(r.outcome, plan.Outcome(code))
}

func (r *results) exitCode() int {
	if r.isProvenWrong {
		return exitWrong
	}
	return int(r.outcome)
}

// addTo appends to a list of the JSON document.
func addTo[T any](r *results, key string, items ...T) {
	if len(items) == 0 {
		return
	}
	list, _ := r.document[key].([]any)
	r.document[key] = slices.AppendSeq(list, jsondoc.Items(items))
}

func (a *app) warn(message string) {
	a.warnings = append(a.warnings, message)
	a.log.line(yellow, "warning:", " "+message)
}

// warnOnce is for a warning that many clusters may have.
func (a *app) warnOnce(message string) {
	if a.warned[message] {
		return
	}
	if a.warned == nil {
		a.warned = map[string]bool{}
	}
	a.warned[message] = true
	a.warn(message)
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

	if err := writeDocument(a.out, a.document); err != nil && a.out.err == nil {
		a.out.err = err
	}
}

// writeDocument gives the keys in order, and encodes each list an item at a time.
func writeDocument(w io.Writer, document map[string]any) error {
	object := jsondoc.New(w)
	for _, key := range slices.Sorted(maps.Keys(document)) {
		if items, isList := document[key].([]any); isList {
			object.List(key, slices.Values(items))
		} else {
			object.Value(key, document[key])
		}
	}
	return object.Close()
}

// text returns where results for people go: nowhere, if the results are JSON.
func (a *app) text() *stream {
	if a.format == "text" {
		return a.out
	}
	return discard()
}
