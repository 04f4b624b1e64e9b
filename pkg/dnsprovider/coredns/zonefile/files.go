package zonefile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/dnsctl/dnsctl/internal/service/delivery"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

const (
	lockName = ".dnsctl.lock"
	lockPoll = 20 * time.Millisecond
)

// locked runs edit while no other dnsctl can write to the directory. The lock file stays, since
// removing it would let two runs lock different files.
func (p *Provider) locked(ctx context.Context, edit func() error) error {
	lock := flock.New(p.path(lockName), flock.SetPermissions(0o644))
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	if err := edit(); err != nil {
		return errors.Join(err, lock.Unlock())
	}
	return delivery.Unfinished(lock.Unlock())
}

func readOrEmpty(path string) (string, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(content), err
}

// replace swaps a file's content in one step, unless someone who takes no lock, such as an editor,
// has changed it.
func replace(path, before, after string) error {
	// Renaming over a symbolic link would cut it from its target.
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return writeAtomically(path, after, func() error {
		now, err := readOrEmpty(path)
		if err == nil && now != before {
			return fmt.Errorf("%w: %s was edited meanwhile", dnsprovider.ErrConflict, path)
		}
		return err
	})
}
