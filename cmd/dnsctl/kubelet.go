package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/kubelet"
)

func (a *app) kubeletCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "kubelet",
		Short: "Compute and check a kubelet's settings",
		Args:  cobra.NoArgs,
		// Only a command that runs has its arguments checked.
		RunE: func(cmd *cobra.Command, _ []string) error {
			return fmt.Errorf("give flags or check; see %s --help", cmd.CommandPath())
		},
	}
	cmd.AddCommand(a.kubeletFlagsCommand(), a.kubeletCheckCommand())
	return cmd
}

// clusterDNSFlags say where the kubelet commands learn the cluster's DNS.
type clusterDNSFlags struct {
	input inputFlags
	// name has the NAME before the kubelet's arguments, if there is one.
	name      []string
	discover  bool
	discovery *discoveryFlags
}

func addClusterDNSFlags(cmd *cobra.Command) *clusterDNSFlags {
	flags := cmd.Flags()
	// These commands write nothing, unless the user asks for the probe pod.
	f := &clusterDNSFlags{discovery: addDiscoveryFlags(flags, true)}
	f.input = inputFlags{flags: flags, sources: &sourceFlags{kubeletOnly: true}}
	flags.StringArrayVarP(&f.input.sources.files, "filename", "f", nil,
		"`path` of the cluster's spec: a file, a directory, or - for stdin (repeatable)")
	f.input.sources.addStateFlag(cmd)
	f.input.sources.addInstallerFlags(cmd)
	flags.BoolVar(&f.discover, "discover", false, "ask the running cluster, as dnsctl discover --read-only does")
	cmd.Args = f.checkArgs
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; the kubelet's own arguments go after --; see %s --help", err, cmd.CommandPath())
	})
	return f
}

func (f *clusterDNSFlags) checkArgs(cmd *cobra.Command, args []string) (err error) {
	f.name = args
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		f.name = args[:dash]
	}
	if err := f.input.sources.checkArgs(f.name); err != nil {
		return err
	}
	if len(f.name) > 1 || len(f.name) == 1 && (!f.input.sources.isGiven() || looksLikeFile(args[0])) {
		return fmt.Errorf("unexpected argument %q: give -f before a spec, and -- before the kubelet's arguments", f.name[len(f.name)-1])
	}
	f.discovery.flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && !f.discover {
			err = fmt.Errorf("--%s needs --discover; the kubelet's own arguments go after --", flag.Name)
		}
	})
	return err
}

// kubeletArgs returns the arguments without the cluster's name.
func (f *clusterDNSFlags) kubeletArgs(args []string) []string { return args[len(f.name):] }

func (f *clusterDNSFlags) given() bool { return f.discover || f.input.sources.isGiven() }

// clusterDNS reads the spec and asks the cluster. The discovery's own failure is in its err.
func (a *app) clusterDNS(ctx context.Context, f *clusterDNSFlags) (dns kubelet.DNS, found discovery, err error) {
	if f.input.sources.isGiven() {
		specs, _, err := a.specs(ctx, &f.input, f.name)
		if err != nil {
			return dns, found, err
		}
		dns.Spec, err = kubeletSpec(specs)
		if err != nil {
			return dns, found, err
		}
	}
	if f.discover {
		found, err = a.discover(ctx, f.discovery, false)
		if found.err != nil {
			printAttempts(a.log, found.Attempts)
		}
		dns.Domain, dns.Addresses = found.Domain, found.addresses
		if found.cluster != nil {
			dns.NodeLocal, found.nodeLocalErr = found.cluster.NodeLocalAddresses(ctx)
		}
	}
	return dns, found, cmp.Or(err, context.Cause(ctx))
}

// kubeletSpec joins the two halves of a split horizon, which are one cluster.
func kubeletSpec(specs []cluster.Spec) (cluster.Kubelet, error) {
	joined := specs[0].Kubelet
	for _, spec := range specs[1:] {
		if spec.Name != specs[0].Name {
			return joined, fmt.Errorf(
				"a kubelet belongs to one cluster, and the input has both %s and %s; name the one", specs[0].Name, spec.Name)
		}
		for kept, other := range map[*string]string{
			&joined.ClusterDomain: spec.Kubelet.ClusterDomain,
			&joined.ClusterDNS:    spec.Kubelet.ClusterDNS,
			&joined.ServiceCIDR:   spec.Kubelet.ServiceCIDR,
		} {
			*kept = cmp.Or(*kept, other)
			if other != "" && other != *kept {
				return joined, fmt.Errorf(
					"%s and %s give different kubelet settings for one cluster; put the same spec.kubelet in both",
					specs[0].Source, spec.Source)
			}
		}
	}
	return joined, nil
}
