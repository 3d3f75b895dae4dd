package replica

import (
	"cmp"
	"encoding/binary"
	"time"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/record"
	"kairan/groups/wire"
)

// A checkpoint saves base and the threads' summaries, so that a start has only
// this much to replay.
const (
	checkpointAfter = time.Second
	checkpointBytes = 4 << 20
)

// checkpoint tracks what has been confirmed since the last one.
type checkpoint struct {
	checkpointed uint64
	dirty        map[board.ThreadID]*thread
	dirtyBytes   int
	dirtySince   time.Time
}

func (c *checkpoint) touch(t *thread, size int) {
	if c.dirty == nil {
		c.dirty = map[board.ThreadID]*thread{}
	}
	c.dirty[t.ID] = t
	c.dirtyBytes += size
}

// checkpointDue prefers a write that is being made anyway, so that no post has
// to wait for a checkpoint's own sync.
func (j *journal) checkpointDue(now time.Time) bool {
	if j.base.seq == j.checkpointed {
		return false
	}
	j.dirtySince = cmp.Or(j.dirtySince, now)
	age := now.Sub(j.dirtySince)
	if j.effects.Saving() {
		return age >= checkpointAfter/2 || j.dirtyBytes >= checkpointBytes
	}
	return age >= checkpointAfter && j.saved() == j.tip().seq
}

// saveCheckpoint also saves the roster, which shares its record.
func (j *journal) saveCheckpoint(roster board.Roster) {
	save := j.effects.Save()
	for id, t := range j.dirty {
		save.Put(j.shelf.thread(id), board.Encode(&record.Thread{
			Placement: t.Placement.Seal,
			Head:      wire.HeadOf(t.Head),
			BumpedMs:  t.Bumped.UnixMilli(),
			UpdatedMs: t.Updated.UnixMilli(),
		}))
	}
	save.Put(groupKey(j.group), board.Encode(&record.Group{Roster: roster.Seal, Confirmed: j.base.proto(), Bytes: j.bytes, Epoch: uint64(j.baseEpoch)}))
	j.checkpoint = checkpoint{checkpointed: j.base.seq}
}

// load reads the last checkpoint, and replays the batches after it as the window.
func (j *journal) load(stored *record.Group) error {
	confirmed := positionFrom(stored.GetConfirmed())
	j.base, j.checkpointed = confirmed, confirmed.seq
	j.bytes, j.baseEpoch = stored.GetBytes(), board.Epoch(stored.GetEpoch())
	var damage error
	err := j.disk.Scan(j.shelf.threads(), nil, func(_, value []byte) bool {
		damage = j.loadThread(value)
		return damage == nil
	})
	if err = cmp.Or(err, damage); err != nil {
		return err
	}
	unconfirmed := 0
	err = j.disk.Scan(j.shelf.batches(), j.shelf.batch(confirmed.seq+1), func(_, _ []byte) bool {
		unconfirmed++
		return true
	})
	for ; err == nil && unconfirmed > 0; unconfirmed-- {
		var b *batch
		if b, err = j.readBatch(j.tip()); err == nil {
			j.extend(b)
		}
	}
	if err != nil {
		return err
	}
	value, _, err := j.disk.Get(j.shelf.certain())
	certain, _ := binary.Uvarint(value) // 0 if there is none
	j.confirm(certain)
	return err
}

func (j *journal) loadThread(value []byte) error {
	var stored record.Thread
	err := board.Decode(value, &stored)
	placement, openErr := board.OpenPlacement(board.Stored{}, stored.GetPlacement())
	if err != nil || openErr != nil {
		return j.damaged("a thread cannot be read")
	}
	summary := groups.Summary{Head: stored.GetHead().Value(), Bumped: time.UnixMilli(stored.GetBumpedMs()), Updated: time.UnixMilli(stored.GetUpdatedMs())}
	t := &thread{Card: groups.Card{ID: placement.ID(), Placement: placement, Summary: summary}, tip: summary}
	j.threads[t.ID] = t
	j.catalog.Add(&t.Card)
	return nil
}
