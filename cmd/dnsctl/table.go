package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// table lines up rows of a mark, a name, a type and lines of detail.
type table []row

type row struct {
	colour                 colour
	mark, name, recordType string
	details                []string
}

func (t *table) add(c colour, mark, name, recordType string, details ...string) {
	*t = append(*t, row{c, mark, name, recordType, details})
}

// print puts a row's first detail beside its name. The others go under it, where there is room.
func (t table) print(out *stream) {
	width := 0
	for _, r := range t {
		width = max(width, len(r.name))
	}
	indent := "  "
	if out.isDiff {
		indent = ""
	}
	hasTypes := slices.ContainsFunc(t, func(r row) bool { return r.recordType != "" })
	for _, r := range t {
		recordType := ""
		if hasTypes {
			recordType = fmt.Sprintf("%-5s ", r.recordType)
		}
		out.line(r.colour, fmt.Sprintf("%s%s %-*s  %s", indent, r.mark, width, r.name, recordType), r.details[0])
		out.block(hangingIndent, strings.Join(r.details[1:], "\n"))
	}
}

// printHeading opens a cluster's part of the results.
func printHeading(out *stream, c plan.Cluster, zone dnsprovider.Zone) {
	where := ""
	if zone.Name != "" {
		source := "from DNS alone"
		if c.Provider != nil {
			source = c.Provider.Traits().Name + " " + cmp.Or(zone.ID, "new")
		}
		where = fmt.Sprintf(", zone %s (%s, %s)", zone.Name, source, observe.Visibility(zone.Private))
	}
	out.paragraph()
	out.line(bold, "Cluster "+c.Spec.Name, where)
	out.linef("")
}

// printUnpublished reports whether the cluster has no DNS, and if so says why.
func printUnpublished(out *stream, spec cluster.Spec) bool {
	if spec.Unpublished != "" {
		out.paragraph()
		out.line(bold, "Cluster "+spec.Name, " publishes no DNS: "+spec.Unpublished+".")
	}
	return spec.Unpublished != ""
}
