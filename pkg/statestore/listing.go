package statestore

import (
	"errors"
	"fmt"
	"strings"

	"github.com/dnsctl/dnsctl/internal/inputlimit"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// maxListed leaves room for what else a bucket holds beside the most clusters.
const maxListed = 10 * inputlimit.Clusters

var (
	errBadListing  = errors.New("the listing is incomplete, or not the one that was asked for; a proxy may be in the way")
	errLongListing = fmt.Errorf("it has more than %d entries, which is no part of a state store", maxListed)
)

// listing is what is directly in one directory.
type listing struct {
	dirs  []string
	files []entry
}

type entry struct {
	name string
	size int64
}

func (l listing) file(name string) *entry {
	return lists.Find(l.files, func(file entry) bool { return file.name == name })
}

// page is one reply of a bucket's listing with the delimiter /. Its names are whole keys.
type page struct {
	listing
	// next is empty on the last page.
	next string
}

// listPages joins the pages under a prefix.
func listPages(prefix string, get func(token string) (page, error)) (listing, error) {
	var all listing
	asked := map[string]bool{}
	for token := ""; !asked[token]; {
		asked[token] = true
		got, err := get(token)
		if err == nil {
			err = all.add(prefix, got)
		}
		switch {
		case err != nil:
			return listing{}, err
		case len(all.dirs)+len(all.files) > maxListed || len(asked) > maxListed:
			return listing{}, errLongListing
		case got.next == "":
			return all, nil
		}
		token = got.next
	}
	// The pages go round in a circle.
	return listing{}, errBadListing
}

// add refuses a key that is not directly under the prefix, as from a server that ignores the delimiter.
func (l *listing) add(prefix string, got page) error {
	for _, key := range got.dirs {
		rest, isUnder := strings.CutPrefix(key, prefix)
		name, isDir := strings.CutSuffix(rest, "/")
		if !isUnder || !isDir || strings.Contains(name, "/") {
			return errBadListing
		}
		if name != "" {
			l.dirs = append(l.dirs, name)
		}
	}
	for _, file := range got.files {
		name, isUnder := strings.CutPrefix(file.name, prefix)
		if !isUnder || strings.Contains(name, "/") || file.size < 0 {
			return errBadListing
		}
		// A console marks a folder with an object that has the folder's own key.
		if name != "" {
			l.files = append(l.files, entry{name, file.size})
		}
	}
	return nil
}
