package cluster

import (
	"cmp"
	"maps"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/text/yamldoc"
)

// DefaultTTL is the TTL of a record whose spec gives none, in seconds.
const DefaultTTL = 60

// New returns the Spec of a ClusterDNS document that gives only this name, for a program to add to.
// It is a full spec: a record that dnsctl wrote earlier, and that the Spec lacks, is removed.
// Call Validate once it is complete, which gives the records that were added their defaults.
func New(name string) (Spec, error) {
	name, err := dnsname.Parse(name)
	if err != nil {
		return Spec{}, err
	}
	return defaults(name, name), nil
}

// Named returns the Spec of a cluster of which only the name is known.
func Named(name string) (Spec, error) {
	spec, err := New(name)
	if err != nil {
		return Spec{}, err
	}
	spec.NameOnly = true
	return spec, nil
}

func defaults(name, source string) Spec {
	return Spec{Name: name, Source: source, API: defaultAPI(name)}
}

func defaultAPI(clusterName string) API {
	return API{PublicName: "api." + clusterName, InternalName: "api.internal." + clusterName, TTL: DefaultTTL, IPv4: true, IPv6: true}
}

func controllerName(clusterName string) string {
	return "kops-controller.internal." + clusterName
}

// DefaultNames returns the names that a cluster known by name alone is assumed to have: the spec's
// public and internal API names, unless it leaves them out, and kops-controller.internal.NAME.
func (s Spec) DefaultNames() []string {
	var names []string
	for _, name := range []string{s.API.PublicName, s.API.InternalName, controllerName(s.Name)} {
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// DefaultProvider returns the URL of the DNS service of the cluster's cloud, or "".
func (s Spec) DefaultProvider() string {
	switch {
	case s.Cloud.Name == "aws":
		return "route53"
	case s.Cloud.Name == "gce" && s.Cloud.Project != "":
		return "clouddns://" + s.Cloud.Project
	}
	return ""
}

// Validate gives a Spec that was built in Go the defaults, the canonical form and the checks of one
// that was read from a file. On an error the Spec stays as it was.
//
// A zero value can be a wish too, such as a TTL of 0 or no internal name. So:
//   - An API that allows neither family has had no defaults yet. It gets both families, and the
//     default for each name and for the TTL where they are zero. Any other API is taken as it is.
//   - A Record with no Source and a TTL of 0 gets DefaultTTL.
//   - An empty Source becomes the cluster's name.
//
// It makes the checks of Normalized, and refuses a zone with both a name and an ID. Unless the Spec
// has a Source of its own, as one from a file does, it also refuses an alias zone beside addresses
// and a name server inside the zone that has no address.
func (s *Spec) Validate() error {
	spec, err := s.withAPIDefaults().Normalized()
	if err != nil {
		return err
	}
	spec.fillDefaults()

	if err := spec.checkChoices(); err != nil {
		return err
	}
	*s = spec
	return nil
}

// checkChoices makes the checks of a file that Normalized leaves out.
func (s Spec) checkChoices() error {
	n := normalizer{source: s.Source, report: &yamldoc.Report{}}
	n.check("Zone.ID", checkNameOrID(s.Zone.Name, s.Zone.ID))
	// A file has had these two, and its user may since have chosen another target or zone.
	builtInGo := s.Source == s.Name
	if builtInGo {
		n.check("API.AliasZoneID", s.API.checkAlias())
		for _, host := range slices.Sorted(maps.Keys(s.Zone.NameServers)) {
			n.check(nameServerField(host), checkGlue(host, s.Zone.NameServers[host], s.Zone.Name))
		}
	}
	return n.report.Err()
}

func (s Spec) withAPIDefaults() Spec {
	if s.API.hasFamily() {
		return s
	}
	s.API.IPv4, s.API.IPv6 = true, true
	// A bad name is Normalized's to report, once.
	if name, err := dnsname.Parse(s.Name); err == nil {
		byDefault := defaultAPI(name)
		s.API.PublicName = cmp.Or(s.API.PublicName, byDefault.PublicName)
		s.API.InternalName = cmp.Or(s.API.InternalName, byDefault.InternalName)
		s.API.TTL = cmp.Or(s.API.TTL, byDefault.TTL)
	}
	return s
}

// fillDefaults adds those that no check depends on. It edits in place, so the Spec must be a copy
// that Normalized made.
func (s *Spec) fillDefaults() {
	s.Source = cmp.Or(s.Source, s.Name)
	s.Zone.defaultNetworkRegions(s.Cloud)
	for i, record := range s.Records {
		if record.Source == "" {
			s.Records[i].Source = recordSource(s.Source, i)
			s.Records[i].TTL = cmp.Or(record.TTL, DefaultTTL)
		}
	}
	if s.Kops == nil {
		return
	}
	s.Kops.Publisher = cmp.Or(s.Kops.Publisher, defaultPublisher)
	if balancer := s.Kops.LoadBalancer; balancer != nil && s.Cloud.Name == "aws" {
		balancer.Class = cmp.Or(balancer.Class, defaultClass)
	}
}
