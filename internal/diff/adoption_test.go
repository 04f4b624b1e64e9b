package diff_test

import "testing"

func TestASpecAdoptsOnlyWhatItNamesAndOnlyIfAllowed(t *testing.T) {
	allowed := apply
	allowed.AllowAdopt = true
	spec := lines("a: records: [{name: x.z, target: 192.0.2.1}], adopt: [{name: x.z, type: A, from: [192.0.2.7]}]")
	blocked := lines("a: ! x A not-ours")
	run(t, []row{
		{
			name: "the set that it names", policy: allowed, specs: spec, zone: lines("x A 192.0.2.7"),
			want: lines("a: ~ x A 192.0.2.1 adopted", "a: lists x:A"),
		},
		{name: "not by itself", policy: apply, specs: spec, zone: lines("x A 192.0.2.7"), want: blocked},
		{name: "not another value", policy: allowed, specs: spec, zone: lines("x A 192.0.2.8"), want: blocked},
		{name: "not another type", policy: allowed, specs: spec, zone: lines("x CNAME lb.net"), want: lines("a: ! x CNAME not-ours")},
		{
			name: "not a routing policy", policy: allowed, specs: spec, zone: lines("x A 192.0.2.7 weighted"),
			want: lines("a: ! x A untouchable"),
		},
		{
			name: "not for another cluster", policy: allowed, zone: lines("x A 192.0.2.7"), want: lines("b: ! x A not-ours"),
			specs: lines("a: adopt: [{name: x.z, type: A, from: [192.0.2.7]}]", "b: records: [{name: x.z, target: 192.0.2.1}]"),
		},
	})
}

func TestARemovalLeavesOthersTheirNames(t *testing.T) {
	together := remove
	together.Cautious = true
	run(t, []row{
		{
			name: "one that is outside the run", policy: remove, specs: lines("a by name"), reserved: map[string]string{"x.z": "b.z"},
			zone: lines("x A 192.0.2.7 by=a", "y A 192.0.2.8 by=a"), want: lines("a: - y A", "a: unlisted", "a: = x A shared"),
		},
		{
			name: "one that may have put a placeholder there", policy: together, specs: lines("a by name"),
			zone: lines("x TXT text by=a", "x A PH"), want: lines("a: - x TXT", "a: unlisted", "a: = x A not-ours"),
		},
		{
			name: "one whose own removal may fail", policy: together, specs: lines("a by name", "b by name"),
			zone: lines("x A 192.0.2.7 by=a by=b"), want: lines("a: - x A", "a: unlisted", "b: unlisted", "b: with a"),
		},
	})
}
