package fakegcp

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// description is Google's own description of an API, which ships in the Go client's module.
type description struct {
	Resources map[string]struct {
		Methods map[string]struct {
			ID, Path, HTTPMethod string
			Parameters           map[string]any
		}
	}
	Schemas map[string]schema
}

type schema struct {
	Type       string
	Ref        string `json:"$ref"`
	Items      *schema
	Properties map[string]schema
}

func describe(t *testing.T, file string) description {
	t.Helper()
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "google.golang.org/api").Output()
	if err != nil {
		t.Fatal(err)
	}
	content, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), file))
	if err != nil {
		t.Fatal(err)
	}
	var api description
	if err := json.Unmarshal(content, &api); err != nil {
		t.Fatal(err)
	}
	return api
}

func (api description) checkRoutes(t *testing.T, prefix string, routes []Route) {
	t.Helper()
	for _, route := range routes {
		parts := strings.Split(route.ID, ".")
		method := api.Resources[parts[1]].Methods[parts[2]]
		if method.ID != route.ID || prefix+method.Path != route.Path || method.HTTPMethod != route.Method {
			t.Errorf("%s is %s %s, and Google has %s %s", route.ID, route.Method, route.Path, method.HTTPMethod, method.Path)
		}
		for _, name := range route.Parameters {
			if method.Parameters[name] == nil {
				t.Errorf("%s has no parameter %s", route.ID, name)
			}
		}
	}
}

func (api description) checkType(t *testing.T, path string, goType reflect.Type, want schema) {
	t.Helper()
	if want.Ref != "" {
		want = api.Schemas[want.Ref]
	}
	if goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	// The API writes 64-bit ids as strings.
	kinds := map[reflect.Kind]string{
		reflect.Struct: "object", reflect.Map: "object", reflect.Slice: "array",
		reflect.String: "string", reflect.Uint64: "string", reflect.Int64: "integer",
	}
	switch {
	case kinds[goType.Kind()] != want.Type:
		t.Errorf("%s is %s, and Google has %q", path, goType, want.Type)
	case goType.Kind() == reflect.Slice:
		api.checkType(t, path+"[]", goType.Elem(), *want.Items)
	case goType.Kind() == reflect.Struct:
		for field := range goType.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			api.checkType(t, path+"."+name, field.Type, want.Properties[name])
		}
	}
}

func TestTheFakeMatchesGooglesDescription(t *testing.T) {
	dns := describe(t, "dns/v1/dns-api.json")
	dns.checkRoutes(t, "", new(Server).Routes())
	for name, value := range map[string]any{
		"ManagedZonesListResponse": ZoneList{}, "ResourceRecordSetsListResponse": SetList{}, "Change": Change{}, "Operation": Operation{},
	} {
		dns.checkType(t, name, reflect.TypeOf(value), schema{Ref: name})
	}

	compute := describe(t, "compute/v1/compute-api.json")
	compute.checkRoutes(t, "compute/v1/", new(Server).computeRoutes())
	compute.checkType(t, "ForwardingRuleList", reflect.TypeFor[RuleList](), schema{Ref: "ForwardingRuleList"})
	compute.checkType(t, "aggregated", reflect.TypeFor[AggregatedRuleList](), schema{Ref: "ForwardingRuleAggregatedList"})
	compute.checkType(t, "scoped", reflect.TypeFor[ScopedRules](), schema{Ref: "ForwardingRulesScopedList"})
}
