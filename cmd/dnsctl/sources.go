package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/statestore"
)

// usualStore is the value of a bare --state.
const usualStore = "$" + statestore.URLVariable

// sourceFlags say where the clusters' documents are.
type sourceFlags struct {
	files, stores []string
	// passedOver has the stores' directories that are no clusters, and is true for one that seems to be part of one.
	passedOver map[string]bool
}

func addSourceFlags(cmd *cobra.Command) *sourceFlags {
	f := &sourceFlags{}
	cmd.Flags().StringArrayVarP(&f.files, "filename", "f", nil, "`path` of a spec: a file, a directory, or - for stdin (repeatable)")
	completeWith(cmd, "filename", filesEndingIn("yaml", "yml", "json"))
	f.addStateFlag(cmd)
	return f
}

func (f *sourceFlags) addStateFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.stores, "state", nil, "`URL` of a kops state store to read: s3://, gs:// or file:// (repeatable)")
	cmd.Flags().Lookup("state").NoOptDefVal = usualStore
	completeWith(cmd, "state", cobra.FixedCompletions([]string{"s3://", "gs://", "file://"}, cobra.ShellCompDirectiveNoSpace|noFiles))
}

func (f *sourceFlags) isGiven() bool { return len(f.files)+len(f.stores) > 0 }

// checkArgs catches --state URL, which is a bare --state and an argument. The nil flags take anything.
func (f *sourceFlags) checkArgs(args []string) error {
	isURL := func(arg string) bool { return strings.Contains(arg, "://") }
	if f != nil && slices.Contains(f.stores, usualStore) && slices.ContainsFunc(args, isURL) {
		return errors.New("write --state=URL, with the =")
	}
	return nil
}

// args returns the flags as a later command would give them.
func (f *sourceFlags) args() []string {
	var args []string
	for _, path := range f.files {
		args = append(args, "-f", path)
	}
	for _, url := range f.stores {
		args = append(args, strings.TrimSuffix("--state="+url, "="+usualStore))
	}
	return args
}

// readSources reports every fault of the input but the last, which it returns. If the command
// needs only one cluster, the others may be left out.
func (a *app) readSources(ctx context.Context, f *sourceFlags, only string) ([]cluster.Spec, error) {
	a.stdinIsSpent = slices.Contains(f.files, "-")
	// The files may have another cluster's ClusterDNS, which is whole only with that cluster.
	if len(f.files) > 0 {
		only = ""
	}
	var warnings []string
	specs, err := cancellable(ctx, func() (specs []cluster.Spec, err error) {
		stored, err := f.readStores(ctx, only)
		if err != nil {
			return nil, err
		}
		specs, warnings, err = cluster.Input{Paths: f.files, Stdin: a.in, Stored: stored}.Load()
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

func (f *sourceFlags) readStores(ctx context.Context, only string) (all []cluster.Stored, err error) {
	var mu sync.Mutex
	f.passedOver = map[string]bool{}
	opts := statestore.Options{Cluster: only, PassedOver: func(url string, hasClusterFiles bool) {
		mu.Lock()
		defer mu.Unlock()
		f.passedOver[url] = hasClusterFiles
	}}
	for _, url := range lists.SortedSet(f.stores) {
		if url == usualStore {
			if url = os.Getenv(statestore.URLVariable); url == "" {
				return nil, errors.New("--state has no URL, and " + statestore.URLVariable + " is not set; write --state=URL")
			}
		}
		stored, err := statestore.Read(ctx, url, opts)
		if err != nil {
			return nil, fmt.Errorf("--state: %w", err)
		}
		all = append(all, stored...)
	}
	return all, nil
}
