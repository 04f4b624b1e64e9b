package test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/test/harness"
)

// Between its first look and its last, a wait gives a server that was silent only a moment.
func TestAWaitDoesNotEndWithoutHearingASlowServerThatHasComeBack(t *testing.T) {
	t.Parallel()
	const current, outdated, slowness = 60, 21, 700 * time.Millisecond
	n, dir := newTree(t), t.TempDir()
	n.move(harness.Server1)
	delete(n.Zones, harness.Server2)
	n.Zones[outdated][dev] = strings.Replace(n.provided, "192.0.2.10", "192.0.2.9", 1)
	flags, cli := n.Start(t, dir), n.cli(t, dir)
	writeSpec(t, dir, "target: 192.0.2.10", "")

	// The first server catches up just as the second comes back, with the old address.
	turned := make(chan struct{})
	serve := func(host, before, after int, delay time.Duration) {
		harness.ServeDNS(t, n.Addr(host), func(w dns.ResponseWriter, query *dns.Msg) {
			behind := before
			select {
			case <-turned:
				behind = after
				time.Sleep(delay)
			default:
			}
			if behind == 0 {
				return
			}
			if reply, err := dns.Exchange(query, n.Addr(behind)); err == nil {
				_ = w.WriteMsg(reply)
			}
		})
	}
	serve(harness.Server1, outdated, current, 0)
	serve(harness.Server2, 0, outdated, slowness)

	status := cli.Background(append([]string{"status", "-f", "c1.yaml", "--wait", "10s"}, flags...)...)
	status.Says("waiting: ")
	close(turned)
	status.Exits(3)
}

// This is the last step of moving a running cluster to a subzone.
func TestAWaitHasNothingToAskAboutRecordsThatWereBelowACut(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	flags, cli := n.Start(t, dir), n.cli(t, dir)
	parent := filepath.Join(dir, "provider", "example.com.zone")
	harness.WriteFile(t, parent, n.Expand(harness.ParentZone))
	cli.Exits(0, "apply", "c1."+dev, "--dns-zone=example.com", "--api-target=192.0.2.10", "--yes")
	harness.WriteFile(t, parent, harness.ReadFile(t, parent)+dev+". 300 NS ns1.dns.net.\n")

	result := cli.Exits(0, append([]string{"delete", "c1." + dev, "--dns-zone=example.com", "--yes", "--wait=5s"}, flags...)...)
	if !strings.Contains(result.Stdout, "2 deleted") {
		t.Errorf("got\n%s", result.Stdout)
	}
}

// In each case the servers that change are not those that speak for the rest in so short a wait.
func TestAWaitThatRunsOutSaysWhatARunWithoutOneDoes(t *testing.T) {
	t.Parallel()
	const current, unsigned, onlyAPI, onlyInternal = 60, 61, 62, 63
	for name, c := range map[string]struct{ before, after []int }{
		"a name that was live is lost": {
			[]int{current, current, current, current, current, current, current, onlyAPI},
			[]int{current, current, current, onlyInternal, current, current, current, onlyAPI},
		},
		"too many unsigned copies become few enough": {
			[]int{unsigned, unsigned, unsigned, unsigned, unsigned, current, current, current},
			[]int{unsigned, unsigned, current, current, current, current, current, current},
		},
	} {
		n := newWideTree(t, liveNames, true)
		api, internal, _ := strings.Cut(liveNames, "\n")
		n.Zones[current], n.Zones[unsigned] = n.version(currentSerial, liveNames), map[string]string{"example.com": n.provided}
		n.Zones[onlyAPI], n.Zones[onlyInternal] = n.version(currentSerial, api+"\n"), n.version(currentSerial, internal)
		far := n.startFar(t, 0)
		serve := func(versions []int) {
			for i, version := range versions {
				far.swap(n.hosts["example.com"][i:i+1], version)
			}
		}
		args := append([]string{"status", "c1." + dev}, far.flags...)
		serve(c.before)
		status := far.cli.Background(append(args, "--wait=3s")...)
		status.Says("waiting: ")
		serve(c.after)
		want := far.cli.Run(args...)
		status.Exits(want.Code)
		if !strings.Contains(status.Output(), want.Stdout) {
			t.Errorf("%s: the wait said\n%s\nand a run without one\n%s", name, status.Output(), want.Stdout)
		}
	}
}

// The serials are the same, as they always are at Route 53, so they do not tell which server to ask.
func TestAWaitDoesNotPassOverAServerThatLagsWithTheSameSerial(t *testing.T) {
	t.Parallel()
	n := newWideTree(t, liveNames, true)
	n.lag(currentSerial)
	far := n.startFar(t, 0)
	result := far.cli.Exits(3, append([]string{"status", "c1." + dev, "--wait=1s"}, far.flags...)...)
	mentions(t, result.Stdout, "propagating", fmt.Sprintf("%s.%d", n.Prefix, n.lastHost))
}

func TestAWaitIsNotHeldUpByOneServerThatHasNoSignatures(t *testing.T) {
	t.Parallel()
	n := newWideTree(t, liveNames, true)
	n.Zones[n.hosts["example.com"][0]] = map[string]string{"example.com": n.provided}
	far := n.startFar(t, 0)
	result := far.cli.Exits(0, append([]string{"status", "c1." + dev, "--wait=5s"}, far.flags...)...)
	if strings.Contains(result.Stderr, "waiting") {
		t.Errorf("got\n%s", result.Stderr)
	}
}

// The first look asks for the keys at one server of each kind, and the sound one is then not in the root's referral.
func TestAWaitIsNotHeldUpByOneServerOfTheTLDThatHasNoSignatures(t *testing.T) {
	t.Parallel()
	n := newWideTree(t, liveNames, true)
	com := n.hosts["com"]
	_, referral, _ := strings.Cut(n.nsSets["com"], "\n")
	n.put(".", n.signed(harness.NewKey("."), n.nsSets["."]+n.addresses["."]+referral+n.comKey.DS()+n.nsSets["net"])+
		n.addresses["com"]+n.addresses["net"])
	n.Zones[com[len(com)-1]] = map[string]string{"com": n.nsSets["com"] + n.addresses["com"] + n.nsSets["example.com"]}
	far := n.startFar(t, 0)
	result := far.cli.Exits(0, append([]string{"status", "c1." + dev, "--wait=5s"}, far.flags...)...)
	if strings.Contains(result.Stderr, "waiting") {
		t.Errorf("got\n%s", result.Stderr)
	}
}

func TestAStoppedWaitSaysThatItDidNotAskEveryServer(t *testing.T) {
	t.Parallel()
	const warning = "some servers were not asked"
	n := newWideTree(t, liveNames, true)
	n.lag(currentSerial - 1)
	far := n.startFar(t, 0)
	status := far.cli.Background(append([]string{"status", "c1." + dev, "--wait=5m"}, far.flags...)...)
	status.Says("waiting: ")
	status.Signal(os.Interrupt)
	status.Exits(1)
	mentions(t, status.Output(), warning, "which has the lowest serial, it does not exist", "give it time")

	result := far.cli.Exits(3, append([]string{"status", "c1." + dev, "--wait=1s"}, far.flags...)...)
	if strings.Contains(result.Stderr, warning) {
		t.Errorf("a wait that ran to its end said\n%s", result.Stderr)
	}
}

// The first look of a wait asks only the first of these servers.
func TestAWaitDoesNotPassOverTheLastServerOfAZoneOnTheWay(t *testing.T) {
	t.Parallel()
	for _, zone := range []string{".", "com"} {
		n := newCloudTree(t)
		n.texts[dev] += "api.c1 A 192.0.2.10\n"
		n.load()
		last := slices.Max(n.hosts[zone])
		n.Zones[last][zone] = fmt.Sprintf("@ NS s%d\ns%[1]d A #.%[1]d\n", last)
		far := n.startFar(t, 0)
		result := far.cli.Exits(3, append([]string{"status", "-f", "c1.yaml", "--wait=2s"}, far.flags...)...)
		mentions(t, result.Stdout, fmt.Sprintf("%s.%d", n.Prefix, last))
	}
}

func TestAWaitSeesTheZoneThatNamesTheServersCatchUp(t *testing.T) {
	t.Parallel()
	n := newWideTree(t, liveNames, true)
	n.lagAtHosting()
	hosting := n.hosts["dns.net"]
	far := n.startFar(t, 0)
	args := []string{"validate", "-f", "c1.yaml", "--provider=coredns+file://zones", "--wait=5m", "--timeout=25s"}
	validate := far.cli.Background(append(args, far.flags...)...)
	validate.Says("servers disagree about the address of")
	far.swap(hosting, hosting[0])
	validate.Exits(0)
}

func TestAWaitThatIsStoppedBeforeItHasAskedEveryServerDoesNotPass(t *testing.T) {
	t.Parallel()
	n := newCloudTree(t)
	n.texts[dev] += "api.c1 A 192.0.2.10\n"
	n.load()
	last := slices.Max(n.hosts["com"])
	delete(n.Zones, last)
	far := n.startFar(t, 0)
	asked := make(chan struct{})
	tell := sync.OnceFunc(func() { close(asked) })
	harness.ServeDNS(t, fmt.Sprintf("%s.%d:%d", n.Prefix, last, far.port), func(dns.ResponseWriter, *dns.Msg) { tell() })

	status := far.cli.Background(append([]string{"status", "-f", "c1.yaml", "--wait=5m"}, far.flags...)...)
	<-asked
	status.Signal(os.Interrupt)
	status.Exits(1)
}

func TestARunThatIsStoppedDoesNotPassEvenIfDNSIsIgnored(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	n.silence(harness.Server1, harness.Server2)
	flags := append(n.Start(t, dir), "validate", "c1."+dev, "--wait=5m", "--timeout=1s")
	for _, cli := range []harness.CLI{n.cli(t, dir), {T: t, Dir: dir}} {
		cli.Env = append(cli.Env, "DNS_IGNORE_NS_CHECK=1")
		cli.Exits(1, flags...)
	}
}

func TestAWaitSeesANameServerGetAnAddressThatWorks(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	healthy := n.Zones[harness.Hosting]["dns.net"]
	n.Zones[harness.Hosting]["dns.net"] = strings.NewReplacer("#.11", "#.31", "#.12", "#.31").Replace(healthy)
	flags, cli := n.Start(t, dir), n.cli(t, dir)
	writeSpec(t, dir, "target: 192.0.2.10", "")

	// The time-out ends the run before addresses that are taken for settled would be looked up again.
	status := cli.Background(append([]string{"status", "-f", "c1.yaml", "--wait=5m", "--timeout=25s"}, flags...)...)
	status.Says("waiting: ")
	mended := strings.Replace(n.Expand(healthy), " 1 1h ", " 2 1h ", 1)
	harness.WriteFile(t, filepath.Join(dir, harness.ZoneFile(harness.Hosting, "dns.net")), mended)
	status.Exits(0)
}

func TestAWaitIsNotHeldUpByOneServerThatFailsOnItsKeys(t *testing.T) {
	t.Parallel()
	// With no error, the reply still lacks authority.
	for _, rcode := range []int{dns.RcodeServerFailure, dns.RcodeSuccess} {
		waitPastARootThatGivesNoKeys(t, rcode)
	}
}

func waitPastARootThatGivesNoKeys(t *testing.T, rcode int) {
	t.Helper()
	const behind = 200
	n := newCloudTree(t)
	n.texts[dev] += "api.c1 A 192.0.2.10\n"
	n.load()
	// A root that gives no reply about its keys may be signed, for all that dnsctl knows.
	first := slices.Min(n.hosts["."])
	n.Zones[behind] = n.Zones[first]
	delete(n.Zones, first)
	far := n.startFar(t, 0)
	harness.ServeDNS(t, fmt.Sprintf("%s.%d:%d", n.Prefix, first, far.port), func(w dns.ResponseWriter, query *dns.Msg) {
		if query.Question[0].Qtype == dns.TypeDNSKEY {
			_ = w.WriteMsg(new(dns.Msg).SetRcode(query, rcode))
		} else if reply, err := dns.Exchange(query, n.Addr(behind)); err == nil {
			_ = w.WriteMsg(reply)
		}
	})
	result := far.cli.Exits(0, append([]string{"status", "-f", "c1.yaml", "--wait=5s"}, far.flags...)...)
	if strings.Contains(result.Stderr, "waiting") {
		t.Errorf("got\n%s", result.Stderr)
	}
}

// Each server of com denies the domain in its first reply, and delegates it from then on.
func TestADelegationThatArrivesDuringALookDoesNotMakeTheRegistryTheZone(t *testing.T) {
	t.Parallel()
	const undelegated = 60
	n := newWideTree(t, liveNames, true)
	n.Zones[undelegated] = n.versionOfTLD("")
	far := n.startFar(t, 0)
	for _, command := range []string{"validate", "validate --wait=1s", "status", "status --wait=1s"} {
		far.swapOnce(n.hosts["com"], undelegated)
		result := far.cli.Run(slices.Concat(strings.Fields(command), []string{"c1." + dev, "-v=2"}, far.flags)...)
		if strings.Contains(result.Stderr, fmt.Sprintf(" com SOA at %s.%d:", n.Prefix, n.hosts["com"][0])) {
			t.Errorf("%s checked com as the zone:\n%s", command, result.Stdout)
		}
	}
}

func TestAWaitDoesNotTakeTheRegistryForTheZoneOnOneServersWord(t *testing.T) {
	t.Parallel()
	n := newWideTree(t, liveNames, true)
	n.startFarWithOdd(t, n.hosts["com"][0], emptyReply).makesOneFullLook(t)
}

func TestServersThatAreLameAreNotCalledSilentBesideOneThatIs(t *testing.T) {
	t.Parallel()
	n := newWideTreeWith(t, 1, liveNames, true)
	n.makeLame()
	far := n.startFar(t, 0, n.lastHost)
	result := far.cli.Run(append([]string{"validate", "c1." + dev}, far.flags...)...)
	mentions(t, result.Stdout, "the servers of example.com that are not lame are silent")
}

func TestAServerThatLagsIsNotPassedOverForDroppingQuestionsAboutTheApex(t *testing.T) {
	t.Parallel()
	for name, drops := range map[string]func(dns.Question) bool{
		"the SOA": func(asked dns.Question) bool { return asked.Qtype == dns.TypeSOA },
		"all":     func(asked dns.Question) bool { return asked.Name == "example.com." },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := newWideTree(t, liveNames, true)
			n.lag(currentSerial - 1)
			far := n.startFarWithOdd(t, n.lastHost, func(query *dns.Msg) *dns.Msg {
				if drops(query.Question[0]) {
					return strayReply(query)
				}
				return nil
			})
			args := append([]string{"status", "-f", "c1.yaml", "--provider=coredns+file://zones"}, far.flags...)
			far.cli.Exits(3, args...)
			far.cli.Exits(3, append(args, "--wait=5s")...)
		})
	}
}

func TestStatusSaysThatOneServerRepliesToAnotherQuestion(t *testing.T) {
	t.Parallel()
	n := newWideTreeWith(t, 1, liveNames, true)
	far := n.startFarWithOdd(t, n.lastHost, toAnotherQuestion)
	result := far.cli.Exits(0, append([]string{"status", "-f", "c1.yaml"}, far.flags...)...)
	mentions(t, result.Stderr, "replies to another question")
}
