package serving

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/text/corefile"
)

// rewrite is one rule of the rewrite plugin.
type rewrite struct {
	// kind is how a name rule matches, or "" for a rule about anything but the name.
	kind, from, to string
	// continues is set if the rules after this one apply even when it matches.
	continues bool
}

func rewriteOf(plugin corefile.Plugin) rewrite {
	var rule rewrite
	words := slices.Concat(append([][]string{plugin.Arguments}, plugin.Options...)...)
	if len(words) > 0 && slices.Contains([]string{"stop", "continue"}, strings.ToLower(words[0])) {
		rule.continues, words = strings.EqualFold(words[0], "continue"), words[1:]
	}
	switch {
	case len(words) < 3 || !strings.EqualFold(words[0], "name"):
		return rule
	case len(words) == 3:
		rule.kind, rule.from, rule.to = "exact", words[1], words[2]
	default:
		rule.kind, rule.from, rule.to = strings.ToLower(words[1]), words[2], words[3]
	}
	// CoreDNS ends each of these with a dot, a prefix and a substring too.
	rule.to = dnsname.Canonical(rule.to) + "."
	if rule.kind != "regex" {
		rule.from = dnsname.Canonical(rule.from) + "."
	}
	return rule
}

// sources returns a name rule as an expression, and nothing for any other rule.
func (r rewrite) sources() []string {
	literal := regexp.QuoteMeta(r.from)
	switch r.kind {
	case "":
		return nil
	case "exact":
		return []string{"^" + literal + "$"}
	case "prefix":
		return []string{"^" + literal}
	case "suffix":
		return []string{literal + "$"}
	case "substring":
		return []string{literal}
	}
	return []string{r.from}
}

// apply returns what the rule makes of a name that its pattern matches.
func (r rewrite) apply(pattern *regexp.Regexp, name string) string {
	if r.kind != "regex" {
		return dnsname.Canonical(pattern.ReplaceAllLiteralString(name+".", r.to))
	}
	result := r.to
	for i, group := range pattern.FindStringSubmatch(name + ".") {
		result = strings.ReplaceAll(result, fmt.Sprintf("{%d}", i), group)
	}
	return dnsname.Canonical(result)
}

// rewriteGate is for one of a block's rules. They apply in turn, up to the first that matches and does not
// continue. It stops a name if they end with another, and this is the last rule that changed it.
func rewriteGate(u use) func(name, recordType string) string {
	plugins := u.server.Named("rewrite")
	var patterns [][]*regexp.Regexp
	for _, plugin := range plugins {
		patterns = append(patterns, use{plugin, u.server}.patterns())
	}
	return func(name, _ string) string {
		current, isLast := name, false
		for i, plugin := range plugins {
			if len(patterns[i]) == 0 || !patterns[i][0].MatchString(current+".") {
				continue
			}
			rule := rewriteOf(plugin)
			if next := rule.apply(patterns[i][0], current); next != current {
				current, isLast = next, plugin.Place == u.Place
			}
			if !rule.continues {
				break
			}
		}
		if current == name || !isLast {
			return ""
		}
		return "rewrites this name"
	}
}

// mayBeSkipped reports whether a rule about something else than the name comes first, and may end the rewriting.
func (u use) mayBeSkipped() bool {
	plugins := u.server.Named("rewrite")
	own := slices.IndexFunc(plugins, func(plugin corefile.Plugin) bool { return plugin.Place == u.Place })
	return slices.ContainsFunc(plugins[:max(own, 0)], func(plugin corefile.Plugin) bool {
		rule := rewriteOf(plugin)
		return rule.kind == "" && !rule.continues
	})
}
