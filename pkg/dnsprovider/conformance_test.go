package dnsprovider_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/providertest"
)

func TestMemory(t *testing.T) {
	providertest.Run(t, func(t *testing.T) providertest.Store {
		provider := NewMemory()
		zone, err := provider.CreateZone(t.Context(), dnsprovider.NewZone{Name: "example.com"})
		if err != nil {
			t.Fatal(err)
		}
		return providertest.Store{Provider: provider, Zone: zone}
	})
}

// caughtBy has each fault that a faulty provider can have, and the case that must fail for it.
var caughtBy = map[string]string{
	"Apply is uncertain of what it never sent":  "a batch is not sent",
	"Apply refuses an empty batch":              "an empty batch",
	"Apply needs Stored":                        "an old set need not",
	"Get stops at a cut":                        "sets below an NS cut",
	"Below goes by the end of the text":         "Browser",
	"Below takes the limit for a page size":     "Browser",
	"Below returns too few":                     "Browser",
	"Scan covers names that it did not see":     "Scanner",
	"Scan sees names that have no set":          "Scanner",
	"CheckZone creates the zone":                "ZoneCreator creates",
	"CreateZone forgets the mark":               "ZoneCreator creates",
	"CreateZone marks a zone that exists":       "ZoneCreator leaves",
	"CreateZone fails for the loser of a race":  "ZoneCreator makes one",
	"Contents passes over the apex":             "ZoneDeleter deletes",
	"DeleteZone takes the sets with it":         "ZoneDeleter deletes",
	"DeleteZone fails when it is repeated":      "ZoneDeleter deletes",
	"Zones fails for a deleted zone":            "ZoneDeleter deletes",
	"DeleteZone ignores the mark":               "ZoneDeleter leaves",
	"DeleteZone looks first and deletes later":  "ZoneDeleter loses",
	"AttachNetwork trusts the caller's list":    "NetworkAttacher",
	"AttachNetwork fails when it is repeated":   "NetworkAttacher",
	"PlanServing makes the changes":             "ZoneServer",
	"Serve drops the other zones":               "ZoneServer",
	"DeleteZone leaves the server configured":   "ZoneServer",
	"DeleteZone stops serving a zone it leaves": "ZoneServer",
	"Review makes the changes":                  "Reviewer",
	"Review refuses a set that stays":           "Reviewer",
	"PlanConfig shows no removal":               "ZoneConfigurer",
	"ReviewServing hides every set":             "ServingReviewer",
	"CheckRoom answers for one zone":            "RoomChecker",
	"AbsenceAdvice is given for any name":       "AbsenceAdviser",
	"Wait needs an ID":                          "Waiter",
	"Locate depends on the options":             "Locator",
	"Locate is the same for every store":        "Locator",
}

func runSuite(t *testing.T, fault string) {
	providertest.Run(t, func(*testing.T) providertest.Store {
		zone := dnsprovider.Zone{ID: "example.com", Name: "example.com"}
		provider := newFaulty(fault, "here")
		provider.zones[zone.ID] = &memoryZone{zone, map[nameAndType]dnsprovider.RecordSet{}}
		same := newFaulty(fault, "here")
		same.options = "?port=5353"
		return providertest.Store{
			Provider: provider, Zone: zone, Networks: []dnsprovider.Network{{ID: "a"}, {ID: "b"}},
			SameStore: same, OtherStore: newFaulty(fault, "there"),
		}
	})
}

func TestTheSuitePassesAProviderWithEveryInterface(t *testing.T) {
	runSuite(t, "")
}

// The suite fails the test that runs it, so that test runs in a process of its own.
func TestTheSuiteCatchesEachFault(t *testing.T) {
	const variable = "PROVIDERTEST_FAULTS"
	if os.Getenv(variable) != "" {
		for fault := range caughtBy {
			t.Run(fault, func(t *testing.T) { runSuite(t, fault) })
		}
		return
	}
	command := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	command.Env = append(os.Environ(), variable+"=1")
	output, err := command.CombinedOutput()
	if err == nil {
		t.Fatal("the suite passed every faulty provider")
	}
	for fault, testCase := range caughtBy {
		failure := "--- FAIL: " + strings.ReplaceAll(t.Name()+"/"+fault+"/"+testCase, " ", "_")
		if !strings.Contains(string(output), failure) {
			t.Errorf("%s, and the case %q does not fail", fault, testCase)
		}
	}
}
