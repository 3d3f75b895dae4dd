package home

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"kairan/storage/durable"
)

// A Cache keeps small named entries for the processes of a home. Nothing in it
// is synced: an entry that a crash has damaged is simply absent.
type Cache struct{ dir string }

// Cache returns the home's cache.
func (h Home) Cache() Cache { return Cache{h.path("cache")} }

// Load returns an entry, or nil if it is missing or damaged.
func (c Cache) Load(name string) (entry []byte) {
	if _, err := os.Stat(c.path(name)); err == nil {
		_ = withLock(c.lock(), func() error { // an entry that cannot be read is absent
			entry = c.read(name)
			return nil
		})
	}
	return entry
}

func (c Cache) lock() string { return filepath.Join(c.dir, "lock") }

func (c Cache) read(name string) []byte {
	stored, err := os.ReadFile(c.path(name))
	if err != nil || len(stored) < sha256.Size {
		return nil
	}
	checksum, entry := stored[:sha256.Size], stored[sha256.Size:]
	if [sha256.Size]byte(checksum) != sha256.Sum256(entry) {
		return nil
	}
	return entry
}

// Update replaces an entry with what merge makes of it. No other update runs
// meanwhile, so merge must be quick and must not use the cache.
func (c Cache) Update(name string, merge func(old []byte) []byte) error {
	return withLock(c.lock(), func() error {
		old := c.read(name)
		entry := merge(bytes.Clone(old))
		if bytes.Equal(entry, old) {
			return nil
		}
		// It is overwritten in place, since file systems flush a file that is
		// renamed or emptied, which would slow the syncs that posts wait for.
		file, err := os.OpenFile(c.path(name), os.O_WRONLY|os.O_CREATE, durable.FileMode)
		if err != nil {
			return err
		}
		checksum := sha256.Sum256(entry)
		size, err := file.Write(slices.Concat(checksum[:], entry))
		return errors.Join(err, file.Truncate(int64(size)), file.Close())
	})
}

// path hashes the name, which comes partly from the network and need not suit
// any file system.
func (c Cache) path(name string) string {
	digest := sha256.Sum256([]byte(name))
	return filepath.Join(c.dir, hex.EncodeToString(digest[:16]))
}
