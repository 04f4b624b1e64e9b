package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

type listedZone struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Private bool   `json:"private"`
}

func (a *app) zonesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:         "zones",
		Short:       "List a provider's zones",
		Example:     "  dnsctl zones --provider route53",
		Args:        cobra.NoArgs,
		Annotations: map[string]string{jsonKeys: "zones"},
	}
	connection := addConnectionFlags(cmd)
	cmd.RunE = a.action(func(ctx context.Context, _ []string) error {
		provider, err := a.session(connection).Provider(ctx)
		if err != nil {
			return err
		}
		zones, err := provider.Zones(ctx, dnsprovider.ZoneQuery{})
		if err != nil {
			return err
		}
		printZones(a.text(), zones, provider.Traits())
		for _, zone := range zones {
			addTo(&a.results, "zones", listedZone{zone.ID, zone.Name, zone.Private})
		}
		return nil
	})
	return cmd
}

func printZones(out *stream, zones []dnsprovider.Zone, store dnsprovider.Traits) {
	if len(zones) == 0 {
		out.linef("No zones.")
		return
	}
	idWidth, nameWidth := len("ID"), len("NAME")
	for _, zone := range zones {
		idWidth, nameWidth = max(idWidth, len(zone.ID)), max(nameWidth, len(zone.Name))
	}
	out.linef("%-*s  %-*s  VISIBILITY", idWidth, "ID", nameWidth, "NAME")
	for _, zone := range zones {
		shown := "the spec's"
		if store.Visibility {
			shown = observe.Visibility(zone.Private)
		}
		out.linef("%-*s  %-*s  %s", idWidth, zone.ID, nameWidth, zone.Name, shown)
	}
}
