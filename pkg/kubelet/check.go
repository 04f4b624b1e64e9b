package kubelet

import (
	"fmt"
	"strings"
)

// Finding is the verdict on one flag.
type Finding struct {
	// Flag has no leading dashes.
	Flag    string
	OK      bool
	Message string
	// Fix is the flag to give in place of what is there, if it is known.
	Fix string
}

// Check judges the flags that guard the kubelet's API. Unless dns is nil, it also requires
// cluster-dns and cluster-domain, and compares each with what dns says of it. Its error is a fault
// in dns.
func Check(args Args, dns *DNS) (findings []Finding, warnings []string, err error) {
	findings = []Finding{
		require(args, "authentication-token-webhook", "true", func() bool {
			on, _ := parseBool(args.last("authentication-token-webhook"))
			return on
		}),
		require(args, "authorization-mode", "Webhook", func() bool { return args.last("authorization-mode") == "Webhook" }),
		require(args, "tls-min-version", defaultTLSVersion, nil),
		require(args, "tls-cipher-suites", secureSuites(), nil),
	}
	if args.last("config") != "" || args.last("config-dir") != "" {
		warnings = append(warnings, "only the arguments are checked, not the files of --config and --config-dir")
	}
	if dns == nil {
		return findings, warnings, nil
	}

	wanted := choice{}
	wanted.offer(dns.settings()...)
	if wanted.validate() != nil {
		return nil, nil, wanted.validate()
	}
	judge := *dns
	if dns.Spec.ClusterDNS != "" {
		judge.NodeLocal = nil
	}
	for _, name := range []string{clusterDNS, clusterDomain} {
		want, ok := wanted[name]
		if !ok {
			findings = append(findings, require(args, name, "", nil))
			warnings = append(warnings, fmt.Sprintf("the right --%s is not known, so only its form is checked", name))
			continue
		}
		finding := require(args, name, want.values[0], func() bool { return judge.agrees(name, args[name], want.values) })
		if !finding.OK {
			finding.Message += fmt.Sprintf("; %s gives %s", want.origin, want.values[0])
			if name == clusterDNS && len(judge.NodeLocal) > 0 {
				finding.Message += fmt.Sprintf(", and NodeLocal DNS listens at %s", judge.NodeLocal[0])
			}
		}
		findings = append(findings, finding)
	}
	return findings, append(warnings, dns.disagreements(wanted)...), nil
}

// require judges a flag that must have a valid value. right, if not nil, must also hold.
func require(args Args, name, fix string, right func() bool) Finding {
	finding, seen := Finding{Flag: name}, args.last(name)
	if items, err := parseList(args[name]); lookup(name).kind == list && err == nil {
		seen = strings.Join(items, ",")
	}
	switch err := validate(name, args[name]); {
	case !args.has(name):
		finding.Message = "missing"
	case err != nil:
		finding.Message = err.Error()
	case seen == "":
		finding.Message = "empty"
	case right != nil && !right():
		finding.Message = "set to " + seen
	default:
		return Finding{Flag: name, OK: true, Message: "set to " + seen}
	}
	if fix != "" {
		finding.Fix = "--" + name + "=" + fix
	}
	return finding
}
