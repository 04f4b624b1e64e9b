package corefile_test

import (
	"slices"
	"testing"

	"github.com/dnsctl/dnsctl/internal/text/corefile"
)

func TestADiffDoesNotAddABlockThatWasThere(t *testing.T) {
	const usersBlock = "m.example:5353 {\n" + plugin + last
	got := corefile.Diff(soundBlock+usersBlock, usersBlock, func(_, path string) bool { return path == "/m" })
	want := []string{"- # dnsctl:begin m.example", "- m.example {", "- file /m", "- }", "- # dnsctl:end m.example"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
