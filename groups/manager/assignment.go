package manager

import (
	"slices"

	"kairan/board"
	"kairan/groups/wire"
)

// owe notes that peers are to be told their duties.
func (m *Manager) owe(peers ...board.PeerID) {
	for _, peer := range peers {
		if !slices.Contains(m.owed, peer) {
			m.owed = append(m.owed, peer)
		}
	}
}

func (m *Manager) sendAssignments() {
	for _, peer := range m.owed {
		assignment := &wire.Assignment{}
		if store := m.census.of(peer).Store; !slices.ContainsFunc(m.rosters, m.mayNeedOldStore(peer)) {
			assignment.Sufficient = store[:]
		}
		message := &wire.Message{Kind: &wire.Message_Assignment{Assignment: assignment}}
		for _, roster := range m.rosters {
			if duty := m.duty(peer, roster); duty != nil {
				assignment.Duties = append(assignment.Duties, duty)
				message.Contacts = append(message.Contacts, wire.ContactsOf(roster)...)
			}
		}
		m.tell(peer, message)
	}
	m.owed = nil
}

// duty says what a peer is to do about a group, or nil if it is no concern of its.
func (m *Manager) duty(peer board.PeerID, roster board.Roster) *wire.Duty {
	w, duty := m.watch(roster.Group), &wire.Duty{Roster: roster.Seal}
	switch {
	case roster.Place(peer) >= 0 && !roster.Closed:
		for _, other := range w.relayed(peer) {
			duty.Relayed = append(duty.Relayed, other[:])
		}
	case hasPeer(w.recruits, peer):
		duty.Task = wire.Duty_TASK_COPY
	case m.census.holding(peer, roster.Group) == nil && peer != m.self().Peer:
		return nil
	case m.mayRelease(m.census.of(peer), roster):
		duty.Task = wire.Duty_TASK_RELEASE
	}
	return duty
}

// mayRelease reports whether a peer outside a ring can delete its copy.
func (m *Manager) mayRelease(p *presence, roster board.Roster) bool {
	whole := m.census.opened(roster) && m.settled(roster.Group, roster.Members)
	switch {
	case p.Peer == m.self().Peer:
		return whole && p.report.GetAilment() == wire.Report_AILMENT_DAMAGED
	case roster.Closed:
		theirs, archived := m.census.says(p.Peer, roster), m.census.says(m.self().Peer, roster)
		return theirs != nil && archived.GetBatches() >= theirs.GetBatches() && m.census.fit(m.self())
	default:
		// A peer that may be wanted back keeps its copy while there is a vacancy.
		wantedBack := p.report.GetWilling() && p.report.GetAilment() == wire.Report_AILMENT_UNSPECIFIED
		return whole && (!wantedBack || len(m.staying(roster.Group, roster.Members)) == int(m.settings.Replicas))
	}
}

// mayNeedOldStore returns a test of whether a store that a peer has set aside
// might be a group's only copy.
func (m *Manager) mayNeedOldStore(peer board.PeerID) func(board.Roster) bool {
	return func(roster board.Roster) bool {
		namesOldStore := roster.Place(peer) >= 0 && !roster.Holds(peer, m.census.of(peer).Store)
		if roster.Closed {
			return namesOldStore || peer == m.self().Peer
		}
		return namesOldStore || !m.census.opened(roster) || m.census.silent(roster)
	}
}
