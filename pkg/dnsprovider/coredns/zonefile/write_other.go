//go:build !unix

package zonefile

import (
	"errors"
	"os"
	"path/filepath"
)

// writeAtomically renames a finished copy over path, if lastCheck agrees. renameio does not build here.
func writeAtomically(path, content string, lastCheck func() error) error {
	pending, err := os.CreateTemp(filepath.Dir(path), ".dnsctl-*")
	if err != nil {
		return err
	}
	_, err = pending.WriteString(content)
	err = errors.Join(err, pending.Sync(), pending.Close(), lastCheck())
	if err == nil {
		err = os.Rename(pending.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(pending.Name()))
	}
	return nil
}
