package replica

import (
	"kairan/board"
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

// readBatch puts a batch together again, and checks it against its hash.
func (l ledger) readBatch(after position) (*batch, error) {
	stored, err := l.readBatchRecord(after.seq + 1)
	if err != nil {
		return nil, err
	}
	entries := make([]entry, len(stored.GetPosts()))
	for i, ref := range stored.GetPosts() {
		if entries[i], err = l.readEntry(board.From[board.ThreadID](ref.GetThread()), board.Number(ref.GetNumber())); err != nil {
			return nil, err
		}
		entries[i].placement = ref.GetPlacement()
	}
	b := newBatch(after, board.Epoch(stored.GetEpoch()), entries)
	if b.hash != board.From[board.Hash](stored.GetHash()) {
		return nil, l.damaged("a batch does not match its hash")
	}
	return b, nil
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
