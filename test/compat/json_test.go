//go:build compat

package compat

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/internal/testing/fakeaws"
	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/test/harness"
)

// Each build goes through each scenario, on servers of its own. Every document of today's must have
// the keys of the release's, with the same types. It may have more.
func TestJSON(t *testing.T) {
	t.Parallel()
	kube := harness.StartKubernetes(t, t.TempDir())
	forEachRelease(t, func(t *testing.T, release build) {
		for name, scenario := range jsonScenarios {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				released, current := newRecorder(t, release, kube), newRecorder(t, today, kube)
				scenario(released)
				scenario(current)
				for i, want := range released.documents {
					got := current.documents[i]
					missing := lists.Filter(slices.Sorted(maps.Keys(want.keys)), func(key string) bool { return !got.keys[key] })
					if len(missing) > 0 {
						t.Errorf("%s lacks\n  %s\nin\n%s", got.source, strings.Join(missing, "\n  "), got.text)
					}
				}
			})
		}
	})
}

// recorder runs one build, and keeps the JSON documents that it writes.
type recorder struct {
	*testing.T
	cli       harness.CLI
	aws       *fakeaws.Server
	kube      *harness.Kubernetes
	documents []document
}

type document struct {
	source, text string
	// keys holds lines such as "changes[action=create].after.ttl is a number".
	keys map[string]bool
}

func newRecorder(t *testing.T, b build, kube *harness.Kubernetes) *recorder {
	aws := startAWS(t)
	return &recorder{T: t, cli: b.cli(t, newWorkDir(t), testenv.Env(aws.URL)...), aws: aws, kube: kube}
}

// run requires the exit code, and records what the command prints with -o json.
func (r *recorder) run(code int, line string) {
	r.Helper()
	r.record("dnsctl "+line, mustExit(r.cli, code, "-o json "+line).Stdout)
}

func (r *recorder) recordFile(name string) {
	r.Helper()
	r.record(name, harness.ReadFile(r, filepath.Join(r.cli.Dir, name)))
}

func (r *recorder) record(source, text string) {
	r.Helper()
	var object map[string]any
	if err := json.Unmarshal([]byte(text), &object); err != nil {
		r.Fatalf("%s: %v in\n%s", source, err, text)
	}
	keys := map[string]bool{}
	for key, value := range object {
		addKeys(keys, key, value)
	}
	r.documents = append(r.documents, document{source, text, keys})
}

func addKeys(keys map[string]bool, path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		keys[path+" is an object"] = true
		for key, member := range value {
			addKeys(keys, path+"."+key, member)
		}
	case []any:
		keys[path+" is a list"] = true
		for _, item := range value {
			addKeys(keys, path+"["+selector(item)+"]", item)
		}
	case string:
		keys[path+" is a string"] = true
	case float64:
		keys[path+" is a number"] = true
	case bool:
		keys[path+" is a boolean"] = true
	case nil:
		keys[path+" is null"] = true
	}
}

// selector returns the fixed word by which a script picks this item from its list. It is part of the
// path, so that the word is held too, and one kind of item cannot stand in for another's keys.
func selector(item any) string {
	object, _ := item.(map[string]any)
	for _, key := range []string{"action", "reason", "kind", "state", "outcome", "id"} {
		if word, ok := object[key]; ok {
			return fmt.Sprint(key, "=", word)
		}
	}
	return ""
}
