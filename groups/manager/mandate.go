package manager

import (
	"bytes"
	"slices"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/record"
	"kairan/groups/wire"
	"kairan/storage/kv"
)

// MaxRecordBytes is the most that a manager can hand to another, since that one
// takes the records in a single write.
const MaxRecordBytes = 100 << 20

var mandateKey = logKey('a', nil)

// Install returns the write that puts a mandate among a manager's records.
func Install(mandate board.Mandate) (batch kv.Batch) {
	batch.Put(mandateKey, board.Encode(&record.Command{Kind: &record.Command_Mandate{Mandate: mandate.Seal}}))
	return batch
}

// MandateOn reads the mandate alone from a manager's records.
func MandateOn(disk kv.Reader, network board.NetworkID) (board.Mandate, error) {
	var command record.Command
	value, _, err := disk.Get(mandateKey)
	if err != nil {
		return board.Mandate{}, err
	}
	_ = board.Decode(value, &command) // what does not decode does not open either
	mandate, err := board.OpenMandate(network, command.GetMandate())
	if err != nil {
		return board.Mandate{}, board.Errorf(board.ErrDamaged, "the manager's records lack the list of managers: %v", err)
	}
	return mandate, nil
}

// Mandate returns the owner's latest word on who manages.
func (m *Manager) Mandate() board.Mandate { return m.mandate }

// A Seat is a manager's part in replicating the records.
type Seat struct {
	Peer  board.PeerID
	Voter bool // else it is still copying them
	Live  bool
}

// SetSeats says how the replication stands.
func (m *Manager) SetSeats(seats []Seat) { m.seats = seats }

func (m *Manager) seatOf(peer board.PeerID) Seat {
	if at := slices.IndexFunc(m.seats, func(seat Seat) bool { return seat.Peer == peer }); at >= 0 {
		return m.seats[at]
	}
	return Seat{Peer: peer}
}

func (m *Manager) isManager(member board.Member) bool { return m.mandate.Has(member.Peer) }

// managers returns their own peers, this one's first.
func (m *Manager) managers() []board.Member {
	managers := []board.Member{m.self()}
	for _, peer := range m.mandate.Managers {
		if peer != managers[0].Peer {
			managers = append(managers, m.census.of(peer).Member)
		}
	}
	return managers
}

// ownerOrManager is for finishing a recovery, which whichever manager leads does for the owner.
func (m *Manager) ownerOrManager(from board.Caller, act string) error {
	if from.Resident() && m.mandate.Has(from.Peer) {
		return nil
	}
	return ownerOnly(from, act)
}

// changeManagers takes the next mandate, and is busy until the seats are as that says.
func (m *Manager) changeManagers(seal board.Seal) (*wire.Response, error) {
	next, err := board.OpenMandate(m.authority.Network, seal)
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(seal, m.mandate.Seal) {
		if err := m.checkMandate(next); err != nil {
			return nil, err
		}
		m.owe(slices.Concat(m.mandate.Managers, next.Managers)...)
		m.commit(&record.Command{Kind: &record.Command_Mandate{Mandate: seal}})
		m.Note(groups.Note{Event: groups.ManagersChanged}, "the owner has made the managers %s", board.ShortList(next.Managers))
		m.oweMembers()
		m.reviewDue = true
	}
	for _, seat := range m.seats {
		if !next.Has(seat.Peer) {
			return nil, board.Errorf(board.ErrBusy, "peer %s has yet to give up its seat", seat.Peer.Short())
		}
	}
	for _, peer := range next.Managers {
		if !m.seatOf(peer).Voter && m.census.present(m.census.of(peer).Member) {
			return nil, board.Errorf(board.ErrBusy, "peer %s is still copying the managers' records", peer.Short())
		}
	}
	return (&wire.Response{}).WithMandate(next), nil
}

func (m *Manager) checkMandate(next board.Mandate) error {
	if next.Lineage != m.mandate.Lineage || next.Serial != m.mandate.Serial+1 {
		return board.Errorf(board.ErrExists, "the managers have been changed meanwhile").WithHint("`kairan status` shows them; then try again")
	}
	if len(next.Managers) > board.MaxManagers {
		return board.Errorf(board.ErrFull, "the network has %d managers, which is the limit", board.MaxManagers).WithHint("remove one first")
	}
	voters, live := 0, 0
	for _, peer := range next.Managers {
		switch seat := m.seatOf(peer); {
		case m.mandate.Has(peer):
			if seat.Voter {
				voters++
			}
			if seat.Voter && seat.Live {
				live++
			}
		case !m.census.fit(m.census.of(peer).Member):
			return board.Errorf(board.ErrInvalid, "peer %s is not running, or is out of room", peer.Short()).WithHint("start it with `kairan peer`")
		case m.recordBytes() > MaxRecordBytes:
			return board.Errorf(board.ErrFull, "the manager's records have more than %d MiB, which is the most that another can copy", MaxRecordBytes>>20)
		}
	}
	if live < board.Majority(voters) {
		return board.Errorf(board.ErrInvalid, "only %d of the %d managers that would remain are running, so nothing could be decided", live, voters).
			WithHint("start the others, or remove those first")
	}
	return m.checkArchives(next)
}

// checkArchives keeps a running manager for as long as its archive has the only copy of something.
func (m *Manager) checkArchives(next board.Mandate) error {
	for _, roster := range m.rosters {
		var before, after uint64
		for _, manager := range m.managers() {
			if batches := m.census.holding(manager.Peer, roster.Group).GetBatches(); next.Has(manager.Peer) {
				after = max(after, batches)
			} else if m.census.present(manager) {
				before = max(before, batches)
			}
		}
		if after < before && (roster.Closed || !m.census.running(roster)) {
			return board.Errorf(board.ErrBusy, "the other managers have yet to copy the archive of group %d", roster.Group)
		}
	}
	return nil
}

func (m *Manager) recordBytes() (size int) {
	err := m.config.Disk.Scan(RecordPrefix, nil, func(key, value []byte) bool {
		size += len(key) + len(value)
		return true
	})
	if err != nil {
		m.Fail(err)
	}
	return size
}
