package storage

import (
	"cmp"
	"errors"
	"math"
	"time"
)

// A new tree replays the log beside the writers until a round is short, or it gains
// on them no more, or it has tried often enough. Writes wait for the round after that.
const (
	shortRound = 20 * time.Millisecond
	maxRounds  = 8
)

// rewrite replaces the generation by one that does without some files. Until it
// has saved the new one, a crash opens the old.
func (s *Store) rewrite(vacated map[segment]bool) error {
	old := s.tree
	// In either case the files may no longer be what the tree takes them for.
	if err := cmp.Or(s.closed(), old.failed()); err != nil {
		return err
	}
	if err := s.finishSweep(); err != nil {
		return err
	}
	next, err := s.copyGeneration(vacated)
	if err == nil {
		err = s.switchTo(next)
	}
	if err != nil {
		return errors.Join(err, s.sweep())
	}
	if err := next.save(s.dir); err != nil {
		old.brake.held.Store(true) // the next start may open either, so both are left as they are
		return s.tree.fail(unwritable(s.dir, err))
	}
	s.spent = old
	return s.sweep()
}

// sweep deletes what the generation in use does not need. A spent tree that has no
// room to close keeps its directory, since Badger still has those files open.
func (s *Store) sweep() error {
	if s.spent != nil {
		s.spent.closeReading()
	}
	err := s.tree.removeOtherValues(s.dir)
	if s.spent != nil {
		if stuck := s.spent.release(); stuck != nil {
			return errors.Join(err, stuck)
		}
		s.spent = nil
	}
	return errors.Join(err, s.tree.removeOtherTrees(s.dir))
}

// finishSweep tries again for a tree that had no room to close.
func (s *Store) finishSweep() error {
	if s.spent == nil {
		return nil
	}
	return s.sweep()
}

func (s *Store) copyGeneration(vacated map[segment]bool) (generation, error) {
	c := copying{from: s.tree, vacated: vacated, made: generation{s.tree.origin, sizes{}}}
	c.made.Number++
	if err := s.betweenWrites(func() (err error) {
		if err := s.checkSpaceToCopy(); err != nil {
			return err
		}
		if vacated[s.log.next.Segment] {
			if err := s.log.endSegment(); err != nil {
				s.refusal = unwritable(s.dir, err)
				return s.refusal
			}
		}
		c.made.From = s.log.next
		c.at, err = s.tree.snapshots.acquire()
		return err
	}); err != nil {
		return generation{}, err
	}
	defer s.tree.snapshots.release()
	err := c.run(s.dir, func() error {
		_ = s.tree.tables.disown(disownAbove) // it only spares memory, and maintain logs a failure
		return cmp.Or(s.closed(), s.checkSpaceToCopy())
	})
	return c.made, err
}

// switchTo opens a copy, brings it up to date and has it serve.
func (s *Store) switchTo(g generation) error {
	next, err := openTree(s.dir, g, s.logger)
	if err != nil {
		return err
	}
	err = s.approach(next)
	if err == nil {
		err = s.betweenWrites(func() error {
			if err := s.feed(next, s.log.next); err != nil {
				return err
			}
			s.applying.Lock()
			defer s.applying.Unlock()
			s.switching.Lock()
			defer s.switching.Unlock()
			s.tree = next
			return nil
		})
	}
	if err != nil {
		s.spent = next
	}
	return err
}

// approach gives a copy most of what has been written since it was begun.
func (s *Store) approach(next *tree) error {
	lag := batchNumber(math.MaxUint64)
	for range maxRounds {
		began, end := time.Now(), bookmark{}
		if err := s.betweenWrites(func() error {
			end = s.log.next
			return s.checkSpaceToCopy()
		}); err != nil {
			return err
		}
		if end.Batch-next.applied.Batch >= lag {
			return nil // each further round would make the writers' wait longer
		}
		lag = end.Batch - next.applied.Batch
		if err := s.feed(next, end); err != nil || time.Since(began) < shortRound {
			return err
		}
	}
	return nil
}

func (s *Store) feed(next *tree, end bookmark) error {
	reached, err := replay(s.log.dir, next, end)
	if err == nil && reached != end {
		err = damaged(s.log.dir, "batch %d is no longer in it", reached.Batch)
	}
	return s.tree.note(err)
}

// betweenWrites runs a step while the tree has just what the log has.
func (s *Store) betweenWrites(step func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.refused(); err != nil {
		return err
	}
	if err := s.catchUp(); err != nil {
		return err
	}
	return step()
}

func (s *Store) checkSpaceToCopy() error {
	return checkSpace(s.dir, s.reserve-spaceToWrite+spaceToCopy)
}
