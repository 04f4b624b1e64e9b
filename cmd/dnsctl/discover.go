package main

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dnsctl/dnsctl/internal/service/kubeclient"
	"github.com/dnsctl/dnsctl/pkg/clusterdomain"
)

func (a *app) discoverCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "discover",
		Short: "Find a running cluster's DNS domain and DNS address",
		Long: `Find the DNS domain that a running cluster really serves, and the address of its DNS.
The sources are asked in order, and the first answer wins:

  resolv-conf  the search line of a short-lived probe pod, or of --resolv-conf
  corefile     the zone of CoreDNS's kubernetes plugin
  kube-dns     the arguments of the kube-dns Deployment
  kubelet      the running configuration of a node's kubelet`,
		Example: `  dnsctl discover --read-only
  dnsctl discover --all --context prod
  dnsctl discover -o json | jq -r .domain`,
		Args:        cobra.NoArgs,
		Annotations: map[string]string{jsonKeys: "domain= source= clusterDNS attempts"},
	}
	f := addDiscoveryFlags(cmd.Flags(), false)
	all := cmd.Flags().Bool("all", false, "ask every source, and exit 3 if they disagree")
	cmd.RunE = a.action(func(ctx context.Context, _ []string) error {
		found, err := a.discover(ctx, f, *all)
		if err != nil {
			return err
		}
		a.document["domain"], a.document["source"] = found.Domain, found.Source
		addTo(&a.results, "clusterDNS", found.addresses...)
		addTo(&a.results, "attempts", found.Attempts...)
		found.print(a.text())
		if errors.Is(found.err, clusterdomain.ErrDisagree) {
			a.exitWith(exitWrong)
			a.warn(found.err.Error() + "; pods resolve Services only where the kubelets' clusterDomain " +
				"is the zone that the cluster's DNS serves")
			return nil
		}
		return found.err
	})
	return cmd
}

// discovery is what a cluster told. err says why there is no domain, or that the sources disagree.
type discovery struct {
	clusterdomain.Result
	err           error
	addresses     []netip.Addr
	addressesFrom string
	// cluster is nil if it can't be reached.
	cluster *clusterdomain.Cluster
	// nodeLocalErr says why the kubelet commands could not look for NodeLocal DNS.
	nodeLocalErr error
}

// discover fails only for bad flags.
func (a *app) discover(ctx context.Context, f *discoveryFlags, all bool) (discovery, error) {
	names, err := f.names()
	if err != nil {
		return discovery{}, err
	}
	cluster, noCluster := f.connect(ctx)
	var sources []clusterdomain.Source
	for _, name := range names {
		sources = append(sources, f.source(name, cluster, noCluster))
	}
	ask := clusterdomain.First
	if all {
		ask = clusterdomain.All
	}
	var found discovery
	found.Result, found.err = ask(ctx, sources...)
	for _, attempt := range found.Attempts {
		if attempt.Warning != "" {
			a.warn(attempt.Warning)
		}
		if kubeclient.Unreachable(attempt.Err) {
			noCluster = attempt.Err
		}
	}
	if errors.Is(found.err, clusterdomain.ErrNotFound) {
		found.err = fmt.Errorf("%w: %s", found.err, whyNoDomain(found.Attempts))
	}

	noAddress := noCluster
	if noCluster == nil {
		found.cluster = cluster
		found.addresses, found.addressesFrom, noAddress = cluster.Addresses(ctx)
	}
	if ctx.Err() != nil {
		found.err = context.Cause(ctx)
	} else if noAddress != nil && found.Domain != "" {
		a.warn("no DNS address was found: " + noAddress.Error())
	}
	return found, nil
}

// whyNoDomain gives the cause that all attempts share, or else their outcomes.
func whyNoDomain(attempts []clusterdomain.Attempt) string {
	if !slices.ContainsFunc(attempts, func(a clusterdomain.Attempt) bool { return a.Detail != attempts[0].Detail }) {
		return attempts[0].Detail
	}
	var outcomes []string
	for _, attempt := range attempts {
		outcomes = append(outcomes, attempt.Source+": "+string(attempt.Outcome))
	}
	return strings.Join(outcomes, ", ")
}

func (d discovery) print(out *stream) {
	if d.Domain != "" {
		out.line(bold, "Domain       "+d.Domain, "  (from "+d.Source+")")
	}
	if len(d.addresses) > 0 {
		out.line(bold, "DNS address  "+strings.Trim(fmt.Sprint(d.addresses), "[]"), "  (from "+d.addressesFrom+")")
	}
	out.paragraph()
	printAttempts(out, d.Attempts)
}

func printAttempts(out *stream, attempts []clusterdomain.Attempt) {
	colours := map[clusterdomain.Outcome]colour{clusterdomain.Found: green, clusterdomain.Refused: yellow, clusterdomain.Failed: red}
	for i, attempt := range attempts {
		details := []string{attempt.Detail}
		switch {
		case attempt.Outcome == clusterdomain.Found:
			details[0] = attempt.Domain + ", in " + attempt.Detail
		case len(attempt.Missing) > 1:
			details[0] = "missing the rights to"
			for _, right := range attempt.Missing {
				details = append(details, "  "+right)
			}
		case i > 0 && attempt.Detail == attempts[i-1].Detail:
			details[0] = "the same"
		}
		lead := fmt.Sprintf("  %-7s  %-11s  ", attempt.Outcome, attempt.Source)
		for _, detail := range details {
			out.line(colours[attempt.Outcome], lead, detail)
			lead = strings.Repeat(" ", len(lead))
		}
	}
}
