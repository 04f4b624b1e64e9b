package rfc2136

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestKeyFilesAsPeopleSaveThem(t *testing.T) {
	for what, text := range map[string]string{
		"as written": testKey,
		"CRLF":       strings.ReplaceAll(testKey, "\n", "\r\n"),
		"BOM":        "\ufeff" + testKey,
		"UTF-16":     must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(testKey)),
		"comments":   "# key \"old\" {\n// another\n/* and\na third */" + strings.Replace(testKey, "256;", "256; # the default", 1),
		"by hand":    `KEY DNSctl. {secret "` + testSecret[:20] + " " + testSecret[20:] + `";Algorithm "HMAC-SHA256";}`,
	} {
		if got, err := readKey(keyFile(t, text)); err != nil || got != (key{"dnsctl", "hmac-sha256", testSecret}) {
			t.Errorf("%s: %v, %v", what, got, err)
		}
	}
	if got, err := parseKey(strings.Replace(testKey, testSecret, "//a//A==", 1)); err != nil || got.secret != "//a//A==" {
		t.Errorf("a secret that looks like a comment: %v, %v", got, err)
	}
}

func TestABadKeyFileIsExplainedAndNotShown(t *testing.T) {
	t.Setenv(keyFileVariable, "")
	for _, c := range []struct{ path, want string }{
		{"", "the TSIG key is missing"},
		{testSecret, "and not the key itself"},
		{testKey, "and not the key itself"},
		{t.TempDir(), "not a regular file"},
		{keyFile(t, "# nothing\n"), "holds no key"},
		{keyFile(t, testSecret), "not of the form"},
		{keyFile(t, "hmac-sha256:dnsctl:"+testSecret), "not of the form"},
		{keyFile(t, strings.Replace(testKey, "secret", "", 1)), "not of the form"},
		{keyFile(t, strings.Replace(testKey, "};", `secret "AAAA"; };`, 1)), "not of the form"},
		{keyFile(t, testKey+testKey), "after its first key"},
		{keyFile(t, strings.Replace(testKey, "sha256", "md5", 1)), "its algorithm is not"},
		{keyFile(t, strings.Replace(testKey, "hmac-sha256", testSecret, 1)), "its algorithm is not"},
		{keyFile(t, strings.Replace(testKey, "dnsctl", testSecret, 1)), "not a DNS name"},
		{keyFile(t, strings.Replace(testKey, "=", "", 1)), "not base64"},
		{keyFile(t, testKey+strings.Repeat(" ", maxKeyFile)), "larger than 64 KiB"},
	} {
		_, err := New(Options{Server: "127.0.0.1:1", KeyFile: c.path})
		if text := fmt.Sprint(err); !strings.Contains(text, c.want) || strings.Contains(text, testSecret[:8]) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestKeyFileWinsOverTheVariable(t *testing.T) {
	t.Setenv(keyFileVariable, keyFile(t, strings.Replace(testKey, "dnsctl", "other", 1)))
	for path, want := range map[string]string{"": "other", keyFile(t, testKey): "dnsctl"} {
		if got := must(New(Options{Server: "127.0.0.1:1", KeyFile: path})).key.name; got != want {
			t.Errorf("got the key %s, want %s", got, want)
		}
	}
}

func FuzzKeyFile(f *testing.F) {
	before, after, _ := strings.Cut(testKey, testSecret)
	f.Add(before, after)
	f.Add("/* ", " */"+testKey)
	f.Add("key ", " { algorithm a; secret b; };")
	f.Fuzz(func(t *testing.T, before, after string) {
		parsed, err := parseKey(before + testSecret + after)
		if err != nil {
			if strings.Contains(err.Error(), testSecret[:8]) {
				t.Errorf("the secret is in %q", err)
			}
			return
		}
		written := fmt.Sprintf("key %q { algorithm %s; secret %q; };", parsed.name, parsed.algorithm, parsed.secret)
		if again, err := parseKey(written); err != nil || again != parsed {
			t.Errorf("%s reads back as %v, %v", written, again, err)
		}
		if _, err := (&connection{key: parsed}).sign(question{"example.com", 1}.query()); err != nil {
			t.Errorf("%s cannot sign: %v", written, err)
		}
	})
}
