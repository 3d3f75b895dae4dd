package storage

import (
	"sync"
	"sync/atomic"

	"kairan/storage/kv"
)

// maxBacklog is how many changes may be in the log alone before a write must wait.
const maxBacklog = 8192

// A backlog is the batches that are durable but not yet in the tree. They are
// applied together, by a chore or by the next read, so a write takes the time
// of its sync and no more.
type backlog struct {
	behind atomic.Bool // the tree lacks something; stays set after a failure

	mu      sync.Mutex
	changes kv.Batch
	end     bookmark
}

func (b *backlog) add(located kv.Batch, end bookmark) (full bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.changes, b.end = append(b.changes, located...), end
	b.behind.Store(true)
	return len(b.changes) > maxBacklog
}

func (b *backlog) take() (changes kv.Batch, end bookmark) {
	b.mu.Lock()
	defer b.mu.Unlock()
	changes, b.changes = b.changes, nil
	return changes, b.end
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
	if changes, end := s.backlog.take(); len(changes) > 0 {
		if err := s.tree.apply(changes, end); err != nil {
			return s.tree.fail(err)
		}
	}
	s.backlog.applied()
	return nil
}
