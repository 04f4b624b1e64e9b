//go:build unix

package zonefile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"github.com/pkg/xattr"
)

func linksTo(info fs.FileInfo) uint64 {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return uint64(stat.Nlink) //nolint:unconvert // Its type differs between systems.
	}
	return 1
}

// copyAccess matters because a DNS server often runs as a user who may read the file only as its
// owner or group, through an ACL, or by a security label.
func copyAccess(path string, old fs.FileInfo, replacement *os.File) error {
	if err := copyOwner(path, old, replacement); err != nil {
		return err
	}
	if err := copyAttributes(path, replacement); err != nil {
		return fmt.Errorf("%s would lose an ACL or another attribute, and its server might no longer read it: %w", path, err)
	}
	return replacement.Chmod(old.Mode())
}

func copyOwner(path string, old fs.FileInfo, replacement *os.File) error {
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

const aclAttribute = "system.posix_acl_access"

// copyAttributes copies the extended attributes, in which Linux keeps ACLs and labels.
func copyAttributes(path string, replacement *os.File) error {
	names, err := xattr.List(path)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	if err != nil {
		return err
	}
	// The directory's default ACL may have let in someone whom the old file kept out.
	if _, err := xattr.FGet(replacement, aclAttribute); err == nil && !slices.Contains(names, aclAttribute) {
		if err := xattr.FRemove(replacement, aclAttribute); err != nil {
			return err
		}
	}
	for _, name := range names {
		// These two are checksums of the old content, which the kernel makes anew.
		if name == "security.ima" || name == "security.evm" {
			continue
		}
		if err := copyAttribute(path, replacement, name); err != nil {
			return err
		}
	}
	return nil
}

func copyAttribute(path string, replacement *os.File, name string) error {
	value, err := xattr.Get(path, name)
	if err != nil {
		return err
	}
	// A policy may forbid setting a label, even the one that it has just given the file.
	if given, err := xattr.FGet(replacement, name); err == nil && bytes.Equal(given, value) {
		return nil
	}
	return xattr.FSet(replacement, name, value)
}
