// Package testenv keeps tests on this machine and repeatable. The defaults of the cloud SDKs and of
// client-go reach outward, so every test that could touch them runs in this environment.
package testenv

import (
	"flag"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Closed is an endpoint on which nothing listens.
const Closed = "http://127.0.0.1:1"

// Env returns NAME=VALUE pairs with dummy credentials and every endpoint on loopback. Appended to
// an environment, they override the user's own settings.
func Env(awsEndpoint string) []string {
	_, source, _, _ := runtime.Caller(0)
	env := []string{
		"AWS_ENDPOINT_URL=" + awsEndpoint,
		"AWS_ACCESS_KEY_ID=default",
		"AWS_SECRET_ACCESS_KEY=dummy-secret",
		"AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE=" + os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
		"GCE_METADATA_HOST=127.0.0.1:1",
		"GOOGLE_APPLICATION_CREDENTIALS=" + os.DevNull,
		"STORAGE_EMULATOR_HOST=" + Closed,
		"KUBECONFIG=" + os.DevNull,
		"DNSCTL_RESOLVER=127.0.0.1:1",
		"DNSCTL_ROOT_HINTS=" + filepath.Join(filepath.Dir(source), "closed.hints"),
	}
	for _, service := range []string{"ROUTE_53", "STS", "S3", "EC2", "ELASTIC_LOAD_BALANCING", "ELASTIC_LOAD_BALANCING_V2"} {
		env = append(env, "AWS_ENDPOINT_URL_"+service+"="+awsEndpoint)
	}
	for _, name := range []string{
		"AWS_PROFILE", "AWS_DEFAULT_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_SESSION_TOKEN", "AWS_MAX_ATTEMPTS",
		"AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "AWS_CA_BUNDLE", "KUBERNETES_SERVICE_HOST",
		"CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE", "DNSCTL_PROVIDER", "DNSCTL_TSIG_KEY_FILE", "DNS_IGNORE_NS_CHECK",
		"KOPS_STATE_STORE", "S3_ENDPOINT", "S3_ACCESS_KEY_ID", "S3_SECRET_ACCESS_KEY", "S3_REGION",
		"ETCDCTL_CACERT", "ETCDCTL_CERT", "ETCDCTL_KEY", "ETCDCTL_USER", "ETCDCTL_PASSWORD",
		"ETCDCTL_INSECURE_TRANSPORT", "ETCDCTL_INSECURE_SKIP_TLS_VERIFY",
	} {
		env = append(env, name+"=")
	}
	return env
}

// Setenv puts Env in force for the rest of the test.
func Setenv(t testing.TB, awsEndpoint string) {
	t.Helper()
	for _, pair := range Env(awsEndpoint) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
}

// SeedProperties makes rapid's property tests repeatable, unless -rapid.seed is given.
func SeedProperties(t testing.TB) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
}
