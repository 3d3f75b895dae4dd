package replica

import (
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"kairan/board"
	"kairan/coord/txn"
	"kairan/groups"
	"kairan/groups/wire"
)

// maxRecordBytes keeps a vote, and a decision, within one value of the store.
const maxRecordBytes = 700 << 10

var errUnknownDeed = errors.New("an entry is of a kind that this release does not know; upgrade Kairan")

// A deed is a journal's entry for a transaction: a vote, or the decision on one.
// Its methods take nil for no deed.
type deed struct {
	sent       *wire.Deed
	record     *wire.TxnRecord // a vote's, unless it is hollow
	amendments []amendment     // a decision's
}

// An amendment changes a thread otherwise than by a post.
type amendment struct {
	thread    board.ThreadID
	placement board.Placement // without a seal if it stays as it is
	closed    bool
	closing   board.Seal
	successor board.Seal
	drop      bool
}

func recordDigest(record []byte) board.Hash { return board.NewDigest("vote").Bytes(record).Sum() }

func newVote(record *wire.TxnRecord) *deed {
	encoded := board.Encode(record)
	digest := recordDigest(encoded)
	return &deed{sent: &wire.Deed{Kind: &wire.Deed_Vote{Vote: &wire.Vote{Digest: digest[:], Record: encoded}}}, record: record}
}

func decodeDeed(opener board.Opener, sent *wire.Deed) (*deed, error) {
	d := &deed{sent: sent}
	switch vote := sent.GetVote(); {
	case sent == nil:
		return nil, nil
	case proto.Size(sent) > maxRecordBytes:
		return nil, errors.New("a transaction is too large")
	case vote.GetRecord() != nil:
		d.record = &wire.TxnRecord{}
		if recordDigest(vote.GetRecord()) != board.From[board.Hash](vote.GetDigest()) || board.Decode(vote.GetRecord(), d.record) != nil {
			return nil, errors.New("a vote does not match its hash")
		}
	case vote == nil && sent.GetDecision() == nil:
		return nil, errUnknownDeed
	}
	for _, sent := range sent.GetDecision().GetAmendments() {
		a, err := decodeAmendment(opener, sent)
		if err != nil {
			return nil, fmt.Errorf("a decision has a false record: %w", err)
		}
		d.amendments = append(d.amendments, a)
	}
	return d, nil
}

func decodeAmendment(opener board.Opener, sent *wire.Amendment) (a amendment, err error) {
	a = amendment{thread: board.From[board.ThreadID](sent.GetThread()), closed: sent.GetClosed(), closing: sent.GetClosing(), successor: sent.GetSuccessor(), drop: sent.GetDrop()}
	if a.successor != nil {
		_, err = board.OpenPointer(opener, a.successor)
	} else if a.closed {
		err = board.CheckClosing(opener, a.thread, a.closing, nil)
	}
	if seal := sent.GetPlacement(); seal != nil && err == nil {
		if a.placement, err = board.OpenPlacement(opener, seal); err == nil && a.placement.ID() != a.thread {
			err = errors.New("it is another thread's")
		}
	}
	return a, err
}

func (d *deed) proto() *wire.Deed {
	if d == nil {
		return nil
	}
	return d.sent
}

func (d *deed) isVote() bool { return d.proto().GetVote() != nil }

// decides returns the mark of the vote that the deed ends, or 0.
func (d *deed) decides() txn.Mark { return txn.Mark(d.proto().GetDecision().GetMark()) }

// shares returns the transaction that the deed commits together with other groups, or 0.
func (d *deed) shares() txn.ID { return txn.ID(d.proto().GetDecision().GetShared()) }

func (d *deed) amends() []amendment {
	if d == nil {
		return nil
	}
	return d.amendments
}

// lasting returns what is kept for good: all but a vote's record.
func (d *deed) lasting() *wire.Deed {
	if vote := d.proto().GetVote(); vote != nil {
		return &wire.Deed{Kind: &wire.Deed_Vote{Vote: &wire.Vote{Digest: vote.GetDigest()}}}
	}
	return d.proto()
}

// redacted returns the deed without the titles that have been deleted, and whether it had any.
func (d *deed) redacted(rulings *groups.Docket) (_ *deed, changed bool) {
	for i, a := range d.amends() {
		if placement, deleted := rulings.Redact(a.placement); deleted {
			if !changed { // a letter may share it
				d, changed = &deed{sent: proto.CloneOf(d.sent), amendments: slices.Clone(d.amendments)}, true
			}
			d.amendments[i].placement, d.sent.GetDecision().GetAmendments()[i].Placement = placement, placement.Seal
		}
	}
	return d, changed
}

func (d *deed) size() int {
	if d == nil {
		return 0
	}
	return proto.Size(d.sent)
}

func (d *deed) digest() board.Hash {
	if d == nil {
		return board.Hash{}
	}
	digest := board.NewDigest("deed").Number(uint64(d.decides())).Number(uint64(d.shares())).Bytes(d.sent.GetVote().GetDigest())
	for _, a := range d.amendments {
		digest.Hash(a.thread).Bytes(a.placement.Seal.Bare()).Bytes(a.closing).Bytes(a.successor).Bytes(fmt.Append(nil, a.closed, a.drop))
	}
	return digest.Sum()
}
