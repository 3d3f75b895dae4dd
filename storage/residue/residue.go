// Package residue lets tests look for text that should have been erased. It
// reads the files as they are, so it sees what no reader of a store is shown:
// old versions, deleted keys and logs.
package residue

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/table"
	"github.com/dgraph-io/badger/v4/y"
)

// Find returns the files under a directory, such as a home, that hold a text:
// in their bytes or, for Badger's tables, in any version of a decoded key or
// value. It changes nothing. Beside a running peer it can miss text that moves
// from one file to another meanwhile.
func Find(dir, text string) (paths []string, err error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return unlessGone(err)
		}
		content, err := os.ReadFile(path)
		if bytes.Contains(content, []byte(text)) {
			paths = append(paths, path)
		}
		if err == nil && entry.Name() == badger.ManifestFilename {
			var tables []string
			tables, err = findInTables(path, []byte(text))
			paths = append(paths, tables...)
		}
		return unlessGone(err)
	})
	slices.Sort(paths)
	return slices.Compact(paths), err
}

func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// findInTables decodes the tables that a manifest lists. Any other may be half
// written, which would make Badger end the process.
func findInTables(manifestPath string, text []byte) (paths []string, err error) {
	file, err := os.Open(manifestPath)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	manifest, _, err := badger.ReplayManifestFile(file, 0, badger.Options{})
	if err != nil {
		return nil, err
	}
	for id, listed := range manifest.Tables {
		path := table.NewFilename(id, filepath.Dir(manifestPath))
		found, err := tableHolds(path, table.Options{Compression: listed.Compression, BlockSize: 1 << 10}, text)
		if unlessGone(err) != nil {
			return nil, err
		} else if found {
			paths = append(paths, path)
		}
	}
	return paths, nil
}

func tableHolds(path string, options table.Options, text []byte) (bool, error) {
	content, err := os.ReadFile(path)
	if err != nil || len(content) == 0 { // Badger empties a table before it deletes it
		return false, err
	}
	decoded, err := table.OpenInMemoryTable(content, 0, &options)
	if err != nil {
		return false, err
	}
	entries := decoded.NewIterator(table.NOCACHE)
	defer entries.Close()
	for entries.Rewind(); entries.Valid(); entries.Next() {
		if bytes.Contains(y.ParseKey(entries.Key()), text) || bytes.Contains(entries.Value().Value, text) {
			return true, nil
		}
	}
	return false, nil
}
