package storage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

const (
	// looseTables is how many flushed memtables call for a compaction, since a scan goes through each.
	looseTables = 12
	// slack is the dead bytes that are not worth copying anything for.
	slack = 8 << 20

	// Compactions leave a start alone, and then take at most a tenth of the time.
	firstCompaction   = 5 * time.Second
	restPerCompaction = 9
)

// Erase removes from the store's files every key and value that was deleted or
// overwritten before the call, by copying what is live and deleting the rest.
//
// Reads and writes go on meanwhile. It waits for the scans of the old tree, so a
// scan must not call it. On a nearly full disk it fails with [board.ErrBusy].
func (s *Store) Erase() error {
	s.rewriting.Lock()
	defer s.rewriting.Unlock()
	files, err := s.takeStock()
	if err == nil {
		err = s.repack(files)
	}
	if err != nil {
		return fmt.Errorf("erasing deleted text: %w", err)
	}
	return nil
}

// compact copies the keys if that is due, and then what is live in the files of
// which a third is dead. So the files stay within about twice what is live.
func (s *Store) compact() error {
	if due, err := s.isDueForCompaction(); err != nil || !due {
		return err
	}
	files, err := s.takeStock()
	dead := int64(0)
	maps.DeleteFunc(files, func(file segment, size int64) (sound bool) {
		if sound = size <= s.tree.live[file]*3/2; !sound {
			dead += size - s.tree.live[file]
		}
		return sound
	})
	if err != nil || dead < slack {
		return err
	}
	return s.repack(files)
}

func (s *Store) isDueForCompaction() (bool, error) {
	at, err := s.tree.snapshots.acquire()
	if err != nil {
		return false, err
	}
	defer s.tree.snapshots.release()
	files, err := sizesIn(s.log.dir)
	if err != nil {
		return false, err
	}
	_, loose, err := s.tree.tables.follow()
	return loose >= looseTables || len(at.graves.versions) > 0 || files.total() > 2*(s.tree.live.total()+slack), s.tree.note(err)
}

// takeStock copies the keys, which shows how much of each file is live and does
// away with those that have nothing. It returns the rest.
func (s *Store) takeStock() (sizes, error) {
	if err := s.rewrite(nil); err != nil {
		return nil, err
	}
	return sizesIn(s.log.dir)
}

// repack replaces files by packs, the emptiest first, and as many at a time as the disk has room for.
func (s *Store) repack(files sizes) error {
	live := s.tree.live
	left := slices.SortedFunc(maps.Keys(files), func(a, b segment) int { return cmp.Compare(live[a], live[b]) })
	for len(left) > 0 {
		room, err := s.Room()
		if err != nil {
			return err
		}
		// Half of it is left for the keys, and for writes meanwhile.
		round := map[segment]bool{}
		for room /= 2; len(left) > 0 && (len(round) == 0 || live[left[0]] <= room); left = left[1:] {
			round[left[0]], room = true, room-live[left[0]]
		}
		if err := s.rewrite(round); err != nil {
			return err
		}
	}
	return nil
}
