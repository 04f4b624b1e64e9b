package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dnsctl/dnsctl/pkg/plan"
	"github.com/dnsctl/dnsctl/pkg/validate"
)

const (
	ignoreVariable   = "DNS_IGNORE_NS_CHECK"
	hintsVariable    = "DNSCTL_ROOT_HINTS"
	resolverVariable = "DNSCTL_RESOLVER"
)

// dnsFlags say where DNS questions go.
type dnsFlags struct {
	hints, resolver string
	nameServers     []string
	port            uint16
	recursiveOnly   bool
}

// addLookupFlags adds those that any command needs which asks DNS.
func addLookupFlags(cmd *cobra.Command) *dnsFlags {
	f, flags := &dnsFlags{}, cmd.Flags()
	flags.StringVar(&f.hints, "root-hints", "", "`file` of root servers, in the format of named.root (or $"+hintsVariable+")")
	flags.StringVar(&f.resolver, "resolver", "",
		"`address` of the recursive resolver, in place of the system's (or $"+resolverVariable+")")
	flags.Uint16Var(&f.port, "dns-port", 53, "`port` of the servers that dnsctl finds, and of addresses given without one")
	flags.BoolVar(&f.recursiveOnly, "recursive-only", false, "ask only the resolver, where DNS cannot leave the network")
	return f
}

// addDNSFlags is for a command that asks about clusters' own names.
func (a *app) addDNSFlags(cmd *cobra.Command, waitUsage string) *dnsFlags {
	f := addLookupFlags(cmd)
	cmd.Flags().DurationVar(&a.wait, "wait", 0, waitUsage)
	cmd.Flags().StringSliceVar(&f.nameServers, "nameserver", nil, "`address` of a server to ask in place of the zone's own (repeatable)")
	return f
}

func (f *dnsFlags) options() (opts validate.Options, err error) {
	opts = validate.Options{Port: f.port, RecursiveOnly: f.recursiveOnly, IgnoreDNS: os.Getenv(ignoreVariable) != ""}
	if f.port == 0 {
		return opts, errors.New("--dns-port must be from 1 to 65535")
	}
	if text := cmp.Or(f.resolver, os.Getenv(resolverVariable)); text != "" {
		opts.Resolver, err = f.parseServer(text)
		if err != nil {
			return opts, fmt.Errorf("--resolver: %w", err)
		}
	}
	for _, text := range f.nameServers {
		server, err := f.parseServer(text)
		if err != nil {
			return opts, fmt.Errorf("--nameserver: %w", err)
		}
		opts.NameServers = append(opts.NameServers, server)
	}
	if path := cmp.Or(f.hints, os.Getenv(hintsVariable)); path != "" {
		file, err := os.Open(path)
		if err != nil {
			return opts, fmt.Errorf("--root-hints: %w", err)
		}
		defer file.Close()
		opts.Roots, err = validate.ParseRootHints(file)
		if err != nil {
			return opts, fmt.Errorf("--root-hints: %s: %w", path, err)
		}
	}
	return opts, nil
}

func (f *dnsFlags) parseServer(text string) (netip.AddrPort, error) {
	if server, err := netip.ParseAddrPort(text); err == nil {
		return server, nil
	}
	addr, err := netip.ParseAddr(strings.Trim(text, "[]"))
	if err != nil {
		return netip.AddrPort{}, fmt.Errorf("%q is not an IP address with or without a port", text)
	}
	return netip.AddrPortFrom(addr, f.port), nil
}

// askFunc asks DNS about clusters, and prints the results.
type askFunc func(context.Context, []plan.Cluster, validate.Options)

// askingCommand sets up a command that asks DNS about clusters, and returns its input flags.
func (a *app) askingCommand(cmd *cobra.Command, waitUsage string, ask askFunc) *inputFlags {
	input, dns := addInputFlags(cmd), a.addDNSFlags(cmd, waitUsage)
	input.createsNothing("also look at the zone's NS set in its parent zone")
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		opts, err := dns.options()
		if err != nil {
			return err
		}
		clusters, err := a.clusters(ctx, input, args)
		if err == nil {
			ask(ctx, clusters, opts)
		}
		return err
	})
	return input
}
