//go:build e2e

package worlds

import "slices"

// dnssecKinds change a zone's keys, and what its parent says of them.
var dnssecKinds = []*kind{
	{name: "signed-without-ds", onZone: func(_ *tree, z *zone) bool {
		hadDS := len(z.ds) > 0
		z.ds = nil
		return hadDS
	}},
	{name: "stale-ds", onZone: func(_ *tree, z *zone) bool { return replaceDS(z, staleDS) && z.parent.security() == secure }},
	{name: "leftover-ds-under-insecure-parent", onZone: func(_ *tree, z *zone) bool {
		return replaceDS(z, staleDS) && z.parent.security() == insecure
	}},
	{name: "unknown-algorithm-ds", onZone: func(_ *tree, z *zone) bool { return replaceDS(z, unknownAlgorithmDS) }},
	{name: "unknown-digest-ds", onZone: func(_ *tree, z *zone) bool { return replaceDS(z, unknownDigestDS) }},
	{name: "extra-stale-ds", onZone: func(_ *tree, z *zone) bool { return addDS(z, staleDS) }},
	{name: "extra-unknown-algorithm-ds", onZone: func(_ *tree, z *zone) bool { return addDS(z, unknownAlgorithmDS) }},
	{name: "expired-ds", onZone: func(_ *tree, z *zone) bool { return spoilDS(z, expired) }},
	{name: "unsigned-ds", onZone: func(_ *tree, z *zone) bool { return spoilDS(z, stripped) }},
	{name: "expired-keys", onZone: func(_ *tree, z *zone) bool { return z.isSigned() && spoil(&z.keysFlaw, expired) }},
	{name: "one-server-expired", onServer: func(_ *tree, z *zone, server int) bool { return spoilCopy(z, server, expired) }},
	{name: "one-server-unsigned", onServer: func(_ *tree, z *zone, server int) bool { return spoilCopy(z, server, stripped) }},
	{name: "cut-without-denial", onZone: func(_ *tree, z *zone) bool {
		z.noDenial = true
		// Opt-out exists to leave such cuts out.
		return z.hasCut() && len(z.ds) == 0 && z.parent.isSigned() && z.parent.signing != optOut
	}},
	{name: "truncated-keys", onZone: func(_ *tree, z *zone) bool {
		z.manyKeys = true
		return z.security() == secure
	}},
}

func (z *zone) hasCut() bool { return z.parent != nil && z.isDelegated() }

func replaceDS(z *zone, ds dsKind) bool {
	isIntact := len(z.ds) == 0 || z.ds[0] == matchingDS
	z.ds = []dsKind{ds}
	return z.hasCut() && isIntact
}

func addDS(z *zone, ds dsKind) bool {
	hasRoom := len(z.ds) > 0 && !slices.Contains(z.ds, ds)
	z.ds = append(z.ds, ds)
	return hasRoom
}

func spoilDS(z *zone, f flaw) bool {
	return len(z.ds) > 0 && z.parent.isSigned() && spoil(&z.dsFlaw, f)
}

func spoilCopy(z *zone, server int, f flaw) bool {
	return z.isSigned() && z.makeOdd(server) && spoil(&z.oddFlaw, f)
}

func spoil(signature *flaw, f flaw) bool {
	wasSound := *signature == sound
	*signature = f
	return wasSound
}
