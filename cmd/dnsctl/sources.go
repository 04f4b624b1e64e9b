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

	"github.com/dnsctl/dnsctl/internal/util/cancellable"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/statestore"
)

// usualStore is the value of a bare --state.
const usualStore = "$" + statestore.URLVariable

// sourceFlags say where the clusters' documents are.
type sourceFlags struct {
	files, stores []string
	allKinds      bool
	baseDomain    string
	// kubeletOnly is set for the commands that write no records.
	kubeletOnly bool
	// uncounted are the other installers' clusters that the input has, and that do not count.
	uncounted []cluster.PassedOver
	// passedOver has the stores' directories that are no clusters, and is true for one that seems to be part of one.
	passedOver map[string]bool
}

func addSourceFlags(cmd *cobra.Command) *sourceFlags {
	f := &sourceFlags{}
	cmd.Flags().StringArrayVarP(&f.files, "filename", "f", nil, "`path` of a spec: a file, a directory, or - for stdin (repeatable)")
	completeWith(cmd, "filename", filesEndingIn("yaml", "yml", "json"))
	f.addStateFlag(cmd)
	f.addInstallerFlags(cmd)
	return f
}

func (f *sourceFlags) addInstallerFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.allKinds, "all-kinds", false,
		"read OpenShift, Cluster API, kubeadm and Talos documents beside kops and ClusterDNS ones")
	cmd.Flags().StringVar(&f.baseDomain, "base-domain", "", "call a cluster NAME.`domain` if its documents give it no DNS name")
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
	if f.allKinds {
		args = append(args, "--all-kinds")
	}
	if f.baseDomain != "" {
		args = append(args, "--base-domain", f.baseDomain)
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
	contents, err := cancellable.Run(ctx, func() (cluster.Contents, error) {
		stored, err := f.readStores(ctx, only)
		if err != nil {
			return cluster.Contents{}, err
		}
		return cluster.Input{
			Paths: f.files, Stdin: a.in, Stored: stored, AllKinds: f.allKinds, BaseDomain: f.baseDomain, KubeletOnly: f.kubeletOnly,
		}.Read()
	})
	if err != nil {
		return nil, a.failAllButLast(withBaseDomainFlag(err))
	}
	a.allowTimeFor(len(contents.Specs), timePerCluster)
	for _, warning := range contents.Warnings {
		a.warn(warning)
	}
	if f.uncounted = contents.PassedOver; len(f.uncounted) > 0 {
		places := lists.Map(f.uncounted, func(p cluster.PassedOver) string { return p.Spec.Source + " (" + p.Spec.Installer.Kind + ")" })
		a.warn("passed over " + someOf(places) + "; beside kops and ClusterDNS documents, those need a spec.from or --all-kinds")
	}
	return contents.Specs, nil
}

// withBaseDomainFlag ends the advice for each cluster that has no name, since the library knows no flags.
func withBaseDomainFlag(err error) error {
	if !errors.Is(err, cluster.ErrNoName) {
		return err
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return errors.Join(lists.Map(joined.Unwrap(), withBaseDomainFlag)...)
	}
	return fmt.Errorf("%w with --base-domain", err)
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
