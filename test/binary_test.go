package test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/test/harness"
)

// One call of a method by its name, as any template makes, has the linker keep all of the clouds' SDKs.
// go build -ldflags=-dumpdep marks such a caller with ReflectMethod.
func TestTheBinaryHasOnlyTheMethodsThatItUses(t *testing.T) {
	symbols, err := exec.Command("go", "tool", "nm", harness.Repo("bin/dnsctl")).Output()
	if err != nil {
		t.Fatal(err)
	}
	for method, isUsed := range map[string]bool{
		"route53.(*Client).ChangeResourceRecordSets": true,
		"route53.(*Client).CreateTrafficPolicy":      false,
		"s3.(*Client).DeleteBucket":                  false,
	} {
		if isLinked := strings.Contains(string(symbols), method+"\n"); isLinked != isUsed {
			t.Errorf("%s is linked: %t, want %t", method, isLinked, isUsed)
		}
	}
}
