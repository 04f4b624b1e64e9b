// Package providerurl reads the URLs that name a store of DNS records or a cloud, and the patterns that allow them.
package providerurl

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// The schemes.
const (
	Route53     = "route53"
	CloudDNS    = "clouddns"
	CoreDNSFile = "coredns+file"
	CoreDNSEtcd = "coredns+etcd"
	CoreDNSK8s  = "coredns+k8s"
	RFC2136     = "rfc2136"
)

type form struct {
	scheme string
	usage  string
	// place names what follows the ://, and is empty where nothing may.
	place   string
	options []string
}

func forms() []form {
	return []form{
		{Route53, "route53[://?profile=&role=&externalID=&region=]", "", []string{"profile", "role", "externalID", "region"}},
		{CloudDNS, "clouddns://PROJECT[?endpoint=URL]", "project", []string{"endpoint"}},
		{CoreDNSFile, "coredns+file://DIR[?port=&plugins=&mountDir=]", "directory", []string{"port", "plugins", "mountDir"}},
		{CoreDNSEtcd, "coredns+etcd://HOST:PORT[,HOST:PORT][/skydns][?maxTxnOps=]", "endpoint", []string{"maxTxnOps"}},
		{
			CoreDNSK8s, "coredns+k8s://NAMESPACE/CONFIGMAP[?key=&workload=KIND/NAME&mountDir=&port=&plugins=&context=]", "ConfigMap",
			[]string{"key", "workload", "mountDir", "port", "plugins", "context"},
		},
		{RFC2136, "rfc2136://HOST[:PORT][?keyFile=PATH]", "server", []string{"keyFile"}},
	}
}

// Forms lists the URLs that Parse takes.
func Forms() string {
	var usages []string
	for _, f := range forms() {
		usages = append(usages, f.usage)
	}
	return strings.Join(usages, ", ")
}

// Starts returns how a URL of each form begins.
func Starts() []string {
	var starts []string
	for _, f := range forms() {
		if f.place == "" {
			starts = append(starts, f.scheme)
		} else {
			starts = append(starts, f.scheme+"://")
		}
	}
	return starts
}

// URL is a parsed provider URL.
type URL struct {
	Scheme  string
	Place   string
	Options map[string]string
	// Port and Plugins are the options of the same names.
	Port    int
	Plugins []string
	// Etcd is filled for that scheme.
	Etcd Etcd
	// Namespace and ConfigMap are the place of a coredns+k8s URL.
	Namespace, ConfigMap string
	// Server is the place of an rfc2136 URL, as HOST:PORT.
	Server string
}

// Parse checks a URL. Its errors never repeat an option's value, in case someone put a secret there.
func Parse(text string) (URL, error) {
	scheme, place, query := split(text)
	i := slices.IndexFunc(forms(), func(f form) bool { return f.scheme == scheme })
	if i < 0 {
		name, _, _ := strings.Cut(scheme, ":")
		return URL{}, fmt.Errorf("%.40q does not start a provider URL; the forms are %s", name, Forms())
	}
	parsed, err := forms()[i].parse(place, query)
	if err != nil {
		return URL{}, fmt.Errorf("provider URL: %w; the form is %s", err, forms()[i].usage)
	}
	return parsed, nil
}

func split(text string) (scheme, place, query string) {
	rest, query, _ := strings.Cut(strings.TrimSpace(text), "?")
	scheme, place, _ = strings.Cut(rest, "://")
	return strings.ToLower(scheme), place, query
}

// unknownOption shows no part of a long name: a secret in base64, given alone, reads as one.
func unknownOption(name string) error {
	if len(name) > 20 {
		return errors.New("a long word after the ? is not an option")
	}
	return fmt.Errorf("%q is not an option", name)
}

func (f form) parse(place, query string) (URL, error) {
	parsed := URL{Scheme: f.scheme, Options: map[string]string{}}
	var err error
	parsed.Place, err = url.PathUnescape(place)
	switch {
	case err != nil:
		return URL{}, errors.New("a % must be written %25")
	case f.place == "" && strings.Trim(place, "/") != "":
		return URL{}, errors.New("nothing goes between :// and ?")
	case f.place != "" && place == "":
		return URL{}, fmt.Errorf("the %s is missing", f.place)
	}

	options, err := url.ParseQuery(query)
	if err != nil {
		return URL{}, errors.New("the options are not NAME=VALUE joined by &")
	}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		switch {
		case !slices.Contains(f.options, name):
			return URL{}, unknownOption(name)
		case name == "plugins":
			parsed.Plugins = strings.FieldsFunc(strings.Join(options[name], ","), func(r rune) bool { return r == ',' })
		case len(options[name]) > 1:
			return URL{}, fmt.Errorf("%s is given twice", name)
		case options.Get(name) != "":
			parsed.Options[name] = options.Get(name)
		}
	}
	if text := parsed.Options["port"]; text != "" {
		port, err := strconv.ParseUint(text, 10, 16)
		if err != nil || port == 0 {
			return URL{}, errors.New("port is not a number from 1 to 65535")
		}
		parsed.Port = int(port)
	}
	if parsed.Options["externalID"] != "" && parsed.Options["role"] == "" {
		return URL{}, errors.New("externalID needs a role")
	}
	switch f.scheme {
	case CoreDNSEtcd:
		parsed.Etcd, err = parseEtcd(parsed)
	case CoreDNSK8s:
		parsed.Namespace, parsed.ConfigMap, err = parseConfigMap(parsed.Place)
	case RFC2136:
		parsed.Server, err = parseServer(parsed.Place)
	}
	return parsed, err
}
