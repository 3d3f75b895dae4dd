package storage

import (
	"bufio"
	"errors"
	"os"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/table"
	"github.com/dgraph-io/badger/v4/y"

	"kairan/storage/durable"
)

// packedPerTable bounds the values that are written between two looks at the disk's room.
const packedPerTable = 8 << 20

// A copying makes a generation of a snapshot's live keys, each in one version.
// They come in order, so they go straight into tables of the last level.
type copying struct {
	from *tree
	at   snapshot
	made generation

	// These are for a generation with a pack of its own.
	pack   *os.File
	packer *bufio.Writer
	packed int64
}

// run asks mayGoOn between tables.
func (c *copying) run(store string, mayGoOn func() error) (err error) {
	dir, tables := c.made.dir(store), manifest{}
	if err := createTree(dir); err != nil {
		return err
	}
	if c.made.Pack != c.from.Pack {
		if c.pack, err = os.OpenFile(c.made.Pack.path(c.from.values.dir, packSuffix), os.O_WRONLY|os.O_CREATE|os.O_EXCL, durable.FileMode); err != nil {
			return err
		}
		c.packer = bufio.NewWriterSize(c.pack, padding)
		defer func() { err = errors.Join(err, c.pack.Close(), durable.SyncDir(c.from.values.dir)) }()
	}
	for key := []byte{}; key != nil && err == nil; {
		var content []byte
		if content, key, err = c.tableFrom(key); content != nil {
			id := uint64(len(tables) + 1)
			// Not through mapped memory, so that a full disk is only an error.
			tables[id], err = levels-1, os.WriteFile(table.NewFilename(id, dir), content, durable.FileMode)
		}
		if key != nil && err == nil {
			err = mayGoOn()
		}
	}
	if err != nil {
		return err
	}
	return saveCheckpoint(dir, nil, tables)
}

// tableFrom fills a table with the live keys from one on. It returns the first
// key that is left, if any is, and no content for no keys.
func (c *copying) tableFrom(first []byte) (content, next []byte, err error) {
	options := c.from.db.Opts()
	builder := table.NewTableBuilder(table.Options{
		TableSize:          uint64(options.BaseTableSize),
		BlockSize:          options.BlockSize,
		BloomFalsePositive: options.BloomFalsePositive,
		Compression:        options.Compression,
	})
	defer builder.Close()
	values, limit, encoded := c.from.values.newReader(), c.packed+packedPerTable, []byte{}
	defer values.release()
	err = c.from.items(c.at.version, nil, first, func(item *badger.Item) (more bool, err error) {
		if !c.at.shows(item) {
			return true, nil
		}
		if builder.ReachedCapacity() || c.packed >= limit {
			next = item.KeyCopy(nil)
			return false, nil
		}
		at, err := c.from.locationIn(item)
		if err == nil && c.pack != nil {
			at, err = c.repack(values, at)
		}
		c.made.Live, encoded = c.made.Live+item.KeySize()+at.size, at.appendTo(encoded[:0])
		builder.Add(y.KeyWithTs(item.Key(), 1), y.ValueStruct{UserMeta: recordVersion, Value: encoded}, 0)
		return true, err
	})
	if err == nil && c.pack != nil {
		// One long sync at the end could hold up the log's.
		err = errors.Join(c.packer.Flush(), c.pack.Sync())
	}
	if err != nil || builder.Empty() {
		return nil, nil, err
	}
	return builder.Finish(), next, nil
}

func (c *copying) repack(values *valueReader, at location) (location, error) {
	value, err := values.read(at)
	if err == nil {
		_, err = c.packer.Write(value)
	}
	at.segment, at.offset, c.packed = c.made.Pack, c.packed, c.packed+at.size
	return at, err
}
