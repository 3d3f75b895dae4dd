package storage

import (
	"sync"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/table"
	"github.com/dgraph-io/badger/v4/y"
)

// tables vouches for what Badger reads. Each table is checked whole when it
// appears, and in part by each read. None ever goes away.
type tables struct {
	db  *badger.DB
	dir string

	mu    sync.RWMutex
	files []*tableFile
	loose int // how many of them are flushed memtables, or -1 until that is known
}

// follow catches up with Badger's flushes, and returns the tables and how many are loose.
func (t *tables) follow() (_ []*tableFile, loose int, _ error) {
	loose = t.db.Levels()[0].NumTables
	t.mu.RLock()
	files, known := t.files, t.loose
	t.mu.RUnlock()
	if loose <= known {
		return files, known, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	err := t.list()
	return t.files, t.loose, err
}

func (t *tables) list() error {
	known := map[uint64]*tableFile{}
	for _, file := range t.files {
		if err := file.checkIndex(); err != nil { // or listing the tables could panic
			return err
		}
		known[file.id] = file
	}
	loose := 0
	for _, info := range t.db.Tables() {
		file := known[info.ID]
		if file == nil {
			var err error
			if file, err = openTable(table.NewFilename(info.ID, t.dir)); err != nil {
				return err
			}
			file.id, file.level, t.files = info.ID, info.Level, append(t.files, file)
		}
		if file.last == nil {
			file.last = y.ParseKey(info.Right)
		}
		if info.Level == 0 {
			loose++
		}
	}
	t.loose = loose
	return nil
}

// each runs a check on the tables that may hold keys of a span.
func (t *tables) each(keys span, check func(*tableFile) error) error {
	files, _, err := t.follow()
	for _, file := range files {
		if err == nil && file.mayHold(keys) {
			err = check(file)
		}
	}
	return err
}

// disownAbove is the size of tables that is not worth a look at the process's mappings.
const disownAbove = 4 << 20

// disown keeps the tables that have been read from counting as the process's memory.
func (t *tables) disown(above int64) error {
	files, _, err := t.follow()
	names, size := map[string]bool{}, int64(0)
	for _, file := range files {
		names[table.IDToFilename(file.id)], size = true, size+file.indexAt
	}
	if err != nil || size <= above {
		return err
	}
	return disown(t.dir, names)
}

func closeTables(files []*tableFile) {
	for _, file := range files {
		file.close()
	}
}
