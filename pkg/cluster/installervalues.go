package cluster

import (
	"errors"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/text/yamldoc"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// Other installers' files hold passwords and keys, and one slip of the indentation makes such a line
// part of the value before it. So their values are read with these parsers, whose errors quote nothing.

var (
	asName      = expecting("a DNS name", dnsname.Parse)
	asAddress   = expecting("an IP address", rdata.ParseAddress)
	asRegion    = expecting("a region such as eu-west-1", parseRegion)
	asZoneID    = expecting("a zone id", parseZoneID)
	asEndpoint  = expecting("a host name or an IP address, with or without https:// and a port", parseEndpoint)
	asProject   = expecting("a project id", parseProject)
	asRange     = expecting("an address range such as 10.96.0.0/12", parseRange)
	asRanges    = expecting("an address range such as 10.96.0.0/12, or two with a comma", parseServiceCIDR)
	errUnquoted = errors.New("not valid")
)

func expecting[T any](what string, parse func(string) (T, error)) func(string) (T, error) {
	return func(text string) (T, error) {
		value, err := parse(text)
		if err != nil {
			var none T
			return none, errors.New("expected " + what)
		}
		return value, nil
	}
}

// choiceOf returns the one of these values that the field has in any case, and the first if it is empty.
func choiceOf(f yamldoc.Field, values ...string) string {
	return yamldoc.Optional(f, expecting("one of "+strings.Join(values, ", "), func(text string) (string, error) {
		if match := lists.Find(values, func(value string) bool { return strings.EqualFold(value, text) }); match != nil {
			return *match, nil
		}
		return "", errUnquoted
	}), values[0])
}

// givenValues returns the values of a list, or a lone one, without those that are empty or not valid.
func givenValues[T comparable](f yamldoc.Field, parse func(string) (T, error)) []T {
	var none T
	values := lists.Map(f.OneOrMore(), func(item yamldoc.Field) T { return yamldoc.Optional(item, parse, none) })
	return slices.DeleteFunc(values, func(value T) bool { return value == none })
}

// joined returns a list's values with commas, as the kubelet's settings have them.
func joined[T interface {
	comparable
	String() string
}](values []T) string {
	return strings.Join(lists.Map(values, T.String), ",")
}

func parseRange(text string) (netip.Prefix, error) { return netip.ParsePrefix(strings.TrimSpace(text)) }

var projectID = regexp.MustCompile(`^[a-z0-9.:-]+$`)

func parseProject(text string) (string, error) {
	if !projectID.MatchString(text) {
		return "", errUnquoted
	}
	return text, nil
}

// shortName reads a name that need be no DNS name, as kubeadm's and Talos's need not. No message may show it.
func shortName(f yamldoc.Field) string { return dnsname.Canonical(strings.TrimSpace(f.Text())) }

// apiEndpoint is where an installer tells the nodes to find the API. It has a name or an address, or neither if none was given.
type apiEndpoint struct {
	name    string
	address netip.Addr
	port    string
}

// parseEndpoint reads HOST, HOST:PORT or a URL.
func parseEndpoint(text string) (endpoint apiEndpoint, err error) {
	host := strings.TrimSpace(text)
	if strings.Contains(host, "://") {
		parsed, err := url.Parse(host)
		if err != nil {
			return endpoint, err
		}
		host = parsed.Host
	}
	if alone, port, err := net.SplitHostPort(host); err == nil {
		if strings.Trim(port, "0123456789") != "" {
			return endpoint, errUnquoted
		}
		host, endpoint.port = alone, port
	}
	host = strings.TrimSuffix(strings.TrimPrefix(host, "["), "]")
	switch {
	case addressLike.MatchString(host):
		endpoint.address, err = rdata.ParseAddress(host)
	case strings.Contains(strings.TrimSuffix(host, "."), "."):
		endpoint.name, err = parseHost(host)
	default:
		endpoint.name, err = dnsname.Parse(host)
	}
	return endpoint, err
}

func (e apiEndpoint) isGiven() bool { return e.name != "" || e.address.IsValid() }

// cloudDomains are those in which clouds name their load balancers and managed control planes.
func cloudDomains() []string {
	return []string{
		"amazonaws.com", "amazonaws.com.cn", "amazonaws.eu", "api.aws", "openshiftapps.com",
		"cloudapp.azure.com", "cloudapp.chinacloudapi.cn", "cloudapp.usgovcloudapi.net", "azmk8s.io",
		"gke.goog", "lb.appdomain.cloud",
	}
}

// ownName returns the endpoint's name if it is the user's to publish. One of a single label, such as
// localhost, is no zone's.
func (e apiEndpoint) ownName() string {
	isClouds := slices.ContainsFunc(cloudDomains(), func(domain string) bool { return dnsname.Within(e.name, domain) })
	if isClouds || !strings.Contains(e.name, ".") {
		return ""
	}
	return e.name
}

// target returns the endpoint as a place to point a name at. Each node's own loopback is none.
func (e apiEndpoint) target() Target {
	switch {
	case strings.Contains(e.name, "."):
		return Target{Host: e.name}
	case e.address.IsValid() && !e.address.IsLoopback() && !e.address.IsUnspecified():
		return Target{Addresses: []netip.Addr{e.address}}
	}
	return Target{}
}
