package test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/dnsctl/dnsctl/test/harness"
)

var applyToFile = []string{"apply", "c1.example.com", "--provider=coredns+file://.", "--api-target=192.0.2.1", "--yes"}

// largeZone takes long enough to write that a kill can land in the middle.
func largeZone() string {
	return "@ 60 SOA ns hostmaster 1 1h 10m 1w 60\nwww 60 A 192.0.2.80\n" + strings.Repeat("; "+strings.Repeat("x", 97)+"\n", 20_000)
}

func TestAKilledWriteLeavesTheOldFileOrTheNew(t *testing.T) {
	t.Parallel()
	cli, old := harness.CLI{T: t, Dir: t.TempDir()}, largeZone()
	path := filepath.Join(cli.Dir, "example.com.zone")
	content := func() string {
		return regexp.MustCompile(`created=\S+`).ReplaceAllString(harness.ReadFile(t, path), "")
	}
	harness.WriteFile(t, path, old)
	cli.Exits(0, applyToFile...)
	complete := content()

	random := rand.New(rand.NewPCG(1, 1))
	for range 12 {
		harness.WriteFile(t, path, old)
		// What the last run left must not pass for this one's copy.
		_ = os.Remove(filepath.Join(cli.Dir, ".dnsctl.pending"))
		before, _ := os.ReadDir(cli.Dir)
		run := cli.Background(applyToFile...)
		// The write has begun once a new file appears, or the zone file changes.
		for run.Running() {
			now, _ := os.ReadDir(cli.Dir)
			if info, err := os.Stat(path); len(now) > len(before) || err != nil || info.Size() != int64(len(old)) {
				break
			}
		}
		time.Sleep(time.Duration(random.IntN(3000)) * time.Microsecond)
		run.Stop()
		if got := content(); got != old && got != complete {
			t.Fatalf("the file has %d bytes; the old one has %d and the new one %d", len(got), len(old), len(complete))
		}
	}
	cli.Exits(0, applyToFile...)
	if content() != complete {
		t.Error("a run after the kills does not finish the job")
	}
}

// limited runs dnsctl under a limit of the shell's ulimit.
func limited(t *testing.T, limit string) harness.CLI {
	t.Helper()
	wrapper := []string{"sh", "-c", "ulimit " + limit + `; exec "$@"`, "sh", harness.Repo("bin/dnsctl")}
	return harness.CLI{T: t, Dir: t.TempDir(), Wrapper: wrapper}
}

func failsToWrite(t *testing.T, cli harness.CLI, cause string) {
	t.Helper()
	path := filepath.Join(cli.Dir, "example.com.zone")
	harness.WriteFile(t, path, largeZone())
	stderr := cli.Exits(1, applyToFile...).Stderr
	left, _ := filepath.Glob(filepath.Join(cli.Dir, ".dnsctl.pending"))
	if !strings.Contains(stderr, cause) || harness.ReadFile(t, path) != largeZone() || len(left) > 0 {
		t.Errorf("the file changed, or %v is left, or the cause is not in: %s", left, stderr)
	}
}

func TestAWriteThatIsCutShortLeavesTheOldFile(t *testing.T) {
	t.Parallel()
	failsToWrite(t, limited(t, "-f 1000"), "file too large")
}

func TestInputLimitsUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	cli := limited(t, "-d 524288")
	fleet := func(clusters int) string {
		var text strings.Builder
		for i := range clusters {
			fmt.Fprintf(&text, "---\n{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: c%d.example.com}}\n", i)
		}
		return text.String()
	}
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 30 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	for file, content := range map[string]string{
		"most.yaml": fleet(10_000),
		"many.yaml": fleet(10_001),
		"bomb.yaml": bomb,
		"deep.yaml": strings.Repeat("[", 1<<20),
	} {
		harness.WriteFile(t, filepath.Join(cli.Dir, file), content)
	}
	for file, want := range map[string]string{
		"/dev/zero": "limit of 32 MiB",
		"many.yaml": "limit of 10000 clusters",
		"bomb.yaml": "aliases expand",
		"deep.yaml": "max depth",
	} {
		if stderr := cli.Exits(1, "render", "-f", file).Stderr; !strings.Contains(stderr, want) {
			t.Errorf("%s: %.300s", file, stderr)
		}
	}
	everyCluster := []string{"-f", "most.yaml", "--provider=coredns+file://.", "--dns-zone=example.com", "--create-zone"}
	cli.Exits(0, append([]string{"precreate"}, everyCluster...)...)
	cli.Exits(0, append([]string{"plan", "--detailed-exitcode"}, everyCluster...)...)
}
