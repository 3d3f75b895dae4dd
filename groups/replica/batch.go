package replica

import (
	"errors"
	"fmt"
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
	encoded   []byte
	placement board.Seal // only with a thread's first post
}

// A batch is the journal's unit: one step of its hash, and part of one atomic write.
type batch struct {
	position
	epoch   board.Epoch
	entries []entry
	write   groups.WriteID
}

func newBatch(after position, epoch board.Epoch, entries []entry) *batch {
	const postEntry = 1
	digest := board.NewDigest("batch").Hash(after.hash).Number(uint64(epoch))
	for i := range entries {
		digest.Number(postEntry).Hash(entries[i].Thread).Hash(entries[i].Link).Bytes(entries[i].placement)
	}
	return &batch{position: position{after.seq + 1, digest.Sum()}, epoch: epoch, entries: entries}
}

func decodeEntry(network board.NetworkID, sent *wire.PostEntry) (entry, error) {
	post, err := board.DecodePost(network, board.From[board.ThreadID](sent.GetThread()), sent.GetPost())
	if err == nil {
		err = post.Check()
	}
	return entry{Post: post, encoded: sent.GetPost(), placement: sent.GetPlacement()}, err
}

func decodeBatch(network board.NetworkID, after position, sent *wire.Batch) (*batch, error) {
	entries := make([]entry, len(sent.GetEntries()))
	for i, sent := range sent.GetEntries() {
		if sent.GetPost() == nil {
			return nil, errors.New("an entry is of a kind that this release does not know; upgrade Kairan")
		}
		var err error
		if entries[i], err = decodeEntry(network, sent.GetPost()); err != nil {
			return nil, err
		}
	}
	// A main ends a batch with the post that takes it past maxBatchBytes.
	b := newBatch(after, board.Epoch(sent.GetEpoch()), entries)
	if len(entries) > maxBatchPosts || b.size() > 2*maxBatchBytes {
		return nil, errors.New("a batch is too large")
	}
	return b, nil
}

func (b *batch) proto() *wire.Batch {
	sent := &wire.Batch{Epoch: uint64(b.epoch), Entries: make([]*wire.Entry, len(b.entries))}
	for i := range b.entries {
		e := &b.entries[i]
		sent.Entries[i] = &wire.Entry{Kind: &wire.Entry_Post{Post: &wire.PostEntry{Thread: e.Thread[:], Post: e.encoded, Placement: e.placement}}}
	}
	return sent
}

// framing stands for the key and the journal's record that go with a post or a batch.
const framing = 96

// size is roughly the room that the entry takes.
func (e *entry) size() int { return framing + len(e.encoded) + len(e.placement) }

func (b *batch) size() int {
	size := framing
	for i := range b.entries {
		size += b.entries[i].size()
	}
	return size
}

// checkSignatures makes sure that each post is its author's.
func checkSignatures(batches []*batch) error {
	var claims []board.Claim
	for _, b := range batches {
		claims = slices.Grow(claims, len(b.entries))
		for i := range b.entries {
			claims = append(claims, b.entries[i].Claim())
		}
	}
	if slices.Contains(board.Verify(claims), false) {
		return errors.New("a post was not signed by its author")
	}
	return nil
}

// checkPlacement makes sure that the manager put a first post's thread in this group.
func checkPlacement(network board.NetworkID, group board.GroupID, first *entry) error {
	placement, err := board.OpenPlacement(network, first.placement)
	if err != nil {
		return fmt.Errorf("a first post lacks its thread's placement: %w", err)
	}
	if placement.ID() != first.Thread || placement.Group != group || placement.Author != first.Author {
		return board.Errorf(board.ErrDenied, "a first post does not fit its thread's placement")
	}
	return nil
}
