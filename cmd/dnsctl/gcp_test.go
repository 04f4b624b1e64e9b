package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/dnsctl/dnsctl/internal/testing/fakegcp"
)

// gcpCommand drives the script's fake Google Cloud, whose zones are in the project corp-dns ($CLOUDDNS).
//
//	gcp zone RESOURCE NAME [private|peering|forwarding] [NUMBER]
//	gcp put ZONE NAME TTL TYPE VALUE...
//	gcp weighted ZONE NAME
//	gcp rm ZONE NAME TYPE
//	gcp fill ZONE SETS
//	gcp rule NAME ADDRESS SCHEME LABEL [PROJECT]  in europe-west1, by default of apps
//	gcp network NAME                        in apps
//	gcp fault FAULT ID EVERY                as for aws
//	gcp before ID COMMAND...
//	gcp heal
//	gcp nosuffix                            refuses listings by has_suffix
//	gcp dump ZONE | networks ZONE | zones NAME | calls
func gcpCommand(ts *testscript.TestScript, _ bool, args []string) {
	if output := gcpRun(ts.Value("gcp").(*fakegcp.Server), args[0], args[1:]); output != nil {
		_, err := io.WriteString(ts.Stdout(), strings.Join(output, "\n"))
		ts.Check(err)
	}
}

func gcpRun(gcp *fakegcp.Server, verb string, args []string) (output []string) {
	zone := func() *fakegcp.Zone { return gcp.Zones(args[0])[0] }
	switch verb {
	case "zone":
		gcp.AddZone("corp-dns", newManagedZone(args))
	case "put":
		zone().Put(fakegcp.NewSet(args[1], int64(atoi(args[2])), args[3], args[4:]...))
	case "weighted":
		set := fakegcp.NewSet(args[1], 60, "A")
		set.Routing = &fakegcp.Routing{}
		zone().Put(set)
	case "rm":
		zone().Delete(args[1], args[2])
	case "fill":
		sets := make([]fakegcp.Set, atoi(args[1]))
		for i := range sets {
			sets[i] = fakegcp.NewSet(fmt.Sprintf("h%d.%s", i, zone().Managed().DNSName), 300, "A", "192.0.2.200")
		}
		zone().Put(sets...)
	case "rule":
		gcp.AddForwardingRule(append(args, "apps")[4], "europe-west1",
			fakegcp.ForwardingRule{Name: args[0], Address: args[1], Scheme: args[2],
				Labels: map[string]string{"k8s-io-cluster-name": args[3]}})
	case "network":
		gcp.AddNetwork("apps", args[0])
	case "fault":
		fault := map[string]fakegcp.Fault{
			"throttle": fakegcp.Throttle, "deny": fakegcp.Deny, "crash": fakegcp.Crash, "drop": fakegcp.DropRequest,
			"lose": fakegcp.LoseReply, "cut": fakegcp.CutReply, "html": fakegcp.ProxyPage, "empty": fakegcp.EmptyReply,
			"disabled": fakegcp.Disabled, "expired": fakegcp.Expired,
		}[args[0]]
		gcp.Intercept(faultEvery(fault, args[1], args[2]))
	case "before":
		gcp.Intercept(func(id string) fakegcp.Fault {
			if id == args[0] {
				gcp.Intercept(nil)
				gcpRun(gcp, args[1], args[2:])
			}
			return fakegcp.None
		})
	case "nosuffix":
		gcp.RefuseSuffixFilter()
	case "heal":
		gcp.Intercept(nil)
	case "dump":
		return []string{zone().Dump()}
	case "networks":
		return []string{fmt.Sprint(zone().Managed().Private.Networks)}
	case "zones":
		for _, found := range gcp.Zones(args[0]) {
			output = append(output, found.Managed().Name)
		}
		return append(output, "")
	case "calls":
		return append(gcp.TakeCalls(), "")
	default:
		panic("unknown gcp command " + verb)
	}
	return nil
}

func newManagedZone(args []string) fakegcp.ManagedZone {
	managed := fakegcp.ManagedZone{Name: args[0], DNSName: args[1] + "."}
	for _, word := range args[2:] {
		switch word {
		case "peering":
			managed.Visibility, managed.Peering = "private", &struct{}{}
		case "forwarding":
			managed.Visibility, managed.Forwarding = "private", &struct{}{}
		case "private":
			managed.Visibility = word
		default:
			managed.ID, _ = strconv.ParseUint(word, 10, 64)
		}
	}
	return managed
}
