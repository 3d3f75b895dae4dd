package storage

import (
	"bytes"

	"kairan/board"
	"kairan/storage/kv"
)

// The limits of a batch, in bytes.
const (
	MaxKey   = 4 << 10
	MaxValue = 750 << 10
	MaxBatch = 128 << 20 // keys and values together
)

// measure returns the size of a batch. It refuses all that Badger would, since
// a batch that is logged and cannot be applied would fail every later Open.
func measure(batch kv.Batch) (size int, err error) {
	for _, change := range batch {
		switch key := change.Key; {
		case !knownKind(change.Kind):
			return 0, board.Errorf(board.ErrInvalid, "unknown kind of change %d", change.Kind)
		case len(key) == 0 && change.Kind != kv.DeletePrefix, len(key) > MaxKey:
			return 0, board.Errorf(board.ErrInvalid, "a key has %d bytes; the store takes 1 to %d", len(key), MaxKey)
		case bytes.HasPrefix(key, badgerPrefix), bytes.HasPrefix(key, ownPrefix):
			return 0, board.Errorf(board.ErrInvalid, "the key %q is reserved", key)
		case len(change.Value) > MaxValue:
			return 0, board.Errorf(board.ErrInvalid, "a value has %d bytes; the store takes up to %d", len(change.Value), MaxValue)
		}
		size += len(change.Key) + len(change.Value)
	}
	if size > MaxBatch {
		return 0, board.Errorf(board.ErrInvalid, "a batch has %d bytes; the store takes up to %d", size, MaxBatch)
	}
	return size, nil
}

func knownKind(kind kv.Kind) bool { return kv.Put <= kind && kind <= kv.DeletePrefix }

// The free space that each kind of work needs. Badger writes through mapped
// memory, so the margins cover the flushes under way.
const (
	spaceToDelete  = 16 << 20 // one flush
	spaceForTables = 96 << 20 // to open and close
	spaceToCopy    = 112 << 20
	spaceToWrite   = 128 << 20
	spaceForRoom   = 192 << 20

	batchCopies     = 3 // of its keys: our log, Badger's log, a table
	largestDeletion = 64 << 10
)

// isDeletion tells a small batch that may free a lot of space.
func isDeletion(batch kv.Batch, size int) bool {
	return size <= largestDeletion && deletesPrefix(batch)
}

func checkSpace(dir string, needed uint64) error {
	free, err := freeSpace(dir)
	if missing(err) {
		return absent(dir)
	} else if err != nil || free >= needed {
		return err
	}
	return board.Errorf(board.ErrBusy, "the disk that holds %s is nearly full: %d MiB are free, and the store needs %d",
		dir, free>>20, needed>>20).WithHint("free some space on that disk")
}
