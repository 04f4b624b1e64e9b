package connect

import (
	"fmt"
	"slices"

	"github.com/dnsctl/dnsctl/internal/service/providerurl"
)

// AllowList says which URLs a spec or a saved plan may give. One with no pattern allows none.
type AllowList struct {
	patterns []providerurl.Pattern
}

// Allow returns the list of these patterns, each a provider or cloud URL such as
//
//	aws://?role=arn:aws:iam::*:role/dnsctl&region=*
//
// A URL must match one pattern in every part: its scheme, each host, its cleaned path and each option.
// A * matches any text within one part. An option that the pattern does not name is not allowed, and
// one that the URL leaves out counts as empty.
func Allow(patterns ...string) (*AllowList, error) {
	list := &AllowList{}
	for i, text := range patterns {
		pattern, err := providerurl.ParsePattern(text)
		if err != nil {
			return nil, fmt.Errorf("pattern %d: %w", i+1, err)
		}
		list.patterns = append(list.patterns, pattern)
	}
	return list, nil
}

func (l *AllowList) allows(url providerurl.URL) bool {
	return slices.ContainsFunc(l.patterns, func(p providerurl.Pattern) bool { return p.Matches(url) })
}

// admit holds the rules on what a spec or a saved plan may choose. Every URL passes through it.
func (s *Session) admit(chosen candidate, url providerurl.URL) error {
	labels := s.opts.Labels
	switch {
	case chosen.trusted:
		return nil
	case url.Options["endpoint"] != "":
		return fmt.Errorf("endpoint is taken only from %s or the environment, since it says where credentials are sent", labels.AnyOption)
	case s.opts.Allow != nil && !s.opts.Allow.allows(url):
		return fmt.Errorf("%w: its %s URL matches no pattern of %s", ErrNotAllowed, url.Scheme, labels.Allow)
	case s.opts.Allow == nil && url.Options["keyFile"] != "":
		return fmt.Errorf("%w: keyFile chooses a key on this machine, so its URL must come from %s or the environment, "+
			"or match a pattern of %s", ErrNotAllowed, labels.AnyOption, labels.Allow)
	// Any host that is sent a signed update can pass it on to the real server, so a parent gets no exception there.
	case s.opts.Allow == nil && s.opts.Provider != "" && (!chosen.hasOwnPin || url.Scheme == providerurl.RFC2136):
		return fmt.Errorf("%w: %s pins where this run connects, so this URL must match a pattern of %s",
			ErrNotAllowed, labels.Provider, labels.Allow)
	}
	return nil
}
