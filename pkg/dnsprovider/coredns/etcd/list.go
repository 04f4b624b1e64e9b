package etcd

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

const keysPerPage = 2000

// List implements dnsprovider.Lister. One name's keys need not be neighbours, so all are read before
// the first set is made. A key that other names borrow is given once, under its own name.
func (p *Provider) List(ctx context.Context, zone dnsprovider.Zone, visit func(dnsprovider.RecordSet)) error {
	entries, err := p.readAll(ctx, zone.Name)
	if err != nil {
		return err
	}
	nodes := map[string]node{}
	for _, e := range entries {
		name := p.nameOf(e)
		nodes[name] = node{name: name, key: p.keyOf(name), entries: append(nodes[name].entries, e)}
	}
	for _, name := range slices.Sorted(maps.Keys(nodes)) {
		for _, set := range nodes[name].setsFrom(nodes[name].entries) {
			top, isApex := strings.CutPrefix(name, apexName(""))
			if isApex && isAddress(set.Type) && (zone.Name == "" || top == zone.Name) {
				set.Name = top
			}
			if set.Name != "" && dnsname.Within(set.Name, zone.Name) && !dnsname.IsWildcard(set.Name) {
				visit(set)
			}
		}
	}
	return nil
}

// readAll returns the keys at and below a name as they were at one revision.
func (p *Provider) readAll(ctx context.Context, name string) ([]entry, error) {
	top := strings.TrimSuffix(p.keyOf(name), "/")
	end := clientv3.WithRange(clientv3.GetPrefixRangeEnd(top + "/"))
	var entries []entry
	var revision int64
	for from := top; ; {
		reply, err := p.ask(ctx, []clientv3.Op{clientv3.OpGet(from, end, clientv3.WithRev(revision), clientv3.WithLimit(keysPerPage))})
		if err != nil {
			return nil, p.explain(err, "reading "+top)
		}
		if revision == 0 {
			revision = reply.Header.Revision
		}
		page := reply.Responses[0].GetResponseRange()
		for _, kv := range page.Kvs {
			// The range also has the keys of a-b, which sort between a and those below it.
			if key := string(kv.Key); key == top || strings.HasPrefix(key, top+"/") {
				entries = append(entries, decodeEntry(kv))
			}
			from = string(kv.Key) + "\x00"
		}
		if !page.More {
			return entries, nil
		}
	}
}

// nameOf returns the name that owns a key.
func (p *Provider) nameOf(e entry) string {
	labels := strings.Split(strings.TrimPrefix(e.key, p.prefix+"/"), "/")
	slices.Reverse(labels)
	strip := e.TargetStrip
	if strings.HasPrefix(path.Base(e.key), leafPrefix) {
		strip = 1
	}
	return stripLabels(strings.Join(labels, "."), strip)
}
