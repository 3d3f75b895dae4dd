package storage

import "time"

const (
	// looseTables is how many flushed memtables call for a compaction, since a scan goes through each.
	looseTables = 12
	// slack is the dead bytes that a log of any size may have.
	slack = 8 << 20

	// Compactions leave a start alone, and then take at most a tenth of the time.
	firstCompaction   = 5 * time.Second
	restPerCompaction = 9
)

// compact copies the keys if that is due, which also shows how much of the log is
// live. If a third is dead it copies the values too. So the log stays within about
// twice what is live, and a byte that is written is copied about twice at most.
func (s *Store) compact() error {
	size, err := sizeOf(s.log.dir)
	if err != nil {
		return err
	}
	if due, err := s.tree.isDueForCompaction(size); err != nil || !due {
		return err
	}
	if err := s.rewrite(keysOnly); err != nil || size <= s.tree.Live*3/2+slack {
		return err
	}
	return s.repack()
}

func (t *tree) isDueForCompaction(logSize int64) (bool, error) {
	at, err := t.snapshots.acquire()
	if err != nil {
		return false, err
	}
	defer t.snapshots.release()
	_, loose, err := t.tables.follow()
	return loose >= looseTables || len(at.graves.versions) > 0 || logSize > 2*(t.Live+slack), t.note(err)
}

// repack does not begin a copy that would fill the disk only to be given up.
func (s *Store) repack() error {
	if s.tree.Live > packedPerTable {
		if err := s.checkSpaceToCopy(spaceToCopy + uint64(s.tree.Live)); err != nil {
			return err
		}
	}
	return s.rewrite(keysAndValues)
}
