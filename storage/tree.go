package storage

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"

	"github.com/dgraph-io/badger/v4"

	"kairan/storage/kv"
)

// recordVersion is stored with every value, as Badger's UserMeta.
const recordVersion = 1

var (
	// appliedKey holds the number of the last batch, written as its last change.
	appliedKey = []byte("!kairan!applied")
	// badgerPrefix starts the keys that Badger keeps for itself.
	badgerPrefix = []byte("!badger!")
)

// A tree is the Badger database. We number its versions ourselves, so a batch
// may take many transactions and still appear to readers all at once.
type tree struct {
	db        *badger.DB
	tables    tables
	snapshots *snapshots

	// Only the writer uses these.
	applied batchNumber
	version uint64      // of the last transaction
	pending *badger.Txn // nil between batches
}

func openTree(dir string, log *slog.Logger) (*tree, error) {
	options := badgerOptions(dir, log)
	t := &tree{tables: tables{options: options}}
	if err := t.tables.verify(); err != nil {
		return nil, err
	}
	if err := removeScratch(dir); err != nil {
		return nil, err
	}
	var err error
	if t.db, err = badger.OpenManaged(options); err != nil {
		return nil, fmt.Errorf("opening %s: %w", dir, err)
	}
	t.version = t.db.MaxVersion()
	t.snapshots = newSnapshots(t.version)
	if t.applied, err = t.appliedAt(t.version); err != nil {
		return nil, errors.Join(err, t.db.Close())
	}
	return t, nil
}

func (t *tree) get(key []byte) (value []byte, found bool, err error) {
	version, err := t.snapshots.acquire()
	if err != nil {
		return nil, false, err
	}
	defer t.snapshots.release(version)
	if len(key) == 0 || bytes.Equal(key, appliedKey) {
		return nil, false, nil
	}
	return t.getAt(version, key)
}

func (t *tree) getAt(version uint64, key []byte) (value []byte, found bool, err error) {
	txn := t.db.NewTransactionAt(version, false)
	defer txn.Discard()
	item, err := txn.Get(key)
	if errors.Is(err, badger.ErrKeyNotFound) {
		return nil, false, nil
	} else if err != nil {
		return nil, false, err
	}
	if err := checkRecordVersion(item); err != nil {
		return nil, false, err
	}
	value, err = item.ValueCopy(nil)
	return value, err == nil, err
}

func (t *tree) scan(prefix, from []byte, visit func(key, value []byte) bool) error {
	version, err := t.snapshots.acquire()
	if err != nil {
		return err
	}
	defer t.snapshots.release(version)
	return t.scanAt(version, prefix, from, visit)
}

func (t *tree) scanAt(version uint64, prefix, from []byte, visit func(key, value []byte) bool) error {
	if bytes.Compare(from, prefix) < 0 {
		from = prefix
	}
	txn := t.db.NewTransactionAt(version, false)
	defer txn.Discard()
	items := txn.NewIterator(badger.IteratorOptions{Prefix: prefix})
	defer items.Close()
	more := true
	for items.Seek(from); more && items.Valid(); items.Next() {
		item := items.Item()
		if bytes.Equal(item.Key(), appliedKey) {
			continue
		}
		if err := checkRecordVersion(item); err != nil {
			return err
		}
		if err := item.Value(func(value []byte) error { more = visit(item.Key(), value); return nil }); err != nil {
			return err
		}
	}
	return nil
}

func checkRecordVersion(item *badger.Item) error {
	if version := int(item.UserMeta()); version > recordVersion {
		return tooNew(fmt.Sprintf("the record %q", item.Key()), version, recordVersion)
	}
	return nil
}

// appliedAt returns the last batch that was whole at a version.
func (t *tree) appliedAt(version uint64) (batchNumber, error) {
	value, found, err := t.getAt(version, appliedKey)
	if !found {
		return 0, err
	}
	return batchNumber(byteOrder.Uint64(value)), nil
}

// apply writes a batch and then shows it to readers. If a crash leaves only a
// part of it in the tables, applying it again gives the same result.
func (t *tree) apply(number batchNumber, batch kv.Batch) error {
	for _, change := range batch {
		if err := t.change(change); err != nil {
			return err
		}
	}
	if err := t.change(kv.Change{Kind: kv.Put, Key: appliedKey, Value: byteOrder.AppendUint64(nil, uint64(number))}); err != nil {
		return err
	}
	if err := t.commit(); err != nil {
		return err
	}
	t.applied = number
	t.snapshots.publish(t.version)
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
		return t.deletePrefix(change.Key)
	}
	if !errors.Is(err, badger.ErrTxnTooBig) {
		return err
	}
	if err := t.commit(); err != nil {
		return err
	}
	return t.change(change)
}

// deletePrefix goes key by key, since DropPrefix would take the keys from under
// readers that are not to see this batch yet.
func (t *tree) deletePrefix(prefix []byte) error {
	if err := t.commit(); err != nil {
		return err
	}
	var failure error
	err := t.scanAt(t.version, prefix, nil, func(key, _ []byte) bool {
		failure = t.change(kv.Change{Kind: kv.Delete, Key: bytes.Clone(key)})
		return failure == nil
	})
	return errors.Join(err, failure)
}

func (t *tree) commit() error {
	txn := t.pending
	t.pending = nil
	t.version++
	return txn.CommitAt(t.version, nil)
}

// settle syncs the tables and returns the last batch that they hold whole. It
// also lets compaction drop the versions that nobody can read any more.
func (t *tree) settle() (batchNumber, error) {
	t.db.SetDiscardTs(t.snapshots.oldest())
	// Memtables are flushed in order, so the tables hold every version up to
	// their highest.
	var flushed uint64
	var ids []uint64
	for _, table := range t.db.Tables() {
		flushed, ids = max(flushed, table.MaxVersion), append(ids, table.ID)
	}
	if err := t.tables.sync(ids); missing(err) {
		return 0, nil // a compaction has just replaced one; the next call will do
	} else if err != nil {
		return 0, err
	}
	return t.appliedAt(flushed)
}

// close leaves all that was applied in synced tables.
func (t *tree) close() error {
	t.snapshots.close()
	if err := t.db.Close(); err != nil {
		return err
	}
	ids, err := t.tables.list()
	if err != nil {
		return err
	}
	return t.tables.sync(ids)
}
