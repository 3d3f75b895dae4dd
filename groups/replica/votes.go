package replica

import (
	"slices"

	"kairan/board"
	"kairan/coord/txn"
	"kairan/groups/edit"
	"kairan/groups/wire"
)

// A vote is one of the journal's whose decision is not confirmed.
type vote struct {
	mark    txn.Mark        // its batch
	record  *wire.TxnRecord // nil if it came hollow
	changes map[board.ThreadID]bool
	decided uint64 // the batch with its decision, or 0
}

// votes are in the journal's order.
type votes []*vote

func (v *votes) add(mark txn.Mark, record *wire.TxnRecord) {
	added := &vote{mark: mark, record: record, changes: map[board.ThreadID]bool{}}
	for _, update := range record.GetUpdates() {
		added.changes[edit.ThreadOf(txn.Key(update.GetKey()))] = len(update.GetChanges()) > 0
	}
	*v = append(*v, added)
}

func (v votes) find(mark txn.Mark) *vote {
	if at := slices.IndexFunc(v, func(one *vote) bool { return one.mark == mark }); at >= 0 {
		return v[at]
	}
	return nil
}

// mayChange reports whether a vote up to some batch may have changed a thread
// without this member's knowing.
func (v votes) mayChange(thread board.ThreadID, upTo uint64) bool {
	return slices.ContainsFunc(v, func(one *vote) bool { return uint64(one.mark) <= upTo && one.changes[thread] })
}

// anyUpTo reports whether there is a vote up to some batch.
func (v votes) anyUpTo(seq uint64) bool { return len(v) > 0 && uint64(v[0].mark) <= seq }

// undecided returns the records from which a main resumes.
func (v votes) undecided() (records []txn.Record) {
	for _, one := range v {
		if one.decided == 0 {
			records = append(records, one.record.Value(one.mark))
		}
	}
	return records
}
