package storage

import (
	"errors"
	"os"
	"strings"
	"sync/atomic"
	"time"
)

// Badger logs these just before it writes a table in the background.
const (
	compactingMessage = "[%d] LOG Compact. Added "
	reflushingMessage = "error flushing memtable to disk"
)

// A brake keeps Badger from starting a table that it could not finish. Badger
// writes through mapped memory, so a full disk would kill the process, and its
// compaction drops the keys of a table that it fails to create. Its logger is
// the only place where it can be made to wait.
type brake struct {
	dir  string
	held atomic.Bool
}

func (b *brake) waitAfter(message string) {
	if strings.HasPrefix(message, compactingMessage) || strings.HasPrefix(message, reflushingMessage) {
		for b.held.Load() || b.probe() != nil {
			time.Sleep(100 * time.Millisecond)
		}
	}
}

// probe fails unless tables can be written.
func (b *brake) probe() error {
	if err := checkSpace(b.dir, spaceForTables); err != nil {
		return err
	}
	file, err := os.CreateTemp(b.dir, "*"+probeSuffix)
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}
