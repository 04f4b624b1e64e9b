package etcd

import (
	"context"
	"fmt"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// This file keeps a name with more than maxKeysBelow keys from passing for one that was read whole.

// nextPage returns the name with only the keys that follow those of a partial node.
func (p *Provider) nextPage(ctx context.Context, n node, revision int64) (node, error) {
	start, end := n.entries[len(n.entries)-1].key+"\x00", clientv3.GetPrefixRangeEnd(n.key+"/")
	read := clientv3.OpGet(start, clientv3.WithRange(end), clientv3.WithRev(revision), clientv3.WithLimit(maxKeysBelow))
	reply, err := p.ask(ctx, []clientv3.Op{read})
	if err != nil {
		return node{}, p.explain(err, "reading "+n.key)
	}
	page := reply.Responses[0].GetResponseRange()
	return node{name: n.name, key: n.key, entries: lists.Map(page.Kvs, decodeEntry), partial: page.More}, nil
}

// finishOwnKeys reads on for as long as a read ends among the name's own keys.
func (p *Provider) finishOwnKeys(ctx context.Context, n node, revision int64) (node, error) {
	for n.partial && n.owns(n.entries[len(n.entries)-1]) {
		page, err := p.nextPage(ctx, n, revision)
		if err != nil {
			return node{}, err
		}
		n.entries, n.partial = append(n.entries, page.entries...), page.partial
	}
	return n, nil
}

// checkUnread refuses to write at a name that has a record among the keys that were not read. The plan took it for absent.
func (p *Provider) checkUnread(ctx context.Context, zone string, v view, changes []dnsprovider.Change) error {
	writes := lists.Filter(changes, func(change dnsprovider.Change) bool { return change.New != nil && !change.New.Equal(change.Old) })
	names := lists.Map(writes, func(change dnsprovider.Change) string { return home(zone, change.New) })
	for _, name := range lists.SortedSet(names) {
		for page := v.nodes[name]; page.partial; {
			var err error
			page, err = p.nextPage(ctx, page, v.revision)
			if err != nil {
				return err
			}
			if records := page.records(); len(records) > 0 {
				return fmt.Errorf("%s has %s, behind more than %d keys of other names, where dnsctl cannot plan for it; "+
					"move that key to %s/0, or use another name", name, describe(records[0]), maxKeysBelow, page.key)
			}
		}
	}
	return nil
}
