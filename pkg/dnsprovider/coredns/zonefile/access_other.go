//go:build !unix

package zonefile

import (
	"io/fs"
	"os"
)

// linksTo is not known here from a FileInfo.
func linksTo(fs.FileInfo) uint64 { return 1 }

// copyAccess keeps the mode. The new file has the access control list that its directory gives it.
func copyAccess(_ string, old fs.FileInfo, replacement *os.File) error {
	return replacement.Chmod(old.Mode())
}
