package home

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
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
func (c Cache) Load(name string) []byte {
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
// meanwhile, so merge must be quick and must not call Update.
func (c Cache) Update(name string, merge func(old []byte) []byte) error {
	return withLock(filepath.Join(c.dir, "lock"), func() error {
		old := c.Load(name)
		entry := merge(bytes.Clone(old))
		if bytes.Equal(entry, old) {
			return nil
		}
		checksum, draft := sha256.Sum256(entry), filepath.Join(c.dir, "draft")
		if err := os.WriteFile(draft, slices.Concat(checksum[:], entry), durable.FileMode); err != nil {
			return err
		}
		return os.Rename(draft, c.path(name))
	})
}

// path hashes the name, which comes partly from the network and need not suit
// any file system.
func (c Cache) path(name string) string {
	digest := sha256.Sum256([]byte(name))
	return filepath.Join(c.dir, hex.EncodeToString(digest[:16]))
}
