package main

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/service/providerurl"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

const (
	removed = "[removed]"
	// longestReason keeps the report short, since a case may quote a whole listing.
	longestReason = 300
)

// identifying matches what may name an account or be a secret, without knowing whose.
var identifying = regexp.MustCompile(strings.Join([]string{
	`\S*(arn:|[/@])\S*`,                  // ARNs, URLs, paths, projects/NAME, service accounts
	`\b\d{9,}\b`,                         // AWS account ids, Google's project numbers
	`\bA[A-Z0-9]{15,}\b`,                 // AWS key ids
	`\bya29\.\S+|[A-Za-z0-9+_=-]{40,}`,   // tokens and secret keys
	`(?i:\b(project|user):? +\S+)`,       // as in: project "corp-dns"
	`[\w.-]+\.\w+:\d+|\[[\da-f:]+\]:\d+`, // the servers and proxies in a network error
}, "|"))

var secretVariable = regexp.MustCompile(`KEY|SECRET|TOKEN|PASSWORD|PROFILE|PROJECT|ACCOUNT|USER`)

// redactor makes an error fit to publish.
type redactor struct {
	// inZone matches the zone's name, and the random label if it comes before that.
	inZone *regexp.Regexp
	// known matches what the user's own arguments and environment hold.
	known *regexp.Regexp
}

func newRedactor(url providerurl.URL, zone dnsprovider.Zone, environment []string) redactor {
	values := slices.AppendSeq([]string{zone.ID, strings.Trim(url.Place, "/")}, maps.Values(url.Options))
	values = append(values, url.Namespace, url.ConfigMap)
	for _, pair := range environment {
		// A shorter value is a switch, such as 1 or yes.
		if name, value, _ := strings.Cut(pair, "="); secretVariable.MatchString(name) && len(value) > 3 {
			values = append(values, value)
		}
	}
	// The longest goes first, since one value may start with another.
	slices.SortFunc(values, func(a, b string) int { return len(b) - len(a) })
	var patterns []string
	for _, value := range values {
		if value != "" {
			patterns = append(patterns, wholeWord(value))
		}
	}
	return redactor{
		inZone: regexp.MustCompile(`(?i)(t\d+\.dnsctl-live-\w+\.)?` + wholeWord(zone.Name)),
		known:  regexp.MustCompile(strings.Join(patterns, "|")),
	}
}

// wholeWord keeps a profile called "dev" from matching in "device".
func wholeWord(value string) string {
	pattern, wordCharacter := regexp.QuoteMeta(strings.ToValidUTF8(value, "\uFFFD")), regexp.MustCompile(`\w`)
	if wordCharacter.MatchString(value[:1]) {
		pattern = `\b` + pattern
	}
	if wordCharacter.MatchString(value[len(value)-1:]) {
		pattern += `\b`
	}
	return pattern
}

// reason returns one line, which is empty for no error.
func (r redactor) reason(err error) string {
	if err == nil {
		return ""
	}
	text := err.Error()
	// A service's words for a denial always say who was denied.
	if denied, ok := errors.AsType[*dnsprovider.DeniedError](err); ok {
		text = denied.Action + " was denied"
	}
	text = r.inZone.ReplaceAllString(text, "ZONE")
	text = r.known.ReplaceAllString(text, removed)
	text = identifying.ReplaceAllString(text, removed)
	line := []rune(strings.Join(strings.Fields(strings.ReplaceAll(text, "\n", " | ")), " "))
	if len(line) > longestReason {
		return string(line[:longestReason]) + "..."
	}
	return string(line)
}
