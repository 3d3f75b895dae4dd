package storage

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dgraph-io/badger/v4"

	"kairan/board"
	"kairan/storage/kv"
)

const (
	// recordVersion is stored with every value, as Badger's UserMeta.
	recordVersion = 1
	// stallSeconds is how long a write waits for Badger to make room in memory.
	stallSeconds = 20
)

var (
	// badgerPrefix and ownPrefix start the keys that Badger and we keep for ourselves.
	badgerPrefix = []byte("!badger!")
	ownPrefix    = []byte("!kairan!")
	// appliedKey holds the bookmark that follows a batch, written as its last change.
	appliedKey = slices.Concat(ownPrefix, []byte("applied"))
)

// A tree is the Badger database, which has the location of each key's value. We
// number its versions ourselves, so a batch may take many transactions and still
// appear to readers all at once.
type tree struct {
	generation
	db        *badger.DB
	brake     *brake
	tables    *tables
	saved     manifest // the checkpoint
	values    *valueFiles
	snapshots snapshots
	closed    sync.Once             // to readers
	failure   atomic.Pointer[error] // why nothing can be read or written any more

	// Only the writer uses these.
	applied bookmark    // of the first batch that it lacks
	version uint64      // of the last transaction
	pending *badger.Txn // nil between batches
	graves  graves
}

func openTree(store string, g generation, log *slog.Logger) (*tree, error) {
	dir := g.dir(store)
	saved, files, err := restoreCheckpoint(dir)
	if err != nil {
		closeTables(files)
		return nil, err
	}
	t := &tree{generation: g, brake: &brake{dir: dir}, saved: saved, applied: g.From}
	if t.db, err = badger.OpenManaged(badgerOptions(dir, badgerLogger{log, t.brake})); err != nil {
		closeTables(files)
		return nil, fmt.Errorf("opening %s: %w", dir, err)
	}
	t.version, t.tables = t.db.MaxVersion(), &tables{db: t.db, dir: dir, files: files, loose: -1}
	t.values = &valueFiles{dir: filepath.Join(store, logDir), files: map[segment]*os.File{}}
	if err := cmp.Or(t.loadGraves(), t.loadApplied()); err != nil {
		return nil, errors.Join(t.fail(err), t.close())
	}
	t.snapshots.publish(snapshot{t.version, t.graves})
	return t, nil
}

func (t *tree) loadApplied() error {
	return t.item(t.version, appliedKey, func(item *badger.Item) error {
		return item.Value(func(encoded []byte) error {
			_, err := binary.Decode(encoded, byteOrder, &t.applied)
			return err
		})
	})
}

// fail ends all use of the tree.
func (t *tree) fail(err error) error {
	t.failure.CompareAndSwap(nil, &err)
	return t.failed()
}

func (t *tree) failed() error {
	if failure := t.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// note makes damage final, and otherwise prefers an earlier failure.
func (t *tree) note(err error) error {
	if errors.Is(err, board.ErrDamaged) {
		return t.fail(err)
	}
	return cmp.Or(t.failed(), err)
}

// apply writes a batch that has been located, and then shows it to readers. If a
// crash leaves only a part of it in the tables, applying it again gives the same result.
func (t *tree) apply(batch kv.Batch, end bookmark) error {
	batch.Put(appliedKey, appendFixed(nil, end))
	if t.applied = end; deletesPrefix(batch) {
		t.graves = t.graves.clone()
	}
	for _, change := range batch {
		if err := t.change(change); err != nil {
			return err
		}
	}
	if err := t.commit(); err != nil {
		return err
	}
	t.snapshots.publish(snapshot{t.version, t.graves})
	return nil
}

// change adds to the pending transaction, or to a new one if that is full.
func (t *tree) change(change kv.Change) (err error) {
	if t.pending == nil {
		t.pending = t.db.NewTransactionAt(t.version, true)
	}
	switch change.Kind {
	case kv.Put:
		err = t.pending.SetEntry(badger.NewEntry(change.Key, change.Value).WithMeta(recordVersion))
	case kv.Delete:
		err = t.pending.Delete(change.Key)
	case kv.DeletePrefix:
		return t.bury(change.Key)
	}
	if !errors.Is(err, badger.ErrTxnTooBig) {
		return err
	}
	if err := t.commit(); err != nil {
		return err
	}
	return t.change(change)
}

// commit gives up on a Badger that cannot flush. It counts
// ticks, so that a pause of the whole process is not taken for a stall.
func (t *tree) commit() error {
	txn := t.pending
	if txn == nil {
		return nil
	}
	t.pending = nil
	t.version++
	done := make(chan error, 1)
	_ = txn.CommitAt(t.version, func(err error) { done <- err }) // errors go to the callback
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for range stallSeconds {
		select {
		case err := <-done:
			if err != nil { // Badger may be left without a memtable
				return t.fail(unwritable(t.brake.dir, err))
			}
			return nil
		case <-ticker.C:
			if t.brake.held.Load() {
				return errClosed
			}
		}
	}
	return unwritable(t.brake.dir, errors.New("its tables have not moved for too long"))
}

// close leaves all that was applied in a checkpoint, unless the tree has failed.
func (t *tree) close() error {
	if err := t.release(); err != nil || t.failed() != nil {
		return err
	}
	last, err := readManifest(t.tables.dir, badger.ManifestFilename)
	if err != nil {
		return err
	}
	return saveCheckpoint(t.tables.dir, t.saved, last)
}

// release closes Badger once the last scan has ended, however long that takes. Badger
// cannot close without a flush, so if there is no room by then, it is left with the
// brake on until another call.
func (t *tree) release() error {
	t.closeReading()
	err := t.brake.probe()
	if t.brake.held.Store(err != nil); err != nil {
		return err
	}
	return t.db.Close()
}

func (t *tree) closeReading() {
	t.closed.Do(func() {
		t.snapshots.close()
		t.values.close()
		closeTables(t.tables.files)
	})
}
