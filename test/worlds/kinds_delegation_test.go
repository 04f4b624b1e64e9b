//go:build e2e

package worlds

import "slices"

// delegationKinds change the parent's NS set and its glue.
var delegationKinds = []*kind{
	{name: "missing-glue-for-one", onServer: dropGlue},
	{name: "missing-glue", onZone: onBoth(dropGlue)},
	{name: "wrong-glue-for-one", onServer: glueToStranger},
	{name: "wrong-glue", onZone: onBoth(glueToStranger)},
	{name: "glue-to-old-copy-for-one", onServer: glueToOldCopy},
	{name: "glue-to-old-copy", onZone: onBoth(glueToOldCopy)},
	{name: "partial-delegation", onServer: func(_ *tree, z *zone, server int) bool {
		// A server whose glue is at fault must stay, or that fault would be gone.
		isIntact := z.serversIn != nil || z.delegation[server] == z.servers[server]
		z.delegation = slices.Delete(z.delegation, server, server+1)
		return z.dependsOnDelegation() && isIntact
	}},
	{name: "partly-wrong-delegation", onZone: func(_ *tree, z *zone) bool {
		z.delegation = append(z.delegation, z.oldServer())
		z.oldCopyAnswers = z.name == clusterZone
		return z.dependsOnDelegation()
	}},
	{name: "wrong-delegation", onZone: func(_ *tree, z *zone) bool {
		z.oldCopyAnswers = true
		return redelegate(z, z.oldServer())
	}},
	{name: "delegation-to-empty-zone", onZone: func(_ *tree, z *zone) bool {
		return z.name == clusterZone && redelegate(z, z.oldServer())
	}},
	{name: "delegation-to-stranger", onZone: func(_ *tree, z *zone) bool {
		return redelegate(z, nameServer{z.below("stranger.dns"), strangerHost})
	}},
	{name: "no-delegation", onZone: func(_ *tree, z *zone) bool { return redelegate(z) }},
	{name: "wildcard-for-delegation", onZone: func(t *tree, z *zone) bool { return redelegate(z) && addWildcard(t, z.parent) }},
	{name: "dname-for-delegation", onZone: func(_ *tree, z *zone) bool {
		z.dnameAtCut = true
		return redelegate(z)
	}},
	{name: "one-parent-server-lacks-delegation", onServer: func(_ *tree, z *zone, server int) bool {
		return z.isDelegated() && redelegateAt(z, server, nil)
	}},
	{name: "one-parent-server-lacks-glue", onServer: func(_ *tree, z *zone, server int) bool {
		return reglueAt(z, server, noHost)
	}},
	{name: "one-parent-server-has-glue-to-old-copy", onServer: func(_ *tree, z *zone, server int) bool {
		return reglueAt(z, server, z.oldHost)
	}},
	{name: "one-parent-server-has-silent-glue", onServer: func(t *tree, z *zone, server int) bool {
		t.silent[goneHost] = true
		return reglueAt(z, server, goneHost)
	}},
	{name: "one-parent-server-has-unroutable-glue", onServer: func(t *tree, z *zone, server int) bool {
		t.silent[lostHost] = true
		// Where no server answers over IPv4, dnsctl can't tell this from a machine that lacks it.
		return reglueAt(z, server, lostHost) && !t.ipv6Only && !t.noIPv4Route
	}},
}

// redelegateAt gives one of the parent's servers another NS set or other glue, as a zone transfer that has stopped does.
func redelegateAt(z *zone, parentServer int, servers []nameServer) bool {
	if !z.dependsOnDelegation() || z.parentsDisagree {
		return false
	}
	z.oddDelegation, z.parentsDisagree = servers, true
	return z.parent.makeOdd(parentServer)
}

func reglueAt(z *zone, parentServer int, h host) bool {
	servers := []nameServer{{z.servers[0].name, h}, {z.servers[1].name, h}}
	return slices.Equal(z.delegation, z.servers) && redelegateAt(z, parentServer, servers)
}

func dropGlue(_ *tree, z *zone, server int) bool       { return setGlue(z, server, noHost) }
func glueToStranger(_ *tree, z *zone, server int) bool { return setGlue(z, server, strangerHost) }
func glueToOldCopy(_ *tree, z *zone, server int) bool  { return setGlue(z, server, z.oldHost) }

func setGlue(z *zone, server int, h host) bool {
	isIntact := z.delegation[server] == z.servers[server]
	z.delegation[server].host = h
	return z.dependsOnDelegation() && isIntact
}

// redelegate replaces the whole NS set, unless that would undo another fault.
func redelegate(z *zone, servers ...nameServer) bool {
	isIntact := slices.Equal(z.delegation, z.servers)
	z.delegation = servers
	if !z.isDelegated() {
		z.ds = nil
	}
	return z.dependsOnDelegation() && isIntact
}
