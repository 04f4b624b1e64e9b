//go:build e2e

package test

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/test/harness"
)

func shell(t *testing.T, dir, script string, args ...string) {
	t.Helper()
	cmd := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

// doMainJob takes the example to a zone file and back.
func doMainJob(t *testing.T, binary, example string) harness.CLI {
	t.Helper()
	cli := harness.CLI{T: t, Dir: t.TempDir(), Wrapper: []string{binary}}
	cli.Exits(0, "precreate", "-f", example)
	cli.Exits(0, "plan", "-f", example, "--out", "plan.json")
	cli.Exits(0, "apply", "--plan", "plan.json")
	if zone := harness.ReadFile(t, filepath.Join(cli.Dir, "zones", "k8s.example.com.zone")); !strings.Contains(zone, "192.0.2.10") {
		t.Errorf("the zone file is\n%s", zone)
	}
	cli.Exits(0, "delete", "-f", example, "--yes", "--delete-zone")
	return cli
}

func TestE2EReleaseArchive(t *testing.T) {
	dir := t.TempDir()
	shell(t, harness.Repo("."), `make dist VERSION=v9.9.9 DIST="$1" PLATFORMS="$2"`, dir, runtime.GOOS+"/"+runtime.GOARCH)
	shell(t, dir, `sha256sum -c SHA256SUMS; tar xzf dnsctl_v9.9.9_*.tar.gz; bash -n completions/dnsctl.bash; test -s completions/_dnsctl`)

	cli := doMainJob(t, filepath.Join(dir, "dnsctl"), filepath.Join(dir, "examples", "onprem.yaml"))
	if version := cli.Exits(0, "version").Stdout; !strings.HasPrefix(version, "dnsctl v9.9.9 ") {
		t.Errorf("the version is %q", version)
	}
	binary, err := elf.Open(filepath.Join(dir, "dnsctl"))
	if err != nil {
		t.Fatal(err)
	}
	defer binary.Close()
	if slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Error("the binary is not static")
	}
}

func TestE2EGoInstallFromAClone(t *testing.T) {
	dir := t.TempDir()
	const install = `git clone --quiet "$1" clone; cd clone; GOBIN="$2" go install -tags grpcnotrace ./cmd/dnsctl
		cp examples/onprem.yaml ..`
	shell(t, dir, install, harness.Repo("."), dir)
	if err := os.RemoveAll(filepath.Join(dir, "clone")); err != nil {
		t.Fatal(err)
	}
	doMainJob(t, filepath.Join(dir, "dnsctl"), filepath.Join(dir, "onprem.yaml"))
}
