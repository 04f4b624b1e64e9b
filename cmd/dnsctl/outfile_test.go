package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOutSparesWhatARunMayRead(t *testing.T) {
	for text, isSpared := range map[string]bool{
		"key \"k\" { algorithm hmac-sha256; secret \"YWJj\"; };\n": true,
		"; included\r\nmail\t300\tIN\tA\t192.0.2.1\r\n":            true,
		"www cname web\n": true,
		"corp.example {\n\tforward . 192.0.2.53\n}\n":     true,
		`{"type": "service_account", "private_key": "x"}`: true,
		"[default]\naws_secret_access_key = x\n":          true,
		"an older run left a note\n":                      false,
		"{\n  \"error\": {\n  }\n}\n":                     false,
		`{"clusters": [{"values": ["x TXT y {"]}]}`:       false,
	} {
		out := outFile{path: filepath.Join(t.TempDir(), "file")}
		if err := os.WriteFile(out.path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		refusal := out.clear()
		out.removeUnlessWritten()
		left, _ := os.ReadFile(out.path)
		if (refusal != nil) != isSpared || (string(left) == text) != isSpared {
			t.Errorf("%q: got %v, and %q is left", text, refusal, left)
		}
	}
}
