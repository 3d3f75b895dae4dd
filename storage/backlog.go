package storage

import (
	"sync"
	"sync/atomic"

	"kairan/storage/kv"
)

// maxBacklog is how many bytes may be in the log alone before a write must wait.
const maxBacklog = 4 << 20

// A backlog is the batches that are durable but not yet in the tree. They are
// applied together, by a chore or by the next read, so a write takes the time
// of its sync and no more.
type backlog struct {
	behind atomic.Bool // the tree lacks something; stays set after a failure

	mu      sync.Mutex
	changes kv.Batch
	last    batchNumber
	bytes   int
}

func (b *backlog) add(number batchNumber, batch kv.Batch, size int) (full bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.changes, b.last, b.bytes = append(b.changes, batch...), number, b.bytes+size
	b.behind.Store(true)
	return b.bytes > maxBacklog
}

func (b *backlog) take() (last batchNumber, changes kv.Batch) {
	b.mu.Lock()
	defer b.mu.Unlock()
	changes, b.changes, b.bytes = b.changes, nil, 0
	return b.last, changes
}

func (b *backlog) applied() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.behind.Store(len(b.changes) > 0)
}

// catchUp applies every batch whose write has returned.
func (s *Store) catchUp() error {
	if !s.backlog.behind.Load() {
		return nil
	}
	s.applying.Lock()
	defer s.applying.Unlock()
	if err := s.tree.failed(); err != nil {
		return err
	}
	if last, changes := s.backlog.take(); len(changes) > 0 {
		if err := s.tree.apply(last, changes); err != nil {
			return s.tree.fail(err)
		}
	}
	s.backlog.applied()
	return nil
}
