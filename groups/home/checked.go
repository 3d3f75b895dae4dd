package home

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"os"
	"slices"

	"kairan/storage/durable"
)

// A checkedFile holds one entry that processes share under a lock. It is never
// synced, and counts as absent if its checksum is wrong.
type checkedFile struct{ path, lock string }

func (f checkedFile) load() (entry []byte) {
	if _, err := os.Stat(f.path); err == nil {
		_ = withLock(f.lock, func() error { // an entry that cannot be read is absent
			entry = f.read()
			return nil
		})
	}
	return entry
}

func (f checkedFile) read() []byte {
	stored, err := os.ReadFile(f.path)
	if err != nil || len(stored) < sha256.Size {
		return nil
	}
	checksum, entry := stored[:sha256.Size], stored[sha256.Size:]
	if [sha256.Size]byte(checksum) != sha256.Sum256(entry) {
		return nil
	}
	return entry
}

func (f checkedFile) update(merge func(old []byte) []byte) error {
	return withLock(f.lock, func() error {
		old := f.read()
		entry := merge(bytes.Clone(old))
		if bytes.Equal(entry, old) {
			return nil
		}
		// It is overwritten in place, since file systems flush a file that is
		// renamed or emptied, which would slow the syncs that posts wait for.
		file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE, durable.FileMode)
		if err != nil {
			return err
		}
		checksum := sha256.Sum256(entry)
		size, err := file.Write(slices.Concat(checksum[:], entry))
		return errors.Join(err, file.Truncate(int64(size)), file.Close())
	})
}
