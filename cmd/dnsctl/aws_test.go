package main

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/dnsctl/dnsctl/internal/testing/fakeaws"
)

const region = "eu-west-1"

// awsCommand drives the script's fake AWS. A word of the form @NAME gives the owning account.
//
//	aws zone ID NAME [VPC...]
//	aws vpc ID [CLUSTER]
//	aws nlb|classic NAME_TAG CLUSTER [REVISION]
//	aws tagged nlb|alb|classic NAME REGION KEY=VALUE...
//	aws rmlb NAME_TAG
//	aws role ARN ACCOUNT [MFA_DEVICE CODE...]
//	aws put ZONE NAME TTL TYPE VALUE...
//	aws weighted ZONE NAME ID VALUE
//	aws alias ZONE NAME TYPE TARGET
//	aws rm ZONE NAME TYPE
//	aws fill ZONE ZONES SETS
//	aws fault FAULT ACTION EVERY      EVERY: "once", or n for each nth call
//	aws before ACTION COMMAND...      runs a command once, ahead of that call
//	aws heal
//	aws pending POLLS
//	aws dump ZONE | vpcs ZONE | zones NAME | calls | callers
func awsCommand(ts *testscript.TestScript, _ bool, args []string) {
	aws := ts.Value("aws").(*fakeaws.Server)
	account := ""
	if i := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "@") }); i >= 0 {
		account, args = args[i][1:], slices.Delete(args, i, i+1)
	}
	if output := awsRun(aws, account, args[0], args[1:]); output != nil {
		_, err := io.WriteString(ts.Stdout(), *output)
		ts.Check(err)
	}
}

func awsRun(aws *fakeaws.Server, account, verb string, args []string) *string {
	zone := func() *fakeaws.Zone { return aws.Zones(args[0])[0] }
	number := func(i int) int { return atoi(args[i]) }
	output := ""
	switch verb {
	case "zone":
		added := fakeaws.Zone{ID: args[0], Name: args[1], Account: account}
		for _, id := range args[2:] {
			added.VPCs = append(added.VPCs, fakeaws.VPC{ID: id, Region: region})
		}
		aws.AddZone(added)
	case "vpc":
		owner := strings.Join(args[1:], "")
		aws.AddVPC(fakeaws.VPC{ID: args[0], Region: region, Account: account,
			Tags: map[string]string{"Name": owner, "KubernetesCluster": owner}})
	case "nlb", "classic":
		aws.AddLoadBalancer(newBalancer(verb == "classic", account, args))
	case "tagged":
		aws.AddLoadBalancer(newTaggedBalancer(account, args[0], args[1], args[2], args[3:]))
	case "rmlb":
		aws.DeleteLoadBalancer(newBalancer(false, "", []string{args[0], ""}).Name)
	case "role":
		role := fakeaws.Role{Account: args[1]}
		if len(args) > 2 {
			role.MFADevice, role.MFACodes = args[2], args[3:]
		}
		aws.AddRole(args[0], role)
	case "put":
		zone().Put(fakeaws.NewSet(args[1], int64(number(2)), args[3], args[4:]...))
	case "weighted":
		zone().Put(fakeaws.NewSet(args[1], 60, "A", args[3]).Weighted(args[2], 1))
	case "alias":
		zone().Put(fakeaws.Set{Name: args[1], Type: args[2], AliasTarget: &fakeaws.Alias{DNSName: args[3], ZoneID: "ZNLB"}})
	case "rm":
		zone().Delete(args[1], args[2])
	case "fill":
		fill(aws, zone(), number(1), number(2))
	case "fault":
		injectFault(aws, args[0], args[1], args[2])
	case "before":
		aws.Intercept(func(call fakeaws.Call) fakeaws.Fault {
			if strings.HasSuffix(call.Action, args[0]) {
				aws.Intercept(nil)
				awsRun(aws, account, args[1], args[2:])
			}
			return fakeaws.None
		})
	case "heal":
		aws.Intercept(nil)
	case "pending":
		aws.StayPending(number(0))
	case "dump":
		output = zone().Dump()
	case "vpcs":
		output = strings.Join(zone().VPCIDs(), " ") + "\n"
	case "zones":
		for _, found := range aws.Zones(args[0]) {
			output += found.ID + "\n"
		}
	case "calls", "callers":
		for _, call := range aws.TakeCalls() {
			output += call.Action
			if verb == "callers" {
				output += " by " + call.Account + " in " + call.Region
			}
			output += "\n"
		}
	default:
		panic("unknown aws command " + verb)
	}
	if slices.Contains([]string{"dump", "vpcs", "zones", "calls", "callers"}, verb) {
		return &output
	}
	return nil
}

func newBalancer(classic bool, account string, args []string) fakeaws.LoadBalancer {
	b := fakeaws.LoadBalancer{
		Name: strings.Join(strings.Split(args[0], ".")[:2], "-"), Region: region, Account: account, Classic: classic,
		Tags: map[string]string{"Name": args[0], "KubernetesCluster": args[1]},
	}
	if len(args) > 2 {
		b.Name, b.Tags["kops.k8s.io/revision"] = b.Name+"-r"+args[2], args[2]
	}
	b.DNSName, b.AliasZoneID = b.Name+".elb."+region+".amazonaws.com", "ZNLB"
	if classic {
		b.DNSName, b.AliasZoneID = b.Name+"."+region+".elb.amazonaws.com", "ZCLASSIC"
	}
	return b
}

func newTaggedBalancer(account, kind, name, region string, tags []string) fakeaws.LoadBalancer {
	b := fakeaws.LoadBalancer{
		Name: name, Region: region, Account: account, Classic: kind == "classic", Application: kind == "alb", Tags: map[string]string{},
		DNSName: name + "." + region + ".elb.amazonaws.com", AliasZoneID: "Z" + strings.ToUpper(kind),
	}
	if kind == "nlb" {
		b.DNSName = name + ".elb." + region + ".amazonaws.com"
	}
	for _, tag := range tags {
		key, value, _ := strings.Cut(tag, "=")
		b.Tags[key] = value
	}
	return b
}

// fill surrounds the zone with others, and its clusters with records, on both sides of each.
func fill(aws *fakeaws.Server, zone *fakeaws.Zone, zones, sets int) {
	for i := range zones {
		aws.AddZone(fakeaws.Zone{ID: fmt.Sprint("ZFILL", i), Name: fmt.Sprintf("%c%d.example.com", "az"[i%2], i)})
	}
	for i := range sets {
		zone.Put(fakeaws.NewSet(fmt.Sprintf("%c%05d.%s", "az"[i*2/sets], i, zone.Name), 300, "A", "192.0.2.200"))
	}
}

func injectFault(aws *fakeaws.Server, name, action, every string) {
	fault := map[string]fakeaws.Fault{
		"throttle": fakeaws.Throttle, "deny": fakeaws.Deny, "crash": fakeaws.Crash, "drop": fakeaws.DropRequest, "lose": fakeaws.LoseReply,
		"empty": fakeaws.EmptyReply, "html": fakeaws.ProxyPage, "cut": fakeaws.CutReply, "concurrent": fakeaws.Concurrent,
	}[name]
	decide := faultEvery(fault, action, every)
	aws.Intercept(func(call fakeaws.Call) fakeaws.Fault { return decide(call.Action) })
}

// faultEvery hits the first call of an action, and each nth after it if every is a number.
func faultEvery[Fault any](fault Fault, action, every string) func(string) Fault {
	period, _ := strconv.ParseInt(every, 10, 64)
	var seen atomic.Int64
	return func(called string) (none Fault) {
		if !strings.Contains(called, action) {
			return none
		}
		if before := seen.Add(1) - 1; before == 0 || period > 0 && before%period == 0 {
			return fault
		}
		return none
	}
}

func atoi(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil {
		panic(err)
	}
	return n
}
