package providerurl_test

import (
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/internal/service/providerurl"
)

func FuzzErrorsNeverRepeatASecret(f *testing.F) {
	for _, seed := range []string{
		"route53://?role=a&externalID=", "coredns+file://d?plugins=log,cache+30&port=",
		"clouddns://p?token=", "coredns+etcd://a:1,b:2/p?password=", "https://user:",
	} {
		f.Add(seed)
	}
	const secret = "hunter2"
	f.Fuzz(func(t *testing.T, text string) {
		if url, err := providerurl.Parse(text); err == nil && !strings.Contains(providerurl.Forms(), url.Scheme) {
			t.Errorf("%q has the scheme %q", text, url.Scheme)
		}
		if strings.Contains(strings.ToLower(text), secret) {
			return
		}
		for _, form := range []string{
			text + "?password=" + secret, "coredns+etcd://root:" + secret + "@" + text, "rfc2136://key:" + secret + "@" + text,
		} {
			if _, err := providerurl.Parse(form); err != nil && strings.Contains(err.Error(), secret) {
				t.Errorf("%q: %v", form, err)
			}
		}
	})
}
