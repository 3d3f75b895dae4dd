package storage

import "sync"

// snapshots hands each reader the Badger version at which the newest whole
// batch ends, and knows which versions are still being read.
type snapshots struct {
	mu      sync.Mutex
	newest  uint64
	readers map[uint64]int
	closed  bool
	reading sync.WaitGroup
}

func newSnapshots(newest uint64) *snapshots {
	return &snapshots{newest: newest, readers: map[uint64]int{}}
}

func (s *snapshots) publish(version uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.newest = version
}

func (s *snapshots) acquire() (version uint64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return 0, errClosed
	}
	s.readers[s.newest]++
	s.reading.Add(1)
	return s.newest, nil
}

func (s *snapshots) release(version uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.readers[version]--; s.readers[version] == 0 {
		delete(s.readers, version)
	}
	s.reading.Done()
}

// oldest returns the lowest version that any reader has or will be given.
func (s *snapshots) oldest() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	oldest := s.newest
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
