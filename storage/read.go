package storage

import (
	"bytes"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/dgraph-io/badger/v4"
)

func (t *tree) get(at snapshot, key []byte) (value []byte, found bool, err error) {
	if len(key) == 0 || bytes.HasPrefix(key, ownPrefix) {
		return nil, false, nil
	}
	return t.getAt(at, key)
}

func (t *tree) getAt(at snapshot, key []byte) (value []byte, found bool, err error) {
	err = t.read(at.version, &span{first: key, last: key, single: true}, func(txn *badger.Txn) error {
		item, err := txn.Get(key)
		if errors.Is(err, badger.ErrKeyNotFound) || err == nil && at.graves.hide(item) {
			return nil
		} else if err != nil {
			return err
		}
		found = true
		return valueOf(item, func(stored []byte) { value = bytes.Clone(stored) })
	})
	if err != nil {
		return nil, false, err
	}
	return value, found, nil
}

func (t *tree) scan(at snapshot, prefix, from []byte, visit func(key, value []byte) bool) error {
	return t.items(at.version, prefix, from, func(item *badger.Item) (more bool, err error) {
		if !at.shows(item) {
			return true, nil
		}
		err = valueOf(item, func(value []byte) { more = visit(item.Key(), value) })
		return more, err
	})
}

// shows tells a key that a scan visits.
func (s snapshot) shows(item *badger.Item) bool {
	return !bytes.HasPrefix(item.Key(), ownPrefix) && !s.graves.hide(item)
}

// items is a scan that leaves nothing out.
func (t *tree) items(version uint64, prefix, from []byte, visit func(*badger.Item) (more bool, err error)) error {
	if bytes.Compare(from, prefix) < 0 {
		from = prefix
	}
	keys := span{first: from, last: prefix}
	return t.read(version, &keys, func(txn *badger.Txn) error {
		items := txn.NewIterator(badger.IteratorOptions{Prefix: prefix})
		defer items.Close()
		for items.Seek(from); items.Valid(); items.Next() {
			if more, err := visit(items.Item()); err != nil || !more {
				keys.last = items.Item().KeyCopy(nil)
				return err
			}
		}
		return nil
	})
}

// read runs a read of a span, which it may shorten, and fails if the tables
// that it went through are not sound.
func (t *tree) read(version uint64, keys *span, do func(*badger.Txn) error) (err error) {
	// Badger would end the process over some bad indexes.
	if err := t.note(t.tables.each(*keys, (*tableFile).checkIndex)); err != nil {
		return err
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			if err = t.note(t.tables.vouch(span{})); err == nil {
				panic(cause) // the tables are not to blame
			}
		}
	}()
	txn := t.db.NewTransactionAt(version, false)
	defer txn.Discard()
	failure := do(txn)
	if err := t.note(t.tables.vouch(*keys)); err != nil {
		return err
	}
	return failure
}

func valueOf(item *badger.Item, use func(value []byte)) error {
	if version := int(item.UserMeta()); version > recordVersion {
		return tooNew(fmt.Sprintf("the record %q", item.Key()), version, recordVersion)
	}
	return item.Value(func(value []byte) error { use(value); return nil })
}

// appliedAt returns the last batch that was whole at a version.
func (t *tree) appliedAt(version uint64) (batchNumber, error) {
	value, found, err := t.getAt(snapshot{version: version}, appliedKey)
	if !found {
		return 0, err
	}
	return batchNumber(byteOrder.Uint64(value)), nil
}
