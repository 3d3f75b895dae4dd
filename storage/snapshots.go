package storage

import "sync"

// A snapshot is the store as of the end of a batch.
type snapshot struct {
	version uint64
	graves  graves
}

// snapshots hands each reader the newest snapshot, and knows when all have finished.
type snapshots struct {
	mu      sync.Mutex
	newest  snapshot
	closed  bool
	reading sync.WaitGroup
}

func (s *snapshots) publish(newest snapshot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.newest = newest
}

func (s *snapshots) acquire() (snapshot, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return snapshot{}, errClosed
	}
	s.reading.Add(1)
	return s.newest, nil
}

func (s *snapshots) release() { s.reading.Done() }

// close turns new readers away and waits for the rest.
func (s *snapshots) close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.reading.Wait()
}
