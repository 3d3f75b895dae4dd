package home

import (
	"errors"
	"os"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"kairan/board"
)

const urlFile = "api.url"

// A Claim is the right to run a home's peer. It lasts until it is released or
// its process dies.
type Claim struct {
	home Home
	lock *flock.Flock
}

// Claim takes the right to run the peer. It fails with [board.ErrExists] if
// another has it.
func (h Home) Claim() (*Claim, error) {
	claim := &Claim{home: h, lock: flock.New(h.path(peerLock))}
	// Under probeLock, only a peer can be holding peerLock, and no command can
	// see the lock held beside the URL that a killed peer left.
	err := withLock(h.path(probeLock), func() error {
		if won, err := claim.lock.TryLock(); err != nil {
			return err
		} else if !won {
			return board.Errorf(board.ErrExists, "a peer is already running on %s", h.dir).
				WithHint("see it with `kairan status`, stop one that started at login with `kairan service stop`, " +
					"or give a second peer a home of its own with --home DIR")
		}
		return h.remove(urlFile)
	})
	if err != nil {
		_ = claim.lock.Close()
		return nil, err
	}
	return claim, nil
}

// Publish tells commands where the peer's API listens.
func (c *Claim) Publish(url string) error { return c.home.write(urlFile, []byte(url+"\n")) }

// Release gives the claim up. Doing so again has no effect.
func (c *Claim) Release() error {
	if !c.lock.Locked() {
		return nil
	}
	return errors.Join(c.home.remove(urlFile), c.lock.Close())
}

// RunningAPI returns the URL of the running peer's API, and waits for it if the
// peer is still starting. It never returns the URL of a peer that has died,
// whose port may be anybody's now.
func (h Home) RunningAPI() (url string, running bool, err error) {
	if _, err := os.Stat(h.path(peerLock)); missing(err) {
		return "", false, nil
	}
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(10 * retryPause) {
		if url, running, err = h.probe(); err != nil || !running || url != "" {
			return url, running, err
		}
	}
	return "", true, board.Errorf(board.ErrBusy, "the peer on %s has not opened its API after %v", h.dir, patience).
		WithHint("look at the peer's output, then try again")
}

func (h Home) probe() (url string, running bool, err error) {
	err = withLock(h.path(probeLock), func() error {
		lock := flock.New(h.path(peerLock))
		defer lock.Close()
		if free, err := lock.TryRLock(); free || err != nil {
			return err
		}
		running = true
		text, err := h.readText(urlFile)
		if missing(err) {
			return nil
		}
		url = strings.TrimSpace(string(text))
		return err
	})
	return url, running, err
}
