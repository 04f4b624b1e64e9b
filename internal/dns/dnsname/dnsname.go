// Package dnsname handles domain names in their one internal form: lower case, punycode, no final dot.
package dnsname

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/net/idna"
)

const (
	maxLabel = 63
	maxName  = 253
)

// Parse checks a name as a person typed it and returns its internal form.
func Parse(text string) (string, error) {
	name, err := ParseOwner(text)
	if err == nil && IsWildcard(name) {
		return "", fmt.Errorf("%q is a wildcard, which is not allowed here", text)
	}
	return name, err
}

// ParseOwner is Parse for the name of a record, which may be a wildcard.
func ParseOwner(text string) (string, error) {
	name, err := toASCII(strings.TrimSpace(text))
	if err == nil {
		name = Canonical(name)
		err = check(name)
	}
	if err != nil {
		return "", fmt.Errorf("%.300q is not a valid DNS name: %w", text, err)
	}
	return name, nil
}

func toASCII(text string) (string, error) {
	// No Unicode spelling of a valid name is longer, and punycode takes quadratic time.
	if len(text) > 8*maxName {
		return "", fmt.Errorf("it is longer than %d characters", maxName)
	}
	if !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		return text, nil
	}
	return idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.BidiRule()).ToASCII(text)
}

func check(name string) error {
	if name == "" {
		return errors.New("it is empty")
	}
	if len(name) > maxName {
		return fmt.Errorf("it is longer than %d characters", maxName)
	}
	for label := range strings.SplitSeq(strings.TrimPrefix(name, "*."), ".") {
		if err := checkLabel(label, Within(name, reverseIPv4)); err != nil {
			return err
		}
	}
	return nil
}

// checkLabel lets an IPv4 reverse name have a slash, as the zone 0/26.2.0.192.in-addr.arpa does (RFC 2317).
func checkLabel(label string, isReverse bool) error {
	for _, r := range label {
		switch {
		case r >= 'a' && r <= 'z', r >= '0' && r <= '9', r == '-', r == '_', r == '/' && isReverse:
		case r == '*':
			return errors.New("* must be the whole first label")
		default:
			return fmt.Errorf("it contains %q", r)
		}
	}
	switch {
	case label == "":
		return errors.New("it has an empty label")
	case len(label) > maxLabel:
		return fmt.Errorf("a label is longer than %d characters", maxLabel)
	case label[0] == '-' || label[len(label)-1] == '-':
		return fmt.Errorf("the label %q starts or ends with a hyphen", label)
	}
	return nil
}

// Canonical returns the internal form of a name that a store or a server gave. The root is "".
func Canonical(name string) string {
	return strings.ToLower(strings.TrimSuffix(name, "."))
}

// IsWildcard reports whether the first label is *.
func IsWildcard(name string) bool {
	return strings.HasPrefix(name, "*.")
}

// Within reports whether name is domain or lies below it.
func Within(name, domain string) bool {
	return domain == "" || name == domain || strings.HasSuffix(name, "."+domain)
}

// Parent returns name without its first label.
func Parent(name string) string {
	_, parent, _ := strings.Cut(name, ".")
	return parent
}

// PathBelow returns name and those of its ancestors that lie strictly below domain, longest first.
func PathBelow(name, domain string) []string {
	var path []string
	for ; name != domain && Within(name, domain); name = Parent(name) {
		path = append(path, name)
	}
	return path
}

// Ancestors returns the names above this one, longest first. The last is the root, which has none.
func Ancestors(name string) []string { return append(PathBelow(name, ""), "")[1:] }

// CommonAncestor returns the longest domain that all the names are Within. There must be at least one.
func CommonAncestor(names []string) string {
	ancestor := names[0]
	for _, name := range names {
		for !Within(name, ancestor) {
			ancestor = Parent(ancestor)
		}
	}
	return ancestor
}
