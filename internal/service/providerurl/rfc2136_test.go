package providerurl

import (
	"strings"
	"testing"
)

func TestTheServerOfAnRFC2136URL(t *testing.T) {
	for place, want := range map[string]string{
		"NS1.Example.com": "ns1.example.com:53", "ns1.example.com.:05353/": "ns1.example.com.:5353", "192.0.2.53": "192.0.2.53:53",
		"[2001:DB8:0::53]": "[2001:db8::53]:53", "[::1]:54?keyFile=k": "[::1]:54",
	} {
		if url, err := Parse("rfc2136://" + place); err != nil || url.Server != want {
			t.Errorf("%s gives %q, %v; want %s", place, url.Server, err, want)
		}
	}
	for _, place := range []string{
		"", "key:secret@ns", "ns:secret", "ns:0", "ns:", ":53", "ns/secret", "secret#.corp", "a,secret", "2001:db8::53", "*.secret",
		"[fe80::1%25secret]", "ns?key=secret",
	} {
		if _, err := Parse("rfc2136://" + place); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", place, err)
		}
	}
}

func TestASecretInPlaceOfAnOptionIsNotShown(t *testing.T) {
	const url, want = "rfc2136://ns?c2VjcmV0IHNlY3JldCBzZQ==", "a long word after the ? is not an option"
	_, urlErr := Parse(url)
	_, patternErr := ParsePattern(url)
	for _, err := range []error{urlErr, patternErr} {
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "c2Vj") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
