// Package fakebucket holds the objects behind the fakes of S3 and Cloud Storage. It notes each request
// that a reader of a kops state store must never make.
package fakebucket

import (
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Buckets is safe for concurrent use. Its zero value has no bucket.
type Buckets struct {
	mu         sync.Mutex
	objects    map[string]map[string][]byte
	pageSize   int
	trespasses []string
}

// Put stores an object, and makes its bucket if need be.
func (b *Buckets) Put(bucket, key string, content []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.objects == nil {
		b.objects = map[string]map[string][]byte{}
	}
	if b.objects[bucket] == nil {
		b.objects[bucket] = map[string][]byte{}
	}
	b.objects[bucket][key] = content
}

// SetPageSize makes pages shorter than 1,000 entries, as both services may.
func (b *Buckets) SetPageSize(size int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pageSize = size
}

// Has reports whether a bucket exists.
func (b *Buckets) Has(bucket string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.objects[bucket] != nil
}

// Get returns an object.
func (b *Buckets) Get(bucket, key string) (content []byte, exists bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	content, exists = b.objects[bucket][key]
	return content, exists
}

// Object is an entry of a listing.
type Object struct {
	Key  string
	Size int
}

// Page is a part of a listing. Prefixes count towards its size, as objects do.
type Page struct {
	Objects  []Object
	Prefixes []string
	Next     string
}

// List returns the page after the token, with the delimiter /.
func (b *Buckets) List(bucket, prefix, token string) (page Page, err error) {
	after, err := hex.DecodeString(token)
	if err != nil {
		return page, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	isPrefix := map[string]bool{}
	for key := range b.objects[bucket] {
		if rest, isUnder := strings.CutPrefix(key, prefix); isUnder {
			first := strings.SplitAfter(rest, "/")[0]
			if name := prefix + first; name > string(after) {
				isPrefix[name] = strings.HasSuffix(first, "/")
			}
		}
	}
	names, size := slices.Sorted(maps.Keys(isPrefix)), 1000
	if b.pageSize > 0 {
		size = b.pageSize
	}
	if len(names) > size {
		names, page.Next = names[:size], hex.EncodeToString([]byte(names[size-1]))
	}
	for _, name := range names {
		if isPrefix[name] {
			page.Prefixes = append(page.Prefixes, name)
		} else {
			page.Objects = append(page.Objects, Object{name, len(b.objects[bucket][name])})
		}
	}
	return page, nil
}

// Watch notes a request that writes, names something in pki/ or secrets/, or lists without the delimiter and so
// would show what is there. It comes before any refusal, since to try is already wrong.
func (b *Buckets) Watch(method, path string, listsAtDepth bool) {
	isPrivate := strings.Contains("/"+path, "/pki/") || strings.Contains("/"+path, "/secrets/")
	if isPrivate || listsAtDepth || method != "GET" && method != "HEAD" {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.trespasses = append(b.trespasses, method+" "+path)
	}
}

// Check returns an error if Watch has noted anything. Every test with a bucket ends with it.
func (b *Buckets) Check() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.trespasses) > 0 {
		return fmt.Errorf("a state store was written to, or its keys were listed or fetched: %q", b.trespasses)
	}
	return nil
}
