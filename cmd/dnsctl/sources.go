package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dnsctl/dnsctl/pkg/cluster"
)

// sourceFlags say where the clusters' documents are.
type sourceFlags struct {
	files []string
}

func addSourceFlags(cmd *cobra.Command) *sourceFlags {
	f := &sourceFlags{}
	cmd.Flags().StringArrayVarP(&f.files, "filename", "f", nil, "`path` of a spec: a file, a directory, or - for stdin (repeatable)")
	completeWith(cmd, "filename", filesEndingIn("yaml", "yml", "json"))
	return f
}

func (f *sourceFlags) isGiven() bool { return len(f.files) > 0 }

// args returns the flags as a later command would give them.
func (f *sourceFlags) args() []string {
	var args []string
	for _, path := range f.files {
		args = append(args, "-f", path)
	}
	return args
}

// readSources reports every fault of the input but the last, which it returns.
func (a *app) readSources(ctx context.Context, f *sourceFlags) ([]cluster.Spec, error) {
	a.stdinIsSpent = slices.Contains(f.files, "-")
	var warnings []string
	specs, err := cancellable(ctx, func() (specs []cluster.Spec, err error) {
		specs, warnings, err = cluster.Load(f.files, a.in)
		return specs, err
	})
	if err != nil {
		return nil, a.failAllButLast(err)
	}
	for _, warning := range warnings {
		a.warn(warning)
	}
	return specs, nil
}
