package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/fleet"
)

func (a *app) listCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the clusters that have records in a provider's zones",
		Long: `List the clusters that have records in a provider's zones: those with an inventory, and those
that names of kops or OpenShift give away. It reads each zone whole, and sends no DNS query.`,
		Example:     "  dnsctl list --provider route53\n  dnsctl list --provider route53 --dns-zone dev.example.com -o json",
		Annotations: map[string]string{jsonKeys: "clusters", extraFormat: "markdown"},
	}
	flags := addStoreFlags(cmd)
	cmd.RunE = a.action(func(ctx context.Context, _ []string) error {
		store, opts, err := a.openStore(ctx, flags)
		if err != nil {
			return err
		}
		working := a.newProgress()
		opts.Progress = working.showOnTerminal
		listing, err := fleet.List(ctx, store, opts)
		working.clear()
		if err != nil {
			return err
		}
		a.showListing(listing, store.Provider.Traits())
		a.showTotals(listingTotals(listing) + ".")
		return nil
	})
	return cmd
}

func listingTotals(listing fleet.Listing) string {
	clusters := 0
	for _, inZones := range lists.GroupBy(listing.Clusters, func(c fleet.Cluster) string { return c.Name }) {
		// PTR records make no further cluster.
		clusters += max(1, len(lists.Filter(inZones, func(c fleet.Cluster) bool { return !c.Reverse })))
	}
	totals := count(clusters, "cluster") + " in " + count(listing.Zones, "zone")
	if unread := len(listing.Errs); unread > 0 {
		totals += fmt.Sprintf(", and %s that could not be read", count(unread, "zone"))
	}
	return totals
}

func (a *app) showListing(listing fleet.Listing, store dnsprovider.Traits) {
	for _, err := range listing.Errs {
		a.fail("", err)
	}
	addTo(&a.results, "clusters", listing.Clusters...)
	for _, clusters := range lists.GroupBy(listing.Clusters, func(c fleet.Cluster) string { return c.ZoneID }) {
		a.showSection(func(out *stream) { printClusters(out, clusters, store) })
	}
}

// printClusters takes those of one zone.
func printClusters(out *stream, clusters []fleet.Cluster, store dnsprovider.Traits) {
	out.paragraph()
	switch zone := clusters[0]; {
	case zone.Zone == "":
		out.line(bold, "All names", " ("+store.Name+")")
	case store.Visibility:
		out.line(bold, "Zone "+zone.Zone, fmt.Sprintf(" (%s %s, %s)", store.Name, zone.ZoneID, observe.Visibility(zone.Private)))
	default:
		out.line(bold, "Zone "+zone.Zone, fmt.Sprintf(" (%s %s)", store.Name, zone.ZoneID))
	}
	out.linef("")

	nameWidth := len("CLUSTER")
	for _, c := range clusters {
		nameWidth = max(nameWidth, len(c.Name))
	}
	const row = "  %-*s  %4v  %-16s  %s"
	out.linef(row, nameWidth, "CLUSTER", "SETS", "CREATED (UTC)", "OWNER")
	for _, c := range clusters {
		out.linef(row, nameWidth, c.Name, c.Sets, describeCreation(c), cmp.Or(c.Owner, "-"))
	}
}

func describeCreation(c fleet.Cluster) string {
	switch {
	case !c.Managed:
		return "no inventory"
	case c.Created == "":
		return "bad inventory"
	}
	return strings.Replace(c.Created[:len("2006-01-02T15:04")], "T", " ", 1)
}
