package storage

import (
	"cmp"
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
	treePrefix = "badger-"
)

const closeLimit = 4 * time.Second

var errClosed = errors.New("the store is closed")

// A Store is a [kv.Reader] on disk. It is safe for concurrent use.
type Store struct {
	id     board.StoreID
	dir    string
	lock   *flock.Flock
	logger *slog.Logger

	// Locks are taken in the order rewriting, mu, applying, switching. The tree
	// is replaced under all four, so any one keeps it.
	tree      *tree
	switching sync.RWMutex // for readers, who must not wait for the others

	rewriting      sync.Mutex // orders work on the whole tree
	nextCompaction time.Time
	spent          *tree // replaced or given up, and not closed yet

	mu      sync.Mutex // orders writes
	log     *writeLog
	reserve uint64 // bytes of the disk that writes leave free
	refusal error  // why no write can succeed any more

	applying sync.Mutex // orders changes to the tree
	backlog  backlog

	closing    chan struct{}
	closeOnce  sync.Once
	closeLimit time.Duration
	background sync.WaitGroup
	chores     []chore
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
	s := &Store{dir: dir, lock: lock, logger: log, closeLimit: closeLimit, reserve: spaceToWrite, closing: make(chan struct{})}
	if err := s.load(); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	s.nextCompaction = time.Now().Add(firstCompaction)
	s.startChores()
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

func (s *Store) load() (err error) {
	if err := checkSpace(s.dir, spaceForTables); err != nil {
		return err
	}
	if !Exists(s.dir) {
		if err := create(s.dir); err != nil {
			return err
		}
	}
	if s.id, err = readFormat(s.dir); err != nil {
		return err
	}
	generation, err := readGeneration(s.dir)
	if err != nil {
		return err
	}
	if s.tree, err = openTree(s.dir, generation, s.logger); err != nil {
		return err
	}
	if s.log, err = openLog(filepath.Join(s.dir, logDir), s.tree); err != nil {
		return errors.Join(s.tree.fail(err), s.tree.close())
	}
	if err := s.checkIfSmall(); err != nil {
		return errors.Join(s.tree.fail(err), s.tree.close(), s.log.close())
	}
	// A killed process may have named the generation without syncing that.
	if err = durable.SyncDir(s.dir); err == nil {
		err = s.sweep()
	}
	if err != nil {
		s.logger.Warn("cannot delete what an interrupted copy of the store has left", "error", err)
	}
	return nil
}

func (s *Store) checkIfSmall() error {
	if files, err := sizesIn(s.log.dir); err != nil || files.total() > checkedAtOpen {
		return err
	}
	return s.Scan(nil, nil, func(_, _ []byte) bool { return true })
}

// ID returns the random ID that the store was given when it was created.
func (s *Store) ID() board.StoreID { return s.id }

// Get implements [kv.Reader]. Once a file is found to have decayed, every read
// and write fails with [board.ErrDamaged].
func (s *Store) Get(key []byte) (value []byte, found bool, err error) {
	t, at, err := s.view()
	if err != nil {
		return nil, false, err
	}
	defer t.snapshots.release()
	return t.get(at, key)
}

// Scan implements [kv.Reader]. It sees the store as it was when the scan began,
// and visit may itself read and write. Damage may show only at the end, so what
// a scan has visited counts only if it returns nil.
func (s *Store) Scan(prefix, from []byte, visit func(key, value []byte) bool) error {
	t, at, err := s.view()
	if err != nil {
		return err
	}
	defer t.snapshots.release()
	return t.scan(at, prefix, from, visit)
}

// view acquires a snapshot that has every write that has returned.
func (s *Store) view() (*tree, snapshot, error) {
	if err := s.catchUp(); err != nil {
		return nil, snapshot{}, err
	}
	s.switching.RLock()
	defer s.switching.RUnlock()
	at, err := s.tree.snapshots.acquire()
	return s.tree, at, err
}

// Room returns how many more bytes may be stored before the disk is nearly full.
// It falls to zero and below well before [Store.Write] refuses.
func (s *Store) Room() (bytes int64, err error) {
	free, err := freeSpace(s.dir)
	return int64(free) - spaceForRoom, err
}

// Write applies a batch, which is durable and readable on return. The store
// keeps its keys for a while, so they must not be changed.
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
	if err := s.refused(); err != nil || len(batch) == 0 {
		return err
	}
	defer s.wakeChores()
	reserve := s.reserve
	if isDeletion(batch, size) {
		reserve = spaceToDelete
	}
	if err := s.tree.note(checkSpace(s.tree.brake.dir, reserve+batchCopies*uint64(size))); err != nil {
		// The disk may be filling fast, so the backlog goes in while the margin lasts.
		return cmp.Or(s.catchUp(), err)
	}
	if located, err := s.log.append(batch); err != nil {
		s.refusal = unwritable(s.dir, err)
	} else if s.backlog.add(located, s.log.next) {
		s.refusal = s.catchUp()
	}
	return s.refusal
}

func (s *Store) refused() error { return cmp.Or(s.closed(), s.tree.failed(), s.refusal) }

func (s *Store) closed() error {
	select {
	case <-s.closing:
		return errClosed
	default:
		return nil
	}
}

// Close waits for reads and writes in progress, moves all keys into tables
// if the disk allows, and releases the directory. Doing so again has no effect.
//
// After four seconds it returns an error and goes on in the background. The
// process may then exit, since the log has everything.
func (s *Store) Close() (err error) {
	s.closeOnce.Do(func() {
		close(s.closing)
		done := make(chan error, 1)
		go func() { done <- errors.Join(s.shutDown(), s.log.close(), s.lock.Close()) }()
		select {
		case err = <-done:
		case <-time.After(s.closeLimit):
			err = errors.New("it is taking too long; nothing written is lost")
		}
	})
	if err != nil {
		return fmt.Errorf("closing the store in %s: %w", s.dir, err)
	}
	return nil
}

func (s *Store) shutDown() error {
	s.switching.RLock()
	obstacle := s.tree.brake.probe()
	s.tree.brake.held.Store(obstacle != nil)
	s.switching.RUnlock()
	s.background.Wait()
	s.rewriting.Lock()
	defer s.rewriting.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.spent != nil {
		_ = s.spent.release() // the next start deletes it
	}
	if obstacle != nil {
		s.tree.brake.held.Store(true) // a rewrite may just have replaced the tree
		// Badger cannot close without a flush, so it is left with the brake on.
		s.logger.Warn("the store's latest writes stay in its log", "error", obstacle)
		s.tree.closeReading()
		_ = s.tree.fail(errClosed) // so that no read applies the backlog
		return nil
	}
	_ = s.catchUp() // the log has what it fails to apply
	return s.tree.close()
}
