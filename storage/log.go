package storage

import (
	"bytes"
	"errors"
	"io"
	"math"
	"os"

	"golang.org/x/sync/errgroup"

	"kairan/storage/durable"
	"kairan/storage/kv"
)

const (
	// segmentSize is the size past which the log moves on to a new file.
	segmentSize = 32 << 20
	// padding is the zeros written ahead of the records. A sync is cheaper when
	// the file has not grown.
	padding = 256 << 10
)

// A bookmark is the place in the log of a batch, which may be yet to come.
type bookmark struct {
	Batch   batchNumber
	Segment segment
	Offset  int64
}

// A writeLog is the end of the log, where batches are added.
type writeLog struct {
	dir    string
	next   bookmark
	file   *os.File // the last segment
	size   int64    // with the padding
	buffer []byte
}

func createLog(dir string) error {
	if err := durable.MakeDir(dir); err != nil {
		return err
	}
	return durable.WriteFile(firstGeneration.From.Segment.path(dir), nil)
}

// openLog gives a tree the batches that it lacks, and cuts off a torn write.
func openLog(dir string, t *tree) (*writeLog, error) {
	last, err := lastSegment(dir, t.generation)
	if err != nil {
		return nil, err
	}
	// A killed process may have left a record unsynced, which must not reach the tables first.
	if err := syncFile(last.path(dir)); err != nil {
		return nil, err
	}
	l := &writeLog{dir: dir}
	if l.next, err = replay(dir, t, bookmark{Segment: max(last, t.applied.Segment), Offset: math.MaxInt64}); err != nil {
		return nil, err
	}
	if l.file, err = os.OpenFile(last.path(dir), os.O_WRONLY, 0); err != nil {
		return nil, err
	}
	l.size = l.next.Offset
	if err := errors.Join(l.file.Truncate(l.size), l.syncWithName()); err != nil {
		return nil, errors.Join(err, l.close())
	}
	return l, nil
}

// replay applies to a tree the batches from its own bookmark to another, or to
// the last whole one before that, and returns where it has got to. It may run
// during an append.
func replay(dir string, t *tree, until bookmark) (bookmark, error) {
	for at := t.applied; ; at.Segment, at.Offset = at.Segment+1, 0 {
		path, end := at.Segment.path(dir), int64(math.MaxInt64)
		if at.Segment == until.Segment {
			end = until.Offset
		}
		records, err := readPart(path, at.Offset, end)
		if err != nil {
			return at, err
		}
		batches, err := parseRecords(records, at)
		if err != nil {
			return at, damaged(path, "%v", err)
		}
		start := at.Offset
		var piled backlog // a commit for each small batch can take longer than its sync did
		for i, batch := range batches {
			if batch, at = locate(batch, at); !piled.add(batch, at) && i < len(batches)-1 {
				continue
			}
			if err := t.apply(piled.take()); err != nil {
				return at, err
			}
		}
		if at.Segment == until.Segment {
			return at, nil
		}
		// Only the last segment can end in a torn write.
		if len(bytes.TrimLeft(records[at.Offset-start:], "\x00")) > 0 {
			return at, damaged(path, "batch %d, at byte %d, fails its checksum", at.Batch, at.Offset)
		}
	}
}

// readPart reads a file from an offset to another, or to its end.
func readPart(path string, from, to int64) ([]byte, error) {
	file, err := openNeeded(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	} else if size < from {
		return nil, damaged(path, "it is cut short")
	}
	part := make([]byte, min(to, size)-from)
	_, err = file.ReadAt(part, from)
	return part, err
}

// append makes a batch durable, in the time of one sync, and returns it as a tree takes it.
func (l *writeLog) append(batch kv.Batch) (located kv.Batch, _ error) {
	sync := func() error { return syncData(l.file) }
	if l.next.Offset >= segmentSize {
		if err := l.rotate(); err != nil {
			return nil, err
		}
		sync = l.syncWithName
	}
	record := encodeRecord(l.buffer, l.next, batch)
	if end := l.next.Offset + int64(len(record)); end > l.size && len(record) < padding/4 { // or the zeros would be as much to write as the records
		record, l.size = append(record, make([]byte, padding)...), end+padding
	}
	if len(record) <= 2*padding {
		l.buffer = record
	}
	if _, err := l.file.WriteAt(record, l.next.Offset); err != nil {
		return nil, err
	}
	located, l.next = locate(batch, l.next)
	return located, sync()
}

func (l *writeLog) rotate() error {
	file, err := os.OpenFile((l.next.Segment + 1).path(l.dir), os.O_WRONLY|os.O_CREATE|os.O_EXCL, durable.FileMode)
	if err != nil {
		return err
	}
	full := l.file
	l.file, l.size, l.next.Segment, l.next.Offset = file, 0, l.next.Segment+1, 0
	return full.Close()
}

// endSegment has the next batch start a segment.
func (l *writeLog) endSegment() error {
	if err := l.rotate(); err != nil {
		return err
	}
	return l.syncWithName()
}

// syncWithName syncs the last segment and its directory side by side.
func (l *writeLog) syncWithName() error {
	var both errgroup.Group
	both.Go(l.file.Sync)
	both.Go(func() error { return durable.SyncDir(l.dir) })
	return both.Wait()
}

func (l *writeLog) close() error { return l.file.Close() }
