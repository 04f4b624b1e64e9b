// Package clusterdomain finds the DNS domain and the DNS address of a running Kubernetes cluster.
// It never guesses cluster.local.
//
// The domain comes from a chain of sources, which a caller may reorder, shorten or add to.
package clusterdomain

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/service/kubeclient"
)

// Source is one way to learn the domain.
type Source struct {
	Name string
	// Find returns an Answer with no Domain if it looked and the cluster doesn't say. An error of
	// client-go counts by its status code: 401 and 403 are refusals, and 404 is an absence.
	Find func(context.Context) (Answer, error)

	cluster *Cluster
}

// Answer is what a Source learned.
type Answer struct {
	Domain string
	// Detail says where the domain was found, or what was not there.
	Detail string
	// Warning is something that the user must hear, even if Find fails.
	Warning string
}

// Outcome is how an Attempt ended.
type Outcome string

// The outcomes.
const (
	Found   Outcome = "found"
	Refused Outcome = "refused"
	Absent  Outcome = "absent"
	Failed  Outcome = "error"
)

// Attempt reports on one source that was asked.
type Attempt struct {
	Source  string  `json:"source"`
	Outcome Outcome `json:"outcome"`
	Detail  string  `json:"detail"`
	Domain  string  `json:"domain,omitempty"`
	// Missing lists the rights whose lack caused a refusal, such as "list nodes".
	Missing []string `json:"missing,omitempty"`
	Warning string   `json:"-"`
	Err     error    `json:"-"`
}

// Result is the first answer of a chain, and every attempt that was made.
type Result struct {
	// Domain is in lower case, without a final dot.
	Domain   string
	Source   string
	Attempts []Attempt
}

var (
	// ErrNotFound means that no source answered. The Result's attempts say why.
	ErrNotFound = errors.New("no source gave the cluster's domain")
	// ErrDisagree means that two sources gave different domains.
	ErrDisagree = errors.New("the sources disagree")
)

// First asks the sources in order until one answers. Its error is ErrNotFound, or the cause of the
// context's end. The Result is filled in either way.
func First(ctx context.Context, sources ...Source) (Result, error) {
	return ask(ctx, sources, false)
}

// All is First, but asks every source, and fails with ErrDisagree if their answers differ.
func All(ctx context.Context, sources ...Source) (Result, error) {
	result, err := ask(ctx, sources, true)
	if err != nil {
		return result, err
	}
	var answers []string
	agree := true
	for _, attempt := range result.Attempts {
		if attempt.Outcome == Found {
			answers, agree = append(answers, attempt.Source+" says "+attempt.Domain), agree && attempt.Domain == result.Domain
		}
	}
	if !agree {
		return result, fmt.Errorf("%w: %s", ErrDisagree, strings.Join(answers, ", "))
	}
	return result, nil
}

func ask(ctx context.Context, sources []Source, all bool) (Result, error) {
	var result Result
	// A silent API server is waited for once, not once for each source.
	down := map[*Cluster]error{}
	for _, source := range sources {
		if ctx.Err() != nil {
			return result, context.Cause(ctx)
		}
		answer, err := Answer{}, down[source.cluster]
		if err == nil {
			answer, err = source.Find(ctx)
		}
		if source.cluster != nil && kubeclient.Unreachable(err) {
			down[source.cluster] = err
		}
		attempt := judge(source.Name, answer, err)
		result.Attempts = append(result.Attempts, attempt)
		if attempt.Outcome != Found && ctx.Err() != nil {
			return result, context.Cause(ctx)
		}
		if attempt.Outcome == Found && result.Domain == "" {
			result.Domain, result.Source = attempt.Domain, source.Name
			if !all {
				break
			}
		}
	}
	if result.Domain == "" {
		return result, ErrNotFound
	}
	return result, nil
}

func judge(name string, answer Answer, err error) Attempt {
	attempt := Attempt{Source: name, Outcome: Absent, Detail: answer.Detail, Warning: answer.Warning}
	if err == nil && answer.Domain != "" {
		attempt.Outcome = Found
		attempt.Domain, err = dnsname.Parse(answer.Domain)
		if err != nil && answer.Detail != "" {
			err = fmt.Errorf("%s: %w", answer.Detail, err)
		}
	}
	if err == nil {
		return attempt
	}
	attempt.Outcome, attempt.Detail, attempt.Err = Failed, err.Error(), err
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		switch status.ErrStatus.Code {
		case http.StatusUnauthorized, http.StatusForbidden:
			attempt.Outcome = Refused
		case http.StatusNotFound:
			attempt.Outcome = Absent
		}
	}
	attempt.Missing = missingRights(err)
	if len(attempt.Missing) > 0 {
		attempt.Detail = "missing the right to " + strings.Join(attempt.Missing, ", ")
	}
	return attempt
}

func missingRights(err error) []string {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var missing []string
		for _, part := range joined.Unwrap() {
			missing = slices.Concat(missing, missingRights(part))
		}
		return missing
	}
	if failure, ok := errors.AsType[*kubeclient.Error](err); ok && failure.Denied {
		return []string{failure.Right.String()}
	}
	return nil
}

// asFault keeps the status code in err from deciding the outcome, unless it is a refusal. A 404
// from the middle of a source's work doesn't mean that the cluster has no answer.
func asFault(err error) error {
	if kubeclient.Code(err) == http.StatusNotFound {
		return errors.New(err.Error())
	}
	return err
}
