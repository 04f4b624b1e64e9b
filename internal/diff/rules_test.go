package diff_test

import "testing"

const (
	publicOnly = "a: api: {internalName: none}"
	withTarget = "a: api: {internalName: none, target: 192.0.2.1}"
)

func TestOnlyWhatIsOwnedChanges(t *testing.T) {
	spec := lines(withTarget)
	run(t, []row{
		{name: "a free name", policy: apply, specs: spec, want: lines("a: + api.a A 192.0.2.1", "a: lists api.a:A")},
		{
			name: "anyone's placeholders, of both families", policy: apply, specs: spec, zone: lines("api.a A PH", "api.a AAAA PH"),
			want: lines("a: ~ api.a A 192.0.2.1", "a: - api.a AAAA", "a: lists api.a:A"),
		},
		{
			name: "a listed set", policy: apply, specs: spec, zone: lines("api.a A 192.0.2.9 by=a"),
			want: lines("a: ~ api.a A 192.0.2.1", "a: lists api.a:A"),
		},
		{
			name: "a listed set that was edited", policy: apply, specs: spec, zone: lines("api.a A 192.0.2.9 edited=a"),
			want: lines("a: ! api.a A not-ours"),
		},
		{name: "someone's CNAME", policy: apply, specs: spec, zone: lines("api.a CNAME x.net"), want: lines("a: ! api.a CNAME not-ours")},
		{
			name: "someone's CNAME, adopted", policy: adopting(apply, "api.a.z"), specs: spec, zone: lines("api.a CNAME x.net"),
			want: lines("a: + api.a A 192.0.2.1", "a: - api.a CNAME adopted", "a: lists api.a:A"),
		},
		{name: "someone's equal set is not claimed", policy: apply, specs: spec, zone: lines("api.a A 192.0.2.1")},
		{
			name: "unless it is adopted", policy: adopting(apply), specs: spec, zone: lines("api.a A 192.0.2.1"),
			want: lines("a: lists api.a:A", "a: = api.a A adopted"),
		},
		{
			name: "someone's other family stays", policy: apply, specs: spec, zone: lines("api.a AAAA 2001:db8::9"),
			want: lines("a: + api.a A 192.0.2.1", "a: lists api.a:A", "a: = api.a AAAA not-ours"),
		},
		{
			name: "a routing policy is never taken", policy: adopting(apply), specs: spec, zone: lines("api.a AAAA 2001:db8::9 weighted"),
			want: lines("a: ! api.a AAAA untouchable"),
		},
		{
			name: "nor is a read-only set", policy: adopting(apply), specs: spec, zone: lines("api.a A 192.0.2.9 readonly"),
			want: lines("a: ! api.a A untouchable"),
		},
	})
}

func TestTheInventoryIsGuarded(t *testing.T) {
	spec, listed := lines(withTarget), lines("api.a A 192.0.2.1 by=a")
	run(t, []row{
		{name: "it is left alone with nothing to do", policy: apply, specs: spec, zone: listed},
		{
			name: "another owner's", policy: adopting(apply), specs: spec, zone: listed, owner: "x",
			want: lines("a: ! _dnsctl.a TXT inventory"),
		},
		{
			name: "another owner's, on delete", policy: remove, specs: spec, zone: listed, owner: "x",
			want: lines("a: ! _dnsctl.a TXT inventory"),
		},
		{
			name: "another owner's, adopted by name", policy: adopting(apply, "_dnsctl.a.z"), specs: spec, zone: listed, owner: "x",
			want: lines("a: lists api.a:A adopted"),
		},
		{
			name: "a mangled one", policy: apply, specs: spec, zone: lines("_dnsctl.a TXT garbage"),
			want: lines("a: ! _dnsctl.a TXT inventory"),
		},
		{
			name: "a newer one", policy: adopting(apply, "_dnsctl.a.z"), specs: spec, zone: lines("_dnsctl.a TXT v=dnsctl3"),
			want: lines("a: error: the inventory _dnsctl.a: it was written by a newer dnsctl; upgrade dnsctl"),
		},
	})
}

func TestRemovalIsCareful(t *testing.T) {
	none, spec := lines("a:"), lines(publicOnly)
	run(t, []row{
		{
			name: "what left the spec goes", policy: apply, specs: none, zone: lines("x.a A 192.0.2.1 by=a"),
			want: lines("a: - x.a A", "a: lists"),
		},
		{name: "but not on precreate", policy: hold, specs: none, zone: lines("x.a A 192.0.2.1 by=a")},
		{
			name: "nor once it was edited", policy: apply, specs: none, zone: lines("x.a A 192.0.2.1 edited=a"),
			want: lines("a: lists", "a: = x.a A not-ours"),
		},
		{
			name: "a real record does not turn back into a placeholder", policy: apply, specs: spec,
			zone: lines("api.a AAAA 2001:db8::1 by=a"),
			want: lines("a: = api.a AAAA no-target"),
		},
		{
			name: "nor go while its load balancer is not found", policy: apply, zone: lines("x.a A 192.0.2.1 by=a"),
			specs: lines("a: " + record("x.a", "lb.elb.eu-west-1.amazonaws.com")),
		},
		{name: "a controller's record stays listed", policy: apply, specs: spec, zone: lines("api.a A 10.0.0.1 handover=a")},
		{
			name: "delete takes it, in both families", policy: remove, specs: spec,
			zone: lines("api.a A 10.0.0.1 handover=a", "api.a AAAA 2001:db8::1", "api.a TXT theirs"),
			want: lines("a: - api.a A", "a: - api.a AAAA", "a: unlisted", "a: = api.a TXT not-ours"),
		},
		{
			name: "or as a CNAME", policy: remove, specs: spec, zone: lines("api.a A gone handover=a", "api.a CNAME x.net"),
			want: lines("a: - api.a CNAME", "a: unlisted"),
		},
		{
			name: "an address beside a placeholder replaced nothing", policy: remove, specs: spec,
			zone: lines("api.a A PH handover=a", "api.a AAAA 2001:db8::1"),
			want: lines("a: - api.a A", "a: unlisted", "a: = api.a AAAA not-ours"),
		},
		{
			name: "any other replaced placeholder is theirs", policy: remove, specs: lines("a: placeholders: x.a.z"),
			zone: lines("x.a A 10.0.0.1 edited=a"), want: lines("a: unlisted", "a: = x.a A not-ours"),
		},
		{
			name: "a routing policy outlives even an adopted cluster", policy: adopting(remove), specs: spec,
			zone: lines("api.a A 10.0.0.1 weighted handover=a"), want: lines("a: unlisted", "a: = api.a A untouchable"),
		},
		{
			name: "so does another tool's name", policy: remove, specs: lines("a: api: {internalName: none, managed: false}"),
			zone: lines("api.a A 192.0.2.1 by=a"), want: lines("a: unlisted", "a: = api.a A unmanaged"),
		},
		{
			name: "with no inventory only placeholders go", policy: remove, specs: lines("a by name"),
			zone: lines("api.a A 192.0.2.1", "kops-controller.internal.a A PH"),
			want: lines("a: - kops-controller.internal.a A", "a: = _dnsctl.a nothing-owned", "a: = api.a A not-ours"),
		},
		{
			name: "the zone's own sets are not the cluster's business", policy: adopting(remove),
			specs: lines("a: records: [{name: z, type: TXT, values: x}]"), zone: lines("@ NS ns.net", "@ SOA soa", "@ TXT x by=a"),
			want: lines("a: - z TXT", "a: unlisted"),
		},
	})
}

func TestAClusterKnownByNameKeepsItsShape(t *testing.T) {
	spec := lines("a by name 192.0.2.2")
	run(t, []row{
		{
			name: "a new one gets both API names", policy: apply, specs: spec,
			want: lines("a: + api.a A 192.0.2.2", "a: + api.internal.a A 192.0.2.2", "a: lists api.a:A api.internal.a:A"),
		},
		{
			name: "an old one keeps its names, its TTL and its other records", policy: apply, specs: spec,
			zone: lines("api.a A 192.0.2.1 ttl=300 by=a", "api.a TXT x by=a", "x.a A 192.0.2.9 by=a"),
			want: lines("a: ~ api.a A 192.0.2.2 ttl=300", "a: lists api.a:A api.a:TXT x.a:A", "a: = api.internal.a nothing-owned"),
		},
		{
			name: "no API name is listed", policy: apply, specs: spec, zone: lines("k8s A 192.0.2.1 by=a"),
			want: lines("a: ! _dnsctl.a nothing-owned"),
		},
	})
}

func TestPlaceholdersHideNoAnswer(t *testing.T) {
	spec := lines("a: api: {publicName: none}")
	placed := lines("a: + api.internal.a A PH", "a: lists api.internal.a:A")
	answered := lines("a: = api.internal.a answered")
	run(t, []row{
		{name: "a free name", policy: hold, specs: spec, want: placed},
		{
			name: "an address of the other family", policy: hold, specs: spec, zone: lines("api.internal.a AAAA 2001:db8::1"),
			want: answered,
		},
		{name: "a CNAME", policy: hold, specs: spec, zone: lines("api.internal.a CNAME x.net"), want: answered},
		{name: "a wildcard under the cluster's name", policy: hold, specs: spec, zone: lines("*.a A 192.0.2.9"), want: answered},
		{name: "one above it", policy: hold, specs: spec, zone: lines("* A 192.0.2.9"), want: placed},
		{
			name: "one that a neighbour turns off", policy: hold, specs: spec, zone: lines("*.a A 192.0.2.9", "x.internal.a TXT x"),
			want: placed,
		},
		{
			name: "apply withdraws one that hides a wildcard", policy: apply, specs: spec,
			zone: lines("*.a A 192.0.2.9", "api.internal.a A PH handover=a"), want: lines("a: - api.internal.a A", "a: lists"),
		},
		{
			name: "another cluster's new address", policy: apply, specs: lines("a: placeholders: x.z", "b: "+record("x", "192.0.2.2")),
			want: lines("a: = x A shared", "b: + x A 192.0.2.2", "b: lists x:A"),
		},
	})
}

func TestHiddenNamesAreRefused(t *testing.T) {
	spec := lines(withTarget)
	run(t, []row{
		{name: "a cut above", policy: adopting(apply), specs: spec, zone: lines("a NS ns.net"), want: lines("a: ! a NS hidden")},
		{name: "a cut at the name", policy: hold, specs: spec, zone: lines("api.a NS ns.net"), want: lines("a: ! api.a NS hidden")},
		{name: "a DNAME at the top", policy: apply, specs: spec, zone: lines("@ DNAME x.net"), want: lines("a: ! z DNAME hidden")},
		{
			name: "delete tidies up under a cut", policy: remove, specs: spec, zone: lines("a NS ns.net", "api.a A 192.0.2.1 by=a"),
			want: lines("a: - api.a A", "a: unlisted"),
		},
	})
}

func TestAnAddressThatHasBecomeGlueStays(t *testing.T) {
	zone := lines("ns.dev A 192.0.2.1 by=a", "www.dev A 192.0.2.2 by=a", "dev NS ns.dev.z")
	run(t, []row{
		{
			name: "on apply", policy: apply, specs: lines("a:"), zone: zone,
			want: lines("a: - www.dev A", "a: lists", "a: = ns.dev A untouchable"),
		},
		{
			name: "on delete", policy: remove, specs: lines("a:"), zone: zone,
			want: lines("a: - www.dev A", "a: unlisted", "a: = ns.dev A untouchable"),
		},
	})
}
