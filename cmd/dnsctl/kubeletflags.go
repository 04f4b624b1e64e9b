package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dnsctl/dnsctl/internal/util/cancellable"
	"github.com/dnsctl/dnsctl/pkg/kubelet"
)

type kubeletFlagsOptions struct {
	*clusterDNSFlags
	nodeConfig   string
	legacy       bool
	imageVersion string
}

func (a *app) kubeletFlagsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "flags [NAME] [-f SPEC] [--state[=URL]] [--node-config FILE] [--discover] [-- ARGS]",
		Short: "Print a kubelet's flags, with the right DNS address and domain",
		Long: `Print a kubelet's flags, one a line. Each flag comes from the first of these that has it:
ARGS, the node config's kubeletArguments, its other fields, the spec, the running cluster.

-o config prints a KubeletConfiguration drop-in instead, and names on stderr what must stay a flag.`,
		Example: `  dnsctl kubelet flags -f cluster.yaml
  dnsctl kubelet flags c1.example.com --state=s3://kops-state
  dnsctl kubelet flags --discover -o config > /etc/kubernetes/kubelet.conf.d/50-dns.conf
  dnsctl kubelet flags --node-config node-config.yaml -- --max-pods=110`,
		Annotations:           map[string]string{jsonKeys: "args", extraFormat: "config"},
		DisableFlagsInUseLine: true,
	}
	o := kubeletFlagsOptions{clusterDNSFlags: addClusterDNSFlags(cmd)}
	cmd.Flags().StringVar(&o.nodeConfig, "node-config", "", "an OpenShift 3 NodeConfig `file`, or - for stdin")
	cmd.Flags().BoolVar(&o.legacy, "legacy", false, "add the node config's flags that kubelet 1.34 no longer has")
	cmd.Flags().StringVar(&o.imageVersion, "image-version", "", "with --legacy, the `version` in the node config's imageConfig.format")
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		words := o.kubeletArgs(args)
		if err := o.check(words); err != nil {
			return err
		}
		return a.kubeletFlags(ctx, o, words)
	})
	return cmd
}

func (o kubeletFlagsOptions) check(words []string) error {
	switch {
	case !o.given() && o.nodeConfig == "" && len(words) == 0:
		return errors.New("give a spec with -f or --state, --node-config, --discover, or the kubelet's arguments after --")
	case o.nodeConfig == "-" && slices.Contains(o.input.sources.files, "-"):
		return errors.New("only one of -f and --node-config can read stdin")
	}
	return nil
}

func (a *app) kubeletFlags(ctx context.Context, o kubeletFlagsOptions, words []string) (err error) {
	var in kubelet.Input
	in.Args, err = kubelet.Parse(words)
	if err != nil {
		return err
	}
	if o.nodeConfig != "" {
		in.Node, err = cancellable.Run(ctx, func() (*kubelet.NodeConfig, error) { return a.readNodeConfig(o.nodeConfig) })
		if err != nil {
			return err
		}
	}
	if o.legacy {
		in.Legacy = &kubelet.Legacy{ImageVersion: o.imageVersion, Containerized: os.Getenv("OPENSHIFT_CONTAINERIZED") == "true"}
	}
	var found discovery
	in.DNS, found, err = a.clusterDNS(ctx, o.clusterDNSFlags)
	if err != nil {
		return err
	}
	args, warnings, err := kubelet.Flags(in)
	if err != nil {
		a.fail("", a.failAllButLast(err))
		return nil
	}
	if found.err != nil {
		if args["cluster-domain"] == nil {
			return found.err
		}
		a.warn(found.err.Error())
	}
	const howToGive = "set spec.kubelet.%s in a ClusterDNS, use --discover, or give it after --"
	if len(args) == 0 {
		return fmt.Errorf("the input says nothing of the kubelet; "+howToGive, "clusterDomain and serviceCIDR")
	}
	for _, need := range [][2]string{{"cluster-dns", "serviceCIDR"}, {"cluster-domain", "clusterDomain"}} {
		if args[need[0]] == nil {
			a.warn(fmt.Sprintf("nothing gives --%s, which pods need to find Services; "+howToGive, need[0], need[1]))
		}
	}
	for _, warning := range warnings {
		a.warn(warning)
	}
	return a.printKubeletArgs(args)
}

func (a *app) readNodeConfig(path string) (*kubelet.NodeConfig, error) {
	if path == "-" {
		return kubelet.ReadNodeConfig("stdin", a.in)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("--node-config: %w", err)
	}
	defer file.Close()
	return kubelet.ReadNodeConfig(path, file)
}

// printKubeletArgs prints the values as they are: kubelet.Flags refuses any that a terminal would act on.
func (a *app) printKubeletArgs(args kubelet.Args) error {
	if a.format != "config" {
		addTo(&a.results, "args", args.Strings()...)
		a.text().print(strings.Join(args.Strings(), "\n") + "\n")
		return nil
	}
	config, rest, err := args.DropIn()
	if err != nil {
		return err
	}
	a.out.print(string(config))
	if len(rest) > 0 {
		a.warn("a drop-in cannot say these, so keep them as flags: " + strings.Join(rest.Strings(), " "))
	}
	return nil
}
