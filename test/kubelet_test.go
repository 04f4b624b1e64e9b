//go:build e2e

package test

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/pkg/kubelet"
	"github.com/dnsctl/dnsctl/test/harness"
)

// realKubelet runs the kubelet with arguments that make it exit before it starts a node.
func realKubelet(t *testing.T, args ...string) (string, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "kubelet", args...)
	cmd.Dir, cmd.Env = t.TempDir(), testenv.Env(testenv.Closed)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return string(output), err
}

// loadConfig returns what the kubelet says of a drop-in, which it must decode strictly. A bad
// --max-pods ends the run after validation. Only --config reports unknown fields.
func loadConfig(t *testing.T, config string) (complaints string) {
	t.Helper()
	dir := t.TempDir()
	harness.WriteFile(t, filepath.Join(dir, "50-dns.conf"), config)
	for _, flag := range []string{"--config-dir=" + dir, "--config=" + filepath.Join(dir, "50-dns.conf")} {
		output, _ := realKubelet(t, flag, "--max-pods=-1", "--root-dir=root", "--cert-dir=certs",
			"--container-runtime-endpoint=unix://"+dir+"/none")
		_, complaints, _ = strings.Cut(output, "failed to validate kubelet configuration, error: ")
		if !strings.Contains(complaints, "maxPods") || strings.Contains(output, "strict decoding error") {
			t.Fatalf("%s:\n%s\n%s", flag, output, config)
		}
	}
	return complaints
}

func TestE2EKubeletTakesTheFlagsAndTheDropIn(t *testing.T) {
	t.Parallel()
	cli := harness.CLI{T: t, Dir: harness.Repo(".")}
	for _, input := range []string{
		"-f cmd/dnsctl/testdata/fixtures/c1.yaml",
		"--node-config examples/node-config.yaml",
		"--node-config examples/node-config.yaml -- --cgroups-per-qos=false" +
			" --feature-gates=RotateKubeletServerCertificate=true --rotate-server-certificates",
	} {
		flags := strings.Fields(cli.Exits(0, strings.Fields("kubelet flags "+input)...).Stdout)
		if output, err := realKubelet(t, append(flags, "--version")...); err != nil {
			t.Errorf("%s: %v\n%s", input, err, output)
		}
		complaints := loadConfig(t, cli.Exits(0, strings.Fields("kubelet flags -o config "+input)...).Stdout)
		if !strings.HasPrefix(complaints, "invalid configuration: maxPods (--max-pods) -1 must not be a negative number, path") {
			t.Errorf("%s: %s", input, complaints)
		}
	}
}

func TestE2EKubeletRefusesWhatOnlyLegacyAdds(t *testing.T) {
	t.Parallel()
	cli, command := harness.CLI{T: t, Dir: harness.Repo("examples")}, "kubelet flags --node-config node-config.yaml"
	current := strings.Fields(cli.Exits(0, strings.Fields(command)...).Stdout)
	legacy := strings.Fields(cli.Exits(0, strings.Fields(command+" --legacy --image-version=v3")...).Stdout)
	added := slices.DeleteFunc(legacy, func(flag string) bool {
		return slices.Contains(current, flag) || strings.HasPrefix(flag, "--pod-infra-container-image=")
	})
	if len(added) == 0 {
		t.Fatal("--legacy adds nothing")
	}
	for _, flag := range added {
		if output, _ := realKubelet(t, flag, "--version"); !strings.Contains(output, "unknown flag") {
			t.Errorf("%s: %s", flag, output)
		}
	}
}

// helpLine matches a flag's name and type in the kubelet's help.
var helpLine = regexp.MustCompile(`(?m)^  (?:-v,|   ) --([a-z0-9-]+) (\S*).*`)

// Every flag in the kubelet's help is read as the kubelet reads it, and has a field if the help says so.
func TestE2EKubeletFlagsAreAllKnown(t *testing.T) {
	t.Parallel()
	samples := map[string]string{
		"int": "1", "int32": "1", "Level": "1", "duration": "1m", "ip": "127.0.0.1", "quantity": "1Ki", "mapStringString": "cpu=1",
		"colonSeparatedMultimapStringString": "a:b", "[]v1.Taint": "a=b:NoSchedule", "pattern=N,...": "a=1",
		"reserved-memory": "0:memory=1Gi",
		"feature-gates":   "LoggingAlphaOptions=true", "eviction-hard": "memory.available<1Gi", "eviction-soft": "memory.available<2Gi",
		"cluster-dns": "10.0.0.10", "node-ip": "127.0.0.1", "logging-format": "text",
		"tls-min-version": "VersionTLS12", "tls-cipher-suites": "TLS_AES_128_GCM_SHA256",
	}
	help, _ := realKubelet(t, "--help")
	var words, withField []string
	for _, match := range helpLine.FindAllStringSubmatch(help, -1) {
		name, kind := match[1], match[2]
		if name == "version" {
			continue
		}
		words = append(words, "--"+name)
		// The help shows a word of this boolean's description as its type.
		if kind != "" && name != "seccomp-default" {
			words = append(words, cmp.Or(samples[name], samples[kind], "x"))
		}
		if strings.Contains(match[0], "should be set via the config file") {
			withField = append(withField, "--"+name+"=")
		}
	}
	if output, err := realKubelet(t, append(words, "--version")...); err != nil || len(withField) < 50 {
		t.Fatalf("%d flags have fields: %v\n%s", len(withField), err, output)
	}

	cli := harness.CLI{T: t}
	flags := cli.Exits(0, append([]string{"kubelet", "flags", "--"}, words...)...)
	if output, err := realKubelet(t, append(strings.Fields(flags.Stdout), "--version")...); err != nil || flags.Stderr != "" {
		t.Errorf("%v\n%s%s", err, flags.Stderr, output)
	}
	config := cli.Exits(0, append([]string{"kubelet", "flags", "-o", "config", "--"}, words...)...)
	loadConfig(t, config.Stdout)
	for _, flag := range withField {
		// The sample of --eviction-hard leaves signals out, and so stays a flag too.
		if strings.Contains(config.Stderr, flag) && flag != "--eviction-hard=" {
			t.Errorf("%s is not in the drop-in", flag)
		}
	}
}

// effectiveConfig returns the lines of the configuration that the kubelet would run with, or nil if it
// refuses the arguments. It logs that at level 5, and then stops for want of a lock file.
func effectiveConfig(t *testing.T, dir string, args ...string) []string {
	t.Helper()
	output, _ := realKubelet(t, append(args, "--v=5", "--exit-on-lock-contention", "--root-dir="+dir, "--cert-dir="+dir)...)
	_, config, logged := strings.Cut(output, `"KubeletConfiguration" configuration=<`)
	if !logged {
		return nil
	}
	if !strings.Contains(config, "no lock file specified") {
		t.Fatalf("the kubelet did not stop at the lock file:\n%s", output)
	}
	config, _, _ = strings.Cut(config, "\n >")
	// An empty list or map and an absent one mean the same.
	return strings.Split(strings.NewReplacer("[]", "null", "{}", "null").Replace(config), "\n")
}

// The kubelet's defaults act on zero values, so each flag is tried with its own.
func TestE2EKubeletRunsTheSameFromADropIn(t *testing.T) {
	t.Parallel()
	zeros := map[string]string{"": "false", "int": "0", "int32": "0", "duration": "0s", "quantity": "0", "RuntimeDefault": "false"}
	flags := []string{
		"--pod-max-pids=-2", "--eviction-hard=memory.available<1Gi",
		"--eviction-hard=memory.available<1Gi,nodefs.available<1%,nodefs.inodesFree<1%,imagefs.available<1%,imagefs.inodesFree<1%",
	}
	help, _ := realKubelet(t, "--help")
	for _, match := range helpLine.FindAllStringSubmatch(help, -1) {
		if strings.Contains(match[0], "should be set via the config file") {
			flags = append(flags, "--"+match[1]+"="+zeros[match[2]])
		}
	}

	dir, dropIns := t.TempDir(), t.TempDir()
	base := "--config=" + filepath.Join(dir, "config.yaml")
	harness.WriteFile(t, filepath.Join(dir, "config.yaml"), "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"+
		"address: 127.0.0.2\nhealthzBindAddress: 127.0.0.2\n")
	compared := 0
	for _, flag := range flags {
		args, err := kubelet.Parse([]string{flag})
		if err != nil {
			t.Fatal(err)
		}
		want := effectiveConfig(t, dir, base, flag)
		if want == nil {
			continue
		}
		config, rest, err := args.DropIn()
		if err != nil {
			t.Fatalf("%s: %v", flag, err)
		}
		harness.WriteFile(t, filepath.Join(dropIns, "50-dns.conf"), string(config))
		got := effectiveConfig(t, dir, append(rest.Strings(), base, "--config-dir="+dropIns)...)
		if !slices.Equal(got, want) {
			t.Errorf("%s: the drop-in gives %.500q in place of %.500q", flag, linesNotIn(got, want), linesNotIn(want, got))
		}
		compared++
	}
	if t.Logf("%d of %d flags were compared", compared, len(flags)); compared < len(flags)*2/3 {
		t.Error("the kubelet refuses too many")
	}
}

func linesNotIn(lines, others []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) }), "")
}
