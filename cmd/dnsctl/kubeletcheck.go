package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/dnsctl/dnsctl/pkg/kubelet"
)

type kubeletFinding struct {
	ID      string `json:"id"`
	Status  string `json:"status"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
}

func (a *app) kubeletCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [NAME] [-f SPEC] [--state[=URL]] [--discover] -- ARGS",
		Short: "Check a kubelet's arguments",
		Long: `Check that a kubelet's arguments guard its API: --authentication-token-webhook=true,
--authorization-mode=Webhook, a --tls-min-version and --tls-cipher-suites. With a spec or --discover,
also check --cluster-dns and --cluster-domain. Exits 3 if any is missing or wrong.`,
		Example:               "  dnsctl kubelet check -f cluster.yaml -- $(ps -o args= -C kubelet)",
		Annotations:           map[string]string{jsonKeys: "ok checks"},
		DisableFlagsInUseLine: true,
	}
	f := addClusterDNSFlags(cmd)
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		if cmd.ArgsLenAtDash() < 0 {
			return errors.New("give the kubelet's arguments after --")
		}
		return a.kubeletCheck(ctx, f, f.kubeletArgs(args))
	})
	return cmd
}

func (a *app) kubeletCheck(ctx context.Context, f *clusterDNSFlags, words []string) error {
	args, err := kubelet.Parse(words)
	if err != nil {
		return err
	}
	dns, found, err := a.clusterDNS(ctx, f)
	if err != nil {
		return err
	}
	want := &dns
	if !f.given() {
		want = nil
	}
	findings, warnings, err := kubelet.Check(args, want)
	if err != nil {
		a.fail("", a.failAllButLast(err))
		return nil
	}
	for _, warning := range warnings {
		a.warn(warning)
	}
	out := a.text()
	for _, finding := range findings {
		if finding.OK {
			addTo(&a.results, "checks", kubeletFinding{finding.Flag, "pass", finding.Message, ""})
			out.line(green, "  pass", "  --"+finding.Flag)
			continue
		}
		a.exitWith(exitWrong)
		if finding.Flag == "cluster-dns" && args[finding.Flag] != nil && found.nodeLocalErr != nil {
			a.warn("--cluster-dns may be right if the cluster has NodeLocal DNS, which is not known: " + found.nodeLocalErr.Error())
		}
		addTo(&a.results, "checks", kubeletFinding{finding.Flag, "fail", finding.Message, finding.Fix})
		out.line(red, "  FAIL", "  --"+finding.Flag+": "+finding.Message)
		if finding.Fix != "" {
			out.linef("        fix  %s", finding.Fix)
		}
	}
	// The cluster was to be asked, and wasn't: that is a check that could not be made.
	return found.err
}
