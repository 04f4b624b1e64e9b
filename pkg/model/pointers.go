package model

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/cluster"
)

// pointerWish asks for PTR records that lead from a name's addresses back to it.
type pointerWish struct {
	name, source string
	// isOptional marks an installer's default.
	isOptional bool
}

func pointerWishes(spec cluster.Spec) []pointerWish {
	var wishes []pointerWish
	for _, endpoint := range spec.Endpoints() {
		isAPI := endpoint.Role == cluster.PublicAPI || endpoint.Role == cluster.InternalAPI
		if isAPI && (spec.API.Reverse || spec.API.ReverseIfZone && !spec.API.Unmanaged) {
			wishes = append(wishes, pointerWish{endpoint.Name, spec.Source, !spec.API.Reverse})
		}
	}
	for _, record := range spec.Records {
		if record.Reverse || record.ReverseIfZone {
			wishes = append(wishes, pointerWish{record.Name, record.Source, !record.Reverse})
		}
	}
	return wishes
}

// addPointers follows the other tasks, whose addresses it turns round.
func (b *builder) addPointers(tasks *Tasks) error {
	pointers := map[netip.Addr]DNSName{}
	for _, wish := range pointerWishes(b.spec) {
		forward := b.byName[wish.name]
		if reason := whyNoPointer(wish.name, forward); reason != "" {
			if wish.isOptional {
				continue
			}
			return fmt.Errorf("%s: %s can have no PTR record: %s; take reverse away from it", wish.source, wish.name, reason)
		}
		addressed := lists.Filter(forward, hasAddresses)
		if len(addressed) == 0 {
			tasks.AwaitingPointers = append(tasks.AwaitingPointers, wish.name)
		}
		for _, task := range addressed {
			for _, text := range task.Target.Values {
				addr := netip.MustParseAddr(text)
				pointers[addr] = withHost(pointers[addr], addr, *task.DNSName, wish.isOptional)
			}
		}
	}
	for _, addr := range slices.SortedFunc(maps.Keys(pointers), netip.Addr.Compare) {
		tasks.Pointers = append(tasks.Pointers, pointers[addr])
	}
	return nil
}

func hasAddresses(task sourced) bool {
	isNoAddress := func(text string) bool {
		_, err := netip.ParseAddr(text)
		return err != nil
	}
	values := task.Target.Values
	return (task.Type == "A" || task.Type == "AAAA") && len(values) > 0 && !slices.ContainsFunc(values, isNoAddress)
}

// whyNoPointer returns "" for a name that has addresses in the spec, or no target yet.
func whyNoPointer(name string, forward []sourced) string {
	leadsElsewhere := func(task sourced) bool {
		return task.Type == "CNAME" || (task.Type == "A" || task.Type == "AAAA") && !hasAddresses(task)
	}
	switch {
	case dnsname.IsWildcard(name):
		return "it is a wildcard"
	case slices.ContainsFunc(forward, func(task sourced) bool { return task.Unmanaged }):
		return "another tool writes it"
	case slices.ContainsFunc(forward, leadsElsewhere):
		return "its target is a host name or a load balancer, whose addresses are not the spec's"
	case len(forward) > 0 && !slices.ContainsFunc(forward, hasAddresses):
		return "it has no address"
	}
	return ""
}

// withHost adds a name to an address's set, which gets the lowest TTL of its names.
func withHost(pointer DNSName, addr netip.Addr, host DNSName, isOptional bool) DNSName {
	if pointer.Name == "" {
		pointer = DNSName{Name: dnsname.Reverse(addr), Type: "PTR", TTL: host.TTL, Optional: true}
	}
	pointer.TTL = min(pointer.TTL, host.TTL)
	pointer.Optional = pointer.Optional && isOptional
	pointer.Target.Values = lists.SortedSet(append(pointer.Target.Values, host.Name))
	return pointer
}
