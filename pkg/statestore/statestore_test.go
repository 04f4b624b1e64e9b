package statestore_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dnsctl/dnsctl/internal/testing/fakeaws"
	"github.com/dnsctl/dnsctl/internal/testing/fakegcp"
	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/statestore"
)

// stores has the same files in both fake clouds and on disk.
type stores struct {
	t   *testing.T
	aws *fakeaws.Server
	gcp *fakegcp.Server
	dir string
}

// The files' contents are their keys, which shows where each came from.
var wholeStore = []string{
	"prod/a.example.com/config", "prod/a.example.com/cluster-completed.spec",
	"prod/a.example.com/instancegroup/bastions", "prod/a.example.com/instancegroup/nodes", "prod/a.example.com/instancegroup/x y+z",
	"prod/b.example.com/config", "prod/c.example.com/config",
}

func newStores(t *testing.T) stores {
	s := stores{t, fakeaws.Start(), fakegcp.Start(), t.TempDir()}
	t.Cleanup(func() {
		s.aws.Close()
		s.gcp.Close()
		if err := errors.Join(s.aws.Buckets.Check(), s.gcp.Buckets.Check()); err != nil {
			t.Error(err)
		}
	})
	testenv.Setenv(t, s.aws.URL)
	t.Setenv("STORAGE_EMULATOR_HOST", strings.TrimPrefix(s.gcp.URL, "http://"))
	s.aws.Buckets.SetPageSize(2)
	s.gcp.Buckets.SetPageSize(2)
	for _, key := range slices.Concat(wholeStore, []string{
		"prod/README", "prod/a.example.com/pki/config", "prod/a.example.com/pki/private/ca", "prod/a.example.com/secrets/config",
		"prod/a.example.com/instancegroup/.DS_Store", "prod/a.example.com/kops-version.txt", "prod/app/config/settings",
		"prod/dead.example.com/backups/etcd", "production/d.example.com/config",
	}) {
		s.put(key, key)
	}
	return s
}

func (s stores) put(key, content string) {
	s.aws.Buckets.Put("state", key, []byte(content))
	s.gcp.Buckets.Put("state", key, []byte(content))
	path := filepath.Join(s.dir, "state", key)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		s.t.Fatal(err)
	}
}

func (s stores) urls(path string) []string {
	return []string{"s3://" + path, "gs://" + path, "file://" + s.dir + "/" + path}
}

func contents(found []cluster.Stored) (all []string) {
	for _, stored := range found {
		all = append(all, string(stored.Config.Content))
		if stored.Completed != nil {
			all = append(all, string(stored.Completed.Content))
		}
		for _, group := range stored.InstanceGroups {
			all = append(all, string(group.Content))
		}
	}
	return all
}

func reads(t *testing.T, url, only string, want []string) {
	t.Helper()
	found, err := statestore.Read(t.Context(), url, statestore.Options{Cluster: only})
	if got := contents(found); err != nil || !slices.Equal(got, want) {
		t.Errorf("%s: got %q, %v; want %q", url, got, err, want)
	}
}

func fails(t *testing.T, url, want string) {
	t.Helper()
	found, err := statestore.Read(t.Context(), url, statestore.Options{})
	if found != nil || err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("%s: got %d clusters and %v, want an error with %q", url, len(found), err, want)
	}
}

func TestEveryKindOfStoreGivesTheSameFiles(t *testing.T) {
	s := newStores(t)
	for _, folder := range []string{"prod/", "prod//x", "prod/a.example.com/instancegroup/"} {
		s.aws.Buckets.Put("state", folder, nil)
		s.gcp.Buckets.Put("state", folder, nil)
	}
	for _, url := range slices.Concat(s.urls("state/prod"), s.urls("state//prod/")) {
		reads(t, url, "", wholeStore)
		reads(t, url, "B.example.com.", []string{"prod/b.example.com/config"})
		reads(t, url, "absent.example.com", wholeStore)
		reads(t, url, "../production/d.example.com", wholeStore)
	}
}

func TestAWrongPlaceIsNoEmptyStore(t *testing.T) {
	s := newStores(t)
	for path, wants := range map[string][3]string{
		"other/prod":                   {"NoSuchBucket", "bucket does not exist", "no such file"},
		"state/pro":                    {"no cluster is there", "no cluster is there", "no such file"},
		"state":                        {"no cluster is there", "no cluster is there", "no cluster is there"},
		"state/prod/README":            {"no cluster is there", "no cluster is there", "not a directory"},
		"state/prod/a.example.com":     {"the one above it", "the one above it", "the one above it"},
		"state/prod/a.example.com/pki": {"keeps its keys", "keeps its keys", "keeps its keys"},
	} {
		for i, url := range s.urls(path) {
			fails(t, url, wants[i])
		}
	}
	for _, url := range []string{
		"", "hunter2", "file://", "s3://", "https://u:hunter2@h", "s3://u:hunter2@state", "gs://state/?sig=hunter2",
	} {
		fails(t, url, "a state store's URL is")
	}
}

func TestAClusterThatCannotBeReadIsAnError(t *testing.T) {
	s := newStores(t)
	s.put("odd/a.example.com/config", "sound")
	s.put("odd/b.example.com/config/file", "")
	for _, url := range s.urls("state/odd") {
		fails(t, url, "b.example.com/config: expected a file")
	}
	for link, target := range map[string]string{
		"e.example.com": "nowhere", "dead.example.com/config": "nowhere", "b.example.com/instancegroup": "nowhere",
		"c.example.com/cluster-completed.spec": os.DevNull,
	} {
		path := filepath.Join(s.dir, "state/prod", link)
		if err := os.Symlink(target, path); err != nil {
			t.Fatal(err)
		}
		fails(t, s.urls("state/prod")[2], link)
		if err := os.Remove(path); err != nil {
			t.Fatal(err)
		}
	}
}

func TestTooMuchIsRefusedBeforeItIsFetched(t *testing.T) {
	s := newStores(t)
	s.put("large/a.example.com/config", strings.Repeat("#", 16<<20))
	s.put("large/a.example.com/instancegroup/nodes", strings.Repeat("#", 16<<20+1))
	for _, url := range s.urls("state/large") {
		fails(t, url, "limit of 32 MiB")
	}
	if fakeaws.Count(s.aws.TakeCalls(), "s3:GetObject") > 0 || slices.Contains(s.gcp.TakeCalls(), "storage.objects.get") {
		t.Error("a file was fetched")
	}
}

func TestTooManyClustersAreRefused(t *testing.T) {
	dir := t.TempDir()
	for i := range 10_001 {
		if err := os.Symlink("../one", filepath.Join(dir, fmt.Sprintf("c%d.example.com", i))); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.CopyFS(filepath.Join(dir, "../one"), os.DirFS("testdata/store/c1.example.com")); err != nil {
		t.Fatal(err)
	}
	fails(t, "file://"+dir, "limit of 10000 clusters")
}

func TestClustersAreReadSideBySide(t *testing.T) {
	s := newStores(t)
	var fetches atomic.Int32
	together := make(chan struct{})
	s.aws.Intercept(func(call fakeaws.Call) fakeaws.Fault {
		if call.Action != "s3:GetObject" {
			return fakeaws.None
		}
		if fetches.Add(1) == 3 {
			close(together)
		}
		select {
		case <-together:
			return fakeaws.None
		case <-time.After(20 * time.Second):
			return fakeaws.Deny
		}
	})
	reads(t, "s3://state/prod", "", wholeStore)
}

func TestAFileThatGrowsAfterItsListingIsReadAgain(t *testing.T) {
	s := newStores(t)
	const key, grown = "prod/b.example.com/config", "a text that is longer than the first one was"
	s.aws.Intercept(func(call fakeaws.Call) fakeaws.Fault {
		if call.Action == "s3:GetObject" {
			s.aws.Buckets.Put("state", key, []byte(grown))
		}
		return fakeaws.None
	})
	s.gcp.Intercept(func(id string) fakegcp.Fault {
		if id == "storage.objects.get" {
			s.gcp.Buckets.Put("state", key, []byte(grown))
		}
		return fakegcp.None
	})
	reads(t, "s3://state/prod", "b.example.com", []string{grown})
	reads(t, "gs://state/prod", "b.example.com", []string{grown})
}

func TestS3EndpointHasItsOwnCredentials(t *testing.T) {
	s := newStores(t)
	testenv.Setenv(t, testenv.Closed)
	t.Setenv("S3_ENDPOINT", strings.Replace(s.aws.URL, "//", "//user:hunter2@", 1))
	fails(t, "s3://state/prod", "S3_ENDPOINT must be")
	// Only path style reaches a host name.
	t.Setenv("S3_ENDPOINT", strings.Replace(s.aws.URL, "127.0.0.1", "localhost", 1))
	fails(t, "s3://state/prod", "needs S3_ACCESS_KEY_ID")
	t.Setenv("S3_ACCESS_KEY_ID", "minio")
	t.Setenv("S3_SECRET_ACCESS_KEY", "hunter2")
	fails(t, "s3://state/prod", "PermanentRedirect")
	if calls := s.aws.TakeCalls(); !slices.Equal(calls, []fakeaws.Call{{Action: "s3:ListBucket", Account: "minio", Region: "us-east-1"}}) {
		t.Errorf("the calls were %v", calls)
	}
	t.Setenv("S3_REGION", fakeaws.BucketRegion)
	reads(t, "s3://state/prod", "", wholeStore)
}
