package replica

import (
	"kairan/board"
	"kairan/coord/txn"
	"kairan/groups/record"
	"kairan/groups/wire"
	"kairan/storage/kv"
)

// A ledger reads one group's records from the disk.
type ledger struct {
	disk    kv.Reader
	network board.NetworkID
	group   board.GroupID
	shelf   shelf
}

func newLedger(disk kv.Reader, network board.NetworkID, group board.GroupID) ledger {
	return ledger{disk: disk, network: network, group: group, shelf: shelfOf(group)}
}

func (l ledger) damaged(what string) error {
	return board.Errorf(board.ErrDamaged, "the store's copy of group %d is damaged: %s", l.group, what)
}

func (l ledger) get(key []byte, what string) ([]byte, error) {
	value, found, err := l.disk.Get(key)
	if err == nil && !found {
		err = l.damaged(what + " is missing")
	}
	return value, err
}

func (l ledger) readBatchRecord(seq uint64) (*record.Batch, error) {
	var stored record.Batch
	value, err := l.get(l.shelf.batch(seq), "a batch")
	if err == nil && board.Decode(value, &stored) != nil {
		err = l.damaged("a batch cannot be read")
	}
	return &stored, err
}

func (l ledger) readPosition(seq uint64) (position, error) {
	if seq == 0 {
		return position{}, nil
	}
	stored, err := l.readBatchRecord(seq)
	return position{seq, board.From[board.Hash](stored.GetHash())}, err
}

// readBatch puts a batch together again, and checks it against its hash. What
// has been deleted since comes back hollow.
func (j *journal) readBatch(after position) (*batch, error) {
	seq := after.seq + 1
	stored, err := j.readBatchRecord(seq)
	if err != nil {
		return nil, err
	}
	var done *deed
	if stored.GetDeed().GetVote() != nil && (seq > j.base.seq || j.votes.find(txn.Mark(seq)) != nil) {
		done, err = j.readVote(txn.Mark(seq))
	} else if done, err = decodeDeed(board.Stored{}, stored.GetDeed()); err != nil {
		err = j.damaged("a decision cannot be read")
	}
	entries := make([]entry, len(stored.GetPosts()))
	for i := 0; i < len(entries) && err == nil; i++ {
		entries[i], err = j.readRef(seq, stored.GetPosts()[i])
	}
	if err != nil {
		return nil, err
	}
	b := newBatch(after, board.Epoch(stored.GetEpoch()), done, entries)
	if b.hash != board.From[board.Hash](stored.GetHash()) {
		return nil, j.damaged("a batch does not match its hash")
	}
	return b, nil
}

func (j *journal) readRef(seq uint64, ref *record.PostRef) (entry, error) {
	thread, head := board.From[board.ThreadID](ref.GetThread()), board.Head{Count: board.Number(ref.GetNumber()), Link: board.From[board.Hash](ref.GetLink())}
	if t := j.threads[thread]; ref.GetHollow() || (t != nil && seq < t.dropped) {
		return hollowEntry(thread, head), nil
	}
	return j.readEntry(thread, head.Count)
}

func (l ledger) readVote(mark txn.Mark) (*deed, error) {
	value, err := l.get(l.shelf.vote(mark), "a vote")
	if err != nil {
		return nil, err
	}
	var stored wire.Deed
	if board.Decode(value, &stored) == nil {
		if vote, err := decodeDeed(board.Stored{}, &stored); err == nil && vote.isVote() {
			return vote, nil
		}
	}
	return nil, l.damaged("a vote cannot be read")
}

func (l ledger) readEntry(thread board.ThreadID, number board.Number) (entry, error) {
	encoded, err := l.get(l.shelf.post(thread, number), "a post")
	if err != nil {
		return entry{}, err
	}
	e, err := decodeEntry(l.network, &wire.PostEntry{Thread: thread[:], Post: encoded})
	if err != nil {
		return entry{}, l.damaged("a post cannot be read")
	}
	return e, nil
}
