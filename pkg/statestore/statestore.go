// Package statestore reads the clusters of a kops state store on S3, Cloud Storage or disk, for cluster.Input.
//
// It writes nothing, and neither lists nor fetches a cluster's pki/ and secrets/. It returns all
// that it was asked for or an error, so a cluster that it leaves out is not in the store.
package statestore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/inputlimit"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/retry"
	"github.com/dnsctl/dnsctl/pkg/cluster"
)

// URLVariable is the environment variable in which kops's users keep their store's URL. Read does not look at it.
const URLVariable = "KOPS_STATE_STORE"

// What is read in a cluster's directory.
const (
	configFile    = "config"
	completedFile = "cluster-completed.spec"
	groupsDir     = "instancegroup"
)

const clustersAtOnce = 16

// onChange covers a kops that writes a cluster between its listing and its fetch.
var onChange = retry.Policy{Tries: 3, FirstPause: 100 * time.Millisecond, LongestPause: time.Second}

// ErrEmpty is wrapped in the error for a store with no cluster, which can't be told from a wrong URL.
var ErrEmpty = errors.New("no cluster is there")

var errNotAsListed = errors.New("it is not the file that was listed; it keeps changing, or a proxy is in the way")

// Options narrow a read.
type Options struct {
	// Cluster is the only one that the caller needs. If the store has a directory of that name with a
	// cluster in it, no other is read. Leave it empty where the other clusters count, as when changing DNS.
	Cluster string
	// PassedOver, if not nil, is told the URL of each directory that has no config, and whether it has other
	// files that kops keeps of a cluster. It is called from several goroutines.
	PassedOver func(url string, hasClusterFiles bool)
}

// Read returns the clusters at s3://BUCKET[/PREFIX], gs://BUCKET[/PREFIX] or file://DIR, in the order of their names.
//
// S3 takes the standard AWS configuration, or as in kops S3_ENDPOINT with S3_ACCESS_KEY_ID, S3_SECRET_ACCESS_KEY
// and S3_REGION. Cloud Storage takes Google's default credentials, and STORAGE_EMULATOR_HOST.
func Read(ctx context.Context, url string, opts Options) ([]cluster.Stored, error) {
	at, err := parseLocation(url)
	if err != nil {
		return nil, err
	}
	files, err := at.open(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", at.url(""), err)
	}
	r := &reader{at: at, files: files, passedOver: opts.PassedOver}
	if name, err := dnsname.Parse(opts.Cluster); err == nil && mayBeCluster(name) {
		found, err := r.readClusters(ctx, []string{name})
		if len(found) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
			return found, err
		}
	}
	return r.readAll(ctx)
}

// backend is where a store's files are. Paths start at the store, and a directory's is empty or ends in a slash.
type backend interface {
	// list returns all that is directly in a directory. One that does not exist is empty in a bucket, and fs.ErrNotExist on disk.
	list(ctx context.Context, dir string) (listing, error)
	// fetch need not read more than a byte past the size. For a file that is gone it returns errNotAsListed.
	fetch(ctx context.Context, path string, size int64) ([]byte, error)
}

type reader struct {
	at         location
	files      backend
	passedOver func(url string, hasClusterFiles bool)
	// bytes and clusters count towards the limits.
	bytes, clusters atomic.Int64
}

func (r *reader) readAll(ctx context.Context) ([]cluster.Stored, error) {
	top, err := r.list(ctx, "")
	if err != nil {
		return nil, err
	}
	found, err := r.readClusters(ctx, lists.SortedSet(lists.Filter(top.dirs, mayBeCluster)))
	if err != nil || len(found) > 0 {
		return found, err
	}
	advice := "a store has a file NAME/config for each cluster, so check the URL"
	if top.file(configFile) != nil {
		advice = "this looks like one cluster's directory, and the store is the one above it"
	}
	return nil, fmt.Errorf("%s: %w; %s", r.at.url(""), ErrEmpty, advice)
}

// mayBeCluster keeps the keys unread even if the URL is a cluster's own directory.
func mayBeCluster(dir string) bool { return !isHidden(dir) && !isPrivate(dir) && dir != "lost+found" }

func isPrivate(dir string) bool { return dir == "pki" || dir == "secrets" }

func isHidden(name string) bool { return strings.HasPrefix(name, ".") }

// readClusters stops at the first failure, since a part of a store is of no use.
func (r *reader) readClusters(ctx context.Context, dirs []string) ([]cluster.Stored, error) {
	results := make([]*cluster.Stored, len(dirs))
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(clustersAtOnce)
	for i, dir := range dirs {
		workers.Go(func() (err error) {
			results[i], err = r.readSteadyCluster(ctx, dir)
			if results[i] != nil && r.clusters.Add(1) > inputlimit.Clusters {
				return fmt.Errorf("%s: %w", r.at.url(""), inputlimit.ErrClusters)
			}
			return err
		})
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	var found []cluster.Stored
	for _, result := range results {
		if result != nil {
			found = append(found, *result)
		}
	}
	return found, nil
}

// readSteadyCluster starts again from the listing if a file has changed. It returns nil for a directory that is no cluster.
func (r *reader) readSteadyCluster(ctx context.Context, name string) (stored *cluster.Stored, err error) {
	err = onChange.Do(ctx, func() (bool, error) {
		stored, err = r.readCluster(ctx, name)
		return errors.Is(err, errNotAsListed), err
	})
	return stored, err
}

func (r *reader) readCluster(ctx context.Context, name string) (*cluster.Stored, error) {
	wanted, err := r.listCluster(ctx, name)
	if err != nil || len(wanted) == 0 {
		return nil, err
	}
	files, err := r.fetchAll(ctx, name+"/", wanted)
	if err != nil {
		return nil, err
	}
	stored := &cluster.Stored{Name: name}
	for i, file := range files {
		switch wanted[i].name {
		case configFile:
			stored.Config = file
		case completedFile:
			stored.Completed = &file
		default:
			stored.InstanceGroups = append(stored.InstanceGroups, file)
		}
	}
	return stored, nil
}

// listCluster returns the files to fetch. Only a sound listing says that there is no config: a 404 may be anyone's.
func (r *reader) listCluster(ctx context.Context, name string) ([]entry, error) {
	own, err := r.list(ctx, name+"/")
	switch {
	case err != nil:
		return nil, err
	// A bucket may hold other things, such as app/config/. A cluster's name has a dot.
	case own.file(configFile) == nil && slices.Contains(own.dirs, configFile) && strings.Contains(name, "."):
		return nil, fmt.Errorf("%s: expected a file, found a directory", r.at.url(name+"/"+configFile))
	case own.file(configFile) == nil:
		if r.passedOver != nil {
			r.passedOver(r.at.url(name+"/"), own.file(completedFile) != nil || slices.Contains(own.dirs, groupsDir))
		}
		return nil, nil
	}
	wanted := lists.Filter(own.files, func(file entry) bool { return file.name == configFile || file.name == completedFile })
	if !slices.Contains(own.dirs, groupsDir) {
		return wanted, nil
	}
	groups, err := r.list(ctx, name+"/"+groupsDir+"/")
	for _, group := range groups.files {
		if !isHidden(group.name) {
			wanted = append(wanted, entry{groupsDir + "/" + group.name, group.size})
		}
	}
	return wanted, err
}

func (r *reader) list(ctx context.Context, dir string) (listing, error) {
	if err := ctx.Err(); err != nil {
		return listing{}, err
	}
	found, err := r.files.list(ctx, dir)
	if err != nil {
		return listing{}, fmt.Errorf("%s: %w", r.at.url(dir), err)
	}
	return found, nil
}

// fetchAll counts the listed sizes first, so that too much is refused before it is fetched.
func (r *reader) fetchAll(ctx context.Context, dir string, wanted []entry) ([]cluster.File, error) {
	var size int64
	for _, file := range wanted {
		size += min(file.size, inputlimit.Bytes+1)
	}
	if r.bytes.Add(size) > inputlimit.Bytes {
		return nil, fmt.Errorf("%s: %w", r.at.url(dir), inputlimit.ErrBytes)
	}
	var files []cluster.File
	for _, file := range wanted {
		url := r.at.url(dir + file.name)
		content, err := r.files.fetch(ctx, dir+file.name, file.size)
		// YAML that is cut off is often still valid, so only its size shows it.
		if err == nil && int64(len(content)) != file.size {
			err = errNotAsListed
		}
		if err != nil {
			r.bytes.Add(-size)
			return nil, fmt.Errorf("%s: %w", url, err)
		}
		files = append(files, cluster.File{Name: url, Content: content})
	}
	return files, nil
}
