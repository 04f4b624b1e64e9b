package guides

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/testing/fakeaws"
	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/test/harness"
)

const (
	subnet   = 252
	resolver = 53
	amazon   = 60
	region   = "eu-west-1"
	dev      = "dev.example.com"
)

// Route 53's servers are on the hosts 11 to 14. The subzone has others than its parent, so it needs its delegation.
var (
	parentServers = []string{"ns-11.awsdns-01.net", "ns-12.awsdns-01.net"}
	childServers  = []string{"ns-13.awsdns-01.net", "ns-14.awsdns-01.net"}
)

// account is a reader with a fake AWS account that hosts example.com. A real CoreDNS serves the zones above
// that, and stand-ins answer for Route 53's servers, the load balancers' names and the reader's resolver.
type account struct {
	*reader
	aws       *fakeaws.Server
	parent    *fakeaws.Zone
	balancers sync.Map
}

func newAccount(t *testing.T) *account {
	t.Helper()
	n := harness.NewInternet(t, subnet)
	delete(n.Zones, harness.Parent1)
	delete(n.Zones, harness.Parent2)
	n.Zones[harness.TLD]["com"] = "@ NS tld.dns.net.\namazonaws NS ns-60.awsdns-01.net.\n" +
		"example NS " + parentServers[0] + ".\nexample NS " + parentServers[1] + ".\n"
	n.Zones[harness.TLD]["net"] += "awsdns-01 NS ns.dns\n"
	n.Zones[harness.Hosting]["awsdns-01.net"] = "@ NS ns.dns.net.\n" +
		"ns-11 A #.11\nns-12 A #.12\nns-13 A #.13\nns-14 A #.14\nns-60 A #.60\n"

	a := &account{reader: newReader(t, n, n.Addr(resolver)), aws: fakeaws.Start()}
	t.Cleanup(a.aws.Close)
	a.aws.AssignNameServers(childServers...)
	a.parent = a.aws.AddZone(fakeaws.Zone{ID: "Z0EXAMPLE", Name: "example.com", NameServers: parentServers})

	for host, zone := range map[int]string{11: "example.com", 12: "example.com", 13: dev, 14: dev, amazon: "amazonaws.com"} {
		harness.ServeDNS(t, n.Addr(host), func(w dns.ResponseWriter, query *dns.Msg) {
			_ = w.WriteMsg(a.answer(zone, query)) // The asker may have given up.
		})
	}
	harness.ServeDNS(t, n.Addr(resolver), func(w dns.ResponseWriter, query *dns.Msg) {
		_ = w.WriteMsg(a.resolve(query)) // The asker may have given up.
	})

	credentials := filepath.Join(t.TempDir(), "credentials")
	var profiles strings.Builder
	for _, name := range []string{"default", "dns-plan", "dns-apply"} {
		fmt.Fprintf(&profiles, "[%s]\naws_access_key_id = %[1]s\naws_secret_access_key = dummy\n", name)
	}
	harness.WriteFile(t, credentials, profiles.String())
	a.env = slices.Concat(testenv.Env(a.aws.URL), a.env,
		[]string{"AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=", "AWS_SHARED_CREDENTIALS_FILE=" + credentials})
	a.masks = []string{"ZNEW1", "Z0DEV", fmt.Sprint(":", n.Port), "", n.Prefix + ".", "198.51.100."}
	return a
}

// addSubzone makes dev.example.com, with its delegation.
func (a *account) addSubzone() *fakeaws.Zone {
	a.parent.Put(fakeaws.NewSet(dev, 300, "NS", childServers[0]+".", childServers[1]+"."))
	return a.aws.AddZone(fakeaws.Zone{ID: "Z0DEV", Name: dev, NameServers: childServers})
}

func (a *account) zone(name string) *fakeaws.Zone {
	zones := a.aws.Zones(name)
	if len(zones) != 1 {
		a.t.Fatalf("there are %d zones named %s", len(zones), name)
	}
	return zones[0]
}

func hostOf(balancer string) string { return balancer + ".elb." + region + ".amazonaws.com" }

func (a *account) addLoadBalancer(name string, tags map[string]string) {
	a.aws.AddLoadBalancer(fakeaws.LoadBalancer{Name: name, DNSName: hostOf(name), AliasZoneID: "ZNLB", Region: region, Tags: tags})
	a.balancers.Store(hostOf(name)+".", true)
}

func (a *account) deleteLoadBalancer(name string) {
	a.aws.DeleteLoadBalancer(name)
	a.balancers.Delete(hostOf(name) + ".")
}

// startKops makes what kops and its dns-controller make for a cluster with a network load balancer.
func (a *account) startKops(zone *fakeaws.Zone, cluster, balancer string) {
	a.addLoadBalancer(balancer, map[string]string{"Name": "api." + cluster, "KubernetesCluster": cluster})
	for _, recordType := range []string{"A", "AAAA"} {
		alias := &fakeaws.Alias{ZoneID: "ZNLB", DNSName: hostOf(balancer) + "."}
		zone.Put(fakeaws.Set{Name: "api." + cluster, Type: recordType, AliasTarget: alias})
	}
	zone.Put(fakeaws.NewSet("api.internal."+cluster, 60, "A", "172.20.0.10"),
		fakeaws.NewSet("kops-controller.internal."+cluster, 60, "A", "172.20.0.10"))
}

var created = regexp.MustCompile(`created=\S+`)

// age makes a zone's clusters old.
func age(zone *fakeaws.Zone) {
	for _, set := range zone.Sets() {
		if strings.HasPrefix(set.Name, "_dnsctl.") {
			set.Records = slices.Clone(set.Records)
			for i, record := range set.Records {
				set.Records[i].Value = created.ReplaceAllString(record.Value, "created=2026-01-02T03:04:05Z")
			}
			zone.Put(set)
		}
	}
}

// sets returns what a zone's servers have. An alias has addresses only while its load balancer exists.
func (a *account) sets(zone string) (sets []fakeaws.Set) {
	const address = "198.51.100.200"
	if zone == "amazonaws.com" {
		sets = append(sets, fakeaws.NewSet(zone+".", 60, "SOA", "ns-60.awsdns-01.net. hostmaster.amazon.com. 1 1 1 1 60"),
			fakeaws.NewSet(zone+".", 60, "NS", "ns-60.awsdns-01.net."))
		for host := range a.balancers.Range {
			sets = append(sets, fakeaws.NewSet(fmt.Sprint(host), 60, "A", address))
		}
	}
	for _, hosted := range a.aws.Zones(zone) {
		for _, set := range hosted.Sets() {
			if alias := set.AliasTarget; alias != nil && set.Type == "A" {
				if _, exists := a.balancers.Load(dns.Fqdn(strings.TrimPrefix(alias.DNSName, "dualstack."))); exists {
					set = fakeaws.NewSet(set.Name, 60, "A", address)
				}
			}
			set.Name = strings.Replace(dns.Fqdn(set.Name), `\052`, "*", 1)
			sets = append(sets, set)
		}
	}
	return sets
}

// answer is a zone's server's. It knows referrals and wildcards, and leaves a CNAME for the asker to follow.
func (a *account) answer(zone string, query *dns.Msg) *dns.Msg {
	reply, sets, top := new(dns.Msg).SetReply(query), a.sets(zone), zone+"."
	asked := query.Question[0]
	name := strings.ToLower(asked.Name)
	if len(sets) == 0 || !dns.IsSubDomain(top, name) {
		return reply.SetRcode(query, dns.RcodeRefused)
	}
	for _, set := range sets {
		isAskedOfParent := set.Name == name && asked.Qtype == dns.TypeDS
		if set.Type == "NS" && set.Name != top && dns.IsSubDomain(set.Name, name) && !isAskedOfParent {
			reply.Ns = records(sets, set.Name, "NS", set.Name)
			return reply
		}
	}
	exists := func(name string) bool {
		return slices.ContainsFunc(sets, func(set fakeaws.Set) bool { return dns.IsSubDomain(name, set.Name) })
	}
	source := name
	for above := name; !exists(above); source = "*." + above {
		_, above, _ = strings.Cut(above, ".")
	}
	reply.Authoritative = true
	if reply.Answer = records(sets, source, "CNAME", asked.Name); reply.Answer == nil {
		reply.Answer = records(sets, source, dns.TypeToString[asked.Qtype], asked.Name)
	}
	if reply.Answer == nil {
		reply.Ns = records(sets, top, "SOA", top)
	}
	if !exists(source) {
		reply.Rcode = dns.RcodeNameError
	}
	return reply
}

// resolve is the answer of a resolver that has no cache, and that knows no names but those of the account and of AWS.
func (a *account) resolve(query *dns.Msg) *dns.Msg {
	reply := a.answer("example.com", query)
	if reply.Rcode == dns.RcodeRefused {
		reply = a.answer("amazonaws.com", query)
	} else if !reply.Authoritative {
		reply = a.answer(dev, query)
	}
	if reply.Rcode == dns.RcodeRefused {
		reply.Rcode = dns.RcodeNameError
	}
	reply.Authoritative, reply.RecursionAvailable = false, true
	return reply
}

// records returns the set of a name and type, as the records of owner.
func records(sets []fakeaws.Set, name, recordType, owner string) (found []dns.RR) {
	for _, set := range sets {
		if set.Name != name || set.Type != recordType {
			continue
		}
		for _, record := range set.Records {
			rr, err := dns.NewRR(fmt.Sprint(owner, " ", *set.TTL, " ", set.Type, " ", record.Value))
			if err != nil {
				panic(err)
			}
			found = append(found, rr)
		}
	}
	return found
}
