package replica

import (
	"errors"
	"slices"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/wire"
)

// A position is a place in a journal: how many batches, and the hash of them all.
type position struct {
	seq  uint64
	hash board.Hash
}

func positionFrom(p *wire.Position) position {
	return position{seq: p.GetSeq(), hash: board.From[board.Hash](p.GetHash())}
}

func (p position) proto() *wire.Position { return &wire.Position{Seq: p.seq, Hash: p.hash[:]} }

// An entry is a post in the journal.
type entry struct {
	board.Post
	encoded []byte
}

// hollowEntry is all that a journal keeps of a post that has moved away.
func hollowEntry(thread board.ThreadID, head board.Head) entry {
	return entry{Post: board.Post{Thread: thread, Number: head.Count, Link: head.Link}}
}

func (e *entry) isHollow() bool { return e.encoded == nil }

// follows reports whether the entry carries on from a head. A hollow one cannot
// show it, and counts for nothing until the journal gets to its thread's deletion.
func (e *entry) follows(head board.Head) bool {
	return (e.isHollow() && e.Number == head.Count+1) || head.Precedes(&e.Post)
}

func (e *entry) proto() *wire.PostEntry {
	if e.isHollow() {
		return &wire.PostEntry{Thread: e.Thread[:], Hollow: wire.HeadOf(e.Head())}
	}
	return &wire.PostEntry{Thread: e.Thread[:], Post: e.encoded}
}

func decodeEntry(network board.NetworkID, sent *wire.PostEntry) (entry, error) {
	post, err := board.DecodePost(network, board.From[board.ThreadID](sent.GetThread()), sent.GetPost())
	if err == nil && !post.IsErased() {
		err = post.Check()
	}
	return entry{Post: post, encoded: sent.GetPost()}, err
}

// A batch is the journal's unit: one step of its hash, and part of one atomic write.
type batch struct {
	position
	epoch   board.Epoch
	deed    *deed // nil for most; it takes effect before the entries
	entries []entry
	write   groups.WriteID
}

func newBatch(after position, epoch board.Epoch, deed *deed, entries []entry) *batch {
	digest := board.NewDigest("batch").Hash(after.hash).Number(uint64(epoch)).Hash(deed.digest())
	for i := range entries {
		digest.Hash(entries[i].Thread).Hash(entries[i].Link)
	}
	return &batch{position: position{after.seq + 1, digest.Sum()}, epoch: epoch, deed: deed, entries: entries}
}

func decodeBatch(network board.NetworkID, after position, sent *wire.Batch) (*batch, error) {
	deed, err := decodeDeed(network, sent.GetDeed())
	if err != nil {
		return nil, err
	}
	entries := make([]entry, len(sent.GetPosts()))
	for i, sent := range sent.GetPosts() {
		if hollow := sent.GetHollow(); hollow != nil {
			entries[i] = hollowEntry(board.From[board.ThreadID](sent.GetThread()), hollow.Value())
		} else if entries[i], err = decodeEntry(network, sent); err != nil {
			return nil, err
		}
	}
	// A main ends a batch with the post that takes it past maxBatchBytes.
	mostPosts, mostBytes := maxBatchPosts, 2*maxBatchBytes
	if deed != nil {
		mostPosts, mostBytes = board.MaxStatements, 2*maxRecordBytes
	}
	for i := range entries {
		mostBytes += len(entries[i].Erasure) // a ruling may be longer than the text that it replaces
	}
	b := newBatch(after, board.Epoch(sent.GetEpoch()), deed, entries)
	if len(entries) > mostPosts || b.size() > mostBytes {
		return nil, errors.New("a batch is too large")
	}
	return b, nil
}

func (b *batch) proto() *wire.Batch {
	sent := &wire.Batch{Epoch: uint64(b.epoch), Deed: b.deed.proto(), Posts: make([]*wire.PostEntry, len(b.entries))}
	for i := range b.entries {
		sent.Posts[i] = b.entries[i].proto()
	}
	return sent
}

// framing stands for the key and the journal's record that go with a post or a batch.
const framing = 128

// size is roughly the room that the entry takes.
func (e *entry) size() int { return framing + len(e.encoded) }

func (b *batch) size() int {
	size := framing + b.deed.size()
	for i := range b.entries {
		size += b.entries[i].size()
	}
	return size
}

// checkSignatures makes sure that each post is its author's, and each deletion has its ruling.
func checkSignatures(network board.NetworkID, batches ...*batch) error {
	var claims []board.Claim
	for _, b := range batches {
		claims = slices.Grow(claims, len(b.entries))
		for i := range b.entries {
			if e := &b.entries[i]; !e.isHollow() {
				if err := e.CheckErasure(network); err != nil {
					return err
				}
				claims = append(claims, e.Claim())
			}
		}
	}
	if slices.Contains(board.Verify(claims), false) {
		return errors.New("a post was not signed by its author")
	}
	return nil
}
