package storage

import (
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"kairan/board"
	"kairan/storage/durable"
	"kairan/storage/kv"
)

// The names in a store's directory.
const (
	formatFile = "FORMAT"
	lockFile   = "LOCK"
	logDir     = "log"
	treeDir    = "badger"
)

const checkpointInterval = time.Second

var errClosed = errors.New("the store is closed")

// A Store is a [kv.Reader] on disk. It is safe for concurrent use.
type Store struct {
	id   board.StoreID
	dir  string
	lock *flock.Flock
	tree *tree

	mu      sync.Mutex // orders writes
	log     *writeLog
	reserve uint64 // bytes of the disk that writes leave free
	refusal error  // why no write can succeed any more

	checkpointing sync.Mutex
	closing       chan struct{}
	background    sync.WaitGroup
}

// Open opens the store in a directory, after creating it if there is none. It
// fails with [board.ErrVersion] if a newer release wrote the store, and with
// [board.ErrDamaged] if its files fail their checks.
func Open(dir string, log *slog.Logger) (*Store, error) {
	// A newer store is refused before even the lock file is made.
	if _, err := readFormat(dir); err != nil && !missing(err) {
		return nil, err
	}
	lock, err := lockDir(dir)
	if err != nil {
		return nil, err
	}
	s := &Store{dir: dir, lock: lock, reserve: spaceToWrite, closing: make(chan struct{})}
	if err := s.load(log); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	s.background.Go(func() { s.keepCheckpointing(log) })
	return s, nil
}

func lockDir(dir string) (*flock.Flock, error) {
	if err := durable.MakeDir(dir); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	if won, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !won {
		return nil, board.Errorf(board.ErrExists, "the store in %s is already open", dir).
			WithHint("stop the peer that is using it")
	}
	return lock, nil
}

func (s *Store) load(log *slog.Logger) (err error) {
	if err := checkSpace(s.dir, spaceToOpen); err != nil {
		return err
	}
	if !Exists(s.dir) {
		if err := create(s.dir, log); err != nil {
			return err
		}
	}
	if s.id, err = readFormat(s.dir); err != nil {
		return err
	}
	if s.tree, err = openTree(filepath.Join(s.dir, treeDir), log); err != nil {
		return err
	}
	if s.log, err = openLog(filepath.Join(s.dir, logDir), s.tree.applied, s.tree.apply); err != nil {
		return errors.Join(err, s.tree.close())
	}
	return nil
}

// ID returns the random ID that the store was given when it was created.
func (s *Store) ID() board.StoreID { return s.id }

// Get implements [kv.Reader].
func (s *Store) Get(key []byte) (value []byte, found bool, err error) { return s.tree.get(key) }

// Scan implements [kv.Reader]. It sees the store as it was when the scan began,
// and visit may itself read and write.
func (s *Store) Scan(prefix, from []byte, visit func(key, value []byte) bool) error {
	return s.tree.scan(prefix, from, visit)
}

// Room returns how many more bytes may be stored before the disk is nearly full.
// It falls to zero and below well before [Store.Write] refuses.
func (s *Store) Room() (bytes int64, err error) {
	free, err := freeSpace(s.dir)
	return int64(free) - spaceToWrite - spaceToLeave, err
}

// Write applies a batch, which is durable and readable on return.
//
// A batch that breaks a limit ([board.ErrInvalid]) or finds the disk nearly
// full ([board.ErrBusy]) changes nothing. After any other failure the store
// takes no more writes, and the next [Open] finds the batch whole or not at all.
func (s *Store) Write(batch kv.Batch) error {
	size, err := measure(batch)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.refusal != nil || len(batch) == 0 {
		return s.refusal
	}
	if err := checkSpace(s.dir, s.reserve+batchCopies*uint64(size)); err != nil {
		return err
	}
	number, err := s.log.append(batch)
	if err == nil {
		err = s.tree.apply(number, batch)
	}
	if err != nil {
		s.refusal = board.Errorf(board.ErrInternal, "writing to the store in %s: %v", s.dir, err).
			WithHint("check the disk, then restart the peer")
	}
	return s.refusal
}

func (s *Store) keepCheckpointing(log *slog.Logger) {
	ticker := time.NewTicker(checkpointInterval)
	defer ticker.Stop()
	for {
		select {
		case <-s.closing:
			return
		case <-ticker.C:
			if err := s.checkpoint(); err != nil {
				log.Warn("cannot shorten the store's log", "error", err)
			}
		}
	}
}

// checkpoint deletes the part of the log that synced tables have made needless.
func (s *Store) checkpoint() error {
	s.checkpointing.Lock()
	defer s.checkpointing.Unlock()
	settled, err := s.tree.settle()
	if err != nil {
		return err
	}
	return s.log.dropThrough(settled)
}

// Close waits for reads and writes in progress, moves the whole log into
// tables, and releases the directory. Doing so again has no effect.
func (s *Store) Close() error {
	s.mu.Lock()
	refusal := s.refusal
	s.refusal = errClosed
	s.mu.Unlock()
	if errors.Is(refusal, errClosed) {
		return nil
	}
	close(s.closing)
	s.background.Wait()

	err := s.tree.close()
	if err == nil && refusal == nil {
		err = s.log.dropAll()
	}
	if err := errors.Join(err, s.log.close(), s.lock.Close()); err != nil {
		return fmt.Errorf("closing the store in %s: %w", s.dir, err)
	}
	return nil
}
