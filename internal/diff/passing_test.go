package diff_test

import "testing"

func TestAWantedNameIsNeverAbsent(t *testing.T) {
	held := lines("x A 192.0.2.1 by=a")
	kept := "a: = x A shared"
	blockedB := "b: api: {internalName: none, target: 192.0.2.2}, "
	inBsWay := lines("x A 192.0.2.1 by=a", "api.b CNAME x.net")
	run(t, []row{
		{
			name: "it passes as one update", policy: apply, specs: lines("a:", "b: "+record("x", "192.0.2.2")), zone: held,
			want: lines("a: lists", "a: = x A passed", "b: ~ x A 192.0.2.2 from a", "b: lists x:A", "b: with a"),
		},
		{
			name: "to an earlier cluster too", policy: adopting(apply), specs: lines("a: "+record("x", "192.0.2.2"), "b:"),
			zone: lines("x A 192.0.2.1 by=b"),
			want: lines("a: ~ x A 192.0.2.2 from b", "a: lists x:A", "b: lists", "b: = x A passed", "b: with a"),
		},
		{
			name: "as another type", policy: apply, specs: lines("a:", "b: "+record("x", "lb.net")), zone: held,
			want: lines("a: lists", "a: = x A passed", "b: - x A from a", "b: + x CNAME lb.net", "b: lists x:CNAME", "b: with a"),
		},
		{
			name: "as the other family", policy: apply, specs: lines("a:", "b: "+record("x", "2001:db8::2")), zone: held,
			want: lines("a: lists", "a: = x A passed", "b: - x A from a", "b: + x AAAA 2001:db8::2", "b: lists x:AAAA", "b: with a"),
		},
		{
			name: "as an unrelated type", policy: apply, specs: lines("a:", "b: records: [{name: x.z, type: TXT, values: t}]"), zone: held,
			want: lines("a: - x A", "a: lists", `b: + x TXT "t"`, "b: lists x:TXT", "b: with a"),
		},
		{
			name: "two names are swapped", policy: apply, specs: lines("a: "+record("y", "192.0.2.1"), "b: "+record("x", "192.0.2.2")),
			zone: lines("x A 192.0.2.1 by=a", "y A 192.0.2.2 by=b"),
			want: lines("a: ~ y A 192.0.2.1 from b", "a: lists y:A", "a: = x A passed",
				"b: ~ x A 192.0.2.2 from a", "b: lists x:A", "b: = y A passed", "b: with a"),
		},
		{
			name: "from a cluster that only holds it open", policy: apply,
			specs: lines("a: placeholders: x.z", "b: "+record("x", "192.0.2.2")),
			zone:  held, want: lines("a: lists", "a: = x A passed", "b: ~ x A 192.0.2.2 from a", "b: lists x:A", "b: with a"),
		},
		{
			name: "a placeholder passes as it is", policy: apply, specs: lines("a:", "b: placeholders: x.z"), zone: lines("x A PH by=a"),
			want: lines("a: lists", "a: = x A passed", "b: lists x:A", "b: = x A passed", "b: with a"),
		},
		{
			name: "the taker is blocked", policy: apply, specs: lines("a:", blockedB+record("x", "192.0.2.2")), zone: inBsWay,
			want: lines(kept, "b: ! api.b CNAME not-ours"),
		},
		{
			name: "a blocked taker of an unrelated type", policy: apply, zone: inBsWay,
			specs: lines("a:", blockedB+"records: [{name: x.z, type: TXT, values: t}]"), want: lines(kept, "b: ! api.b CNAME not-ours"),
		},
		{
			name: "a third cluster's placeholder holds the name for a blocked taker", policy: apply,
			specs: lines("a:", blockedB+"placeholders: x.z", "c: placeholders: x.z"), zone: lines("x TXT t by=a", "api.b CNAME x.net"),
			want: lines("a: - x TXT", "a: lists", "b: ! api.b CNAME not-ours", "c: + x A PH", "c: lists x:A", "c: with a"),
		},
		{
			name: "the taker waits for its load balancer", policy: apply, zone: held,
			specs: lines("a:", "b: "+record("x", "lb.elb.eu-west-1.amazonaws.com")), want: lines(kept),
		},
		{
			name: "a CNAME cannot wait beside its giver's text", policy: apply, zone: lines("x CNAME lb.net by=a"),
			specs: lines("a: records: [{name: x.z, type: TXT, values: t}]", "b: placeholders: x.z"),
			want:  lines("a: - x CNAME", `a: + x TXT "t"`, "a: lists x:TXT", "b: + x A PH", "b: lists x:A", "b: with a"),
		},
		{name: "the taker has no target", policy: apply, specs: lines("a:", "b: placeholders: x.z"), zone: held, want: lines(kept)},
		{
			name: "the taker has no zone", policy: apply, specs: lines("a:"), zone: held, reserved: map[string]string{"x.z": "b.z"},
			want: lines(kept),
		},
		{
			name: "the giver is blocked, which blocks its taker, whose own giver keeps its name", policy: apply,
			specs: lines("a:", "b: records: [{name: x.z, target: 192.0.2.2}, {name: y.z, target: 192.0.2.2}]",
				"c: "+record("w", "192.0.2.3")),
			zone: lines("x A 192.0.2.1 by=a", "y A 192.0.2.3 by=c", "w CNAME x.net"),
			want: lines(kept, "b: ! y A not-ours", "c: ! w CNAME not-ours"),
		},
		{
			name: "a chain of takers is blocked link by link", policy: apply,
			specs: lines("a: "+record("x", "192.0.2.1"), "b: "+record("y", "192.0.2.2"), "c: "+record("v", "192.0.2.3"),
				"d: "+record("w", "192.0.2.4"), "e:"),
			zone: lines("u A 192.0.2.9 by=e", "x A 192.0.2.2 by=b", "y A 192.0.2.3 by=c", "v A 192.0.2.4 by=d", "w CNAME x.net"),
			want: lines("a: ! x A not-ours", "b: ! y A not-ours", "c: ! v A not-ours", "d: ! w CNAME not-ours", "e: - u A", "e: lists"),
		},
		{
			name: "each family of a name may be another cluster's", policy: apply,
			zone:  lines("x A 192.0.2.1 by=a", "x AAAA 2001:db8::1 by=b"),
			specs: lines("a: "+record("x", "192.0.2.1"), "b: "+record("x", "2001:db8::1")),
		},
		{
			name: "what the giver does not own does not pass", policy: apply, specs: lines("a:", "b: "+record("x", "192.0.2.2")),
			zone: lines("x A 192.0.2.1 edited=a"), want: lines("a: lists", "a: = x A not-ours", "b: ! x A not-ours"),
		},
	})
}

func TestASharedSetHasOneWriter(t *testing.T) {
	both := lines("a: "+record("x", "192.0.2.7"), "b: "+record("x", "192.0.2.7"))
	run(t, []row{
		{
			name: "the first by name creates it", policy: apply, specs: both,
			want: lines("a: + x A 192.0.2.7", "a: lists x:A", "b: = x A shared"),
		},
		{
			name: "the next does if that is blocked", policy: apply, specs: both, zone: lines("_dnsctl.a TXT garbage"),
			want: lines("a: ! _dnsctl.a TXT inventory", "b: + x A 192.0.2.7", "b: lists x:A"),
		},
		{
			name: "its holder changes it", policy: apply, specs: both, zone: lines("x A 192.0.2.1 by=b"),
			want: lines("a: = x A shared", "b: ~ x A 192.0.2.7", "b: lists x:A"),
		},
		{
			name: "a new placeholder too", policy: hold, specs: lines("a: placeholders: x.z", "b: placeholders: x.z"),
			want: lines("a: + x A PH", "a: lists x:A", "b: = x A shared"),
		},
		{name: "adopting everything makes no second holder", policy: adopting(apply), specs: both, zone: lines("x A 192.0.2.7 by=b")},
		{
			name: "it passes to the next when its holder gives it up", policy: apply, zone: lines("x A 192.0.2.7 by=a"),
			specs: lines("a:", both[1], "c: "+record("x", "192.0.2.7")),
			want:  lines("a: lists", "a: = x A passed", "b: lists x:A", "b: = x A passed", "b: with a"),
		},
		{
			name: "of two holders, one gives it up", policy: apply, specs: lines("a:", both[1]), zone: lines("x A 192.0.2.7 by=a by=b"),
			want: lines("a: lists", "a: = x A passed", "b: with a"),
		},
		{
			name: "delete removes it once, with its holder", policy: adopting(remove), specs: both,
			zone: lines("x A 192.0.2.7 by=b", "y A 192.0.2.1 by=a"),
			want: lines("a: - y A", "a: unlisted", "a: = x A shared", "b: - x A", "b: unlisted"),
		},
	})
}
