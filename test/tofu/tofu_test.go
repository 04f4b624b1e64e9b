//go:build tofu

// Package tofu has real OpenTofu judge what render -o terraform writes. Each test has a network of only loopback.
package tofu

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/test/harness"
)

// module is a directory in which OpenTofu runs, with the providers that are installed beside it and no others.
type module struct {
	t   *testing.T
	dir string
	env []string
}

func newModule(t *testing.T, awsEndpoint string, providers ...string) module {
	t.Helper()
	program := got(exec.LookPath("tofu"))
	m := module{t: t, dir: t.TempDir()}
	const settings = "disable_checkpoint = true\nprovider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n"
	m.write("tofurc", fmt.Sprintf(settings, filepath.Join(filepath.Dir(program), "..", "plugins")))
	var required strings.Builder
	for _, name := range providers {
		fmt.Fprintf(&required, "    %s = { source = \"registry.terraform.io/hashicorp/%[1]s\" }\n", name)
	}
	m.write("versions.tf", "terraform {\n  required_providers {\n"+required.String()+"  }\n}\n")

	m.env = slices.DeleteFunc(testenv.Env(awsEndpoint), func(pair string) bool { return strings.HasSuffix(pair, "=") })
	m.env = append(m.env, "TF_CLI_CONFIG_FILE="+filepath.Join(m.dir, "tofurc"), "CHECKPOINT_DISABLE=1", "TF_INPUT=0",
		"AWS_REGION=us-east-1", "HOME="+m.dir, "PATH="+os.Getenv("PATH"))
	return m
}

func (m module) write(name, content string) {
	harness.WriteFile(m.t, filepath.Join(m.dir, name), content)
}

// run requires success.
func (m module) run(command string, args ...string) {
	m.t.Helper()
	// The AWS provider repeats for half an hour a request that moto fails on.
	ctx, cancel := context.WithTimeout(m.t.Context(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "tofu", append([]string{command, "-no-color"}, args...)...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.Dir, cmd.Env, cmd.WaitDelay = m.dir, m.env, 10*time.Second
	if output, err := cmd.CombinedOutput(); err != nil {
		m.t.Fatalf("tofu %s: %v\n%s", command, err, output)
	}
}

func got[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
