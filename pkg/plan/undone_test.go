package plan_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/plan"
	"github.com/dnsctl/dnsctl/pkg/validate"
)

// rollingFiles is a server whose wait for a deletion always fails, after onWait.
type rollingFiles struct {
	*watchedFiles
	onWait func(dnsprovider.Zone) error
}

func (rollingFiles) PlanServing(context.Context, string, bool) ([]dnsprovider.ConfigChange, error) {
	return nil, nil
}

func (rollingFiles) Serve(context.Context, dnsprovider.Zone) (dnsprovider.Receipt, error) {
	return dnsprovider.Receipt{}, nil
}

func (r rollingFiles) DeleteZones(ctx context.Context, zones []dnsprovider.Zone) deletionResults {
	return lists.Map(r.Provider.DeleteZones(ctx, zones), func(result dnsprovider.ZoneDeletionResult) dnsprovider.ZoneDeletionResult {
		result.Receipt.ID = "rollout"
		return result
	})
}

func (r rollingFiles) Wait(_ context.Context, zone dnsprovider.Zone, _ dnsprovider.Receipt) error {
	return errors.Join(errors.New("the rollout failed"), r.onWait(zone))
}

func TestOnlyAZoneThatAWaitBringsBackGetsItsNSSetBack(t *testing.T) {
	w, plans := newTeardowns(t)
	// The second comes back in a state that cannot be read, and the others stay deleted.
	texts := map[string]string{"c0.z.test": "@ 60 SOA ns host 1 1 1 1 1\n@ 60 NS ns.example.net.\n", "c1.z.test": "www A broken\n"}
	rolling := &rollingFiles{w, func(zone dnsprovider.Zone) error {
		if texts[zone.Name] == "" {
			return nil
		}
		return os.WriteFile(filepath.Join(w.dir, zone.ID), []byte(texts[zone.Name]), 0o600)
	}}
	clusters := lists.Map(plans, func(p *plan.Plan) plan.Cluster { return plan.Cluster{Spec: p.Spec, Provider: rolling, Parent: w} })
	plans = plan.Make(t.Context(), clusters, plan.Options{Goal: plan.Remove, DeleteZone: true})
	plan.Apply(t.Context(), plans)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if outcome := validate.Await(ended, plans, validate.Options{}, 0).Outcome(); outcome != plan.Unmet {
		t.Errorf("a zone has come apart from its NS set, and the outcome is %q", outcome)
	}

	w.keepsOnly(t, append(plans[:1:1], plans[2:]...), 0)
	sets, err := w.Get(t.Context(), parentFile, []string{"c1.z.test"})
	if err != nil || len(sets) > 0 || !plans[1].IsParted() {
		t.Errorf("a zone in doubt has %+v, and reports %+v: %v", sets, plans[1].Pending, err)
	}
}
