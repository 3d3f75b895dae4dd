package storage

import (
	"cmp"
	"os"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/table"
	"github.com/dgraph-io/badger/v4/y"

	"kairan/storage/durable"
)

// packSize is the size past which a pack ends, and with it a table.
const packSize = 8 << 20

// A copying makes a generation of a snapshot's live keys, each in one version.
// They come in order, so they go straight into tables of the last level.
type copying struct {
	from    *tree
	at      snapshot
	vacated map[segment]bool // their values are moved to packs
	made    generation
	pack    []byte // the next one, so far
}

// run asks mayGoOn between tables.
func (c *copying) run(store string, mayGoOn func() error) (err error) {
	dir, tables := c.made.dir(store), manifest{}
	if err := createTree(dir); err != nil {
		return err
	}
	for key := []byte{}; key != nil && err == nil; {
		var content []byte
		if content, key, err = c.tableFrom(key); content != nil {
			id := uint64(len(tables) + 1)
			// Not through mapped memory, so that a full disk is only an error.
			tables[id], err = levels-1, cmp.Or(os.WriteFile(table.NewFilename(id, dir), content, durable.FileMode), c.endPack())
		}
		if key != nil && err == nil {
			err = mayGoOn()
		}
	}
	if err != nil {
		return err
	}
	if err := durable.SyncDir(c.from.values.dir); err != nil {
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
	values, encoded := c.from.values.newReader(), []byte{}
	defer values.release()
	err = c.from.items(c.at.version, nil, first, func(item *badger.Item) (more bool, err error) {
		if !c.at.shows(item) {
			return true, nil
		}
		if builder.ReachedCapacity() || len(c.pack) >= packSize {
			next = item.KeyCopy(nil)
			return false, nil
		}
		at, err := c.from.locationIn(item)
		if err == nil && c.vacated[at.segment] {
			at, err = c.move(values, at)
		}
		c.made.live[at.segment], encoded = c.made.live[at.segment]+item.KeySize()+at.size, at.appendTo(encoded[:0])
		builder.Add(y.KeyWithTs(item.Key(), 1), y.ValueStruct{UserMeta: recordVersion, Value: encoded}, 0)
		return true, err
	})
	if err != nil || builder.Empty() {
		return nil, nil, err
	}
	return builder.Finish(), next, nil
}

func (c *copying) move(values *valueReader, at location) (location, error) {
	value, err := values.read(at)
	at.segment, at.offset, c.pack = c.made.LastPack-1, int64(len(c.pack)), append(c.pack, value...)
	return at, err
}

func (c *copying) endPack() error {
	if c.made.live[c.made.LastPack-1] == 0 {
		return nil
	}
	c.made.LastPack--
	path, content := c.made.LastPack.path(c.from.values.dir), c.pack
	c.pack = c.pack[:0]
	return cmp.Or(os.WriteFile(path, content, durable.FileMode), syncFile(path))
}
