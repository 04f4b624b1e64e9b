//go:build e2e

package surprise

import (
	"fmt"
	"path"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

const (
	// elsewhere is the name server of other people's cuts. It is never asked.
	elsewhere = "ns.elsewhere.test"
	// hoster is a child zone's name server that needs no glue.
	hoster = "ns.hoster.test"
	// redirection is where DNAMEs lead.
	redirection = "example.net"
	// website always has an address, for CNAMEs and rewrites to lead to.
	website = "www." + top
)

// record is one of other people's.
type record struct{ name, kind, value string }

func (r record) String() string { return fmt.Sprintf("%s. 300 %s %s\n", r.name, r.kind, r.value) }

// addition is a record that comes between two of dnsctl's runs.
type addition struct {
	record
	zone string
}

// drawAddition returns nil where a server would refuse the record, or it could meet a spec's.
func (w *world) drawAddition() *addition {
	zone := pick(w, append(w.childZones(), top, top)...)
	// The shortest names come first, and have the widest wildcards.
	nodes := w.nodes(zone)
	node := nodes[min(w.IntN(len(nodes)), w.IntN(len(nodes)))]
	name := pick(w, "*.", "*.", "late.") + node
	isRedirected := slices.ContainsFunc(w.redirected, func(above string) bool { return dnsname.Within(node, above) })
	if isRedirected || slices.Contains(w.names, name) {
		return nil
	}
	return &addition{record{w.mention(name), "A", w.newAddress()}, zone}
}

func zoneFile(zone string) string { return path.Join(zoneDir, zone+".zone") }

// drawTopZone also draws the child zones that someone has made already, and may delegate them.
func (w *world) drawTopZone() {
	records := []record{{website, "A", w.newAddress()}}
	nodes := w.nodes(top)
	for _, child := range w.childZones() {
		// Records under a child's name stop its delegation, so most worlds have none.
		if !w.oneIn(6) || w.story == moving {
			nodes = lists.Filter(nodes, func(node string) bool { return !dnsname.Within(node, child) })
		}
		if !w.oneIn(3) || w.story == moving {
			if w.story != moving && w.aside.IntN(3) == 0 {
				// Someone else has a zone of the name that is to be created.
				records = append(records, record{child, "NS", elsewhere + "."})
			}
			continue
		}
		w.writeZone(child, w.drawRecords(w.nodes(child)))
		if w.oneIn(2) {
			records = append(records, record{child, "NS", hoster + "."})
		}
	}
	records = append(records, w.drawRecords(nodes)...)
	if w.story == lateWildcard {
		records = lists.Filter(records, func(r record) bool { return r.name != "*."+top && r.name != top })
	}
	w.writeZone(top, records)
}

// drawRecords puts records at and under some of the nodes, of which the first is the zone's name.
func (w *world) drawRecords(nodes []string) []record {
	var records []record
	if !w.oneIn(4) {
		records = append(records, w.drawWildcard(nodes[0]))
	}
	if w.oneIn(25) {
		return []record{{nodes[0], "DNAME", redirection + "."}}
	}
	for range w.IntN(6) {
		node := pick(w, nodes...)
		records = append(records, pick(w,
			w.drawWildcard(node),
			w.drawWildcard(node),
			record{"mail." + node, "A", w.newAddress()},
			record{"a.b." + node, "TXT", "deep"},
			record{node, "TXT", "here"},
			record{"link." + node, "CNAME", pick(w, website, "api."+w.clusters[0].name) + "."},
			record{pick(w, "sub."+node, node), "NS", elsewhere + "."},
			record{pick(w, "old."+node, node), "DNAME", redirection + "."},
		))
	}
	// An NS set at the top is no cut, and a DNAME there has a draw of its own.
	return lists.Filter(records, func(r record) bool { return r.name != nodes[0] || r.kind == "TXT" })
}

func (w *world) drawWildcard(node string) record {
	address := record{"*." + node, "A", w.newAddress()}
	return pick(w, address, address, record{"*." + node, "CNAME", website + "."}, record{"*." + node, "TXT", w.newAddress()})
}

// zoneText is a zone with nothing in it.
func zoneText(zone string) string {
	return fmt.Sprintf("$TTL 300\n%[1]s. SOA %[2]s. hostmaster.%[1]s. 1 7200 1800 1209600 60\n%[1]s. NS %[2]s.\n", zone, hoster)
}

// writeZone leaves out the records for which NSD would refuse the zone.
func (w *world) writeZone(zone string, records []record) {
	text := zoneText(zone)
	for i, r := range records {
		isRedirected := slices.ContainsFunc(records, func(other record) bool {
			return other.kind == "DNAME" && dnsname.Within(dnsname.Parent(r.name), other.name)
		})
		isTaken := slices.ContainsFunc(records[:i], func(other record) bool { return other.name == r.name })
		if isRedirected || isTaken {
			continue
		}
		w.mention(r.name)
		text += r.String()
		if r.kind == "DNAME" {
			w.redirected = append(w.redirected, r.name)
		}
	}
	w.files[zoneFile(zone)] = text
}
