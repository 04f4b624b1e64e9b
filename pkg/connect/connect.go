// Package connect opens the DNS providers and clouds that a run needs, by the rules of the dnsctl
// command. It is the one package that imports every provider's SDK.
//
// A cluster's provider is the first of these that is set:
//
//  1. Options.Provider
//  2. the spec's Provider, or the URL in a saved plan
//  3. the variable DNSCTL_PROVIDER
//  4. the DNS service of the cluster's cloud
//
// Its zone is delegated from Options.Parent, or else from the spec's Zone.DelegateFrom. Its AWS load
// balancers and VPC are in Options.Cloud, or else in the spec's CloudURL, or else in the standard
// credentials' account. Its reverse zones are at Options.ReverseProvider, or else at the spec's
// ReverseProvider, or else at its own provider. A role that several of these URLs name is assumed once.
//
// A spec or a saved plan may come from someone else, so a URL that is taken from one:
//
//   - may not have the option endpoint, which says where credentials are sent;
//   - must match Options.Allow, if that is set;
//   - may have the option keyFile only if Options.Allow is set;
//   - is refused if Options.Provider is set and Options.Allow is not, unless it is that of a parent which is not on rfc2136.
//
// A URL that is missing or malformed is an error of the whole run. A provider that cannot be opened,
// as for want of credentials, fails only the clusters that use it.
package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
	"github.com/dnsctl/dnsctl/pkg/plan"
	"github.com/dnsctl/dnsctl/pkg/validate"
)

const (
	// ProviderVariable holds the URL of the provider for clusters whose specs give none.
	ProviderVariable = "DNSCTL_PROVIDER"
	// SameProvider takes the place of a parent's URL where the cluster's own provider holds the parent zone.
	SameProvider = "same"
)

// These errors are returned wrapped, for errors.Is.
var (
	// ErrNoProvider means that nothing gives a provider's URL.
	ErrNoProvider = errors.New("no DNS provider")
	// ErrParentNotSaved means that a saved plan needs Options.Parent.
	ErrParentNotSaved = errors.New("the parent's provider has an endpoint, which a plan does not keep")
	// ErrNotAllowed means that a spec or a saved plan gives a URL for which Options.Allow has no pattern.
	ErrNotAllowed = errors.New("not allowed")
	// ErrClosed means that the Session was used after Close.
	ErrClosed = errors.New("the session is closed")
)

// Options are the caller's own choices, which win over those of a spec or a saved plan. Each may be empty.
type Options struct {
	// Provider is the URL of every cluster's provider, such as route53 or coredns+file://DIR.
	Provider string
	// Parent is the URL of the provider that holds each zone's parent zone, or SameProvider.
	Parent string
	// ProviderOptional leaves the Provider of a cluster nil if no URL is known for it, as
	// package validate allows. Otherwise that is ErrNoProvider, as it always is for a spec that finds
	// a load balancer by its tags.
	ProviderOptional bool
	Labels           Labels
	// Cloud is the URL of the account that has every cluster's AWS load balancers and VPC.
	Cloud string
	// Allow limits the URLs that are taken from a spec or a saved plan.
	Allow *AllowList
	// ReverseProvider is the URL of the provider that has every cluster's reverse zones, or SameProvider.
	ReverseProvider string
	// DNS says where to ask about a classless reverse delegation. That is done only for a spec that
	// asks for PTR records, and only about a public address for which the provider has no zone.
	DNS validate.Options
}

// Labels are what error messages call the Options, for a program whose users know them by other names.
type Labels struct {
	// Provider and Parent default to "Options.Provider" and "Options.Parent".
	Provider, Parent string
	// AnyOption stands for either of them. The default is "an option".
	AnyOption string
	// Cloud and Allow default to "Options.Cloud" and "Options.Allow".
	Cloud, Allow string
	// ReverseProvider defaults to "Options.ReverseProvider".
	ReverseProvider string
}

// Session opens each provider once, so that the clusters of a run share requests and rate limits.
// It also remembers a failure to open one, so make a new Session for each run. It is safe for
// concurrent use.
type Session struct {
	opts      Options
	providers providerPool
}

// New returns a Session. It opens nothing yet.
func New(opts Options) *Session {
	opts.Labels.Provider = cmp.Or(opts.Labels.Provider, "Options.Provider")
	opts.Labels.Parent = cmp.Or(opts.Labels.Parent, "Options.Parent")
	opts.Labels.Cloud = cmp.Or(opts.Labels.Cloud, "Options.Cloud")
	opts.Labels.Allow = cmp.Or(opts.Labels.Allow, "Options.Allow")
	opts.Labels.ReverseProvider = cmp.Or(opts.Labels.ReverseProvider, "Options.ReverseProvider")
	opts.Labels.AnyOption = cmp.Or(opts.Labels.AnyOption, "an option")
	return &Session{opts: opts}
}

// Close ends the connections of the providers that the Session opened. Call it when its plans have
// been applied and waited for. It is safe to repeat.
func (s *Session) Close() error {
	return s.providers.close()
}

// Plan reads what exists and returns one plan for each spec, in their order, and then those of their reverse
// zones, for plan.Apply. It writes nothing. An error is a fault in the input, such as two clusters that want different records
// at one name. One cluster's failure is its plan's Err.
//
// A cluster that publishes no DNS gets no provider, unless the goal is plan.Remove and the cluster
// may have records from earlier. It needs none even then: with no URL its Provider stays nil, and
// with a bad one its Provider fails when it is used.
func (s *Session) Plan(ctx context.Context, specs []cluster.Spec, opts plan.Options) ([]*plan.Plan, error) {
	clusters, err := s.Clusters(ctx, specs)
	if err != nil {
		return nil, err
	}
	if opts.Goal == plan.Remove {
		// Clusters that disagree can still be removed.
		for i := range clusters {
			s.connectForLeftovers(ctx, &clusters[i])
		}
	} else if err := plan.CheckFleet(append(s.rivals(ctx, clusters, opts.Bystanders), clusters...)); err != nil {
		return nil, err
	}
	return plan.Make(ctx, clusters, opts), nil
}

// Clusters pairs each spec with its provider, its parent's provider and its cloud, for the validate
// package or plan.Make. It calls Validate on a copy of each spec. A fault in any spec or URL is an
// error, and then no provider has been opened.
func (s *Session) Clusters(ctx context.Context, specs []cluster.Spec) ([]plan.Cluster, error) {
	clusters := make([]plan.Cluster, len(specs))
	for i, spec := range specs {
		if err := spec.Validate(); err != nil {
			return nil, err
		}
		spec, err := s.WithCloud(spec)
		if err != nil {
			return nil, err
		}
		if err := s.check(spec); err != nil {
			return nil, err
		}
		clusters[i].Spec = spec
	}

	clouds, dns := s.newCloudPool(), s.opts.DNS
	aliases := dnscheck.New(dnscheck.Options{Roots: dns.Roots, Port: dns.Port, Resolver: dns.Resolver, RecursiveOnly: dns.RecursiveOnly})
	for i := range clusters {
		c := &clusters[i]
		if !s.needsProvider(c.Spec) {
			continue
		}
		if err := s.connect(ctx, c); err != nil {
			return nil, err
		}
		where := s.cloudURL(c.Spec)
		c.Cloud = clouds.finder(clouds.account(where.url.Login()), s.providerURL(c.Spec).endpoint())
		c.Aliases = aliases
		s.setAttacher(c, where)
	}
	return clusters, nil
}

// WithCloud returns the spec with the cloud URL that the Session would use for it, for model.Build.
// It opens nothing. An error means that the URL is malformed or not allowed.
func (s *Session) WithCloud(spec cluster.Spec) (cluster.Spec, error) {
	if spec.Unpublished != "" {
		return spec, nil
	}
	where := s.cloudURL(spec)
	if where.err != nil {
		return cluster.Spec{}, where.err
	}
	return inCloud(spec, where), nil
}

// WithProviders is WithCloud, and also fills in the URLs that the Session would use for the cluster's
// provider, its parent zone and its reverse zones, for export.Terraform. It opens nothing.
func (s *Session) WithProviders(spec cluster.Spec) (cluster.Spec, error) {
	if spec.Unpublished != "" {
		return spec, nil
	}
	provider, parent, reverse := s.providerURL(spec), s.parentURL(spec), s.reverseURL(spec)
	if err := cmp.Or(provider.err, parent.err, reverse.err); err != nil {
		return cluster.Spec{}, err
	}
	spec.Provider, spec.Zone.DelegateFrom, spec.ReverseProvider = provider.text, parent.text, reverse.text
	return s.WithCloud(spec)
}

func (s *Session) needsProvider(spec cluster.Spec) bool {
	if spec.Unpublished != "" {
		return false
	}
	// Only the provider tells whether such a target is a CNAME or an alias.
	return !s.opts.ProviderOptional || s.providerURL(spec).isSet() || spec.HasTaggedTarget()
}

// check finds the faults of a spec that show without a request.
func (s *Session) check(spec cluster.Spec) error {
	if !s.needsProvider(spec) {
		return nil
	}
	provider := s.providerURL(spec)
	if provider.err != nil {
		return provider.err
	}
	if _, err := model.Build(spec, traitsOf(provider.url)); err != nil {
		return err
	}
	return cmp.Or(s.parentURL(spec).err, s.reverseURL(spec).err)
}

func (s *Session) connect(ctx context.Context, c *plan.Cluster) error {
	if err := s.setProvider(ctx, c, s.providerURL(c.Spec)); err != nil {
		return err
	}
	if err := s.setReverse(ctx, c, s.reverseURL(c.Spec)); err != nil {
		return err
	}
	return s.setParent(ctx, c, s.parentURL(c.Spec))
}

// connectForLeftovers lets a removal look for what a cluster wrote before it stopped publishing DNS.
// Most such clusters never wrote anything, so no fault here may stop the run.
func (s *Session) connectForLeftovers(ctx context.Context, c *plan.Cluster) {
	if c.Spec.Unpublished == "" || !c.Spec.MayHaveRecords() || !s.providerURL(c.Spec).isSet() {
		return
	}
	if err := s.connect(ctx, c); err != nil {
		c.Provider = &unopened{traits: traitsOf(s.providerURL(c.Spec).url), err: err}
	}
}

func (s *Session) setProvider(ctx context.Context, c *plan.Cluster, given givenURL) (err error) {
	c.Provider, err = s.providers.get(ctx, given, c.Spec.Cloud)
	c.ProviderURL = given.forSavedPlan()
	return err
}

func (s *Session) setReverse(ctx context.Context, c *plan.Cluster, given givenURL) (err error) {
	switch {
	case given.text == SameProvider:
		c.Reverse, c.ReverseURL = c.Provider, c.ProviderURL
	case given.isSet():
		c.Reverse, err = s.providers.get(ctx, given, c.Spec.Cloud)
		c.ReverseURL = given.forSavedPlan()
	}
	return err
}

func (s *Session) setParent(ctx context.Context, c *plan.Cluster, given givenURL) (err error) {
	switch {
	case given.text == SameProvider:
		c.Parent, c.ParentURL = c.Provider, SameProvider
	case given.isSet():
		c.Parent, err = s.providers.get(ctx, given, c.Spec.Cloud)
		c.ParentURL = given.forSavedPlan()
	}
	return err
}

// OpenPlan reads what plan.Save wrote, connects it, and checks it against the zones as they are now.
// A plan keeps no URL that has an endpoint, so such a URL has to be given again.
func (s *Session) OpenPlan(ctx context.Context, saved io.Reader) ([]*plan.Plan, error) {
	return s.OpenPlanWith(ctx, saved, plan.OpenOptions{})
}

// OpenPlanWith is OpenPlan with options, such as to revert a run.
func (s *Session) OpenPlanWith(ctx context.Context, saved io.Reader, opts plan.OpenOptions) ([]*plan.Plan, error) {
	return plan.OpenWith(ctx, saved, opts, func(c *plan.Cluster, delegated bool) error {
		// The cloud's default is left out: a plan without its URL was made somewhere else.
		provider := s.chooseProvider(untrusted(c.ProviderURL, c.Spec.Name+": spec.provider"), candidate{})
		if c.IsAtReverseProvider {
			provider = s.savedReverseURL(c)
		}
		where := s.chooseCloud(untrusted(c.Spec.CloudURL, c.Spec.Name+": spec.cloud"))
		if where.err != nil {
			return where.err
		}
		if err := s.setProvider(ctx, c, provider); err != nil {
			return err
		}
		c.Spec.CloudURL = where.text
		s.setAttacher(c, where)
		if !delegated {
			return nil
		}
		parent := s.chooseParent(untrusted(c.ParentURL, c.Spec.Name))
		if !parent.isSet() {
			return fmt.Errorf("%w; give it with %s=URL", ErrParentNotSaved, s.opts.Labels.Parent)
		}
		return s.setParent(ctx, c, parent)
	})
}

// Provider opens the provider that Options.Provider or DNSCTL_PROVIDER names, for work that concerns
// no cluster, such as listing zones.
func (s *Session) Provider(ctx context.Context) (dnsprovider.Provider, error) {
	provider, err := s.providers.get(ctx, s.chooseProvider(candidate{}, candidate{}), cluster.Cloud{})
	if failed, ok := provider.(*unopened); ok {
		return nil, failed.err
	}
	return provider, err
}

// Traits tells what the cluster's provider can hold, for model.Build. It opens nothing. If no URL is
// known, they are the zero Traits. It fails for any provider of the spec that is not allowed.
func (s *Session) Traits(spec cluster.Spec) (dnsprovider.Traits, error) {
	for _, other := range []givenURL{s.parentURL(spec), s.reverseURL(spec)} {
		if errors.Is(other.err, ErrNotAllowed) {
			return dnsprovider.Traits{}, other.err
		}
	}
	provider := s.providerURL(spec)
	if !provider.isSet() {
		return dnsprovider.Traits{}, nil
	}
	return traitsOf(provider.url), provider.err
}
