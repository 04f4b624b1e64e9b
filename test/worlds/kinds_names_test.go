//go:build e2e

package worlds

// nameKinds change the way from the API name to its addresses. Their zone is the one that the way leads into.
var nameKinds = []*kind{
	{name: "cname", onZone: func(t *tree, z *zone) bool { return endIn(t, z, addresses) }},
	{name: "dangling-cname", onZone: func(t *tree, z *zone) bool { return z.name == clusterZone && endIn(t, z, dangling) }},
	{name: "dangling-cname-across-zones", onZone: func(t *tree, z *zone) bool { return z.name != clusterZone && endIn(t, z, dangling) }},
	{name: "cname-loop", onZone: func(t *tree, z *zone) bool { return z.name == clusterZone && endIn(t, z, loop) }},
	{name: "cname-loop-across-zones", onZone: func(t *tree, z *zone) bool { return z.name != clusterZone && endIn(t, z, loop) }},
	{name: "cname-to-wildcard", onZone: func(t *tree, z *zone) bool { return endIn(t, z, wildcardAddresses) }},
	{name: "cname-chain", onZone: func(t *tree, z *zone) bool {
		return z.name == clusterZone && addAliases(t, alias{zone: z}, alias{zone: z})
	}},
	{name: "cname-chain-across-zones", onZone: func(t *tree, z *zone) bool {
		return z.name != clusterZone && addAliases(t, alias{zone: z})
	}},
	{name: "dname", onZone: func(t *tree, z *zone) bool { return addAliases(t, alias{zone: z, dname: true}) }},
	{name: "wildcard", onZone: addWildcard},
	{name: "name-under-wildcard", onZone: func(t *tree, z *zone) bool {
		t.underWildcard = true
		return z.name == clusterZone
	}},
	{name: "expired-name", onZone: func(t *tree, z *zone) bool { return spoilName(t, z, expired) }},
	{name: "unsigned-name", onZone: func(t *tree, z *zone) bool { return spoilName(t, z, stripped) }},
	{name: "expired-cname-target", onZone: func(t *tree, z *zone) bool { return spoilTarget(t, z, expired) }},
	{name: "unsigned-cname-target", onZone: func(t *tree, z *zone) bool { return spoilTarget(t, z, stripped) }},
	{name: "truncated-addresses", onZone: func(t *tree, z *zone) bool {
		t.manyAddresses = true
		return z.name == clusterZone
	}},
}

func endIn(t *tree, z *zone, end ending) bool {
	hadEnd := t.endZone != nil
	t.endZone, t.end = z, end
	return !hadEnd
}

func addAliases(t *tree, aliases ...alias) bool {
	t.aliases = append(t.aliases, aliases...)
	return true
}

func addWildcard(_ *tree, z *zone) bool {
	hadOne := z.wildcard
	z.wildcard = true
	// miekg/dns can't sign a wildcard in the root.
	return !hadOne && z.parent != nil
}

func spoilName(t *tree, z *zone, f flaw) bool {
	return z.name == clusterZone && z.isSigned() && spoil(&t.nameFlaw, f)
}

func spoilTarget(t *tree, z *zone, f flaw) bool {
	if t.endZone == nil {
		t.endZone = z
	}
	holdsAddresses := t.endZone == z && (t.end == addresses || t.end == wildcardAddresses)
	return holdsAddresses && z.isSigned() && spoil(&t.targetFlaw, f)
}
