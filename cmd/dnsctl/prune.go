package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/fleet"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

type pruneRun struct {
	*changeRun
	cmd       *cobra.Command
	flags     *storeFlags
	owner     *ownerFlag
	olderThan time.Duration
	most      int
}

func (a *app) pruneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Remove what dnsctl made for the clusters that are gone",
		Long: `Remove what dnsctl made for the clusters that are gone. A cluster goes only if it has a sound inventory of
this owner, is not in the input, is old enough, and points at no load balancer that may still exist.
The input must have all of the owner's live clusters.`,
		Example: "  dnsctl prune --provider route53 -f clusters/ --owner platform --dry-run\n" +
			"  dnsctl prune --provider route53 --owner ci --older-than 24h --yes --out pruned.json",
	}
	r := &pruneRun{changeRun: a.newChangeRun(cmd), cmd: cmd, flags: addStoreFlags(cmd)}
	cmd.Annotations[jsonKeys] += " kept"
	r.isFleet, r.connection, r.makePlans = true, r.flags.connection, r.planRemovals
	r.isExact, r.flags.removes = true, true
	r.flags.addJudging(cmd)
	r.connection.addReverse(cmd)
	r.addYesFlag(cmd)
	r.addDryRunFlags(cmd)
	r.owner = addOwnerFlag(cmd, "remove only the clusters of the owner with this `id`; --yes needs it, even if it is empty")
	cmd.Flags().DurationVar(&r.olderThan, "older-than", fleet.DefaultOlderThan, "remove only the clusters that were created longer ago")
	cmd.Flags().IntVar(&r.most, "max", fleet.DefaultMax, "remove nothing, and exit 3, if more than this `number` of clusters would go")
	return cmd
}

func (r *pruneRun) options() (opts fleet.PruneOptions, err error) {
	switch {
	case r.yes && !r.owner.isGiven():
		return opts, errors.New("--yes needs --owner; clusters with no owner may be another team's, so for those write --owner=")
	case r.olderThan < 0:
		return opts, errors.New("--older-than must not be negative")
	case r.most < 0:
		return opts, errors.New("--max must not be negative")
	}
	// The library takes 0 for its default.
	if r.cmd.Flags().Changed("older-than") {
		opts.OlderThan = max(r.olderThan, time.Nanosecond)
	}
	opts.Max = new(r.most)
	return opts, r.owner.override(&opts.Owner)
}

func (r *pruneRun) planRemovals(ctx context.Context, _ []string) ([]*plan.Plan, error) {
	opts, err := r.options()
	if err != nil {
		return nil, err
	}
	store, scanning, err := r.openStore(ctx, r.flags)
	if err != nil {
		return nil, err
	}
	opts.Options, opts.Progress = scanning, r.working.showOnTerminal
	pruning, err := fleet.Prune(ctx, store, opts)
	r.working.clear()

	for _, err := range pruning.Errs {
		r.fail("", err)
	}
	r.showKept(pruning.Kept)
	if tooMany, ok := errors.AsType[*fleet.TooManyError](err); ok {
		return nil, r.refuse(tooMany)
	}
	if errors.Is(err, fleet.ErrNoInput) {
		err = fmt.Errorf("%w; give the live clusters with -f or --state, or both --older-than and an --owner that is not empty", err)
	}
	return pruning.Plans, err
}

// showKept names each cluster that the reader may have expected to go, and counts the others.
func (r *pruneRun) showKept(kept []fleet.Kept) {
	addTo(&r.results, "kept", kept...)
	if len(kept) == 0 {
		return
	}
	var rows table
	// The halves of a split horizon are one cluster.
	clusters := lists.GroupBy(kept, func(k fleet.Kept) [2]string { return [2]string{k.Name, k.Owner} })
	counted := map[fleet.KeepReason]int{}
	for _, halves := range clusters {
		counted[halves[0].Reason]++
	}
	for _, k := range kept {
		switch k.Reason {
		case fleet.InInput, fleet.OtherOwner:
		case fleet.Unchecked:
			r.fail(k.Name, errors.New("it stays: "+k.Message))
		default:
			rows.add(plain, "=", k.Name, "", k.Message)
		}
	}
	r.showSection(func(out *stream) {
		out.paragraph()
		inInput, others := counted[fleet.InInput], counted[fleet.OtherOwner]
		out.line(bold, "Kept", fmt.Sprintf(" %s: %d in the input, %d of other owners, %d for other reasons.",
			count(len(clusters), "cluster"), inInput, others, len(clusters)-inInput-others))
		if len(rows) > 0 {
			out.linef("")
		}
		rows.print(out)
	})
}

// refuse ends a run in which too many clusters would go.
func (r *pruneRun) refuse(tooMany *fleet.TooManyError) error {
	message := fmt.Sprintf("%s would go, and --max is %d", count(len(tooMany.Clusters), "cluster"), tooMany.Max)
	fix := fmt.Sprintf("if the input is complete, give --max %d", len(tooMany.Clusters))
	addTo(&r.results, "conflicts", lists.Map(tooMany.Clusters, func(name string) plan.Finding {
		return plan.Finding{Cluster: name, Name: name, Reason: "too-many", Message: message, Fix: fix}
	})...)
	r.showSection(func(out *stream) {
		out.paragraph()
		out.line(bold, "Gone", ", by this input:")
		out.linef("")
		out.block("  ", strings.Join(tooMany.Clusters, "\n"))
	})
	r.showTotals(fmt.Sprintf("Nothing was removed: %s; %s.", message, fix))
	r.exitWith(exitWrong)
	return errReported
}
