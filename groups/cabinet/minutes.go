package cabinet

import (
	"bytes"
	"encoding/binary"
	"slices"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/manager"
	"kairan/groups/record"
	"kairan/storage/kv"
)

// The log keeps this much that has been applied, for a manager that is a little
// behind. One that is further behind gets a snapshot.
const (
	keptEntries = 512
	keptBytes   = 4 << 20
)

// The minutes' key comes just before the manager's, so that one scan, which sees
// the store at one moment, finds the records and the index that they are as of.
var (
	entryPrefix = []byte{'e'}
	minutesKey  = []byte{'l'}
)

func entryKey(index uint64) []byte {
	return binary.BigEndian.AppendUint64(slices.Clone(entryPrefix), index)
}

// seatID is a manager's name in Raft. One that has lost its store gets another,
// since it could not keep the promises made under the first.
func seatID(peer board.PeerID, store board.StoreID) uint64 {
	sum := board.NewDigest("seat").Hash(peer).Bytes(store[:]).Sum()
	return binary.BigEndian.Uint64(sum[:])>>2 | 1 // Raft reserves 0 and the highest numbers
}

// Found returns the write that makes a store the only one of a mandate's lineage.
// The manager's records that it has, from a backup, are that lineage's start.
func Found(mandate board.Mandate, store board.StoreID) kv.Batch {
	start := &record.LogPosition{Index: 1, Term: 1}
	batch := manager.Install(mandate)
	batch.DeletePrefix(entryPrefix)
	batch.Put(minutesKey, board.Encode(&record.Minutes{
		Lineage:   uint64(mandate.Lineage),
		HardState: board.Encode(&raftpb.HardState{Term: new(start.GetTerm()), Commit: new(start.GetIndex())}),
		Compacted: start,
		Applied:   start,
		Seats:     []*record.Seat{{Id: seatID(mandate.Founder, store), Peer: mandate.Founder[:], Voter: true}},
	}))
	return batch
}

// minutes are the Raft log as one manager has it: a [raft.Storage] in memory, and
// the same on the disk, beside the records that it has been applied to.
type minutes struct {
	*raft.MemoryStorage
	disk    kv.Reader
	effects *groups.Effects

	stored   *record.Minutes // as they will be next saved
	records  kv.Batch        // applied, and not yet saved
	dirty    bool
	applied  int    // bytes of the entries that are applied and kept
	titled   bool   // entries that are applied and kept may hold titles that are deleted
	reseated uint64 // the index of the last change of seats
}

func damaged(what string) error {
	return board.Errorf(board.ErrDamaged, "the managers' log is damaged: %s", what)
}

// loadMinutes starts afresh if the disk has those of another lineage.
func loadMinutes(disk kv.Reader, effects *groups.Effects, lineage board.Lineage) (*minutes, error) {
	m := &minutes{MemoryStorage: raft.NewMemoryStorage(), disk: disk, effects: effects, stored: &record.Minutes{}}
	var hard raftpb.HardState
	value, found, err := disk.Get(minutesKey)
	switch {
	case err != nil:
		return nil, err
	case board.Decode(value, m.stored) != nil || board.Decode(m.stored.GetHardState(), &hard) != nil:
		return nil, damaged("its position cannot be read")
	case !found || m.lineage() != lineage:
		m.stored, m.dirty = &record.Minutes{Lineage: uint64(lineage)}, true
		effects.Save().DeletePrefix(entryPrefix)
		effects.Save().DeletePrefix(manager.RecordPrefix)
		return m, nil
	}
	if err := m.ApplySnapshot(snapshotAt(m.stored.GetCompacted(), m.stored.GetSeats())); err != nil {
		return nil, err
	}
	err = groups.Each(disk, entryPrefix, func(value []byte) error {
		var entry raftpb.Entry
		if board.Decode(value, &entry) != nil || entry.GetIndex() != m.last()+1 {
			return damaged("an entry is missing")
		}
		return m.Append([]*raftpb.Entry{&entry})
	})
	if err == nil && (hard.GetCommit() > m.last() || hard.GetCommit() < m.stored.GetApplied().GetIndex()) {
		err = damaged("it ends too soon")
	}
	if err != nil {
		return nil, err
	}
	return m, m.SetHardState(&hard)
}

func snapshotAt(at *record.LogPosition, seats []*record.Seat) *raftpb.Snapshot {
	members := &raftpb.ConfState{}
	for _, seat := range seats {
		if seat.GetVoter() {
			members.Voters = append(members.Voters, seat.GetId())
		} else {
			members.Learners = append(members.Learners, seat.GetId())
		}
	}
	return &raftpb.Snapshot{Metadata: &raftpb.SnapshotMetadata{Index: new(at.GetIndex()), Term: new(at.GetTerm()), ConfState: members}}
}

func (m *minutes) lineage() board.Lineage { return board.Lineage(m.stored.GetLineage()) }

func (m *minutes) last() uint64 {
	last, _ := m.LastIndex() // it is in memory
	return last
}

// take stores what Raft wants kept, in the order that it asks for.
func (m *minutes) take(ready raft.Ready) error {
	if !raft.IsEmptySnap(ready.Snapshot) {
		if err := m.install(ready.Snapshot); err != nil {
			return err
		}
	}
	if len(ready.Entries) > 0 {
		for index := ready.Entries[len(ready.Entries)-1].GetIndex() + 1; index <= m.last(); index++ {
			m.effects.Save().Delete(entryKey(index))
		}
	}
	for _, entry := range ready.Entries {
		m.effects.Save().Put(entryKey(entry.GetIndex()), board.Encode(entry))
	}
	if !raft.IsEmptyHardState(ready.HardState) {
		m.stored.HardState, m.dirty = board.Encode(ready.HardState), true
	}
	return m.Append(ready.Entries)
}

func (m *minutes) install(snapshot *raftpb.Snapshot) error {
	var content record.Snapshot
	if err := board.Decode(snapshot.GetData(), &content); err != nil {
		return err
	}
	at := &record.LogPosition{Index: snapshot.GetMetadata().GetIndex(), Term: snapshot.GetMetadata().GetTerm()}
	m.stored.Compacted, m.stored.Applied, m.stored.Seats = at, at, content.GetSeats()
	m.records, m.applied = nil, 0
	m.effects.Save().DeletePrefix(entryPrefix)
	m.records.DeletePrefix(manager.RecordPrefix)
	m.change(content.GetRecords())
	m.forgetTitles()
	return m.ApplySnapshot(snapshotAt(at, content.GetSeats()))
}

// change applies a whole write to the manager's records.
func (m *minutes) change(changes []*record.Change) {
	for _, change := range changes {
		switch {
		case !bytes.HasPrefix(change.GetKey(), manager.RecordPrefix):
		case len(change.GetValue()) == 0:
			m.records.Delete(change.GetKey())
		default:
			m.records.Put(change.GetKey(), change.GetValue())
			m.titled = m.titled || manager.DeletesTitles(change.GetKey(), change.GetValue())
		}
	}
	m.dirty = true
}

// advance notes that the records are as of an entry, and drops older ones now and then.
func (m *minutes) advance(entry *raftpb.Entry) error {
	m.stored.Applied, m.dirty = &record.LogPosition{Index: entry.GetIndex(), Term: entry.GetTerm()}, true
	from, upTo := m.stored.GetCompacted().GetIndex(), entry.GetIndex()
	switch {
	case m.titled:
		m.forgetTitles()
	case upTo-from > 2*keptEntries:
		upTo -= keptEntries
	case m.applied < 2*keptBytes:
		return nil
	}
	term, err := m.Term(upTo)
	if err != nil {
		return err
	}
	for index := from + 1; index <= upTo; index++ {
		m.records.Delete(entryKey(index))
	}
	m.stored.Compacted, m.applied = &record.LogPosition{Index: upTo, Term: term}, 0
	return nil
}

// trim drops from memory what advance has dropped from the disk. Raft may read
// those entries until it has been told that they are applied.
func (m *minutes) trim() {
	_ = m.Compact(m.stored.GetCompacted().GetIndex()) // it fails only if there is nothing to drop
}

// forgetTitles goes with dropping all entries that are applied.
func (m *minutes) forgetTitles() {
	if m.titled {
		groups.CallForErasure(&m.records)
	}
	m.titled = false
}

// save adds all that has changed to the write being gathered.
func (m *minutes) save() {
	if m.dirty {
		save := m.effects.Save()
		*save = append(*save, m.records...)
		save.Put(minutesKey, board.Encode(m.stored))
		m.records, m.dirty = nil, false
	}
}

// Snapshot implements [raft.Storage], with the records that the disk has now.
func (m *minutes) Snapshot() (*raftpb.Snapshot, error) {
	var (
		stored  record.Minutes
		content record.Snapshot
	)
	err := m.disk.Scan(nil, minutesKey, func(key, value []byte) bool {
		if bytes.Equal(key, minutesKey) {
			return proto.Unmarshal(value, &stored) == nil
		}
		content.Records = append(content.Records, &record.Change{Key: slices.Clone(key), Value: slices.Clone(value)})
		return true
	})
	if err != nil {
		m.effects.Fail(err)
	}
	if err != nil || stored.GetApplied().GetIndex() < max(m.stored.GetCompacted().GetIndex(), m.reseated) {
		return nil, raft.ErrSnapshotTemporarilyUnavailable
	}
	content.Seats = stored.GetSeats()
	snapshot := snapshotAt(stored.GetApplied(), stored.GetSeats())
	snapshot.Data = board.Encode(&content)
	return snapshot, nil
}
