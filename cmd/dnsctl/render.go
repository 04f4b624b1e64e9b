package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
)

func (a *app) renderCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "render",
		Short: "Print a spec's DNS tasks and placeholders, with no network",
		Long: `Print a spec's DNS tasks and placeholders, with no network.
-o zone gives the records as zone-file lines, for a DNS team's ticket.
-o terraform gives them as Terraform, for Route 53 or Cloud DNS.`,
		Example:     "  kops get -o yaml | dnsctl render -f -\n  dnsctl render -f cluster.yaml -o zone",
		Annotations: map[string]string{jsonKeys: "clusters", extraFormat: "zone terraform"},
	}
	input := addInputFlags(cmd)
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		specs, _, err := a.specs(ctx, input, args)
		if err != nil {
			return err
		}
		switch a.format {
		case "zone":
			return a.exportZone(ctx, specs, input)
		case "terraform":
			return a.exportTerraform(ctx, specs, input)
		}
		rendered := make([]rendering, len(specs))
		for i, spec := range specs {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			rendered[i], err = a.render(spec, input)
			if err != nil {
				return err
			}
		}
		for _, r := range rendered {
			r.print(a.text())
		}
		addTo(&a.results, "clusters", rendered...)
		return nil
	})
	return cmd
}

type rendering struct {
	Name         string                  `json:"name"`
	Unpublished  string                  `json:"unpublished,omitempty"`
	Tasks        []any                   `json:"tasks"`
	Placeholders []dnsprovider.RecordSet `json:"placeholders"`
	zone         desired.ZoneWish
	names        []model.DNSName
}

type zoneTask struct {
	Kind           string   `json:"kind"`
	DNSName        string   `json:"dnsName,omitempty"`
	ZoneID         string   `json:"zoneID,omitempty"`
	Private        bool     `json:"private"`
	Networks       []string `json:"networks,omitempty"`
	ClusterNetwork bool     `json:"clusterNetwork,omitempty"`
	Create         bool     `json:"create,omitempty"`
}

type nameTask struct {
	Kind string `json:"kind"`
	model.DNSName
}

func (a *app) render(spec cluster.Spec, input *inputFlags) (rendering, error) {
	r := rendering{Name: spec.Name, Unpublished: spec.Unpublished, Tasks: []any{}, Placeholders: []dnsprovider.RecordSet{}}
	session := a.session(input.connection)
	spec, err := session.WithCloud(spec)
	if err != nil {
		return r, err
	}
	traits, err := session.Traits(spec)
	if err != nil {
		return r, err
	}
	state, err := desired.Build(spec, traits)
	if err != nil || spec.Unpublished != "" {
		return r, err
	}
	if zone := state.Zone.Name; zone != "" {
		var warnings []string
		state, warnings, err = state.InZone(zone)
		if err != nil {
			warnings = append(warnings, err.Error())
		}
		for _, warning := range warnings {
			a.warn(warning)
		}
	}

	wish := state.Zone
	r.zone = wish
	r.Tasks = append(r.Tasks, zoneTask{"DNSZone", wish.Name, wish.ID, wish.Private, networkNames(wish), wish.ClusterNetwork, wish.Create})
	for _, set := range slices.Concat(state.Sets, state.Pointers) {
		if set.Task != nil {
			task := set.Asked()
			r.names = append(r.names, task)
			r.Tasks = append(r.Tasks, nameTask{"DNSName", task})
		}
		if set.Mode == desired.Placeholder {
			r.Placeholders = append(r.Placeholders, *set.Data)
		}
		if set.Ownership != nil {
			r.Placeholders = append(r.Placeholders, *set.Ownership)
		}
	}
	return r, nil
}

func networkNames(zone desired.ZoneWish) []string {
	var names []string
	for _, network := range zone.Networks {
		names = append(names, network.String())
	}
	return names
}

func (r rendering) print(out *stream) {
	if printUnpublished(out, cluster.Spec{Name: r.Name, Unpublished: r.Unpublished}) {
		return
	}
	out.paragraph()
	out.line(bold, "Cluster "+r.Name, "")
	out.linef("")
	out.linef("  DNSZone     %s", describeZoneTask(r.zone, r.Name))
	var rows table
	for _, task := range r.names {
		rows.add(plain, "DNSName    ", task.Name, task.Type, describeTarget(task))
	}
	for _, set := range r.Placeholders {
		rows.add(plain, "placeholder", set.Name, set.Type, set.Data())
	}
	rows.print(out)
}

func describeZoneTask(zone desired.ZoneWish, clusterName string) string {
	parts := []string{zone.Name + zone.ID, observe.Visibility(zone.Private)}
	if parts[0] == "" {
		parts[0] = "the longest that holds " + clusterName
	}
	if networks := networkNames(zone); len(networks) > 0 {
		parts = append(parts, "on "+strings.Join(networks, " and "))
	}
	if zone.ClusterNetwork {
		parts = append(parts, "on the cluster's network")
	}
	if zone.Create {
		parts = append(parts, "created if missing")
	}
	return strings.Join(parts, ", ")
}

func describeTarget(task model.DNSName) string {
	text := (&dnsprovider.RecordSet{Type: task.Type, Values: task.Target.Values}).Data()
	switch target := task.Target; {
	case target.Hostname != "":
		text = "alias " + target.Hostname
	case len(target.Tags) > 0:
		text = "the load balancer tagged " + target.DescribeTags()
		if target.Region != "" {
			text += " in " + target.Region
		}
		if task.Type != "CNAME" {
			text = "alias to " + text
		}
	case target.Class != "":
		text = fmt.Sprintf("the %s load balancer (%s)", target.LoadBalancer, target.Class)
		if task.Type != "CNAME" {
			text = "alias to " + text
		}
	case target.Internal:
		text = fmt.Sprintf("the addresses of the internal %s load balancer", target.LoadBalancer)
	case target.LoadBalancer != "":
		text = fmt.Sprintf("the addresses of the %s load balancer", target.LoadBalancer)
	}
	if task.Optional {
		text += ", if there is a reverse zone"
	}
	if task.Unmanaged {
		text += ", written by another tool"
	}
	return text
}
