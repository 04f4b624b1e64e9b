package providerurl

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func parseEither(t *testing.T, text string) URL {
	t.Helper()
	parse := Parse
	if strings.HasPrefix(strings.ToLower(text), AWS) {
		parse = ParseCloud
	}
	url, err := parse(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return url
}

func TestPatternsMatchPartByPart(t *testing.T) {
	// A star in the working directory's name is no wildcard.
	root := filepath.ToSlash(t.TempDir())
	if err := os.Mkdir(root+"/w*", 0o700); err != nil {
		t.Fatal(err)
	}
	t.Chdir(root + "/w*")

	const role = "role=arn:aws:iam::1:role/dnsctl"
	for _, test := range []struct{ pattern, allowed, refused string }{
		{"route53", "route53 ROUTE53:// route53:///?role=", "aws:// route53://?profile=p route53://?" + role},
		{"*", "route53 aws://", "clouddns://p coredns+file://. aws://?region=eu-west-1"},
		{"aws://?role=*", "aws:// aws://?" + role, "route53 aws://?" + role + "&externalID=x aws://?" + role + "&profile=p"},
		{
			"aws://?role=arn:aws:iam::*:role/dnsctl&region=eu-*",
			"aws://?region=eu-west-1&" + role + " AWS://?r%6fle=arn%3Aaws:iam::2:role%2Fdnsctl&region=eu-north-1&profile=",
			"aws://?region=eu-west-1 aws://?" + role + " aws://?region=eu-west-1&" + role + "2 aws://?region=us-east-1&" + role +
				" aws://?region=eu-west-1&role=arn:aws:iam::1:role/DNSCTL",
		},
		{"aws://?profile=a*a", "aws://?profile=aa aws://?profile=a/a", "aws://?profile=a"},
		{"aws://?profile=a%2A", "aws://?profile=a*", "aws://?profile=ab"},
		{"clouddns://team-*", "clouddns://team-a", "clouddns://other clouddns://team-a/../other clouddns://team-a%2Fb"},
		{
			"coredns+file:///srv/zones/*", "coredns+file:///srv/zones/a coredns+file:///srv//x/../zones/a/b/",
			"coredns+file:///srv/zones/../../etc coredns+file:///srv/zones/%2e%2E/x coredns+file:///srv/zones/a%2F..%2F.. " +
				"coredns+file:///srv/zones coredns+file:///srv/Zones/a coredns+file://srv/zones/a coredns+file:///srv/zones/a?port=53 " +
				"coredns+file:///srv/zones/a?plugins=",
		},
		{
			"coredns+file://*", "coredns+file://a coredns+file://" + root + "/w*/a",
			"coredns+file://../a coredns+file:///etc coredns+file://../work/a",
		},
		{
			"coredns+file://z?plugins=log,errors&mountDir=/etc/coredns/*",
			"coredns+file://z?plugins=errors&plugins=log&mountDir=/etc/coredns/z coredns+file://./z/?plugins=log&mountDir=/etc/coredns/z",
			"coredns+file://z?plugins=log&plugins=pprof&mountDir=/etc/coredns/z coredns+file://z?plugins=log&mountDir=/etc/coredns/../z",
		},
		{
			"coredns+etcd://*.corp:2379,[2001:db8::1]:2379",
			"coredns+etcd://A.Corp:2379,b.corp:2379 coredns+etcd://[2001:DB8::1]:2379/skydns/",
			"coredns+etcd://x.test:2379,a.corp:2379 coredns+etcd://a.corp:2379%2Cx.test:2379 coredns+etcd://x.test:2379/a.corp:2379 " +
				"coredns+etcd://x.test#.corp:2379 coredns+etcd://x.test%3F.corp:2379 coredns+etcd://a.corp:2380 " +
				"coredns+etcd://a.corp:2379/registry coredns+etcd://a.corp:2379//",
		},
		{"coredns+etcd://e:1/dns/*", "coredns+etcd://e:1/dns/a", "coredns+etcd://e:1/dns/../registry coredns+etcd://e:1"},
		{"coredns+k8s://dns-*/cm", "coredns+k8s://dns-a/cm/", "coredns+k8s://dns-a/other coredns+k8s://dns-a/cm?context=prod"},
		{
			"rfc2136://*.corp", "rfc2136://NS1.Corp rfc2136://ns1.corp.:53/ rfc2136://a.corp?keyFile=",
			"rfc2136://a.corp:5353 rfc2136://a.corp.test rfc2136://a.corp?keyFile=k",
		},
		{"rfc2136://[2001:DB8:0::53]:*", "rfc2136://[2001:db8::53] rfc2136://[2001:db8::0:53]:54", "rfc2136://[2001:db8::54]"},
		{
			"rfc2136://ns?keyFile=/etc/keys/*", "rfc2136://ns?keyFile=/etc/keys/a rfc2136://ns?keyFile=/etc//x/../keys/a",
			"rfc2136://ns rfc2136://ns?keyFile=/etc/keys/../rndc.key rfc2136://ns?keyFile=etc/keys/a",
		},
		{"rfc2136://ns?keyFile=*", "rfc2136://ns rfc2136://ns?keyFile=keys/a", "rfc2136://ns?keyFile=../a rfc2136://ns?keyFile=/etc/a"},
		{"coredns+k8s://*", "", "coredns+k8s://kube-system/coredns"},
	} {
		pattern, err := ParsePattern(test.pattern)
		if err != nil {
			t.Fatalf("%s: %v", test.pattern, err)
		}
		for want, texts := range map[bool]string{true: test.allowed, false: test.refused} {
			for text := range strings.FieldsSeq(texts) {
				if got := pattern.Matches(parseEither(t, text)); got != want {
					t.Errorf("%s matches %s: got %v", test.pattern, text, got)
				}
			}
		}
	}
}

func TestMalformedPatterns(t *testing.T) {
	for _, text := range []string{"", "s3://*", "aws://?rol=*", "aws://?*=*", "aws://?role=a&role=b", "clouddns://%", "clouddns://%00"} {
		if _, err := ParsePattern(text); err == nil {
			t.Errorf("%q was taken", text)
		}
	}
}

func TestMalformedCloudURLsAreNotRepeated(t *testing.T) {
	for _, text := range []string{
		"route53://?role=secret", "aws://secret", "aws://?endpoint=secret", "aws://?externalID=secret", "aws://?region=secret.test/",
		"aws://?role=secret&role=",
	} {
		if _, err := ParseCloud(text); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", text, err)
		}
	}
}
