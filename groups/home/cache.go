package home

import (
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
)

// A Cache keeps small named entries for the processes of a home. Nothing in it
// is synced: an entry that a crash has damaged is simply absent.
type Cache struct{ dir string }

// Cache returns the home's cache.
func (h Home) Cache() Cache { return Cache{h.path("cache")} }

// Load returns an entry, or nil if it is missing or damaged.
func (c Cache) Load(name string) []byte { return c.file(name).load() }

// Update replaces an entry with what merge makes of it. No other update runs
// meanwhile, so merge must be quick and must not use the cache.
func (c Cache) Update(name string, merge func(old []byte) []byte) error {
	return c.file(name).update(merge)
}

func (c Cache) file(name string) checkedFile {
	return checkedFile{path: c.path(name), lock: filepath.Join(c.dir, "lock")}
}

// path hashes the name, which comes partly from the network and need not suit
// any file system.
func (c Cache) path(name string) string {
	digest := sha256.Sum256([]byte(name))
	return filepath.Join(c.dir, hex.EncodeToString(digest[:16]))
}
