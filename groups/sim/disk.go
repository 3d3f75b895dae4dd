package sim

import (
	"encoding/binary"
	"math"
	"slices"

	"kairan/board"
	"kairan/groups/replica"
	"kairan/storage/kv"
)

var errRotten = board.Errorf(board.ErrDamaged, "a checksum does not match")

// A disk holds what has been synced to one store.
type disk struct {
	kv.Memory
	id     board.StoreID
	room   int64
	rotten bool // every record fails its checksum
}

func (w *world) newDisk() *disk {
	d := &disk{room: math.MaxInt64}
	binary.BigEndian.PutUint64(d.id[:], w.Uint64())
	return d
}

// Get implements [kv.Reader].
func (d *disk) Get(key []byte) (value []byte, found bool, err error) {
	if d.rotten {
		return nil, false, errRotten
	}
	return d.Memory.Get(key)
}

// Scan implements [kv.Reader].
func (d *disk) Scan(prefix, from []byte, visit func(key, value []byte) bool) error {
	if d.rotten {
		return errRotten
	}
	return d.Memory.Scan(prefix, from, visit)
}

// contents returns the write that would copy the keys under a prefix.
func (d *disk) contents(prefix []byte) (batch kv.Batch) {
	_ = d.Memory.Scan(prefix, nil, func(key, value []byte) bool { // memory never fails
		batch.Put(slices.Clone(key), slices.Clone(value))
		return true
	})
	return batch
}

// A pageCache is a [replica.PageCache] that starts afresh when it is full.
type pageCache map[replica.Span]replica.Contents

func (c pageCache) Load(span replica.Span, read func() (replica.Contents, error)) (replica.Contents, error) {
	if contents, ok := c[span]; ok {
		return contents, nil
	}
	contents, err := read()
	if err != nil {
		return contents, err
	}
	const room = 200
	if len(c) >= room {
		clear(c)
	}
	c[span] = contents
	return contents, nil
}
