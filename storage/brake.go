package storage

import (
	"errors"
	"os"
	"sync/atomic"
	"time"
)

// Badger logs this when it has failed to write a table, and is about to try again.
const reflushingMessage = "error flushing memtable to disk"

// A brake keeps Badger from starting a table that it could not finish. Badger
// writes through mapped memory, so a full disk would kill the process. Its logger
// is the only place where it can be made to wait.
type brake struct {
	dir  string
	held atomic.Bool
}

func (b *brake) wait() {
	for b.held.Load() || b.probe() != nil {
		time.Sleep(100 * time.Millisecond)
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
