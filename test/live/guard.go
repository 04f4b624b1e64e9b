package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

const writeLimit = 2 * time.Minute

var errOutside = errors.New("refused to write outside the random label")

// guard is the only way to the store's writes. It embeds the plain Provider interface, so that no
// type assertion finds the store's methods that create, attach, serve or delete a zone.
type guard struct {
	dnsprovider.Provider
	zone dnsprovider.Zone
	// domain is the random label with the zone's name.
	domain string
	// inDoubt is true once a write has had no reply.
	inDoubt atomic.Bool

	mu sync.Mutex
	// touched has every name that a write was sent for, whatever came of it.
	touched []string
}

func newGuard(store dnsprovider.Provider, zone dnsprovider.Zone, label string) *guard {
	return &guard{Provider: store, zone: zone, domain: label + "." + zone.Name}
}

// provider returns the guard with those of the store's optional interfaces that write no set.
func (g *guard) provider() dnsprovider.Provider {
	browser, browses := g.Provider.(dnsprovider.Browser)
	waiter, waits := g.Provider.(dnsprovider.Waiter)
	scanner, scans := g.Provider.(dnsprovider.Scanner)
	switch {
	case browses && waits && scans:
		return &struct {
			*guard
			dnsprovider.Browser
			dnsprovider.Waiter
			dnsprovider.Scanner
		}{g, browser, waiter, scanner}
	case browses && waits:
		return &struct {
			*guard
			dnsprovider.Browser
			dnsprovider.Waiter
		}{g, browser, waiter}
	case browses:
		return &struct {
			*guard
			dnsprovider.Browser
		}{g, browser}
	case waits:
		return &struct {
			*guard
			dnsprovider.Waiter
		}{g, waiter}
	}
	return g
}

// Apply refuses the whole batch if any part of it is outside the random label.
func (g *guard) Apply(ctx context.Context, zone dnsprovider.Zone, changes []dnsprovider.Change) (dnsprovider.Receipt, error) {
	names, err := g.namesInside(zone, changes)
	if err != nil {
		return dnsprovider.Receipt{}, err
	}
	g.mu.Lock()
	g.touched = append(g.touched, names...)
	g.mu.Unlock()

	// A write that Ctrl-C cut off could land after the clean-up, so one that has begun runs to its end.
	if ctx.Err() == nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), writeLimit)
		defer cancel()
	}
	receipt, err := g.Provider.Apply(ctx, zone, changes)
	creates := slices.ContainsFunc(changes, func(change dnsprovider.Change) bool { return change.New != nil })
	if creates && errors.Is(err, dnsprovider.ErrUncertain) {
		g.inDoubt.Store(true)
	}
	return receipt, err
}

func (g *guard) namesInside(zone dnsprovider.Zone, changes []dnsprovider.Change) ([]string, error) {
	if zone.ID != g.zone.ID || zone.Name != g.zone.Name {
		return nil, fmt.Errorf("%w: the batch is for another zone", errOutside)
	}
	var names []string
	for _, change := range changes {
		for _, set := range []*dnsprovider.RecordSet{change.Old, change.New} {
			if set == nil {
				continue
			}
			// Parsing refuses an escaped dot, with which a name outside could end like one inside.
			if name, err := dnsname.ParseOwner(set.Name); err != nil || name != set.Name || !dnsname.Within(name, g.domain) {
				return nil, fmt.Errorf("%w: %s", errOutside, set.Name)
			}
			names = append(names, set.Name)
		}
	}
	return names, nil
}
