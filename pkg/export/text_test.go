package export_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/miekg/dns"
	"pgregory.net/rapid"

	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/export"
)

func piecesOf(least, most int, pieces ...string) *rapid.Generator[string] {
	join := func(drawn []string) string { return strings.Join(drawn, "") }
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), least, most), join)
}

var (
	awkwardText = piecesOf(0, 12,
		"$", "%", "{", "}", "${", "%{", "~", `"`, `\`, `\065`, ";", "(", "#", "\n", "\r", "\t", " ", "e\u0301", "\u2028", "\x00",
		"\n$INCLUDE x\n", strings.Repeat("x", 253))
	// These names run together once their dots are hyphens.
	awkwardName = piecesOf(1, 3, "a.", "a-a.", "1.", "_a.", "wildcard.", "txt.")
)

// awkwardSpec has only TXT sets. It returns the value of each name.
func awkwardSpec(t *rapid.T, provider string) (cluster.Spec, map[string]string) {
	spec, _ := cluster.New("example.com")
	spec.Provider, spec.Zone.ID = provider, "Z1"
	values := map[string]string{}
	for _, prefix := range rapid.SliceOfNDistinct(awkwardName, 1, 8, rapid.ID).Draw(t, "names") {
		name := rapid.SampledFrom([]string{"", "*."}).Draw(t, "wildcard") + prefix + "example.com"
		values[name] = awkwardText.Draw(t, "text")
		spec.Records = append(spec.Records, cluster.Record{Name: name, Type: "TXT", Values: []string{values[name]}})
	}
	return spec, values
}

func TestZoneLinesReadBackAsTheSpecsText(t *testing.T) {
	testenv.SeedProperties(t)
	rapid.Check(t, func(t *rapid.T) {
		spec, want := awkwardSpec(t, "")
		gone := cluster.Spec{Name: "gone.example.com", Unpublished: "x" + awkwardText.Draw(t, "comment")}
		result, err := export.Zone([]cluster.Spec{spec, gone})
		if err != nil {
			t.Fatal(err)
		}
		parser, count := dns.NewZoneParser(strings.NewReader(result.Text), "", ""), 0
		for rr, ok := parser.Next(); ok; rr, ok = parser.Next() {
			if value, isWanted := want[strings.TrimSuffix(rr.Header().Name, ".")]; !isWanted || rdata.Value(rr) != value {
				t.Fatalf("%s, want %q", rr, value)
			}
			count++
		}
		if parser.Err() != nil || count != len(want) {
			t.Fatalf("%d records, %v:\n%s", count, parser.Err(), result.Text)
		}
	})
}

func TestTerraformReadsBackAsTheSpecsText(t *testing.T) {
	testenv.SeedProperties(t)
	rapid.Check(t, func(t *rapid.T) {
		provider := rapid.SampledFrom([]string{"route53", "clouddns://p"}).Draw(t, "provider")
		spec, want := awkwardSpec(t, provider)
		gone := cluster.Spec{Name: "gone.example.com", Unpublished: "x" + awkwardText.Draw(t, "comment")}
		result, err := export.Terraform([]cluster.Spec{spec, gone})
		if err != nil {
			t.Fatal(err)
		}
		file, problems := hclsyntax.ParseConfig([]byte(result.Text), "dns.tf", hcl.InitialPos)
		blocks := file.Body.(*hclsyntax.Body).Blocks
		if problems.HasErrors() || len(blocks) != len(want) {
			t.Fatalf("%v:\n%s", problems, result.Text)
		}
		var labels []string
		for _, block := range blocks {
			label := block.Labels[1]
			if !hclsyntax.ValidIdentifier(label) || slices.Contains(labels, label) {
				t.Fatalf("the label %q in\n%s", label, result.Text)
			}
			labels = append(labels, label)
			name, value := readTXT(t, block.Body.Attributes)
			if value != want[name] {
				t.Fatalf("%s has %q, want %q", name, value, want[name])
			}
		}
	})
}

// readTXT returns a set's name and text as its cloud would get them.
func readTXT(t *rapid.T, attributes hclsyntax.Attributes) (name, text string) {
	first := func(attribute string) string {
		value, problems := attributes[attribute].Expr.Value(nil)
		if problems.HasErrors() {
			t.Fatal(problems)
		}
		if value.CanIterateElements() {
			value = value.AsValueSlice()[0]
		}
		return value.AsString()
	}
	if attributes["rrdatas"] != nil {
		return strings.TrimSuffix(first("name"), "."), rdata.RFC1035.Decode("TXT", first("rrdatas"))
	}
	return first("name"), rdata.Route53.Decode("TXT", `"`+first("records")+`"`)
}
