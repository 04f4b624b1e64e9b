package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/fleet"
)

// storeFlags are those of the commands that scan whole zones.
type storeFlags struct {
	connection *connectionFlags
	zones      []string
	// sources and dns are nil for list.
	sources *sourceFlags
	dns     *dnsFlags
	// removes is set for a command that acts on what the input lacks.
	removes bool
}

func addStoreFlags(cmd *cobra.Command) *storeFlags {
	f := &storeFlags{connection: addConnectionFlags(cmd)}
	cmd.Flags().StringSliceVar(&f.zones, "dns-zone", nil, "`id or name` of a zone to read, in place of all (repeatable)")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if err := f.sources.checkArgs(args); err != nil {
			return err
		}
		if len(args) > 0 {
			return fmt.Errorf("unexpected argument %q: %s takes no name, and reads whole zones", args[0], cmd.Name())
		}
		return nil
	}
	return f
}

// addJudging adds the flags of a command that judges the clusters by its input and by DNS.
func (f *storeFlags) addJudging(cmd *cobra.Command) {
	f.sources, f.dns = addSourceFlags(cmd), addLookupFlags(cmd)
	f.connection.addCloud(cmd)
	f.connection.addAllow(cmd)
}

// openStore reads the input, if there is any, before it opens the provider.
func (a *app) openStore(ctx context.Context, f *storeFlags) (store fleet.Store, opts fleet.Options, err error) {
	for _, text := range f.zones {
		var zone cluster.Zone
		if err := zone.Select(text); err != nil {
			return store, opts, fmt.Errorf("--dns-zone: %w", err)
		}
		opts.Zones = append(opts.Zones, dnsprovider.ZoneQuery{ID: zone.ID, Name: zone.Name})
	}
	if f.dns != nil {
		opts.DNS, err = f.dns.options()
		if err != nil {
			return store, opts, err
		}
	}
	if f.sources != nil && f.sources.isGiven() {
		opts.Input, err = a.readSources(ctx, f.sources, "")
		if errors.Is(err, cluster.ErrNoClusters) {
			a.warn(err.Error())
		} else if err != nil {
			return store, opts, err
		}
		if err := a.checkInputIsWhole(f); err != nil {
			return store, opts, err
		}
		// A cluster whose documents are passed over is not gone.
		for _, passed := range f.sources.uncounted {
			if passed.Err == nil {
				opts.Input = append(opts.Input, passed.Spec)
			}
		}
	}

	store, err = a.session(f.connection).StoreFor(ctx, opts.Input)
	return store, opts, err
}

// checkInputIsWhole looks for clusters that only seem to be missing from the input.
func (a *app) checkInputIsWhole(f *storeFlags) error {
	links, empty := cluster.Unread(f.sources.files)
	for _, path := range empty {
		a.warn(path + " is empty; if it should describe a cluster, that now looks gone")
	}
	var gaps, others []string
	for _, path := range links {
		gaps = append(gaps, path+" is a link that dnsctl does not follow, so any clusters behind it look gone; give it a -f of its own")
	}
	for _, passed := range f.sources.uncounted {
		if passed.Err != nil {
			gaps = append(gaps, fmt.Sprintf("the cluster at %s looks gone, since its name cannot be worked out: %v",
				passed.Spec.Source, withBaseDomainFlag(passed.Err)))
		}
	}
	for _, url := range slices.Sorted(maps.Keys(f.sources.passedOver)) {
		if f.sources.passedOver[url] {
			gaps = append(gaps, url+" has a cluster's files and no config, so that cluster looks gone; restore or remove it")
		} else {
			others = append(others, url)
		}
	}
	if len(others) > 0 {
		a.warn("no config is directly in " + someOf(others) + ", so any clusters there look gone")
	}

	if f.removes && len(gaps) > 0 {
		return errors.New(gaps[0])
	}
	for _, gap := range gaps {
		a.warn(gap)
	}
	return nil
}
