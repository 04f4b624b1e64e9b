package gcpclient_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/dnsctl/dnsctl/internal/service/delivery"
	"github.com/dnsctl/dnsctl/internal/service/gcpclient"
	"github.com/dnsctl/dnsctl/internal/testing/testenv"
)

const (
	closedEndpoint = "https://127.0.0.1:1/"

	userAccount = `{"type": "authorized_user", "client_id": "a", "client_secret": "b",
		"refresh_token": "c", "token_uri": "TOKEN_URL"}`
	federatedAccount = `{"type": "external_account", "audience": "a", "subject_token_type": "t",
		"token_url": "TOKEN_URL", "credential_source": {"file": "SUBJECT_FILE"}}`
)

// logIn returns a client whose token server answers with this status, and a count of that server's requests.
func logIn(t *testing.T, account string, status int) (*http.Client, *atomic.Int32) {
	t.Helper()
	testenv.Setenv(t, testenv.Closed)
	var requests atomic.Int32
	tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		http.Error(w, `{"error": "invalid_grant"}`, status)
	}))
	t.Cleanup(tokens.Close)
	dir := t.TempDir()
	subject, credentials := filepath.Join(dir, "subject"), filepath.Join(dir, "credentials.json")
	account = strings.NewReplacer("TOKEN_URL", tokens.URL, "SUBJECT_FILE", subject).Replace(account)
	for path, content := range map[string]string{subject: "dummy", credentials: account} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", credentials)
	client, err := gcpclient.New(t.Context(), closedEndpoint)
	if err != nil {
		t.Fatal(err)
	}
	return client, &requests
}

func TestAWriteWhoseTokenIsRefusedWasNeverSent(t *testing.T) {
	client, _ := logIn(t, federatedAccount, http.StatusBadRequest)
	ctx, sent := delivery.Track(t.Context())
	request, err := http.NewRequestWithContext(ctx, http.MethodDelete, closedEndpoint, nil)
	if err != nil {
		t.Fatal(err)
	}
	_, err = client.Do(request) //nolint:bodyclose // There is no response.
	if err == nil || !strings.Contains(err.Error(), "invalid_grant") || sent.MayHaveApplied() {
		t.Errorf("got %v, and that the write may have landed: %v", err, sent.MayHaveApplied())
	}
}

func TestARefusedLoginFailsOnce(t *testing.T) {
	for kind, account := range map[string]string{"user": userAccount, "federated": federatedAccount} {
		for status, wantTokenRequests := range map[int]int32{http.StatusBadRequest: 1, http.StatusServiceUnavailable: 6} {
			client, tokenRequests := logIn(t, account, status)
			var err error
			for range 3 {
				tries := 0
				twice := func(err error) bool { return gcpclient.Transient(err) && tries < 2 }
				_, err = gcpclient.Call(t.Context(), "dns.managedZones.list", twice, func() (struct{}, error) {
					tries++
					_, err := client.Get(closedEndpoint) //nolint:bodyclose // There is no response.
					return struct{}{}, err
				})
			}
			saysToLogIn := strings.Contains(fmt.Sprint(err), "gcloud auth application-default login")
			if err == nil || tokenRequests.Load() != wantTokenRequests || saysToLogIn != (status == http.StatusBadRequest) {
				t.Errorf("%s, HTTP %d: %d token requests, and %v", kind, status, tokenRequests.Load(), err)
			}
		}
	}
}

func TestAVMWithNoServiceAccountFailsOnce(t *testing.T) {
	testenv.Setenv(t, testenv.Closed)
	var tokenRequests atomic.Int32
	metadata := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/token") {
			tokenRequests.Add(1)
		}
		http.NotFound(w, r)
	}))
	defer metadata.Close()
	t.Setenv("GCE_METADATA_HOST", metadata.Listener.Addr().String())
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", "")
	t.Setenv("HOME", t.TempDir())

	client, err := gcpclient.New(t.Context(), closedEndpoint)
	if err != nil {
		t.Fatal(err)
	}
	_, err = gcpclient.Call(t.Context(), "dns.managedZones.list", gcpclient.Transient, func() (struct{}, error) {
		_, err := client.Get(closedEndpoint) //nolint:bodyclose // There is no response.
		return struct{}{}, err
	})
	if tokenRequests.Load() != 1 || !strings.Contains(fmt.Sprint(err), "this VM has no service account") {
		t.Errorf("%d token requests, and %v", tokenRequests.Load(), err)
	}
}
