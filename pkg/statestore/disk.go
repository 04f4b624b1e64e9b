package statestore

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/dnsctl/dnsctl/internal/util/plainfile"
)

// disk is a store's directory, with a final slash.
type disk string

func openDisk(root string) (backend, error) {
	_, err := os.Stat(root)
	return disk(root), err
}

func (d disk) list(_ context.Context, dir string) (found listing, err error) {
	entries, err := os.ReadDir(string(d) + dir)
	if err != nil {
		return found, err
	}
	for _, item := range entries {
		// A link to the keys is not followed.
		if isHidden(item.Name()) || isPrivate(item.Name()) && item.Type() != 0 {
			continue
		}
		// Stat follows a link. One that leads nowhere may be a cluster on a disk that is not mounted.
		info, err := os.Stat(string(d) + dir + item.Name())
		switch {
		case errors.Is(err, fs.ErrNotExist) && item.Type()&fs.ModeSymlink == 0:
			// kops writes a temporary file and renames it.
			return found, errNotAsListed
		case err != nil:
			return found, err
		case info.IsDir():
			found.dirs = append(found.dirs, item.Name())
		default:
			found.files = append(found.files, entry{item.Name(), info.Size()})
		}
	}
	return found, nil
}

func (d disk) fetch(_ context.Context, path string, size int64) ([]byte, error) {
	file, err := plainfile.Open(string(d) + path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errNotAsListed
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, size+1))
}
