package yamldoc

import (
	"errors"
	"fmt"
)

const (
	// maxProblems bounds the errors that one run reports.
	maxProblems = 20
	// maxWarnings leaves room for several in each cluster of the largest fleet.
	maxWarnings = 100_000
)

// Report collects what is wrong with the input, so that one run names all of it. It says each thing once.
type Report struct {
	Errors   []error
	Warnings []string
	said     map[string]bool
}

// Fail adds an error.
func (r *Report) Fail(err error) {
	if r.takesErrors() && r.isNew(err.Error()) {
		r.Errors = append(r.Errors, err)
	}
}

// Include adds what another report has.
func (r *Report) Include(other *Report) {
	for _, err := range other.Errors {
		r.Fail(err)
	}
	for _, warning := range other.Warnings {
		r.warn(warning)
	}
}

// Err joins the errors, and is nil if there are none.
func (r *Report) Err() error { return errors.Join(r.Errors...) }

func (r *Report) takesErrors() bool { return len(r.Errors) < maxProblems }

func (r *Report) takesWarnings() bool { return len(r.Warnings) <= maxWarnings }

func (r *Report) warn(message string) {
	if !r.takesWarnings() || !r.isNew(message) {
		return
	}
	if len(r.Warnings) == maxWarnings {
		message = fmt.Sprintf("the input has more than %d warnings, and the rest are left out", maxWarnings)
	}
	r.Warnings = append(r.Warnings, message)
}

func (r *Report) isNew(message string) bool {
	if r.said == nil {
		r.said = map[string]bool{}
	}
	repeated := r.said[message]
	r.said[message] = true
	return !repeated
}

// Fault is what is wrong with one field.
type Fault struct {
	Field   Field
	Message string
}

func (f *Fault) Error() string {
	prefix := fmt.Sprintf("%s:%d: ", f.Field.Place(), f.Field.at.Column)
	if f.Field.Path != "" {
		prefix += f.Field.Path + ": "
	}
	return prefix + f.Message
}
