package main

import (
	"errors"
	"fmt"
	"strings"
)

// runError is an entry of the JSON document.
type runError struct {
	Cluster string `json:"cluster"`
	Message string `json:"message"`
}

func (e runError) String() string {
	if e.Cluster == "" {
		return e.Message
	}
	return e.Cluster + ": " + e.Message
}

// errReported ends a run whose result has been shown, and whose exit code is set.
var errReported = errors.New("the result has been reported")

// sharedError is an error, and the clusters that had the same after the first.
type sharedError struct {
	first  runError
	others []string
	// named counts those of them that the log has named.
	named int
}

func (e *sharedError) summary() string {
	return fmt.Sprintf("%s failed as %s did: %s", count(len(e.others), "more cluster"), e.first.Cluster, someOf(e.others))
}

// someOf names a few, and counts the rest.
func someOf(names []string) string {
	const shown = 3
	if len(names) <= shown+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d others", strings.Join(names[:shown], ", "), len(names)-shown)
}

// failures are a run's errors. JSON has each of them, and people are told once of one that many clusters share.
type failures struct {
	errors       []runError
	sharedErrors []*sharedError
	byMessage    map[string]*sharedError
}

// add reports whether the error is the first of its kind.
func (f *failures) add(failure runError) bool {
	f.errors = append(f.errors, failure)
	kind := failure.Message
	if failure.Cluster != "" {
		kind = "\x00" + strings.ReplaceAll(kind, failure.Cluster, "\x00")
	}
	if shared := f.byMessage[kind]; shared != nil {
		// Both halves of a split horizon have one name.
		if shared.first.Cluster != failure.Cluster {
			shared.others = append(shared.others, failure.Cluster)
		}
		return false
	}
	if f.byMessage == nil {
		f.byMessage = map[string]*sharedError{}
	}
	f.byMessage[kind] = &sharedError{first: failure}
	f.sharedErrors = append(f.sharedErrors, f.byMessage[kind])
	return true
}

// fail reports an error, of one cluster or of the run.
func (a *app) fail(cluster string, err error) {
	a.exitWith(exitError)
	if failure := (runError{cluster, err.Error()}); a.add(failure) {
		a.log.line(red, "error:", " "+failure.String())
	}
}

// reportSharedErrors names the clusters whose errors fail has not printed, and that no earlier call has named.
func (a *app) reportSharedErrors() {
	for _, shared := range a.sharedErrors {
		if len(shared.others) > shared.named {
			a.log.line(red, "error:", " "+shared.summary())
			shared.named = len(shared.others)
		}
	}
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
