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
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/plainfile"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

const (
	lockName = ".dnsctl.lock"
	lockPoll = 20 * time.Millisecond
	// pendingName is the copy that is being written. Whoever holds the directory's lock owns it, so one
	// name will do, and what a killed run left is removed by the next.
	pendingName = ".dnsctl.pending"
)

// locked runs edit while no other dnsctl can write to the directory, or to these files of it. A file
// that is a link is also locked where it really lies, since other directories may link to it too.
func (p *Provider) locked(ctx context.Context, files []string, edit func() error) error {
	dirs := []string{followLinks(p.realDir, maxLinks)}
	for _, file := range files {
		dirs = append(dirs, filepath.Dir(followLinks(filepath.Join(p.realDir, file), maxLinks)))
	}
	// All runs take their locks in one order.
	return lockAll(ctx, lists.SortedSet(dirs), edit)
}

// lockedZone is locked for a zone's file and these others. It checks the ID first, since a lock leaves a file.
func (p *Provider) lockedZone(ctx context.Context, zone dnsprovider.Zone, others []string, edit func() error) error {
	if err := p.newView().checkID(zone); err != nil {
		return err
	}
	return p.locked(ctx, append(others, zone.ID), edit)
}

// lockAll leaves the lock files, since removing one would let two runs lock different files.
func lockAll(ctx context.Context, dirs []string, edit func() error) error {
	if len(dirs) == 0 {
		return edit()
	}
	lock := flock.New(filepath.Join(dirs[0], lockName), flock.SetPermissions(0o644))
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	if err := lockAll(ctx, dirs[1:], edit); err != nil {
		return errors.Join(err, lock.Unlock())
	}
	return delivery.Unfinished(lock.Unlock())
}

func readOrEmpty(path string) (string, error) {
	content, err := plainfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return content, err
}

// whyNotReplaced says what renaming a new copy over the file would break, or returns "".
func whyNotReplaced(path string) string {
	// BIND names the journal after the path that it was given, which may be either end of a link.
	for _, journal := range []string{path + ".jnl", followLinks(path, maxLinks) + ".jnl"} {
		if _, err := os.Stat(journal); err == nil {
			return fmt.Sprintf("BIND keeps updates to it in %s, and would lose them after an edit of the file; "+
				"change it through the server, with the provider rfc2136://", journal)
		}
	}
	if info, err := os.Stat(path); err == nil && linksTo(info) > 1 {
		return path + " has another hard link, which would keep the old content; make that a symbolic link"
	}
	return ""
}

// replace swaps a file's content in one step, unless someone who takes no lock, such as an editor,
// has changed it.
func replace(path, before, after string) error {
	if why := whyNotReplaced(path); why != "" {
		return errors.New(why)
	}
	// Renaming over a symbolic link would cut it from its target.
	path = followLinks(path, maxLinks)
	pending := filepath.Join(filepath.Dir(path), pendingName)
	if err := os.Remove(pending); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}

	// The slow part goes before the check, to keep the check close to the rename.
	err := writeLike(path, pending, after)
	if err == nil {
		err = checkUnchanged(path, before)
	}
	if err == nil {
		err = os.Rename(pending, path)
	}
	if err != nil {
		_ = os.Remove(pending) // It may never have been made, and the next run tries again.
	}
	return err
}

func checkUnchanged(path, before string) error {
	now, err := plainfile.Reread(path, before)
	if errors.Is(err, fs.ErrNotExist) {
		now, err = "", nil
	}
	if err == nil && now != before {
		return fmt.Errorf("%w: %s was edited meanwhile", dnsprovider.ErrConflict, path)
	}
	return err
}

// writeLike writes a new file that those may read who may read the original, if there is one.
func writeLike(original, path, content string) error {
	old, err := os.Stat(original)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	mode := fs.FileMode(0o644)
	if old != nil {
		mode = 0o600
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	if err == nil && old != nil {
		err = copyAccess(original, old, file)
	}
	return errors.Join(err, file.Sync(), file.Close())
}
