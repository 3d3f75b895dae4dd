package storage

import (
	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/table"

	"kairan/storage/durable"
)

// checkpointFile lists the tables that are sound and synced. A store opens with
// those, so nothing that Badger has done since needs to have reached the disk, or
// even to be right.
const checkpointFile = "CHECKPOINT"

// checkedAtOpen is how many bytes of tables are checked whole before a store opens, and
// the size of log up to which every value is. So a large store starts as soon as a
// small one, and damage in the rest shows as decay does.
const checkedAtOpen = 16 << 20

// restoreCheckpoint checks the tables before Badger reads them, since it panics
// in a goroutine of its own over a bad index, and makes it forget later ones.
func restoreCheckpoint(dir string) (saved manifest, files []*tableFile, err error) {
	if saved, err = readManifest(dir, checkpointFile); err != nil {
		return nil, nil, err
	}
	open, checked := openTable, int64(0)
	for id, level := range saved {
		file, err := open(table.NewFilename(id, dir))
		if err != nil {
			return nil, files, err
		}
		file.id, file.level, files = id, level, append(files, file)
		if checked += file.indexAt; checked > checkedAtOpen {
			open = peekAtTable
		}
	}
	if err := removeScratch(dir); err != nil {
		return nil, files, err
	}
	return saved, files, saved.write(dir, badger.ManifestFilename)
}

// saveCheckpoint replaces one list of tables by a longer one.
func saveCheckpoint(dir string, saved, next manifest) error {
	for id := range next {
		if _, synced := saved[id]; !synced {
			if err := syncTable(table.NewFilename(id, dir)); err != nil {
				return err
			}
		}
	}
	if err := durable.SyncDir(dir); err != nil {
		return err
	}
	return next.write(dir, checkpointFile)
}

// checkpoint spares the next start the batches that Badger has flushed.
func (t *tree) checkpoint() error {
	files, _, err := t.tables.follow()
	if err := t.note(err); err != nil || len(files) == len(t.saved) {
		return err
	}
	next := manifest{}
	for _, file := range files {
		next[file.id] = file.level
	}
	if err := saveCheckpoint(t.tables.dir, t.saved, next); err != nil {
		return err
	}
	t.saved = next
	return nil
}
