package providerurl

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// wildcard stands for a pattern's * from before it is decoded. So %2A is a plain star, and so is one
// in the working directory's name.
const wildcard = "\x00"

// Pattern is a provider or cloud URL in whose parts * stands for any text.
type Pattern struct {
	scheme, place string
	options       map[string][]string
}

// ParsePattern refuses a pattern whose scheme or options no URL has, as that is a slip.
func ParsePattern(text string) (Pattern, error) {
	if strings.Contains(text, wildcard) || strings.Contains(text, "%00") {
		return Pattern{}, errors.New("a pattern cannot hold a NUL")
	}
	scheme, place, query := split(strings.ReplaceAll(text, "*", wildcard))
	candidates := lists.Filter(append(forms(), cloudForm()), func(f form) bool { return matches(scheme, f.scheme) })
	if len(candidates) == 0 {
		return Pattern{}, fmt.Errorf("a pattern starts as a URL does: %s or %s://", strings.Join(Starts(), ", "), AWS)
	}
	place, err := url.PathUnescape(place)
	if err != nil {
		return Pattern{}, errors.New("a % must be written %25")
	}
	options, err := url.ParseQuery(query)
	if err != nil {
		return Pattern{}, errors.New("the options are not NAME=VALUE joined by &")
	}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		switch {
		case !slices.ContainsFunc(candidates, func(f form) bool { return slices.Contains(f.options, name) }):
			return Pattern{}, unknownOption(strings.ReplaceAll(name, wildcard, "*"))
		case name == "plugins":
			options[name] = strings.Split(strings.Join(options[name], ","), ",")
		case len(options[name]) > 1:
			return Pattern{}, fmt.Errorf("%s is given twice; give a pattern for each value", name)
		}
	}
	return Pattern{scheme: scheme, place: place, options: options}, nil
}

// Matches compares what the URL means, part by part, and not how it is written.
func (p Pattern) Matches(u URL) bool {
	return matches(p.scheme, u.Scheme) && p.matchesPlace(u) && p.matchesOptions(u)
}

func (p Pattern) matchesPlace(u URL) bool {
	host, rest, _ := strings.Cut(p.place, "/")
	switch u.Scheme {
	case Route53, AWS:
		return matches(strings.Trim(p.place, "/"), "")
	case CloudDNS:
		return !strings.Contains(u.Place, "/") && matches(p.place, u.Place)
	case CoreDNSK8s:
		return matches(host, u.Namespace) && matches(strings.TrimSuffix(rest, "/"), u.ConfigMap)
	case CoreDNSEtcd:
		return matchesEndpoints(host, u.Etcd.Endpoints) && matches(etcdPrefix(rest), etcdPrefix(u.Etcd.Prefix))
	case CoreDNSFile:
		return p.place != "" && matchesPath(p.place, u.Place)
	case RFC2136:
		return matchesServer(p.place, u.Server)
	}
	return false
}

// plainEndpoint has no character at which a client could take the host to end early, as at the # of a#.example.com.
var plainEndpoint = regexp.MustCompile(`^(?:[A-Za-z0-9._-]+|\[[0-9A-Fa-f:.]+\]):\d+$`)

// matchesEndpoints holds each endpoint to the pattern's, since the login is sent to any of them.
func matchesEndpoints(hosts string, endpoints []string) bool {
	patterns := lists.Map(strings.Split(strings.ToLower(hosts), ","), strings.TrimSpace)
	for _, endpoint := range endpoints {
		if !plainEndpoint.MatchString(endpoint) || !matchesAny(patterns, strings.ToLower(endpoint)) {
			return false
		}
	}
	return true
}

func etcdPrefix(given string) string { return path.Join("/", cmp.Or(given, "skydns")) }

// matchesPath makes both absolute, so that a * covers no leading .. and no other root.
func matchesPath(pattern, given string) bool {
	pattern, patternErr := filepath.Abs(pattern)
	given, givenErr := filepath.Abs(given)
	return patternErr == nil && givenErr == nil && matches(pattern, given)
}

func (p Pattern) matchesOptions(u URL) bool {
	given := map[string][]string{}
	// To leave an option out is a choice too: without a role, a URL has the run's own credentials.
	for name := range p.options {
		given[name] = []string{""}
	}
	for name, value := range u.Options {
		given[name] = []string{value}
	}
	if len(u.Plugins) > 0 {
		given["plugins"] = u.Plugins
	} else if u.Plugins != nil {
		given["plugins"] = []string{""}
	}

	for name, values := range given {
		patterns := p.options[name]
		if name == "keyFile" && values[0] != "" {
			if len(patterns) == 0 || !matchesPath(patterns[0], values[0]) {
				return false
			}
			continue
		}
		if name == "mountDir" {
			patterns, values = lists.Map(patterns, cleanPath), lists.Map(values, cleanPath)
		}
		if slices.ContainsFunc(values, func(value string) bool { return !matchesAny(patterns, value) }) {
			return false
		}
	}
	return true
}

func cleanPath(text string) string {
	if text == "" {
		return ""
	}
	return path.Clean(text)
}

func matchesAny(patterns []string, part string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, part) })
}

// matches compares one part. path.Match would not do: its * stops at a /, which a role's ARN has, and
// it gives a meaning to the brackets of an IPv6 address.
func matches(pattern, part string) bool {
	literals := strings.Split(pattern, wildcard)
	last := len(literals) - 1
	if last == 0 {
		return pattern == part
	}
	rest, found := strings.CutPrefix(part, literals[0])
	for i := 1; found && i < last; i++ {
		_, rest, found = strings.Cut(rest, literals[i])
	}
	return found && strings.HasSuffix(rest, literals[last])
}
