package cluster_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
)

const schemaPath = "../../schema/clusterdns.json"

type schemaNode struct {
	Type        any
	Properties  map[string]schemaNode
	Items       *schemaNode
	Ref         string `json:"$ref"`
	Definitions map[string]schemaNode
}

// The reader is asked at each level which fields it knows, and how it takes a value of the wrong kind.
func TestSchemaHasTheReadersFieldsAndKinds(t *testing.T) {
	content, err := os.ReadFile(schemaPath)
	if err != nil {
		t.Fatal(err)
	}
	var root schemaNode
	if err := json.Unmarshal(content, &root); err != nil {
		t.Fatal(err)
	}
	complaint := func(template, value string) string {
		const header = "{<<: {apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: c1.example.com}}, "
		_, _, err := load(header + fmt.Sprintf(template, value)[1:])
		return fmt.Sprint(err)
	}
	var walk func(template string, node schemaNode)
	walk = func(template string, node schemaNode) {
		if node.Ref == "#/definitions/target" {
			node = root.Definitions["target"]
			node.Items = nil
		}
		if kind, ok := node.Type.(string); ok && template != "%s" {
			wrong := map[string][2]string{
				"object":  {"x", "a mapping"},
				"array":   {"x", "a list"},
				"string":  {"{}", "a single value"},
				"boolean": {"x", "true or false"},
			}[kind]
			if got := complaint(template, wrong[0]); !strings.Contains(got, "expected "+wrong[1]) {
				t.Errorf("%s is %s in the schema, and the reader says: %s", template, kind, got)
			}
		}
		if node.Items != nil {
			walk(fmt.Sprintf(template, "[%s]"), *node.Items)
		}
		if node.Properties == nil {
			return
		}
		_, list, _ := strings.Cut(complaint(template, "{unheardOf: 1, name: c1.example.com}"), "the fields here are ")
		list, _, _ = strings.Cut(list, "\n")
		got := slices.Sorted(strings.SplitSeq(list, ", "))
		want := slices.Sorted(maps.Keys(node.Properties))
		if !slices.Equal(got, want) {
			t.Errorf("%s: the reader has %v, and the schema %v", template, got, want)
		}
		for name, child := range node.Properties {
			walk(fmt.Sprintf(template, "{"+name+": %s}"), child)
		}
	}
	walk("%s", root)
}

func TestExamplesMatchTheSchema(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(schemaPath)
	if err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob("../../examples/*.yaml")
	checked := 0
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for text := range strings.SplitSeq(string(content), "\n---\n") {
			var document map[string]any
			if err := yaml.Unmarshal([]byte(text), &document); err != nil || document["kind"] != "ClusterDNS" {
				continue
			}
			checked++
			if err := schema.Validate(document); err != nil {
				t.Errorf("%s: %v", file, err)
			}
		}
	}
	if checked < 3 {
		t.Errorf("only %d documents were checked", checked)
	}
}
