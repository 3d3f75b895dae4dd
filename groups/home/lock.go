package home

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"kairan/board"
	"kairan/storage/durable"
)

// The system drops a lock when its holder dies, so none is ever stale.
const (
	createLock = "create.lock" // held while a key or the token is made
	enrolLock  = "enrol.lock"  // held while the home is made a member
	peerLock   = "peer.lock"   // held for as long as the peer runs
	probeLock  = "probe.lock"  // held by whoever tries peerLock
)

const (
	// patience bounds every wait for another process.
	patience   = 10 * time.Second
	retryPause = 2 * time.Millisecond
)

// withLock runs a short job that no other process or goroutine runs meanwhile.
func withLock(path string, job func() error) error {
	if err := durable.MakeDir(filepath.Dir(path)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, retryPause); errors.Is(err, context.DeadlineExceeded) {
		return board.Errorf(board.ErrBusy, "another process has held %s for %v", path, patience).
			WithHint("resume or end any suspended kairan command, then try again")
	} else if err != nil {
		return err
	}
	defer lock.Close()
	return job()
}
