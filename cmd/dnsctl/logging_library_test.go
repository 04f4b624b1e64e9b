package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const library = "github.com/dnsctl/dnsctl/pkg/..."

func goCommand(t *testing.T, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	command := exec.CommandContext(t.Context(), "go", args...)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil || len(output) == 0 {
		t.Fatalf("go %s: %v\n%s", args[0], err, &stderr)
	}
	return string(output)
}

func TestNoLibraryPackageDependsOnGlog(t *testing.T) {
	for line := range strings.Lines(goCommand(t, "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, library)) {
		packages := strings.Fields(line)
		if slices.Contains(packages, "github.com/golang/glog") {
			t.Errorf("%s depends on glog; log through log/slog", packages[0])
		}
	}
}

// kops and most operators register klog's flags, which panics if glog has taken their names.
func TestAProgramThatImportsTheLibraryCanRegisterKlogsFlags(t *testing.T) {
	program := "package main\n\nimport \"k8s.io/klog/v2\"\nimport \"fmt\"\n"
	for path := range strings.FieldsSeq(goCommand(t, "list", library)) {
		program += fmt.Sprintf("import _ %q\n", path)
	}
	program += `func main() { klog.InitFlags(nil); fmt.Print("registered") }`
	source := filepath.Join(t.TempDir(), "main.go")
	if err := os.WriteFile(source, []byte(program), 0o600); err != nil {
		t.Fatal(err)
	}
	if output := goCommand(t, "run", source); output != "registered" {
		t.Errorf("the program printed %q", output)
	}
}
