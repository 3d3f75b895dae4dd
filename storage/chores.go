package storage

import (
	"errors"
	"math/rand/v2"
	"time"
)

const (
	applyAfter    = 100 * time.Millisecond
	maintainAfter = 500 * time.Millisecond // by when Badger has usually flushed what a write has filled
	// restInterval is how often a chore is done when nothing is written.
	restInterval  = time.Minute
	scrubbedBytes = 1 << 20 // of values, each time
)

// A chore is work that the store does by itself, some time after a write.
type chore struct {
	do      func() error
	after   time.Duration
	written chan struct{} // nil for one that writes do not call for
}

func (s *Store) startChores() {
	s.chores = []chore{
		{s.catchUp, applyAfter, make(chan struct{}, 1)},
		{s.maintain, maintainAfter, make(chan struct{}, 1)},
		{s.scrub, 0, nil},
	}
	for _, c := range s.chores {
		s.background.Go(func() { s.repeat(c) })
	}
}

func (s *Store) wakeChores() {
	for _, c := range s.chores {
		select {
		case c.written <- struct{}{}:
		default:
		}
	}
}

// repeat does a chore until the store closes, and logs when it starts to fail.
func (s *Store) repeat(c chore) {
	for failing := false; s.pause(restInterval, c.written) && s.pause(c.after, nil); {
		err := c.do()
		if err != nil && !failing && s.closed() == nil {
			s.logger.Warn("cannot maintain the store", "error", err)
		}
		failing = err != nil
	}
}

// pause reports whether the store is still open.
func (s *Store) pause(length time.Duration, cutShort <-chan struct{}) bool {
	select {
	case <-s.closing:
	case <-cutShort:
	case <-time.After(length):
	}
	return s.closed() == nil
}

func (s *Store) maintain() error {
	s.rewriting.Lock()
	defer s.rewriting.Unlock()
	if err := s.tree.checkpoint(); err != nil {
		return err
	}
	return errors.Join(s.tree.tables.disown(disownAbove), s.finishSweep(), s.compactIfRested())
}

func (s *Store) compactIfRested() error {
	began := time.Now()
	if began.Before(s.nextCompaction) {
		return nil
	}
	err := s.compact()
	s.nextCompaction = time.Now().Add(restPerCompaction * time.Since(began))
	return err
}

// scrub checks one table and some of its values, so that decay is found where nobody reads.
func (s *Store) scrub() error {
	s.rewriting.Lock()
	defer s.rewriting.Unlock()
	files, _, err := s.tree.tables.follow()
	if err != nil || len(files) == 0 {
		return s.tree.note(err)
	}
	file, read := files[rand.IntN(len(files))], 0
	if err := s.tree.note(file.checkWhole()); err != nil {
		return err
	}
	from, _, _ := file.block(rand.IntN(file.index.OffsetsLength()))
	return s.Scan(nil, from, func(key, value []byte) bool {
		read += len(key) + len(value)
		return read < scrubbedBytes
	})
}
