package storage

import (
	"bytes"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/dgraph-io/badger/v4"
)

func (t *tree) get(at snapshot, key []byte) (value []byte, found bool, err error) {
	if len(key) == 0 {
		return nil, false, nil
	}
	values := t.values.newReader()
	defer values.release()
	err = t.item(at.version, key, func(item *badger.Item) (err error) {
		if found = at.shows(item); found {
			value, err = t.valueOf(item, values)
		}
		return err
	})
	if err != nil {
		return nil, false, err
	}
	return bytes.Clone(value), found, nil
}

func (t *tree) scan(at snapshot, prefix, from []byte, visit func(key, value []byte) bool) error {
	values := t.values.newReader()
	defer values.release()
	return t.items(at.version, prefix, from, func(item *badger.Item) (more bool, err error) {
		if !at.shows(item) {
			return true, nil
		}
		value, err := t.valueOf(item, values)
		return err == nil && visit(item.Key(), value), err
	})
}

// shows tells a key that a scan visits.
func (s snapshot) shows(item *badger.Item) bool {
	return !bytes.HasPrefix(item.Key(), ownPrefix) && !s.graves.hide(item)
}

// item visits a key if Badger has it, hidden or not.
func (t *tree) item(version uint64, key []byte, visit func(*badger.Item) error) error {
	return t.read(version, &span{first: key, last: key, single: true}, func(txn *badger.Txn) error {
		item, err := txn.Get(key)
		if errors.Is(err, badger.ErrKeyNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		return visit(item)
	})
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
			if err = t.note(t.tables.each(span{}, (*tableFile).checkWhole)); err == nil {
				panic(cause) // the tables are not to blame
			}
		}
	}()
	txn := t.db.NewTransactionAt(version, false)
	defer txn.Discard()
	failure := do(txn)
	if err := t.note(t.tables.each(*keys, func(file *tableFile) error { return file.checkBlocks(*keys) })); err != nil {
		return err
	}
	return t.note(failure)
}

func (t *tree) locationIn(item *badger.Item) (at location, err error) {
	if version := int(item.UserMeta()); version > recordVersion {
		return at, tooNew(fmt.Sprintf("the record %q", item.Key()), version, recordVersion)
	}
	err = item.Value(func(encoded []byte) error {
		var ok bool
		if at, ok = decodeLocation(encoded); !ok {
			return damaged(t.tables.dir, "it does not say where a value is")
		}
		return nil
	})
	return at, err
}

func (t *tree) valueOf(item *badger.Item, values *valueReader) ([]byte, error) {
	at, err := t.locationIn(item)
	if err != nil {
		return nil, err
	}
	return values.read(at)
}
