// Package etcd is the provider for the keys that CoreDNS's etcd plugin serves.
//
// The plugin answers for a name with every key below it. docs/coredns-etcd.md describes the layout
// that keeps each name's answers to its own records.
package etcd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/retry"
	"github.com/dnsctl/dnsctl/internal/util/snapshot"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

const (
	defaultPrefix    = "/skydns"
	defaultMaxTxnOps = 128
)

// Options say where the keys are. TLS and the login come from the ETCDCTL_* variables.
type Options struct {
	// Endpoints are the members, as HOST:PORT.
	Endpoints []string
	// Prefix is the plugin's path. The default is /skydns.
	Prefix string
	// MaxTxnOps is the servers' --max-txn-ops. The default is etcd's, 128.
	MaxTxnOps int
}

// Provider is one etcd cluster. It is safe for concurrent use.
type Provider struct {
	client    *clientv3.Client
	endpoints string
	prefix    string
	maxOps    int
}

// New logs in, if a login is set. Otherwise it connects on first use.
func New(ctx context.Context, opts Options) (*Provider, error) {
	p := &Provider{
		endpoints: strings.Join(opts.Endpoints, ","),
		prefix:    strings.TrimSuffix(path.Join("/", cmp.Or(opts.Prefix, defaultPrefix)), "/"),
		maxOps:    cmp.Or(opts.MaxTxnOps, defaultMaxTxnOps),
	}
	if p.maxOps < readsPerName {
		return nil, fmt.Errorf("maxTxnOps must be at least %d", readsPerName)
	}
	config, err := clientConfig(ctx, opts.Endpoints)
	if err != nil {
		return nil, err
	}
	p.client, err = clientv3.New(config)
	if err != nil {
		return nil, p.explain(err, "logging in")
	}
	return p, nil
}

// Close ends the connections.
func (p *Provider) Close() error {
	return p.client.Close()
}

// Traits implements dnsprovider.Provider.
func (*Provider) Traits() dnsprovider.Traits {
	return dnsprovider.Traits{Name: "coredns+etcd", ImplicitZones: true, SerialIsClock: true}
}

// Locate implements dnsprovider.Locator. The store is the members, in any order, and the prefix.
func (p *Provider) Locate(dnsprovider.Zone) string {
	members := lists.SortedSet(strings.Split(strings.ToLower(p.endpoints), ","))
	return "coredns+etcd://" + strings.Join(members, ",") + p.prefix
}

// Zones implements dnsprovider.Provider. Any name is a zone and its own ID, and none is listed.
func (p *Provider) Zones(ctx context.Context, query dnsprovider.ZoneQuery) ([]dnsprovider.Zone, error) {
	name := cmp.Or(query.ID, query.Name)
	if parsed, _ := dnsname.Parse(name); name == "" || parsed != name {
		return nil, nil
	}
	zone := dnsprovider.Zone{ID: name, Name: name}
	if query.ID != "" {
		view, err := p.read(ctx, latestRevision, []string{serversName(name)})
		if err != nil {
			return nil, err
		}
		zone.NameServers = view.nodes[serversName(name)].nameServers()
	}
	return []dnsprovider.Zone{zone}, nil
}

// The plugin takes a zone's NS set and the addresses of its apex from these two names.
func serversName(zone string) string { return "ns.dns." + zone }
func apexName(zone string) string    { return "apex.dns." + zone }

// Get implements dnsprovider.Provider.
func (p *Provider) Get(ctx context.Context, zone dnsprovider.Zone, names []string) ([]dnsprovider.RecordSet, error) {
	// A stored * answers for no other name, so it must not pass for a wildcard.
	names = slices.DeleteFunc(lists.SortedSet(names), dnsname.IsWildcard)
	var sets []dnsprovider.RecordSet
	revision := latestRevision
	// Keys take several times the memory of their sets, so only one request's are held.
	for chunk := range slices.Chunk(names, p.namesPerRequest()) {
		toRead := slices.Clone(chunk)
		if slices.Contains(chunk, zone.Name) {
			toRead = append(toRead, apexName(zone.Name))
		}
		view, err := p.read(ctx, revision, toRead)
		if err != nil {
			return nil, err
		}
		revision = view.revision
		for _, name := range chunk {
			sets = append(sets, view.sets(zone.Name, name)...)
		}
	}
	return sets, nil
}

// Review implements dnsprovider.Reviewer. It refuses changes that would spoil a name's answers, and
// warns of answers that other writers' keys spoil.
func (p *Provider) Review(ctx context.Context, zone dnsprovider.Zone, changes []dnsprovider.Change) ([]string, error) {
	b, err := p.prepare(ctx, zone, changes)
	if errors.Is(err, dnsprovider.ErrConflict) {
		// Another run got in between. Apply meets the same conflict, and the caller plans again.
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return b.review()
}

// Apply implements dnsprovider.Provider.
func (p *Provider) Apply(ctx context.Context, zone dnsprovider.Zone, changes []dnsprovider.Change) (dnsprovider.Receipt, error) {
	if err := p.Check(changes); err != nil {
		return dnsprovider.Receipt{}, err
	}
	ctx = snapshot.Without(ctx)
	// The guards also fail over other names' keys, which is no reason to give up the batch.
	return dnsprovider.Receipt{}, retry.OnConflict.Do(ctx, func() (again bool, err error) {
		b, err := p.prepare(ctx, zone, changes)
		if err != nil {
			return false, err
		}
		if _, err := b.review(); err != nil {
			return false, err
		}
		committed, err := p.commit(ctx, b)
		if committed || err != nil {
			return false, err
		}
		return true, fmt.Errorf("%w: other writers keep changing the keys around them", dnsprovider.ErrConflict)
	})
}

// prepare reads the changed names and those above them, whose answers change with them.
func (p *Provider) prepare(ctx context.Context, zone dnsprovider.Zone, changes []dnsprovider.Change) (*batch, error) {
	var names []string
	for _, change := range changes {
		if err := checkPlace(zone.Name, change); err != nil {
			return nil, err
		}
		names = append(names, dnsname.PathBelow(home(zone.Name, change.Set()), zone.Name)...)
		if change.Set().Name == zone.Name {
			names = append(names, apexName(zone.Name))
		}
	}
	view, err := p.readInZone(ctx, zone.Name, names)
	if err != nil {
		return nil, err
	}
	if err := p.checkUnread(ctx, zone.Name, view, changes); err != nil {
		return nil, err
	}
	return newBatch(zone.Name, view, changes)
}
