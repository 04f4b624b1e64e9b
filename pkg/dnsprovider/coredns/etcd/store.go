package etcd

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/retry"
	"github.com/dnsctl/dnsctl/internal/util/snapshot"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

const (
	// maxKeysBelow keeps the read of a name that holds half the store small. The name's own keys
	// sort first, whether dnsctl or external-dns wrote them.
	maxKeysBelow = 256
	// readsPerName are its own key and the range below it.
	readsPerName = 2
	// latestRevision leaves the choice to etcd, whose reply says which it was.
	latestRevision int64 = 0
)

// readRetries outlast an election.
var readRetries = retry.Policy{Tries: 5, FirstPause: 400 * time.Millisecond, LongestPause: 2 * time.Second}

// view is some names as they were at one revision.
type view struct {
	revision int64
	nodes    map[string]node
}

func (p *Provider) keyOf(name string) string {
	labels := strings.Split(name, ".")
	slices.Reverse(labels)
	return p.prefix + "/" + strings.Join(labels, "/")
}

func (p *Provider) namesPerRequest() int { return p.maxOps / readsPerName }

func (p *Provider) read(ctx context.Context, revision int64, names []string) (view, error) {
	v := view{revision: revision, nodes: map[string]node{}}
	for chunk := range slices.Chunk(lists.SortedSet(names), p.namesPerRequest()) {
		var ops []clientv3.Op
		for _, name := range chunk {
			key, at := p.keyOf(name), clientv3.WithRev(v.revision)
			below := clientv3.OpGet(key+"/", at, clientv3.WithPrefix(), clientv3.WithLimit(maxKeysBelow))
			ops = append(ops, clientv3.OpGet(key, at), below)
		}
		reply, err := p.ask(ctx, ops)
		if err != nil {
			return view{}, p.explain(err, "reading "+p.keyOf(dnsname.CommonAncestor(chunk)))
		}
		if v.revision == latestRevision {
			v.revision = reply.Header.Revision
		}
		for i, name := range chunk {
			at, below := reply.Responses[readsPerName*i].GetResponseRange(), reply.Responses[readsPerName*i+1].GetResponseRange()
			n := node{name: name, key: p.keyOf(name), partial: below.More}
			for _, kv := range slices.Concat(at.Kvs, below.Kvs) {
				n.entries = append(n.entries, decodeEntry(kv))
			}
			v.nodes[name], err = p.finishOwnKeys(ctx, n, v.revision)
			if err != nil {
				return view{}, err
			}
		}
	}
	return v, nil
}

// readInZone reads the names and the zone's top. The reviews of one plan share a reading of the top, which
// has hundreds of keys below it. No write goes by that.
func (p *Provider) readInZone(ctx context.Context, zone string, names []string) (view, error) {
	tops := snapshot.Get(ctx, p, func() *sync.Map { return &sync.Map{} })
	top, isKnown := tops.Load(zone)
	if !isKnown {
		names = append(names, zone)
	}
	v, err := p.read(ctx, latestRevision, names)
	switch {
	case err != nil:
	case isKnown:
		v.nodes[zone] = top.(node)
	default:
		tops.Store(zone, v.nodes[zone])
	}
	return v, err
}

func decodeEntry(kv *mvccpb.KeyValue) entry {
	e := entry{key: string(kv.Key), revision: kv.ModRevision}
	if err := json.Unmarshal(kv.Value, &e.value); err != nil {
		e.value, e.broken = value{}, true
	}
	return e
}

// ask repeats reads that a lost member or an election cut short. The client repeats no transaction.
func (p *Provider) ask(ctx context.Context, reads []clientv3.Op) (reply *clientv3.TxnResponse, err error) {
	err = readRetries.Do(ctx, func() (again bool, err error) {
		reply, err = p.transact(ctx, nil, reads)
		if err == nil || isRefusal(err) {
			return false, err
		}
		slog.Debug(fmt.Sprintf("etcd: reading again after: %v", err))
		return true, err
	})
	return reply, err
}

func (p *Provider) transact(ctx context.Context, guards []clientv3.Cmp, ops []clientv3.Op) (*clientv3.TxnResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return p.client.Txn(ctx).If(guards...).Then(ops...).Commit()
}

// commit reports whether the guards held, and so the batch landed.
func (p *Provider) commit(ctx context.Context, b *batch) (bool, error) {
	var ops []clientv3.Op
	for _, key := range slices.Sorted(maps.Keys(b.edits)) {
		op := clientv3.OpDelete(key)
		if v := b.edits[key]; v != nil {
			op = clientv3.OpPut(key, v.encode())
		}
		ops = append(ops, op)
	}
	guards := b.guards()
	if err := p.checkOps(max(len(ops), len(guards))); err != nil {
		return false, err
	}
	sent := false
	reply, err := p.transact(context.WithValue(ctx, sentKey{}, &sent), guards, ops)
	if err == nil {
		return reply.Succeeded, nil
	}
	explained := p.explain(err, "writing below "+p.keyOf(b.zone))
	if !sent || isRefusal(err) {
		return false, explained
	}
	return false, fmt.Errorf("%w: %w", dnsprovider.ErrUncertain, explained)
}

// guards fail if what the batch was made from has changed. A range sees a key that was changed or
// put in, but not one that has gone, so each key that the batch depends on has a guard too.
func (b *batch) guards() []clientv3.Cmp {
	var guards []clientv3.Cmp
	for _, name := range slices.Sorted(maps.Keys(b.nodes)) {
		// Above a changed name only the ancestor's own keys matter. dnsctl's start with a hyphen, and
		// external-dns's with a digit up to 7.
		key := b.nodes[name].key
		end := key + "/8"
		if b.watched[name] {
			end = clientv3.GetPrefixRangeEnd(key + "/")
		}
		guards = append(guards, clientv3.Compare(clientv3.ModRevision(key), "<", b.revision+1).WithRange(end))
	}
	for _, key := range slices.Sorted(maps.Keys(b.needed)) {
		guards = append(guards, clientv3.Compare(clientv3.ModRevision(key), "=", b.needed[key]))
	}
	return guards
}
