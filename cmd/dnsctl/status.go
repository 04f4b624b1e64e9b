package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/plan"
	"github.com/dnsctl/dnsctl/pkg/validate"
)

func (a *app) statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Ask every authoritative server whether a cluster's names are live",
		Long: `Report each of a cluster's names as missing, placeholder, wrong, propagating, live or unknown.
A name is live if a validating resolver that starts with an empty cache gets the spec's answer.
It exits 0 only when all are live. With a cluster's name and no provider, it needs no credentials.`,
		Example:     "  dnsctl status -f cluster.yaml --wait 15m\n  dnsctl status c1.example.com",
		Annotations: map[string]string{jsonKeys: "ok names"},
	}
	var tlsPort uint16
	cmd.Flags().Uint16Var(&tlsPort, "tls", 0,
		"also check that the certificate at this `port` of each API name's addresses is for the name")
	cmd.Flags().Lookup("tls").NoOptDefVal = "443"
	run := func(ctx context.Context, clusters []plan.Cluster, opts validate.Options) {
		if tlsPort == 0 && cmd.Flags().Changed("tls") {
			a.fail("", errors.New("--tls must be a port from 1 to 65535"))
			return
		}
		opts.TLSPort = tlsPort
		a.runStatus(ctx, clusters, opts)
	}
	input := a.askingCommand(cmd, "keep asking this long, until every name is live", run)
	input.connection.providerOptional = true
	return cmd
}

func (a *app) runStatus(ctx context.Context, clusters []plan.Cluster, opts validate.Options) {
	views := validate.AwaitLive(ctx, clusters, a.withProgress(opts), a.wait)
	printOverviews(a.text(), views)
	for _, view := range views {
		a.concludeOverview(view, "names")
	}
}

func isLive(name validate.Name) bool { return name.State == validate.Live }

func (a *app) concludeOverview(view validate.Overview, jsonKey string) {
	addTo(&a.results, jsonKey, view.Names...)
	for _, note := range view.Notes {
		a.warnOnce(note)
	}
	a.exitWith(int(view.Outcome()))
	unasked := lists.Find(view.Names, func(name validate.Name) bool { return name.State == validate.Unasked })
	switch {
	case view.Err != nil:
		a.fail(view.Cluster.Spec.Name, view.Err)
	case unasked != nil:
		headline, _, _ := strings.Cut(unasked.Message, "\n")
		a.fail(view.Cluster.Spec.Name, fmt.Errorf("could not check %s: %s", unasked.Name, headline))
	}
}

func printOverview(out *stream, view validate.Overview) {
	if view.Err != nil || printUnpublished(out, view.Cluster.Spec) {
		return
	}
	printHeading(out, view.Cluster, view.Zone)
	nameRows(view.Names).print(out)
	out.linef("")
	live := lists.Filter(view.Names, isLive)
	word := stateWord(validate.Name{State: validate.Live, StoreOnly: view.StoreOnly})
	if slices.ContainsFunc(live, func(name validate.Name) bool { return name.StoreOnly != view.StoreOnly }) {
		word = "live or stored"
	}
	out.linef("%d of %d %s.", len(live), len(view.Names), word)
}

// stateWord does not call a name live that no server was asked about.
func stateWord(name validate.Name) string {
	if isLive(name) && name.StoreOnly {
		return "stored"
	}
	return string(name.State)
}

// explanation returns the lines under a name's headline: what was expected and seen, and the fix.
func explanation(name validate.Name) []string {
	_, details, _ := strings.Cut(name.Message, "\n")
	return append(strings.Split(details, "\n"), fixLines(name.Fix)...)
}

// nameRows gives an explanation once for a run of names that share it.
func nameRows(names []validate.Name) table {
	var rows table
	width := 0
	for _, name := range names {
		width = max(width, len(stateWord(name)))
	}
	for i, name := range names {
		headline, _, _ := strings.Cut(name.Message, "\n")
		if i > 0 && names[i-1].Message == name.Message && headline != name.Message {
			headline = "the same"
		}
		details, c := []string{headline}, yellow
		if i+1 == len(names) || !slices.Equal(explanation(names[i+1]), explanation(name)) {
			details = append(details, explanation(name)...)
		}
		switch name.State {
		case validate.Live:
			c = green
		case validate.Missing, validate.Wrong:
			c = red
		}
		rows.add(c, fmt.Sprintf("%-*s ", width, stateWord(name)), name.Name, name.Type, details...)
	}
	return rows
}
