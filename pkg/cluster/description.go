package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/servicerange"
	"github.com/dnsctl/dnsctl/internal/text/yamldoc"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

const (
	defaultClusterDomain = "cluster.local"
	// defaultServiceRange is that of kubeadm and of Talos.
	defaultServiceRange = "10.96.0.0/12"
)

// ErrNoName is wrapped in the error for a cluster whose documents give it no DNS name.
var ErrNoName = errors.New(
	"its API endpoint is no DNS name of its own, so the cluster needs one: point a ClusterDNS at it with spec.from, or give a base domain")

// description is what one of the other installers' documents say of a cluster. An adapter makes it.
type description struct {
	// document is the main one. It and all that is read with it go to report, which matters only if the cluster counts.
	document yamldoc.Field
	report   *yamldoc.Report
	// spec lacks its Name, and where the documents give no name also the API's.
	spec Spec
	// name is the cluster's DNS name, if the documents give it.
	name      string
	namespace string
	// nameFault is the first fault in the fields that decide the name.
	nameFault error

	// certificateNames are those that the API server's certificate is asked to have.
	certificateNames map[string]bool
	// mayHaveOtherNames is set where the input lacks the document that lists those.
	mayHaveOtherNames bool
	// whyNoAPIName is set for a cluster that gets no API name unless a ClusterDNS gives one.
	whyNoAPIName string
	// hasDNSInEachRange is set where the kubelet gets an address from each service range, and not only the first.
	hasDNSInEachRange bool
	// isPatch marks documents that only add to a cluster's, and do not say to which.
	isPatch bool
	// isUsed is set once a Spec has been made of it.
	isUsed bool
}

func newDescription(kind string, document yamldoc.Field) *description {
	d := &description{report: &yamldoc.Report{}, certificateNames: map[string]bool{}}
	d.document = d.reading(document)
	d.spec = Spec{Source: document.Place(), Installer: Installer{Kind: kind}, API: API{TTL: DefaultTTL, IPv4: true, IPv6: true}}
	return d
}

// reading returns a document as one of this cluster's.
func (d *description) reading(document yamldoc.Field) yamldoc.Field {
	document = document.ReportingTo(d.report).Rendered()
	document.CheckSyntax()
	return document
}

// settleName is for an adapter to call once it has read the fields that decide the name, and no others.
func (d *description) settleName(name string) {
	if len(d.report.Errors) > 0 {
		d.nameFault = d.report.Errors[0]
	} else {
		d.name = name
	}
}

// settleEndpoint names the cluster after an endpoint of its own. Any other endpoint is the target.
func (d *description) settleEndpoint(endpoint apiEndpoint) {
	own := endpoint.ownName()
	d.settleName(strings.TrimPrefix(own, "api."))
	if own == "" {
		d.spec.API.Target = endpoint.target()
		return
	}
	d.spec.API.PublicName = own
	d.certificateNames[own] = true
}

func (d *description) addCertificateNames(names ...yamldoc.Field) {
	for _, name := range names {
		// The list has addresses too, and is only ever compared with.
		d.certificateNames[dnsname.Canonical(strings.TrimSpace(name.Text()))] = true
	}
}

// nameIn returns the cluster's name where no ClusterDNS gives one.
func (d *description) nameIn(baseDomain string) (string, error) {
	switch {
	case d.nameFault != nil || d.name != "":
		return d.name, d.nameFault
	case baseDomain == "":
		return "", fmt.Errorf("%s: %w", d.spec.Source, ErrNoName)
	}
	name, err := dnsname.Parse(d.spec.Installer.Name + "." + baseDomain)
	if err != nil {
		return "", fmt.Errorf("%s: the cluster's short name makes no DNS name under %s; point a ClusterDNS at it with spec.from",
			d.spec.Source, baseDomain)
	}
	return name, nil
}

// named returns the documents' own Spec, for a cluster of this name.
func (d *description) named(name string) Spec {
	spec := d.spec
	spec.Name, spec.Records = name, slices.Clone(spec.Records)
	if d.whyNoAPIName == "" {
		spec.API.PublicName = cmp.Or(spec.API.PublicName, "api."+name)
	}
	return spec
}

// alone returns the Spec of a cluster that has no ClusterDNS.
func (d *description) alone(name string) Spec {
	spec := d.named(name)
	spec.Unpublished = d.whyNoAPIName
	return d.finished(spec)
}

// finished adds what depends on the ClusterDNS too.
func (d *description) finished(spec Spec) Spec {
	if d.hasDNSInEachRange && spec.Kubelet.ClusterDNS == "" {
		spec.Kubelet.ClusterDNS = dnsAddresses(spec.Kubelet.ServiceCIDR)
	}
	return spec
}

// dnsAddresses returns "" if a range is too small, which is for the kubelet package to say.
func dnsAddresses(ranges string) string {
	var addresses []string
	for text := range strings.SplitSeq(ranges, ",") {
		services, _ := parseRange(text) // It was checked when it was read.
		address, fits := servicerange.DNSAddress(services)
		if !fits {
			return ""
		}
		addresses = append(addresses, address.String())
	}
	return strings.Join(addresses, ",")
}

// review warns, at a document, of what will not work although its records can be written.
func (d *description) review(spec Spec, at yamldoc.Field) {
	for _, name := range lists.SortedSet([]string{spec.API.PublicName, spec.API.InternalName}) {
		switch {
		case name == "" || d.certificateNames[name] || d.certificateNames["*."+dnsname.Parent(name)]:
		case d.mayHaveOtherNames:
			at.Warn("see that the API's certificate covers %s; the input has no KubeadmControlPlane to show that", name)
		default:
			at.Warn("%s is neither the API's endpoint nor among its certificate names, so clients will refuse the certificate", name)
		}
	}
	if spec.Installer.Kind == OpenShift {
		reviewIngress(spec, at)
	}
}
