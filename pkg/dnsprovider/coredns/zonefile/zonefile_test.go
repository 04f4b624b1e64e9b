package zonefile

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/providertest"
)

var addAPI = []dnsprovider.Change{
	{New: &dnsprovider.RecordSet{Name: "api.example.com", Type: "A", TTL: 60, Values: []string{"192.0.2.1"}}},
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, opts Options) *Provider {
	t.Helper()
	provider, err := New(opts)
	must(t, err)
	return provider
}

func create(t *testing.T) (*Provider, dnsprovider.Zone) {
	t.Helper()
	provider := open(t, Options{Dir: t.TempDir()})
	zone, err := provider.CreateZone(t.Context(), dnsprovider.NewZone{Name: "example.com"})
	must(t, err)
	return provider, zone
}

func TestConformance(t *testing.T) {
	providertest.Run(t, func(t *testing.T) providertest.Store {
		dir := t.TempDir()
		// A zone that dnsctl did not create, and so must not delete.
		zone := dnsprovider.Zone{ID: "db.example.com", Name: "example.com"}
		must(t, os.WriteFile(filepath.Join(dir, zone.ID), []byte("@ 60 SOA ns host 1 1 1 1 1\n@ 60 NS ns.example.net.\n"), 0o600))
		return providertest.Store{
			Provider: open(t, Options{Dir: dir}), Zone: zone,
			SameStore: open(t, Options{Dir: dir + "/.", Port: 5353}), OtherStore: open(t, Options{Dir: t.TempDir()}),
		}
	})
}

func TestAWriteKeepsLinkAndMode(t *testing.T) {
	provider, zone := create(t)
	link, target := provider.path(zone.ID), filepath.Join(t.TempDir(), "real")
	must(t, errors.Join(os.Rename(link, target), os.Symlink(target, link), os.Chmod(target, 0o640)))
	_, err := provider.Apply(t.Context(), zone, addAPI)
	must(t, err)

	content, err := readOrEmpty(target)
	must(t, err)
	info, err := os.Stat(target)
	must(t, err)
	if !strings.Contains(content, "192.0.2.1") || info.Mode() != 0o640 {
		t.Errorf("the target has mode %v and holds %q", info.Mode(), content)
	}
}

func TestAnEditorsSaveIsNotOverwritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte("saved meanwhile"), 0o600))
	err := replace(path, "as it was read", "ours")
	entries, _ := os.ReadDir(filepath.Dir(path))
	if content, _ := readOrEmpty(path); !errors.Is(err, dnsprovider.ErrConflict) || content != "saved meanwhile" || len(entries) != 1 {
		t.Errorf("got %v, leaving %q among %v", err, content, entries)
	}
}

func TestWaitingForTheLockCanBeCancelled(t *testing.T) {
	provider, zone := create(t)
	must(t, provider.locked(t.Context(), nil, func() error {
		ctx, cancel := context.WithTimeout(t.Context(), lockPoll)
		defer cancel()
		if _, err := provider.Apply(ctx, zone, addAPI); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("Apply under another's lock = %v", err)
		}
		return nil
	}))
}

func TestAnInterruptedCreationIsFinished(t *testing.T) {
	provider, zone := create(t)
	before, err := readOrEmpty(provider.path(corefileName))
	must(t, errors.Join(err, os.Remove(provider.path(zone.ID))))
	again, err := provider.CreateZone(t.Context(), dnsprovider.NewZone{Name: zone.Name})
	if after, _ := readOrEmpty(provider.path(corefileName)); err != nil || again.ID != zone.ID || after != before {
		t.Errorf("got %v, %v, with the Corefile %q", again, err, after)
	}
}

func TestOptionsCannotReachOutsideTheBlock(t *testing.T) {
	for _, plugin := range []string{"log }", "log\n}", "# x", `log "`, "file other", "forward . {$HOME}"} {
		if _, err := New(Options{Dir: ".", Plugins: []string{plugin}}); err == nil {
			t.Errorf("the plugin %q was accepted", plugin)
		}
	}
}

func TestWhatAnEditWouldBreakIsReadOnly(t *testing.T) {
	insert := func(line string) func(string) error {
		return func(path string) error {
			content, err := readOrEmpty(path)
			content = strings.Replace(content, "; dnsctl:end", line+"\n; dnsctl:end", 1)
			return errors.Join(err, os.WriteFile(path, []byte(content), 0o600))
		}
	}
	for want, prepare := range map[string]func(path string) error{
		"rfc2136://": func(path string) error { return os.WriteFile(path+".jnl", nil, 0o600) },
		"hard link":  func(path string) error { return os.Link(path, filepath.Join(t.TempDir(), "other")) },
		"$GENERATE":  insert("$generate 1-2 h$ A 192.0.2.$"),
		"$INCLUDE":   insert("$INCLUDE " + lockName),
	} {
		provider, zone := create(t)
		_, err := provider.Apply(t.Context(), zone, addAPI)
		must(t, errors.Join(err, prepare(provider.path(zone.ID))))
		zones, err := provider.Zones(t.Context(), dnsprovider.ZoneQuery{ID: zone.ID})
		must(t, err)
		_, err = provider.Apply(t.Context(), zone, []dnsprovider.Change{{Old: addAPI[0].New}})
		if !strings.Contains(zones[0].ReadOnly, want) || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: the zone is read-only for %q, and a write gives %v", want, zones[0].ReadOnly, err)
		}
	}
}

func TestBINDsOtherFilesAreNoZones(t *testing.T) {
	dir := t.TempDir()
	for _, suffix := range []string{"", ".jnl", ".jbk", ".signed", ".signed.jnl"} {
		must(t, os.WriteFile(filepath.Join(dir, "db.example.com"+suffix), nil, 0o600))
	}
	if zones, err := open(t, Options{Dir: dir}).Zones(t.Context(), dnsprovider.ZoneQuery{}); err != nil || len(zones) != 1 {
		t.Errorf("got %+v, %v", zones, err)
	}
}

func TestAFileThatTwoDirectoriesLinkToHasOneLock(t *testing.T) {
	home, zone := create(t)
	var linked []*Provider
	for range 2 {
		dir := t.TempDir()
		must(t, os.Symlink(home.path(zone.ID), filepath.Join(dir, zone.ID)))
		linked = append(linked, open(t, Options{Dir: dir}))
	}
	must(t, linked[0].locked(t.Context(), []string{zone.ID}, func() error {
		ctx, cancel := context.WithTimeout(t.Context(), lockPoll)
		defer cancel()
		if _, err := linked[1].Apply(ctx, zone, addAPI); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("Apply under the other directory's lock = %v", err)
		}
		return nil
	}))
}

func TestWhatAKilledRunLeftIsRemoved(t *testing.T) {
	provider, zone := create(t)
	must(t, os.WriteFile(provider.path(pendingName), []byte("half"), 0o400))
	_, err := provider.Apply(t.Context(), zone, addAPI)
	must(t, err)
	if _, err := os.Stat(provider.path(pendingName)); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("it is still there: %v", err)
	}
}

func TestAReadGivesUpWithItsContext(t *testing.T) {
	provider, zone := create(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, getErr := provider.Get(ctx, zone, []string{zone.Name})
	_, belowErr := provider.Below(ctx, zone, zone.Name, 1)
	_, reviewErr := provider.ReviewServing(ctx, dnsprovider.ServingQuery{Zone: zone})
	for _, err := range []error{getErr, belowErr, reviewErr} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
}

// A file whose names are all relative is parsed once more, and then looked for in the Corefile.
func TestAWriteGivesUpWhileItLooksForAZoneThatSharesItsFile(t *testing.T) {
	provider, zone := open(t, Options{Dir: t.TempDir()}), dnsprovider.Zone{ID: "example.com.zone", Name: "example.com"}
	must(t, os.WriteFile(provider.path(zone.ID), []byte("@ 60 SOA ns host 1 1 1 1 1\n@ 60 NS ns\n"), 0o600))
	provider.last.Lock()
	defer provider.last.Unlock()
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	done := make(chan error, 1)
	go func() {
		_, err := provider.Apply(ctx, zone, addAPI)
		done <- err
	}()
	select {
	case err := <-done:
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	case <-time.After(10 * time.Second):
		t.Error("the write outlasted its context")
	}
}
