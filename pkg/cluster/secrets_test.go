package cluster_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/pkg/cluster"
)

// slips returns the text with one line spoiled in each of the ways that bring a secret near a field that is read.
func slips(text string) []string {
	lines := strings.Split(text, "\n")
	var spoiled []string
	for i, line := range lines {
		indent := line[:len(line)-len(strings.TrimLeft(line, " "))]
		head, _, hasValue := strings.Cut(line, ": ")
		switch {
		case hasValue:
			head += ": "
		case strings.HasSuffix(line, ":"):
			head = line + " "
		default:
			head = indent + "- "
		}
		for _, replacement := range []string{
			"", " " + line, "\t" + line, line + "\n" + line, line + "\n" + indent + "    PLANTED",
			head + "PLANTED/+=!", head + "*PLANTED", head + "!PLANTED!x y", head + "'PLANTED", head + `"\PLANTED"`, head + "@PLANTED",
			head + "[PLANTED+=]", head + "{PLANTED: [PLANTED]}", head + "${PLANTED}", head + "!!binary PLANTED=", head + "PLANTED:\u00a0x",
			head + "https://user:PLANTED@[", head + "{<<: PLANTED}", indent + "PLANTED", "%PLANTED",
		} {
			spoiled = append(spoiled, strings.Join(slices.Concat(lines[:i], []string{replacement}, lines[i+1:]), "\n"))
		}
	}
	return spoiled
}

func TestNoMessageShowsASecret(t *testing.T) {
	for _, name := range samples {
		refused := 0
		for _, text := range slips(sample(t, name)) {
			got, err := read(cluster.Input{BaseDomain: "example.net"}, text)
			said := fmt.Sprint(err, got.Warnings)
			for _, spec := range got.Specs {
				said += fmt.Sprint(spec.Validate(), outline(t, spec))
			}
			if strings.Contains(strings.ToUpper(said), "PLANTED") {
				t.Fatalf("%s\nis said of:\n%s", said, text)
			}
			if err != nil {
				refused++
			}
		}
		if refused < 100 {
			t.Errorf("%s: only %d slips gave an error", name, refused)
		}
	}
}

// FuzzInstallers holds that a cluster which loads is valid, and that the same documents do no harm where they are passed over.
func FuzzInstallers(f *testing.F) {
	for _, name := range samples {
		f.Add(sample(f, name))
	}
	f.Add(installConfig("aws: {region: eu-west-1, userProvisionedDNS: Enabled}"))
	f.Add(sample(f, "openshift") + "---\n" + clusterDNS("ocp.example.com", "from: {kind: OpenShift, name: ocp}"))
	f.Fuzz(func(t *testing.T, text string) {
		in := cluster.Input{BaseDomain: "example.net"}
		alone, aloneErr := read(in, text)
		beside, besideErr := read(in, clusterDNS("unheard-of.example.org", ""), text)
		specs := alone.Specs
		for _, passed := range beside.PassedOver {
			if passed.Err == nil {
				specs = append(specs, passed.Spec)
			}
		}
		for _, spec := range specs {
			if _, err := spec.Normalized(); err != nil && spec.Installer.Kind != "" {
				t.Errorf("%s loads, and is not valid: %v", spec.Name, err)
			}
		}
		// Pruning must know of every cluster that would count by itself.
		if known := len(beside.Specs) - 1 + len(beside.PassedOver); aloneErr == nil && besideErr == nil && known < len(alone.Specs) {
			t.Errorf("%d clusters alone, and %d beside a ClusterDNS", len(alone.Specs), known)
		}
	})
}
