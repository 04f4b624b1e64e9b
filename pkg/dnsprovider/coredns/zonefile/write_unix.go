//go:build unix

package zonefile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

// writeAtomically renames a finished copy over path, with the old file's mode and owner, if
// lastCheck agrees.
func writeAtomically(path, content string, lastCheck func() error) (err error) {
	pending, err := renameio.NewPendingFile(path,
		renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o644), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, pending.Cleanup()) }()

	if err := keepOwner(pending.File, path); err != nil {
		return err
	}
	if _, err := pending.WriteString(content); err != nil {
		return err
	}
	// The slow part goes before the check, to keep the check close to the rename.
	if err := pending.Sync(); err != nil {
		return err
	}
	if err := lastCheck(); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}

// keepOwner matters because CoreDNS often runs as a user who may read the file only as its owner
// or group.
func keepOwner(replacement *os.File, path string) error {
	old, err := os.Stat(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	owner, ok := old.Sys().(*syscall.Stat_t)
	if !ok || replacement.Chown(int(owner.Uid), int(owner.Gid)) == nil {
		return nil
	}
	groupKept := replacement.Chown(-1, int(owner.Gid)) == nil
	if mode := old.Mode(); mode&0o004 != 0 || groupKept && mode&0o040 != 0 {
		return nil
	}
	return fmt.Errorf("%s would change its owner, and CoreDNS might no longer read it; run dnsctl as the file's owner", path)
}
