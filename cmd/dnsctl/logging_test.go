package main

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"testing"

	"github.com/dnsctl/dnsctl/internal/testing/fakeaws"
	"github.com/dnsctl/dnsctl/internal/testing/testenv"
)

func TestLogFlagsChooseWhatTheLibraryLogs(t *testing.T) {
	request := regexp.MustCompile(`(?m)^I\d{4} .* config\.go:\d+\] GET http://127`)
	retry := regexp.MustCompile(`(?m)^I\d{4} .* config\.go:\d+\] attempt 1 failed, trying again`)
	for _, c := range []struct {
		flags             []string
		retries, requests bool
	}{
		{},
		{flags: []string{"-v", "1"}, retries: true},
		{flags: []string{"-v", "2"}, retries: true, requests: true},
		{flags: []string{"--vmodule", "config=1"}, retries: true},
		{flags: []string{"--vmodule", "config=2"}, retries: true, requests: true},
		{flags: []string{"--vmodule", "logging=2,logger=2"}},
	} {
		server := fakeaws.Start()
		t.Cleanup(server.Close)
		server.Intercept(func(fakeaws.Call) fakeaws.Fault {
			server.Intercept(nil)
			return fakeaws.Throttle
		})
		command := exec.CommandContext(t.Context(), "dnsctl", slices.Concat([]string{"zones", "--provider", "route53"}, c.flags)...)
		command.Env = append(os.Environ(), testenv.Env(server.URL)...)
		output, err := command.CombinedOutput()
		if err != nil || retry.Match(output) != c.retries || request.Match(output) != c.requests {
			t.Errorf("with %q: %v, and the output:\n%s", c.flags, err, output)
		}
	}
}
