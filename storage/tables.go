package storage

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/table"

	"kairan/storage/durable"
)

// tables are Badger's finished files: those that its manifest lists.
type tables struct {
	options badger.Options
	synced  []uint64
}

func (t *tables) path(id uint64) string { return table.NewFilename(id, t.options.Dir) }

func (t *tables) manifestPath() string { return filepath.Join(t.options.Dir, badger.ManifestFilename) }

// list reads the manifest, while Badger is closed.
func (t *tables) list() (ids []uint64, err error) {
	path := t.manifestPath()
	file, err := os.Open(path)
	if missing(err) {
		return nil, damaged(path, "it is missing")
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	manifest, _, err := badger.ReplayManifestFile(file, t.options.ExternalMagicVersion, t.options)
	if err != nil {
		return nil, damaged(path, "%v", err)
	}
	return slices.Sorted(maps.Keys(manifest.Tables)), nil
}

// verify reads every table before Badger does. Left to itself, Badger deletes
// all tables if the manifest is gone, panics in a goroutine of its own over a
// bad index, and takes a bad block for the end of its table.
func (t *tables) verify() error {
	ids, err := t.list()
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := verifyTable(t.path(id)); err != nil {
			return err
		}
	}
	return nil
}

func verifyTable(path string) (err error) {
	content, err := os.ReadFile(path)
	if missing(err) {
		return damaged(path, "it is missing")
	} else if err != nil {
		return err
	}
	defer func() {
		if recover() != nil {
			err = damaged(path, "it is malformed")
		}
	}()
	opened, err := table.OpenInMemoryTable(content, 0, &table.Options{})
	if err != nil || opened.VerifyChecksum() != nil {
		return damaged(path, "it fails its checksum")
	}
	return nil
}

// sync covers what Badger leaves out: a new table's name, its content on
// Windows, and a manifest that a killed process had not synced yet.
func (t *tables) sync(ids []uint64) error {
	fresh := slices.DeleteFunc(slices.Clone(ids), func(id uint64) bool { return slices.Contains(t.synced, id) })
	if len(fresh) == 0 {
		return nil
	}
	for _, id := range fresh {
		if err := syncFile(t.path(id)); err != nil {
			return err
		}
	}
	if err := errors.Join(durable.SyncDir(t.options.Dir), syncFile(t.manifestPath())); err != nil {
		return err
	}
	t.synced = ids
	return nil
}
