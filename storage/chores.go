package storage

import "time"

const (
	choreInterval = 100 * time.Millisecond
	scrubInterval = time.Minute
)

// every repeats a chore until the store closes, and logs when it starts to fail.
func (s *Store) every(interval time.Duration, chore func() error) {
	s.background.Go(func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for failing := false; ; {
			select {
			case <-s.closing:
				return
			case <-ticker.C:
			}
			err := chore()
			if err != nil && !failing {
				s.logger.Warn("cannot maintain the store", "error", err)
			}
			failing = err != nil
		}
	})
}

// checkpoint deletes the part of the log that synced tables have made needless.
func (s *Store) checkpoint() error {
	s.checkpointing.Lock()
	defer s.checkpointing.Unlock()
	settled, err := s.tree.settle()
	if err != nil || settled == 0 {
		return err
	}
	return s.log.dropThrough(settled)
}

// sweep takes a step in deleting what a DeletePrefix has hidden. After a large
// deletion it compacts, which Badger would put off until more is written.
func (s *Store) sweep() error {
	s.rewriting.Lock()
	defer s.rewriting.Unlock()
	if ended, err := s.sweepBetweenWrites(); err != nil || !ended {
		return err
	}
	return s.tree.db.Flatten(1)
}

func (s *Store) sweepBetweenWrites() (ended bool, err error) {
	s.applying.Lock()
	defer s.applying.Unlock()
	if len(s.tree.graves) == 0 || s.tree.failed() != nil {
		return false, nil
	}
	if err := checkSpace(s.dir, spaceForTables); err != nil {
		return false, err
	}
	if ended, err = s.tree.sweep(); err != nil {
		return false, s.tree.fail(err)
	}
	return ended, nil
}

func (s *Store) scrub() error {
	s.rewriting.Lock()
	defer s.rewriting.Unlock()
	return s.tree.note(s.tree.tables.scrub())
}
