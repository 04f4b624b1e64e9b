package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/model"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// sameProvider is the value of a bare --delegate.
const sameProvider = "same"

// inputFlags name the clusters of a run and override their specs.
type inputFlags struct {
	files       []string
	provider    string
	zone        string
	apiTarget   []string
	apiManaged  bool
	createZone  bool
	delegate    string
	owner       string
	etcdMembers bool
	flags       *pflag.FlagSet
	// providerOptional lets a cluster have no provider.
	providerOptional bool
}

func addInputFlags(cmd *cobra.Command) *inputFlags {
	f := &inputFlags{flags: cmd.Flags()}
	f.flags.StringArrayVarP(&f.files, "filename", "f", nil, "`path` of a spec: a file, a directory, or - for stdin (repeatable)")
	addProviderFlag(cmd, &f.provider)
	f.flags.StringVar(&f.zone, "dns-zone", "", "the zone's `id or name`, in place of the spec's")
	f.flags.StringSliceVar(&f.apiTarget, "api-target", nil, "the API load balancer's host name or `addresses`, in place of looking it up")
	f.flags.BoolVar(&f.apiManaged, "api-managed", true, "false if another tool writes the load balancers' names")
	f.flags.BoolVar(&f.createZone, "create-zone", false, "create the zone if it is missing")
	f.flags.StringVar(&f.delegate, "delegate", "", "put the zone's NS set in its parent zone, at the same provider or at this `URL`")
	f.flags.Lookup("delegate").NoOptDefVal = sameProvider
	f.flags.StringVar(&f.owner, "owner", "", "`id` that tells apart two users of one cluster name")
	f.flags.BoolVar(&f.etcdMembers, "etcd-members", false, "also pre-create a kops cluster's etcd member names")
	cmd.Use += " {-f PATH | NAME}"
	cmd.Args = f.checkArgs
	return f
}

func (f *inputFlags) checkArgs(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) == 0 && len(f.files) == 0:
		return fmt.Errorf("give a spec with -f, or a cluster's name; see %s --help", cmd.CommandPath())
	case len(args) > 1 || len(args) == 1 && len(f.files) > 0:
		return fmt.Errorf("unexpected argument %q: give -f before each path, or one cluster name; optional values take an =, as in --adopt=NAME and --api-managed=false", args[len(args)-1])
	case len(args) == 1 && (strings.Contains(args[0], "/") || slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(args[0]))):
		return fmt.Errorf("%s looks like a file; give it as -f %[1]s", args[0])
	}
	return nil
}

// specs reads the input and applies the flags.
func (a *app) specs(ctx context.Context, f *inputFlags, args []string) ([]cluster.Spec, error) {
	var warnings []string
	specs, err := cancellable(ctx, func() (specs []cluster.Spec, err error) {
		if len(args) == 1 {
			spec, err := cluster.Named(args[0])
			return []cluster.Spec{spec}, err
		}
		specs, warnings, err = cluster.Load(f.files, a.in)
		return specs, err
	})
	if err != nil {
		return nil, a.failAllButLast(err)
	}
	for _, warning := range warnings {
		a.warn(warning)
	}
	if len(f.apiTarget) > 0 && slices.ContainsFunc(specs, func(s cluster.Spec) bool { return s.Name != specs[0].Name }) {
		return nil, errors.New("--api-target is for one cluster, and the input has several")
	}
	for i := range specs {
		if err := f.override(&specs[i]); err != nil {
			return nil, err
		}
	}
	return specs, nil
}

func (f *inputFlags) override(spec *cluster.Spec) (err error) {
	if f.zone != "" {
		if err := spec.Zone.Select(f.zone); err != nil {
			return fmt.Errorf("--dns-zone: %w", err)
		}
	}
	if len(f.apiTarget) > 0 {
		if spec.API.Target, err = cluster.ParseTarget(f.apiTarget); err != nil {
			return fmt.Errorf("--api-target: %w", err)
		}
	}
	if f.flags.Changed("owner") {
		if spec.Owner, err = cluster.ParseOwner(f.owner); err != nil {
			return fmt.Errorf("--owner: %w", err)
		}
	}
	if f.flags.Changed("api-managed") {
		spec.API.Unmanaged = !f.apiManaged
	}
	if f.flags.Changed("create-zone") {
		spec.Zone.Create = f.createZone
	}
	if f.flags.Changed("etcd-members") {
		spec.EtcdMembers = f.etcdMembers
	}
	return nil
}

// providerURL picks the provider by the order flag, spec, environment, the cloud's default.
func (f *inputFlags) providerURL(spec cluster.Spec) givenURL {
	if f.provider == "" && spec.Provider != "" {
		return givenURL{spec.Provider, spec.Source + ": spec.provider", true}
	}
	if given := flagOrEnvironment(f.provider); given.text != "" {
		return given
	}
	return givenURL{spec.DefaultProvider(), spec.Source, true}
}

// clusters pairs each spec with its provider. A fault in any spec stops the run before any request.
func (a *app) clusters(ctx context.Context, f *inputFlags, args []string) ([]plan.Cluster, error) {
	specs, err := a.specs(ctx, f, args)
	if err != nil {
		return nil, err
	}
	services := &services{}
	clusters := make([]plan.Cluster, len(specs))
	for i, spec := range specs {
		if clusters[i], err = f.connect(ctx, services, spec); err != nil {
			return nil, err
		}
	}
	return clusters, nil
}

func (f *inputFlags) connect(ctx context.Context, services *services, spec cluster.Spec) (c plan.Cluster, err error) {
	c.Spec = spec
	provider := f.providerURL(spec)
	if spec.Unpublished != "" || provider.text == "" && f.providerOptional {
		return c, nil
	}
	if c.Provider, err = services.provider(ctx, provider, spec.Cloud); err != nil {
		return c, err
	}
	if _, err := model.Build(spec, c.Provider.Traits()); err != nil {
		return c, err
	}
	c.Cloud, c.ProviderURL = services.finder(provider), provider.saved()
	err = f.connectParent(ctx, services, &c, givenURL{spec.Zone.DelegateFrom, spec.Source + ": spec.zone.delegateFrom", true})
	return c, err
}

// connectParent opens the provider that --delegate names, or else the input does.
func (f *inputFlags) connectParent(ctx context.Context, services *services, c *plan.Cluster, parent givenURL) (err error) {
	if f.delegate != "" {
		parent = givenURL{text: f.delegate, source: "--delegate"}
	}
	switch parent.text {
	case "":
	case sameProvider:
		c.Parent, c.ParentURL = c.Provider, sameProvider
	default:
		c.Parent, err = services.provider(ctx, parent, c.Spec.Cloud)
		c.ParentURL = parent.saved()
	}
	return err
}
