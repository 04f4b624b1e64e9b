package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/dnsctl/dnsctl/internal/testing/fakeaws"
	"github.com/dnsctl/dnsctl/internal/testing/fakegcp"
	"github.com/dnsctl/dnsctl/internal/testing/testenv"
)

var update = flag.Bool("update", false, "rewrite the golden files in the scripts")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"dnsctl": main})
}

// TestScripts gives each script fake clouds of its own, and no other endpoint.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		UpdateScripts:       *update,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			aws := fakeaws.Start()
			env.Defer(aws.Close)
			gcp := fakegcp.Start()
			env.Defer(gcp.Close)
			env.Defer(func() {
				if err := errors.Join(aws.Buckets.Check(), gcp.Buckets.Check()); err != nil {
					env.T().Fatal(err)
				}
			})
			env.Values["aws"], env.Values["gcp"] = aws, gcp
			env.Setenv("CLOUDDNS", "clouddns://corp-dns?endpoint="+gcp.URL)
			env.Vars = append(env.Vars, testenv.Env(aws.URL)...)
			env.Setenv("STORAGE_EMULATOR_HOST", gcp.URL)
			fixtures, err := filepath.Abs("testdata/fixtures")
			env.Setenv("FIXTURES", fixtures)
			env.Setenv("C1", filepath.Join(fixtures, "c1.yaml"))
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exitsCommand, "aws": awsCommand, "gcp": gcpCommand, "json": jsonCommand,
			"allow": allowCommand, "unused": unusedCommand, "bucket": bucketCommand,
		},
	})
}

// exits CODE PROGRAM ARGS... runs a program and requires its exit code.
func exitsCommand(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// json requires stdout to be one JSON document, and replaces it by a "path=value" line for each leaf.
func jsonCommand(ts *testscript.TestScript, _ bool, _ []string) {
	var document any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &document))
	var flatten func(path string, value any)
	flatten = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, item := range value {
				flatten(strings.TrimPrefix(path+"."+key, "."), item)
			}
		case []any:
			for i, item := range value {
				flatten(fmt.Sprint(path, ".", i), item)
			}
			if len(value) > 0 {
				return
			}
		}
		if _, isMap := value.(map[string]any); !isMap {
			_, err := fmt.Fprintf(ts.Stdout(), "%s=%v\n", path, value)
			ts.Check(err)
		}
	}
	flatten("", document)
}
