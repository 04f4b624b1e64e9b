package connect

import (
	"cmp"
	"fmt"
	"os"

	"github.com/dnsctl/dnsctl/internal/service/providerurl"
	"github.com/dnsctl/dnsctl/pkg/cluster"
)

// candidate is a place that may give a provider's URL. It is the zero value if it gives none.
type candidate struct {
	text string
	// source names the place, for messages.
	source string
	// trusted is true for the caller's options and environment, and false for a spec or a saved plan.
	trusted bool
}

func trusted(text, source string) candidate {
	if text == "" {
		return candidate{}
	}
	return candidate{text: text, source: source, trusted: true}
}

func untrusted(text, source string) candidate {
	if text == "" {
		return candidate{}
	}
	return candidate{text: text, source: source}
}

func (c candidate) isSet() bool { return c.text != "" }

// givenURL is the candidate that won, parsed and checked.
type givenURL struct {
	candidate
	url providerurl.URL
	// err says why it cannot be used.
	err error
}

func (g givenURL) endpoint() string { return g.url.Options["endpoint"] }

// forSavedPlan returns the URL, or "" if a saved plan would not be trusted with it.
func (g givenURL) forSavedPlan() string {
	if g.err != nil || g.endpoint() != "" {
		return ""
	}
	return g.text
}

func (s *Session) providerURL(spec cluster.Spec) givenURL {
	source := cmp.Or(spec.Source, spec.Name)
	return s.chooseProvider(untrusted(spec.Provider, source+": spec.provider"), untrusted(spec.DefaultProvider(), source))
}

func (s *Session) chooseProvider(fromInput, cloudDefault candidate) givenURL {
	option := trusted(s.opts.Provider, s.opts.Labels.Provider)
	environment := trusted(os.Getenv(ProviderVariable), ProviderVariable)
	chosen := cmp.Or(option, fromInput, environment, cloudDefault)
	if !chosen.isSet() {
		return givenURL{err: fmt.Errorf("%w: give %s, spec.provider or %s as one of %s",
			ErrNoProvider, s.opts.Labels.Provider, ProviderVariable, providerurl.Forms())}
	}
	return s.parse(chosen)
}

func (s *Session) parentURL(spec cluster.Spec) givenURL {
	return s.chooseParent(untrusted(spec.Zone.DelegateFrom, spec.Source+": spec.zone.delegateFrom"))
}

func (s *Session) chooseParent(fromInput candidate) givenURL {
	chosen := cmp.Or(trusted(s.opts.Parent, s.opts.Labels.Parent), fromInput)
	if !chosen.isSet() || chosen.text == SameProvider {
		return givenURL{candidate: chosen}
	}
	return s.parse(chosen)
}

// parse holds the rule on what a spec may choose. Every URL passes through it.
func (s *Session) parse(chosen candidate) givenURL {
	url, err := providerurl.Parse(chosen.text)
	given := givenURL{candidate: chosen, url: url}
	switch {
	case err != nil:
		given.err = fmt.Errorf("%s: %w", chosen.source, err)
	case given.endpoint() != "" && !chosen.trusted:
		given.err = fmt.Errorf("%s: endpoint is taken only from %s or the environment, since it says where credentials are sent",
			chosen.source, s.opts.Labels.AnyOption)
	}
	return given
}
