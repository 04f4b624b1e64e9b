package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/dnsctl/dnsctl/pkg/plan"
)

func (r *changeRun) checkApplyArgs(cmd *cobra.Command, args []string) error {
	if r.saved == "" {
		return r.input.checkArgs(cmd, args)
	}
	for _, name := range []string{"filename", "dns-zone", "api-target", "api-managed", "create-zone", "owner", "etcd-members", "adopt"} {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s cannot change a saved plan; give it to plan --out", name)
		}
	}
	if len(args) > 0 {
		return errors.New("a saved plan names its own clusters")
	}
	return nil
}

// save writes the plan even if some cluster failed, so that no older file is left to be applied.
func (r *changeRun) save(plans []*plan.Plan) error {
	if r.saveTo == "" {
		return nil
	}
	var content bytes.Buffer
	if err := plan.Save(&content, plans); err != nil {
		return err
	}
	if err := os.WriteFile(r.saveTo, content.Bytes(), 0o644); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	r.log.linef("Saved. To make exactly these changes: dnsctl apply --plan %s", r.saveTo)
	return nil
}

func (r *changeRun) openSaved(ctx context.Context) ([]*plan.Plan, error) {
	file, err := os.Open(r.saved)
	if err != nil {
		return nil, fmt.Errorf("--plan: %w", err)
	}
	defer file.Close()

	plans, err := r.session(r.input).OpenPlan(ctx, file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.saved, err)
	}
	return plans, nil
}
