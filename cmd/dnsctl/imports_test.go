package main

import (
	"go/build"
	"slices"
	"strings"
	"testing"
)

// What the command opened for itself, a Go program could not get from pkg/connect.
func TestMainImportsNoProviderAndNoCloud(t *testing.T) {
	const module = "github.com/dnsctl/dnsctl/"
	command, err := build.ImportDir(".", 0)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Contains(command.Imports, module+"pkg/connect") {
		t.Errorf("pkg/connect is not among %v", command.Imports)
	}
	for _, path := range command.Imports {
		if strings.HasPrefix(path, module+"pkg/dnsprovider/") || strings.HasPrefix(path, module+"pkg/cloud") {
			t.Errorf("package main imports %s; open it in pkg/connect", path)
		}
	}
}
