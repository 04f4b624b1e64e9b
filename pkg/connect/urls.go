package connect

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/service/providerurl"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// candidate is a place that may give a provider's URL. It is the zero value if it gives none.
type candidate struct {
	text string
	// source names the place, for messages.
	source string
	// trusted is true for the caller's options and environment, and false for a spec or a saved plan.
	trusted bool
	// hasOwnPin marks a parent's URL, which Options.Parent pins and Options.Provider does not.
	hasOwnPin bool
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
	// A plan that was saved under the variable has its URL.
	if fromInput.text == environment.text {
		fromInput = environment
	}
	chosen := cmp.Or(option, fromInput, environment, cloudDefault)
	if !chosen.isSet() {
		return givenURL{err: fmt.Errorf("%w: give %s, spec.provider or %s as one of %s",
			ErrNoProvider, s.opts.Labels.Provider, ProviderVariable, providerurl.Forms())}
	}
	return s.parse(chosen)
}

func (s *Session) parentURL(spec cluster.Spec) givenURL {
	return s.chooseParent(untrusted(spec.Zone.DelegateFrom, cmp.Or(spec.Source, spec.Name)+": spec.zone.delegateFrom"))
}

func (s *Session) chooseParent(fromInput candidate) givenURL {
	chosen := cmp.Or(trusted(s.opts.Parent, s.opts.Labels.Parent), fromInput)
	if !chosen.isSet() || chosen.text == SameProvider {
		return givenURL{candidate: chosen}
	}
	chosen.hasOwnPin = true
	return s.parse(chosen)
}

func (s *Session) reverseURL(spec cluster.Spec) givenURL {
	return s.chooseReverse(untrusted(spec.ReverseProvider, cmp.Or(spec.Source, spec.Name)+": spec.reverseProvider"))
}

func (s *Session) chooseReverse(fromInput candidate) givenURL {
	chosen := cmp.Or(trusted(s.opts.ReverseProvider, s.opts.Labels.ReverseProvider), fromInput)
	if !chosen.isSet() || chosen.text == SameProvider {
		return givenURL{candidate: chosen}
	}
	return s.parse(chosen)
}

func (s *Session) savedReverseURL(c *plan.Cluster) givenURL {
	given := s.chooseReverse(untrusted(c.ProviderURL, c.Spec.Name+": spec.reverseProvider"))
	if !given.isSet() || given.text == SameProvider {
		given.err = fmt.Errorf("%w for the reverse zone %s; give it with %s",
			ErrNoProvider, c.Spec.Zone.Name, s.opts.Labels.ReverseProvider)
	}
	return given
}

func cloudOf(spec cluster.Spec) candidate {
	return untrusted(spec.CloudURL, cmp.Or(spec.Source, spec.Name)+": spec.cloud")
}

func (s *Session) cloudURL(spec cluster.Spec) givenURL { return s.chooseCloud(cloudOf(spec)) }

// chooseCloud returns the zero value for the standard credentials.
func (s *Session) chooseCloud(fromInput candidate) givenURL {
	chosen := cmp.Or(trusted(s.opts.Cloud, s.opts.Labels.Cloud), fromInput)
	if !chosen.isSet() {
		return givenURL{}
	}
	return s.parseCloud(chosen)
}

// inCloud returns the spec with the cloud URL that won, whose region is that of each VPC that names none.
func inCloud(spec cluster.Spec, given givenURL) cluster.Spec {
	spec.CloudURL = given.text
	spec.Zone.Networks = slices.Clone(spec.Zone.Networks)
	for i, network := range spec.Zone.Networks {
		if strings.HasPrefix(network.ID, "vpc-") {
			spec.Zone.Networks[i].Region = cmp.Or(network.Region, given.url.Options["region"])
		}
	}
	return spec
}

func (s *Session) parse(chosen candidate) givenURL { return s.read(chosen, providerurl.Parse) }

func (s *Session) parseCloud(chosen candidate) givenURL {
	return s.read(chosen, providerurl.ParseCloud)
}

func (s *Session) read(chosen candidate, parse func(string) (providerurl.URL, error)) givenURL {
	url, err := parse(chosen.text)
	if err == nil {
		err = s.admit(chosen, url)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", chosen.source, err)
	}
	return givenURL{candidate: chosen, url: url, err: err}
}
