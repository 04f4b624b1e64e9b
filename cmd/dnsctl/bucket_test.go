package main

import (
	"io/fs"
	"os"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/dnsctl/dnsctl/internal/testing/fakeaws"
	"github.com/dnsctl/dnsctl/internal/testing/fakegcp"
)

// bucket NAME DIR copies a directory's files into a bucket of that name, on both fake clouds.
func bucketCommand(ts *testscript.TestScript, _ bool, args []string) {
	dir := os.DirFS(ts.MkAbs(args[1]))
	ts.Check(fs.WalkDir(dir, ".", func(key string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(dir, key)
		ts.Value("aws").(*fakeaws.Server).Buckets.Put(args[0], key, content)
		ts.Value("gcp").(*fakegcp.Server).Buckets.Put(args[0], key, content)
		return err
	}))
}
