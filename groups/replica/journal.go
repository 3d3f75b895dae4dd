package replica

import (
	"fmt"
	"slices"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/record"
)

// A thread is a journal's summary of one thread.
type thread struct {
	groups.Card                 // as far as it is confirmed
	tip         groups.Summary  // with the window's posts too
	signature   board.Signature // of the confirmed head, once a reader has asked
}

// unsettled reports whether the thread has posts whose fate is unknown.
func (t *thread) unsettled() bool { return t.tip.Head != t.Head }

// A slot is where a post stands in the journal.
type slot struct {
	seq  uint64 // its batch, or 0 if that is confirmed
	head board.Head
}

// A journal is a group's history as one member holds it. Up to base it is
// confirmed and on disk, and never changes. The window after it may still be cut.
type journal struct {
	ledger
	effects *groups.Effects

	base      position
	bytes     uint64 // the size of the batches up to base
	baseEpoch board.Epoch
	window    []*batch
	slots     map[board.PostID]slot // of the window's posts
	threads   map[board.ThreadID]*thread
	catalog   groups.Catalog // the threads with a confirmed post
	indexes   *simplelru.LRU[board.ThreadID, idIndex]
	recent    recent
	checkpoint
}

func newJournal(disk ledger, effects *groups.Effects) *journal {
	return &journal{ledger: disk, effects: effects, slots: map[board.PostID]slot{}, threads: map[board.ThreadID]*thread{}, indexes: newIndexes()}
}

// at returns the position of a batch from base to the tip.
func (j *journal) at(seq uint64) position {
	if seq == j.base.seq {
		return j.base
	}
	return j.window[seq-j.base.seq-1].position
}

func (j *journal) tip() position { return j.at(j.base.seq + uint64(len(j.window))) }

// holds reports whether the journal passes through a position at or after base.
func (j *journal) holds(p position) bool {
	return p.seq >= j.base.seq && p.seq <= j.tip().seq && j.at(p.seq) == p
}

// after returns the window's batches that follow seq.
func (j *journal) after(seq uint64) []*batch { return j.window[seq-j.base.seq:] }

// saved returns how many batches are durable.
func (j *journal) saved() uint64 {
	seq := j.tip().seq
	for seq > j.base.seq && !j.effects.Durable(j.window[seq-j.base.seq-1].write) {
		seq--
	}
	return seq
}

// savedEpoch returns the epoch of the last durable batch. A journal that has
// any batch of an epoch has all the history with which that epoch opened.
func (j *journal) savedEpoch() board.Epoch {
	if saved := j.saved(); saved > j.base.seq {
		return j.window[saved-j.base.seq-1].epoch
	}
	return j.baseEpoch
}

// tipOf returns a thread's summary with the unconfirmed posts counted.
func (j *journal) tipOf(id board.ThreadID) groups.Summary {
	if t, ok := j.threads[id]; ok {
		return t.tip
	}
	return groups.Summary{Head: board.EmptyHead(id)}
}

// checkLinks makes sure that a batch carries on each of its threads.
func (j *journal) checkLinks(b *batch) error {
	heads := make(map[board.ThreadID]board.Head, len(b.entries))
	for i := range b.entries {
		e := &b.entries[i]
		head, ok := heads[e.Thread]
		if !ok {
			head = j.tipOf(e.Thread).Head
		}
		if !head.Precedes(&e.Post) {
			return fmt.Errorf("post %d of a thread does not link to post %d", e.Number, head.Count)
		}
		if e.Number == 1 {
			if err := checkPlacement(j.network, j.group, e); err != nil {
				return err
			}
		}
		heads[e.Thread] = e.Head()
	}
	return nil
}

// append adds a checked batch and saves it.
func (j *journal) append(b *batch) {
	save := j.effects.Save()
	stored := &record.Batch{Epoch: uint64(b.epoch), Hash: b.hash[:], Posts: make([]*record.PostRef, len(b.entries))}
	for i := range b.entries {
		e := &b.entries[i]
		save.Put(j.shelf.post(e.Thread, e.Number), e.encoded)
		stored.Posts[i] = &record.PostRef{Thread: e.Thread[:], Number: uint32(e.Number), Placement: e.placement}
	}
	save.Put(j.shelf.batch(b.seq), board.Encode(stored))
	b.write = j.effects.LastWrite()
	j.extend(b)
}

// extend adds a batch to the window.
func (j *journal) extend(b *batch) {
	j.window = append(j.window, b)
	for i := range b.entries {
		j.track(b.seq, &b.entries[i])
	}
}

func (j *journal) track(seq uint64, e *entry) {
	t, ok := j.threads[e.Thread]
	if !ok {
		placement, _ := board.OpenPlacement(board.Stored{}, e.placement) // checked before it was appended
		t = &thread{Card: groups.Card{ID: e.Thread, Placement: placement, Summary: j.tipOf(e.Thread)}}
		j.threads[e.Thread] = t
	}
	t.tip = t.tip.After(&e.Post)
	j.slots[e.ID] = slot{seq: seq, head: e.Head()}
}

// cut deletes the window's batches after seq.
func (j *journal) cut(seq uint64) {
	if seq == j.tip().seq {
		return
	}
	for _, b := range j.after(seq) {
		j.effects.Save().Delete(j.shelf.batch(b.seq))
		for i := range b.entries {
			e := &b.entries[i]
			j.effects.Save().Delete(j.shelf.post(e.Thread, e.Number))
		}
	}
	// The tips are rebuilt from what remains.
	kept := slices.Clone(j.window[:seq-j.base.seq])
	for id, t := range j.threads {
		if t.tip = t.Summary; t.Head.Count == 0 {
			delete(j.threads, id)
		}
	}
	j.window = nil
	clear(j.slots)
	for _, b := range kept {
		j.extend(b)
	}
}

// confirm moves base towards seq, as far as the journal is durable.
func (j *journal) confirm(seq uint64) {
	for seq = min(seq, j.saved()); j.base.seq < seq; {
		b := j.window[0]
		j.base, j.window[0], j.window = b.position, nil, j.window[1:]
		j.bytes, j.baseEpoch = j.bytes+uint64(b.size()), b.epoch
		for i := range b.entries {
			e := &b.entries[i]
			t := j.threads[e.Thread]
			if t.Head.Count == 0 {
				j.catalog.Add(&t.Card)
			}
			t.Summary, t.signature = t.After(&e.Post), nil
			delete(j.slots, e.ID)
			if index, ok := j.indexes.Peek(e.Thread); ok {
				index.add(&e.Post)
			}
			j.touch(t, len(e.encoded))
		}
		j.recent.add(b)
	}
}
