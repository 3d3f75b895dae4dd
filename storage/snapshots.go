package storage

import "sync"

// A snapshot is the store as of the end of a batch.
type snapshot struct {
	version uint64
	graves  graves
}

// snapshots hands each reader the newest snapshot, and knows which versions are
// still being read.
type snapshots struct {
	mu      sync.Mutex
	newest  snapshot
	readers map[uint64]int
	closed  bool
	reading sync.WaitGroup
}

func newSnapshots() *snapshots {
	return &snapshots{readers: map[uint64]int{}}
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
	s.readers[s.newest.version]++
	s.reading.Add(1)
	return s.newest, nil
}

func (s *snapshots) release(at snapshot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.readers[at.version]--; s.readers[at.version] == 0 {
		delete(s.readers, at.version)
	}
	s.reading.Done()
}

// oldest returns the lowest version that any reader has or will be given.
func (s *snapshots) oldest() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	oldest := s.newest.version
	for version := range s.readers {
		oldest = min(oldest, version)
	}
	return oldest
}

// close turns new readers away and waits for the rest.
func (s *snapshots) close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.reading.Wait()
}
