//go:build compat

package compat

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/dnsctl/dnsctl/internal/testing/fakeaws"
	"github.com/dnsctl/dnsctl/test/harness"
)

// jsonScenarios bring out every key that a release can print, the optional ones included.
var jsonScenarios = map[string]func(*recorder){
	"failures":       failures,
	"render":         render,
	"records":        recordChanges,
	"conflicts":      conflicts,
	"load balancers": loadBalancers,
	"zone steps":     zoneSteps,
	"saved plans":    savedPlans,
	"DNS checks":     dnsChecks,
	"Kubernetes":     inKubernetes,
	"kubelet":        kubelet,
}

// However early a command fails, its document has all of its top-level keys.
func failures(r *recorder) {
	takeSpecs := []string{"render", "plan", "precreate", "apply", "delete", "validate", "status", "kubelet flags", "kubelet check"}
	for _, command := range takeSpecs {
		r.run(1, command+" --no-such-flag")
		r.run(1, command+" -f no-such-file.yaml")
	}
	for _, command := range []string{"zones", "discover", "version", "no-such-command"} {
		r.run(1, command+" --no-such-flag")
	}
	r.run(1, "plan -f records.yaml --provider route53") // There is no zone.

	r.aws.AddZone(fakeaws.Zone{ID: "ZTOP", Name: topZone})
	r.run(1, "apply -f records.yaml --provider route53") // Nobody has said yes.
	r.aws.Intercept(func(call fakeaws.Call) fakeaws.Fault {
		if call.Action == "route53:ChangeResourceRecordSets" {
			return fakeaws.Deny
		}
		return fakeaws.None
	})
	r.run(1, "apply -f records.yaml --provider route53 --yes")
}

func render(r *recorder) {
	r.run(0, "version")
	r.run(0, "render -f records.yaml -f fleet.yaml --provider route53 --create-zone")
	r.run(0, "render -f kops.yaml -f no-dns.yaml")
	r.run(0, "render -f kops.yaml --api-managed=false --dns-zone ZTOP")
	r.run(0, "render -f kops-private.yaml -f kops-gce.yaml")
	r.run(0, "render -f alias.yaml -f private.yaml --provider route53")
}

func recordChanges(r *recorder) {
	r.aws.AddZone(fakeaws.Zone{ID: "ZTOP", Name: topZone})
	r.run(0, "zones --provider route53")
	r.run(0, "precreate -f records.yaml --provider route53 --dry-run")
	r.run(0, "precreate -f records.yaml --provider route53")
	r.run(2, "plan -f records.yaml --provider route53 --detailed-exitcode")
	r.run(0, "apply -f records.yaml --provider route53 --yes")
	r.run(0, "plan -f records.yaml --provider route53 --detailed-exitcode")
	r.run(0, "apply -f records-changed.yaml --provider route53 --yes")
	r.run(0, "delete -f records-changed.yaml --provider route53 --dry-run")
	r.run(0, "delete -f records-changed.yaml --provider route53 --yes")
	r.run(0, "delete -f records-changed.yaml --provider route53 --yes")
	r.run(0, "plan -f no-dns.yaml")
}

func conflicts(r *recorder) {
	zone := r.aws.AddZone(fakeaws.Zone{ID: "ZTOP", Name: topZone})
	zone.Put(fakeaws.NewSet("api.c1.example.com", 300, "A", "198.51.100.1"))
	r.run(0, "precreate -f records.yaml --provider route53")
	r.run(3, "apply -f records.yaml --provider route53 --yes")
	r.run(0, "apply -f records.yaml --provider route53 --yes --adopt")
	r.run(3, "plan -f records.yaml --provider route53 --owner someone-else")
	zone.Put(fakeaws.NewSet("etcd-0.c1.example.com", 300, "A", "198.51.100.2"))
	r.run(0, "delete -f records.yaml --provider route53 --yes")

	zone.Put(fakeaws.NewSet("api.c2.example.com", 60, "A", "198.51.100.3").Weighted("blue", 1))
	r.run(3, "plan c2.example.com --provider route53 --api-target 192.0.2.1 --adopt")
	zone.Put(fakeaws.NewSet("c3.example.com", 300, "NS", "ns.example.net."))
	r.run(3, "plan c3.example.com --provider route53 --api-target 192.0.2.1")
}

func loadBalancers(r *recorder) {
	r.aws.AddZone(fakeaws.Zone{ID: "ZTOP", Name: topZone})
	r.run(0, "precreate -f kops.yaml")
	r.run(3, "apply -f kops.yaml --yes")
	r.run(0, "plan -f kops.yaml --api-managed=false")
	addLoadBalancer(r.aws)
	r.run(0, "apply -f kops.yaml --yes")
	r.run(0, "delete -f kops.yaml --yes")
}

func zoneSteps(r *recorder) {
	const flags = " --provider route53 --create-zone --delegate"
	r.aws.AddZone(fakeaws.Zone{ID: "ZTOP", Name: topZone})
	r.run(0, "plan -f fleet.yaml"+flags)
	r.run(0, "apply -f fleet.yaml --yes"+flags)
	r.run(3, "delete blue.dev.example.com --delete-zone --yes --provider route53") // The other clusters keep the zone.
	r.run(0, "delete -f fleet.yaml --delete-zone --yes"+flags)

	r.run(3, "apply -f kops-private.yaml --create-zone --yes") // kops has not made the VPC yet.
	r.aws.AddVPC(fakeaws.VPC{ID: "vpc-1", Region: region})
	r.aws.AddVPC(fakeaws.VPC{ID: "vpc-2", Region: region})
	r.aws.AddZone(fakeaws.Zone{ID: "ZPRIVATE", Name: "corp.example.com", VPCs: []fakeaws.VPC{{ID: "vpc-1", Region: region}}})
	r.run(0, "apply -f private.yaml --provider route53 --yes")
}

func savedPlans(r *recorder) {
	zone := r.aws.AddZone(fakeaws.Zone{ID: "ZTOP", Name: topZone})
	r.aws.AddVPC(fakeaws.VPC{ID: "vpc-1", Region: region})
	r.aws.AddVPC(fakeaws.VPC{ID: "vpc-2", Region: region})
	r.run(0, "plan -f fleet.yaml -f private.yaml --provider route53 --create-zone --out plan.json")
	r.recordFile("plan.json")
	r.run(0, "apply --plan plan.json")

	r.run(0, "plan -f own-zone.yaml --provider coredns+file://zones --delegate=route53 --out plan.json")
	r.recordFile("plan.json")

	r.run(0, "plan -f records.yaml --provider route53 --out plan.json")
	zone.Put(fakeaws.NewSet("api.c1.example.com", 300, "A", "198.51.100.1"))
	r.run(3, "apply --plan plan.json")

	// A conflict, a pending load balancer, a cluster with no DNS, and one with no zone.
	r.run(1, "plan -f records.yaml -f kops.yaml -f no-dns.yaml -f no-zone.yaml --provider route53 --out plan.json")
	r.recordFile("plan.json")
}

// dnsChecks follows a cluster from nothing to live, on real servers below a root of their own.
func dnsChecks(r *recorder) {
	internet := harness.NewInternet(r, 60)
	internet.SingleParent()
	server, resolver := internet.Addr(harness.Server1), internet.Addr(53)
	dnsFlags := strings.Join(internet.Start(r, r.cli.Dir), " ") + " --resolver=" + resolver
	harness.StartResolver(r, resolver, server)

	address := fmt.Sprint(internet.Prefix, ".", harness.Server1)
	spec := filepath.Join(r.cli.Dir, "own-zone.yaml")
	harness.WriteFile(r, spec, strings.ReplaceAll(harness.ReadFile(r, spec), "192.0.2.53", address))
	flags := fmt.Sprintf(" -f own-zone.yaml --provider coredns+file://zones?port=%d&plugins=bind+%s %s", internet.Port, address, dnsFlags)

	r.run(0, "precreate"+flags)
	harness.CoreDNS(r, filepath.Join(r.cli.Dir, "zones"), server)
	r.run(3, "validate"+flags)
	r.run(0, "precreate --delegate=coredns+file://host4"+flags)
	r.run(0, "validate --wait 1m"+flags)
	r.run(3, "status"+flags)
	r.run(0, "apply --yes --wait 1m"+flags)
	r.run(0, "status"+flags)
	r.run(0, "status c1.dev.example.com "+dnsFlags)
	r.run(3, "status --api-target 192.0.2.99"+flags)
	r.run(1, "status --nameserver "+internet.Addr(harness.Server2)+flags) // Nothing listens there.

	// The server of example.com never hears of what is written to Route 53.
	r.aws.AddZone(fakeaws.Zone{ID: "ZTOP", Name: topZone})
	r.run(3, "precreate c2.example.com --provider route53 --wait 3s --nameserver "+internet.Addr(harness.Parent1)+" "+dnsFlags)
}

func inKubernetes(r *recorder) {
	namespace := installCoreDNS(r.T, r.kube, "")
	r.kube.Apply(r, "{apiVersion: v1, kind: Service, metadata: {name: kube-dns, namespace: "+namespace+"}, spec: {ports: [{port: 53}]}}")
	r.cli.Env = append(r.cli.Env, r.kube.Admin.Env()...)
	r.run(0, "discover --read-only --all --dns-namespace "+namespace)
	r.run(1, "discover --read-only --kubeconfig "+r.kube.NewUser(r).Kubeconfig) // This user may read nothing.
	r.run(0, "kubelet flags --discover --dns-namespace "+namespace)

	provider := " --provider coredns+k8s://" + namespace + "/coredns"
	r.run(0, "apply -f own-zone.yaml --yes"+provider)
	r.run(0, "delete -f own-zone.yaml --delete-zone --yes"+provider)
}

func kubelet(r *recorder) {
	r.run(0, "discover --resolv-conf resolv.conf --read-only")
	r.run(0, "kubelet flags -f kops.yaml -- --max-pods 110")
	r.run(0, "kubelet flags --node-config "+harness.Repo("examples/node-config.yaml"))
	r.run(3, "kubelet check -f kops.yaml -- --authorization-mode AlwaysAllow --cluster-dns=10.96.0.10")
	r.run(0, "kubelet check -- --authentication-token-webhook --authorization-mode=Webhook"+
		" --tls-min-version=VersionTLS13 --tls-cipher-suites=TLS_AES_128_GCM_SHA256")
}
