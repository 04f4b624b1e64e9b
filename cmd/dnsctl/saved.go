package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dnsctl/dnsctl/pkg/plan"
)

// checkSavedArgs refuses what would change a plan that has been reviewed.
func checkSavedArgs(cmd *cobra.Command, args []string) error {
	shaping := []string{
		"filename", "state", "dns-zone", "api-target", "api-managed", "create-zone", "owner", "etcd-members", "adopt", "allow-adopt",
	}
	for _, name := range shaping {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s cannot change a saved plan; give it to plan --out", name)
		}
	}
	if len(args) > 0 {
		return errors.New("a saved plan names its own clusters")
	}
	return nil
}

func (r *changeRun) openSaved(ctx context.Context, path string, opts plan.OpenOptions) ([]*plan.Plan, error) {
	r.isExact = true
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// Opening a plan reads its zones, so the time comes first. A cluster takes about a kilobyte of the file, or more.
	if info, err := file.Stat(); err == nil {
		r.allowTimeFor(int(info.Size()>>10), timePerCluster)
	}

	plans, err := r.session(r.connection).OpenPlanWith(ctx, file, opts)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return plans, nil
}

// savePlan writes the file even if some cluster failed, since the others can still be applied.
func (r *changeRun) savePlan(plans []*plan.Plan) error {
	if r.outFile.path == "" {
		return nil
	}
	if err := r.outFile.write(plans, plan.Save); err != nil {
		return err
	}
	saved := "Saved"
	if slices.ContainsFunc(plans, func(p *plan.Plan) bool { return p.Err != nil }) {
		saved += ", with no changes for the clusters that failed"
	}
	r.log.print(saved + ". To make exactly these changes: dnsctl apply --plan " + escape(shellWord(r.outFile.path)) + "\n")
	return nil
}

// saveRecord writes what has been done so far.
func (r *changeRun) saveRecord(plans []*plan.Plan) {
	if r.outFile.path == "" {
		return
	}
	if err := r.outFile.write(plans, plan.SaveRecord); err != nil {
		r.fail("", err)
	}
}

// finishRecord is the last saveRecord of a run.
func (r *changeRun) finishRecord(plans []*plan.Plan) {
	r.saveRecord(plans)
	changedRecords := func(p *plan.Plan) bool {
		return slices.ContainsFunc(p.Changes, func(c plan.Change) bool { return c.Applied && c.IsRecord() })
	}
	if r.outFile.isWritten && slices.ContainsFunc(plans, changedRecords) {
		r.log.print("Recorded. To put the records back: dnsctl revert " + escape(shellWord(r.outFile.path)) + "\n")
	}
}
