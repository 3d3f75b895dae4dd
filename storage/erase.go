package storage

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"kairan/board"
	"kairan/storage/durable"
)

// A new tree replays the log beside the writers until a round is short, or it
// has tried often enough. Writes wait for the round after that.
const (
	shortRound = 20 * time.Millisecond
	maxRounds  = 8
)

// Erase removes from the store's files every key and value that was deleted or
// overwritten before the call. No compaction of Badger's promises that, so it
// copies what is live to a new tree and deletes the old one with its log.
//
// Reads and writes go on meanwhile. It waits for the scans of the old tree, so a
// scan must not call it. Without room for the copy it fails with
// [board.ErrBusy] and changes nothing.
func (s *Store) Erase() error {
	s.rewriting.Lock()
	defer s.rewriting.Unlock()
	old, err := s.replaceTree()
	if old != nil {
		err = cmp.Or(err, old.discard(), removeOtherTrees(s.dir, s.generation))
	}
	if err != nil {
		return fmt.Errorf("erasing deleted text: %w", err)
	}
	return nil
}

// replaceTree returns the old tree once the new one has taken its place on disk.
func (s *Store) replaceTree() (old *tree, err error) {
	// Until then a crash opens either tree, and the log must complete both.
	s.checkpointing.Lock()
	defer s.checkpointing.Unlock()
	old, dir := s.tree, (s.generation + 1).dir(s.dir)
	copied, err := s.copyTree(dir)
	if err == nil {
		err = s.switchTo(dir)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	s.generation++
	if err := s.generation.save(s.dir); err != nil {
		old.brake.held.Store(true) // the next start may open either tree, so it is left as it is
		return nil, s.tree.fail(unwritable(s.dir, err))
	}
	return old, s.dropLogThrough(copied)
}

func (s *Store) dropLogThrough(last batchNumber) error {
	if err := s.log.dropThrough(last); err != nil {
		return err
	}
	return durable.SyncDir(s.log.dir)
}

// copyTree writes all that is live to a directory. The last batch in the copy
// ends a segment of the log.
func (s *Store) copyTree(dir string) (last batchNumber, err error) {
	var at snapshot
	if err := s.betweenWrites(func() (err error) {
		if last, err = s.endSegment(); err == nil {
			at, err = s.tree.snapshots.acquire()
		}
		return err
	}); err != nil {
		return 0, err
	}
	defer s.tree.snapshots.release(at)
	return last, s.tree.copyTo(dir, at, func() error { return cmp.Or(s.closed(), s.checkSpaceToCopy(spaceToCopy)) })
}

// switchTo opens a copy, brings it up to date and has it serve.
func (s *Store) switchTo(dir string) error {
	next, err := openTree(dir, s.logger)
	if err != nil {
		return err
	}
	err = s.approach(next)
	if err == nil {
		err = s.betweenWrites(func() error {
			if err := s.log.feed(next, s.log.next-1); err != nil {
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
		return errors.Join(err, next.discard())
	}
	return nil
}

// approach gives a copy most of what has been written since it was begun.
func (s *Store) approach(next *tree) error {
	for range maxRounds {
		began, last := time.Now(), batchNumber(0)
		if err := s.betweenWrites(func() (err error) {
			last, err = s.endSegment()
			return err
		}); err != nil {
			return err
		}
		if err := s.log.feed(next, last); err != nil || time.Since(began) < shortRound {
			return err
		}
	}
	return nil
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

// endSegment has the next batch start a segment, and returns the one before.
func (s *Store) endSegment() (last batchNumber, err error) {
	if err := s.checkSpaceToCopy(spaceToErase); err != nil {
		return 0, err
	}
	if err := s.log.endSegment(); err != nil {
		s.refusal = unwritable(s.dir, err)
	}
	return s.log.next - 1, s.refusal
}

func (s *Store) checkSpaceToCopy(margin uint64) error {
	err := checkSpace(s.dir, s.reserve+margin-spaceToWrite)
	if errors.Is(err, board.ErrBusy) {
		return board.Errorf(board.ErrBusy, "the disk that holds %s has no room for a second copy of the store", s.dir).
			WithHint("free space until that disk has %d MiB, and try again", (spaceToCopy+memTableSize+shapeOf(s.tree.db).total())>>20+1)
	}
	return err
}
