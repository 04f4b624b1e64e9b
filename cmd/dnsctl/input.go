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
	"github.com/dnsctl/dnsctl/pkg/connect"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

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
	// session is nil until app.session makes it.
	session *connect.Session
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
	f.flags.Lookup("delegate").NoOptDefVal = connect.SameProvider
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
		return fmt.Errorf("unexpected argument %q: give -f before each path, or one cluster name; "+
			"optional values take an =, as in --adopt=NAME and --api-managed=false", args[len(args)-1])
	case len(args) == 1 && looksLikeFile(args[0]):
		return fmt.Errorf("%s looks like a file; give it as -f %[1]s", args[0])
	}
	return nil
}

func looksLikeFile(arg string) bool {
	return strings.Contains(arg, "/") || slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(arg))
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

func (f *inputFlags) override(spec *cluster.Spec) error {
	if f.zone != "" {
		if err := spec.Zone.Select(f.zone); err != nil {
			return fmt.Errorf("--dns-zone: %w", err)
		}
	}
	if len(f.apiTarget) > 0 {
		target, err := cluster.ParseTarget(f.apiTarget)
		if err != nil {
			return fmt.Errorf("--api-target: %w", err)
		}
		spec.API.Target = target
	}
	if f.flags.Changed("owner") {
		owner, err := cluster.ParseOwner(f.owner)
		if err != nil {
			return fmt.Errorf("--owner: %w", err)
		}
		spec.Owner = owner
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

// clusters pairs each spec with its provider. A fault in any spec stops the run before any request.
func (a *app) clusters(ctx context.Context, f *inputFlags, args []string) ([]plan.Cluster, error) {
	specs, err := a.specs(ctx, f, args)
	if err != nil {
		return nil, err
	}
	return a.session(f).Clusters(ctx, specs)
}
