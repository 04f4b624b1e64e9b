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

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/connect"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// inputFlags name the clusters of a run and override their specs.
type inputFlags struct {
	sources     *sourceFlags
	connection  *connectionFlags
	owner       *ownerFlag
	zone        string
	apiTarget   []string
	apiManaged  bool
	createZone  bool
	etcdMembers bool
	flags       *pflag.FlagSet
	// needsOthers is set where the rest of the input counts beside NAME.
	needsOthers bool
}

func addInputFlags(cmd *cobra.Command) *inputFlags {
	f := &inputFlags{
		flags: cmd.Flags(), sources: addSourceFlags(cmd), connection: addConnectionFlags(cmd),
		owner: addOwnerFlag(cmd, "`id` that tells apart two users of one cluster name"),
	}
	f.connection.addCloud(cmd)
	f.connection.addAllow(cmd)
	f.connection.addReverse(cmd)
	f.flags.StringVar(&f.zone, "dns-zone", "", "the zone's `id or name`, in place of the spec's")
	f.flags.StringSliceVar(&f.apiTarget, "api-target", nil, "the API load balancer's host name or `addresses`, in place of looking it up")
	f.flags.BoolVar(&f.apiManaged, "api-managed", true, "false if another tool writes the load balancers' names")
	f.flags.BoolVar(&f.createZone, "create-zone", false, "create the zone if it is missing")
	f.flags.StringVar(&f.connection.delegate, "delegate", "",
		"put the zone's NS set in its parent zone, at the same provider or at this `URL`")
	f.flags.Lookup("delegate").NoOptDefVal = connect.SameProvider
	f.flags.BoolVar(&f.etcdMembers, "etcd-members", false, "also pre-create a kops cluster's etcd member names")
	cmd.Use += " [NAME] [-f PATH] [--state[=URL]]"
	cmd.Args = f.checkArgs
	return f
}

// createsNothing fits the help to a command that makes no zone and no NS set. Scripts pass the same
// flags to every command, so it still takes them all.
func (f *inputFlags) createsNothing(delegateUsage string) {
	f.flags.Lookup("create-zone").Hidden = true
	f.flags.Lookup("delegate").Usage = delegateUsage + ", at the same provider or at this `URL`"
}

const argumentHint = "give -f before each path, and an = before an optional value, as in --adopt=NAME and --api-managed=false"

func (f *inputFlags) checkArgs(cmd *cobra.Command, args []string) error {
	if err := f.sources.checkArgs(args); err != nil {
		return err
	}
	switch {
	case len(args) == 0 && !f.sources.isGiven():
		return fmt.Errorf("give a spec with -f or --state, or a cluster's name; see %s --help", cmd.CommandPath())
	case len(args) > 1 || len(args) == 1 && f.sources.isGiven() && looksLikeFile(args[0]):
		return fmt.Errorf("unexpected argument %q: %s", args[len(args)-1], argumentHint)
	case len(args) == 1 && looksLikeFile(args[0]):
		return fmt.Errorf("%s looks like a file; give it as -f %[1]s", args[0])
	}
	return nil
}

func looksLikeFile(arg string) bool {
	return strings.Contains(arg, "/") || slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(arg))
}

// specs returns the clusters that the run is about, with the flags applied, and the rest of the input.
func (a *app) specs(ctx context.Context, f *inputFlags, args []string) (chosen, others []cluster.Spec, err error) {
	chosen, others, err = a.choose(ctx, f, args)
	if err != nil {
		return nil, nil, err
	}
	if len(f.apiTarget) > 0 && slices.ContainsFunc(chosen, func(s cluster.Spec) bool { return s.Name != chosen[0].Name }) {
		return nil, nil, errors.New("--api-target is for one cluster, and the input has several; name the one")
	}
	for i := range chosen {
		if err := f.override(&chosen[i]); err != nil {
			return nil, nil, err
		}
	}
	return chosen, others, nil
}

func (a *app) choose(ctx context.Context, f *inputFlags, args []string) (chosen, others []cluster.Spec, err error) {
	if !f.sources.isGiven() {
		named, err := cluster.Named(args[0])
		return []cluster.Spec{named}, nil, err
	}
	only := ""
	if len(args) > 0 && !f.needsOthers {
		only = args[0]
	}
	all, err := a.readSources(ctx, f.sources, only)
	if err != nil || len(args) == 0 {
		return all, nil, err
	}
	// Text that is no name is in no input either.
	named, _ := cluster.Named(args[0])
	chosen = lists.Filter(all, func(spec cluster.Spec) bool { return spec.Name == named.Name })
	if len(chosen) == 0 {
		const why = "the input has no cluster of that name, and one that is gone needs no input"
		return nil, nil, fmt.Errorf("unexpected argument %q: %s; %s", args[0], why, argumentHint)
	}
	return chosen, lists.Filter(all, func(spec cluster.Spec) bool { return spec.Name != named.Name }), nil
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
	if f.flags.Changed("api-managed") {
		spec.API.Unmanaged = !f.apiManaged || spec.Installer.WritesDNS
	}
	if f.flags.Changed("create-zone") {
		spec.Zone.Create = f.createZone
	}
	if f.flags.Changed("etcd-members") {
		spec.EtcdMembers = f.etcdMembers
	}
	return f.owner.override(&spec.Owner)
}

// clusters pairs each spec with its provider. A fault in any spec stops the run before any request.
func (a *app) clusters(ctx context.Context, f *inputFlags, args []string) ([]plan.Cluster, error) {
	specs, _, err := a.specs(ctx, f, args)
	if err != nil {
		return nil, err
	}
	return a.session(f.connection).Clusters(ctx, specs)
}

// ownerFlag tells an empty owner from none given. The nil flag is never given.
type ownerFlag struct{ flag *pflag.Flag }

func addOwnerFlag(cmd *cobra.Command, usage string) *ownerFlag {
	cmd.Flags().String("owner", "", usage)
	return &ownerFlag{cmd.Flags().Lookup("owner")}
}

func (f *ownerFlag) isGiven() bool { return f != nil && f.flag.Changed }

func (f *ownerFlag) override(owner *string) (err error) {
	if !f.isGiven() {
		return nil
	}
	*owner, err = cluster.ParseOwner(f.flag.Value.String())
	if err != nil {
		return fmt.Errorf("--owner: %w", err)
	}
	return nil
}
