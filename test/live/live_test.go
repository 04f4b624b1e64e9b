package main

import (
	"bytes"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/dnsctl/dnsctl/internal/testing/fakeaws"
	"github.com/dnsctl/dnsctl/test/harness"
)

func onEachCloud(t *testing.T, test func(*testing.T, store)) {
	t.Parallel()
	for name, open := range clouds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, open(t))
		})
	}
}

// background starts the command. At each write, decide gets the process and the write's number.
func background(cli harness.CLI, s store, decide func(live *harness.Process, write int64) fault) *harness.Process {
	var live *harness.Process
	var writes atomic.Int64
	started := make(chan struct{})
	s.onWrite(func() fault {
		<-started
		return decide(live, writes.Add(1))
	})
	live = cli.Background(s.url, zoneName)
	close(started)
	return live
}

func TestAllHoldsOnTheFakes(t *testing.T) {
	onEachCloud(t, func(t *testing.T, s store) {
		before := s.content()
		label := regexp.MustCompile(`dnsctl-live-\w{12}\.` + zoneName)
		live := background(s.command(t), s, func(live *harness.Process, _ int64) fault {
			// Before each write, the label has been announced and all that differs is under it.
			live.Says("also after a failure or Ctrl-C")
			var others string
			for line := range strings.Lines(s.content()) {
				if !strings.Contains(line, "."+label.FindString(live.Output())) {
					others += line
				}
			}
			if others != before {
				t.Errorf("outside the label the zone holds\n%s\nwant\n%s", others, before)
			}
			return none
		})
		live.Exits(exitHeld)
		requireAllHeld(t, live.Output())
	})
}

func TestAllHoldsOnZoneFiles(t *testing.T) {
	t.Parallel()
	s := zoneFiles(t)
	requireAllHeld(t, s.command(t).Exits(exitHeld, s.url, "Acme-Shop.example.").Stdout)
}

func TestZonesOfOneNameNeedAnID(t *testing.T) {
	t.Parallel()
	aws, s := startRoute53(t)
	aws.AddZone(fakeaws.Zone{ID: "ZPRIVATE", Name: zoneName, Account: account, VPCs: []fakeaws.VPC{{ID: "vpc-1", Region: "eu-west-1"}}})
	cli := s.command(t)
	if refusal := cli.Exits(exitUnknown, s.url, zoneName).Stderr; !strings.Contains(refusal, zoneID+", ZPRIVATE") {
		t.Errorf("the refusal lacks the ids: %s", refusal)
	}
	output := cli.Exits(exitHeld, s.url, "ZPRIVATE").Stdout
	requireAllHeld(t, output)
	requireReport(t, output, "in a private zone", "^held +Scanner reads", "^held +Waiter", "^held +Browser")
}

func TestAZoneThatIsMissingIsNotCreated(t *testing.T) {
	t.Parallel()
	for _, s := range []store{route53(t), cloudDNS(t), zoneFiles(t)} {
		result := s.command(t).Exits(exitUnknown, s.url, "new."+zoneName)
		if !strings.Contains(result.Stderr, "there is no zone new.") || result.Stdout != "" {
			t.Errorf("%s: %+v", s.url, result)
		}
	}
}

func TestItCleansUpAfterFailures(t *testing.T) {
	onEachCloud(t, func(t *testing.T, s store) {
		var deniedInCleanUp atomic.Bool
		live := background(s.command(t), s, func(live *harness.Process, write int64) fault {
			if strings.Contains(live.Output(), "Cleaning up.") && !deniedInCleanUp.Swap(true) {
				return deny
			}
			// The third write is in one case, and the sixth in the next.
			return map[int64]fault{3: loseReply, 6: deny}[write]
		})
		live.Exits(exitUnknown)
		requireReport(t, live.Output(),
			"^unknown +every kind of set.*\n +Apply: no reply to the write",
			"^unknown +a read returns.*\n +\\S+ was denied$",
			"^held +a cluster's life",
			"^Clean-up: nothing is left now, but a write had no reply")
	})
}

func TestItCleansUpAfterASignal(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(signal.String(), func(t *testing.T) {
			onEachCloud(t, func(t *testing.T, s store) {
				live := background(s.command(t), s, func(live *harness.Process, write int64) fault {
					// The signal comes while a write is on its way, and again at each of the clean-up's.
					if write >= 5 {
						live.Signal(signal)
					}
					return none
				})
				live.Exits(exitUnknown)
				requireReport(t, live.Output(),
					"^held +the zone is found", "^ +the run was interrupted$",
					"^unknown +a cluster's life", "^Clean-up: nothing is left.$")
			})
		})
	}
}

// interrupter ends a run's context once the run has printed a text.
type interrupter struct {
	bytes.Buffer
	at        string
	interrupt func()
}

func (i *interrupter) Write(data []byte) (int, error) {
	if bytes.Contains(data, []byte(i.at)) {
		i.interrupt()
		i.interrupt = func() {}
	}
	return i.Buffer.Write(data)
}

// Zone files answer too fast for a signal from outside to be placed, so this run is in the test's process.
func TestItCleansZoneFilesUpAfterCtrlC(t *testing.T) {
	s := zoneFiles(t)
	before := s.content()
	ctx, stop := interruptible(t.Context())
	defer stop()
	out := &interrupter{at: "a cluster's life", interrupt: func() {
		if s.content() == before {
			t.Error("there is nothing to clean up")
		}
		if err := syscall.Kill(os.Getpid(), syscall.SIGINT); err != nil {
			t.Fatal(err)
		}
		<-ctx.Done()
	}}
	if code, err := run(ctx, []string{s.url, zoneName}, out); code != exitUnknown || err != nil || s.content() != before {
		t.Errorf("exit %d, %v; the store holds\n%s", code, err, s.content())
	}
	requireReport(t, out.String(), "^held +of racing writers", "^unknown +a cluster's life", "^Clean-up: nothing is left.$")
}

func TestWhatCannotBeDeletedIsNamed(t *testing.T) {
	onEachCloud(t, func(t *testing.T, s store) {
		live := background(s.uncheckedCommand(t), s, func(_ *harness.Process, write int64) fault {
			if write > 2 {
				return deny
			}
			return none
		})
		live.Exits(exitUnknown)
		requireReport(t, live.Output(), `^Clean-up: FAILED, with 2 sets left. \S+ was denied$`)
		if !regexp.MustCompile(`Delete by hand.*\n  a\.t2\.dnsctl-live-\S+ A\n  a\.t2\.\S+ AAAA\n`).MatchString(live.Output()) {
			t.Errorf("the sets are not named:\n%s", live.Output())
		}
	})
}
