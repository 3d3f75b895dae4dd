package storage

import (
	"bytes"
	"os"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/table"
	"github.com/dgraph-io/badger/v4/y"

	"kairan/storage/durable"
)

// copyTo makes a tree of a snapshot's live keys, each in one version. They come
// in order, so they go straight into tables of the last level. It asks mayGoOn
// between tables.
func (t *tree) copyTo(dir string, at snapshot, mayGoOn func() error) error {
	if err := createTree(dir); err != nil {
		return err
	}
	made := manifest{}
	for from := []byte{}; from != nil; {
		if len(made) > 0 {
			if err := mayGoOn(); err != nil {
				return err
			}
		}
		content, next, err := t.tableFrom(at, from)
		if err != nil {
			return err
		}
		if from = next; content != nil {
			id := uint64(len(made) + 1)
			// Not through mapped memory, so that a full disk is only an error.
			if err := os.WriteFile(table.NewFilename(id, dir), content, durable.FileMode); err != nil {
				return err
			}
			made[id] = levels - 1
		}
	}
	return (&checkpoint{dir: dir}).save(made)
}

// tableFrom fills a table with the live keys from one on. It returns the first
// key that is left, if any is, and no content for no keys.
func (t *tree) tableFrom(at snapshot, from []byte) (content, next []byte, err error) {
	options := t.db.Opts()
	builder := table.NewTableBuilder(table.Options{
		TableSize:          uint64(options.BaseTableSize),
		BlockSize:          options.BlockSize,
		BloomFalsePositive: options.BloomFalsePositive,
		Compression:        options.Compression,
	})
	defer builder.Close()
	err = t.items(at.version, nil, from, func(item *badger.Item) (more bool, err error) {
		if builder.ReachedCapacity() {
			next = item.KeyCopy(nil)
			return false, nil
		}
		if !at.shows(item) && !bytes.Equal(item.Key(), appliedKey) {
			return true, nil
		}
		return true, item.Value(func(value []byte) error {
			builder.Add(y.KeyWithTs(item.Key(), 1), y.ValueStruct{UserMeta: item.UserMeta(), Value: value}, 0)
			return nil
		})
	})
	if err != nil || builder.Empty() {
		return nil, nil, err
	}
	return builder.Finish(), next, nil
}
