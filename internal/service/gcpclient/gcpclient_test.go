package gcpclient_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/internal/service/delivery"
	"github.com/dnsctl/dnsctl/internal/service/gcpclient"
	"github.com/dnsctl/dnsctl/internal/testing/testenv"
)

func TestAWriteWhoseTokenIsRefusedWasNeverSent(t *testing.T) {
	testenv.Setenv(t, testenv.Closed)
	tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"error": "invalid_grant"}`, http.StatusBadRequest)
	}))
	defer tokens.Close()
	dir := t.TempDir()
	token, credentials := filepath.Join(dir, "subject"), filepath.Join(dir, "credentials.json")
	account := `{"type": "external_account", "audience": "a", "subject_token_type": "t",
		 "token_url": %q, "credential_source": {"file": %q}}`
	for path, content := range map[string]string{token: "dummy", credentials: fmt.Sprintf(account, tokens.URL, token)} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", credentials)

	const endpoint = "https://127.0.0.1:1/"
	client, err := gcpclient.New(t.Context(), endpoint)
	if err != nil {
		t.Fatal(err)
	}
	ctx, sent := delivery.Track(t.Context())
	request, err := http.NewRequestWithContext(ctx, http.MethodDelete, endpoint, nil)
	if err != nil {
		t.Fatal(err)
	}
	_, err = client.Do(request) //nolint:bodyclose // There is no response.
	if err == nil || !strings.Contains(err.Error(), "invalid_grant") || sent.MayHaveApplied() {
		t.Errorf("got %v, and that the write may have landed: %v", err, sent.MayHaveApplied())
	}
}
