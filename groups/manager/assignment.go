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

// oweMembers has all who serve told at once. The rest hear when they next report.
func (m *Manager) oweMembers() {
	m.owe(m.mandate.Managers...)
	for _, roster := range m.openRosters() {
		m.owe(roster.Peers()...)
	}
}

// callAbsent sends their assignments to the members that do not report. They may
// not know where this manager is, or may know of a newer one. Those of a group that
// was given up unheard after a restore may still be serving the old managers.
func (m *Manager) callAbsent() {
	for _, roster := range m.rosters {
		if unheard := roster.Closes != 0 && roster.Closes.Generation() < roster.Epoch.Generation(); roster.Closed && !unheard {
			continue
		}
		for _, member := range without(roster.Members, m.census.present) {
			m.owe(member.Peer)
		}
	}
}

func (m *Manager) sendAssignments() {
	for _, peer := range m.owed {
		assignment := &wire.Assignment{Inquest: m.wantsTestimony(m.census.of(peer))}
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
		for _, holding := range m.census.of(peer).report.GetHoldings() {
			// After a restore, an archive may have the only copy of what a retired group passed on.
			if roster, retired := m.retired[board.GroupID(holding.GetGroup())]; retired && (!m.mandate.Has(peer) || len(m.catalogs[roster.Group]) == 0) {
				assignment.Duties = append(assignment.Duties, &wire.Duty{Roster: roster.Seal, Task: wire.Duty_TASK_RETIRE})
			}
		}
		m.grantRest(m.census.of(peer), assignment)
		m.addAtlas(message, m.census.of(peer).report)
		m.tell(peer, message)
	}
	m.owed = nil
}

// grantRest lets a peer that nothing depends on report less often, in a large
// network. Recruits are then chosen from those that have just reported.
func (m *Manager) grantRest(p *presence, assignment *wire.Assignment) {
	if p.rest = 0; len(assignment.GetDuties()) == 0 && !m.isManager(p.Member) {
		p.rest = m.census.rest
	}
	assignment.RestMs = uint32(p.rest.Milliseconds())
}

// duty says what a peer is to do about a group, or nil if it is no concern of its.
func (m *Manager) duty(peer board.PeerID, roster board.Roster) *wire.Duty {
	w, duty := m.watch(roster.Group), &wire.Duty{Roster: roster.Seal}
	if p := m.planOf(roster.Group); p != nil && peer == m.self().Peer && m.mayAdvance(p) {
		duty.Awaited = m.handover(p).awaitedOf(roster.Group)
	}
	switch {
	case roster.Place(peer) >= 0 && !roster.Closed:
		for _, other := range w.relayed(peer) {
			duty.Relayed = append(duty.Relayed, other[:])
		}
	case hasPeer(w.recruits, peer):
		duty.Task = wire.Duty_TASK_COPY
	case m.census.holding(peer, roster.Group) == nil && !m.mandate.Has(peer):
		return nil
	case m.mayRelease(m.census.of(peer), roster):
		duty.Task = wire.Duty_TASK_RELEASE
	case (roster.Closed || (m.mandate.Has(peer) && m.census.silent(roster))) && m.hasMore(peer, roster):
		duty.Task = wire.Duty_TASK_OFFER
	}
	return duty
}

// hasMore reports whether a peer has some of a closed or silent group that an archive lacks.
// An old member's goes to this manager's archive, and a manager's to any.
func (m *Manager) hasMore(peer board.PeerID, roster board.Roster) bool {
	archives := []board.Member{m.self()}
	if m.mandate.Has(peer) {
		archives = m.managers()
	}
	return slices.ContainsFunc(archives, func(archive board.Member) bool {
		return m.census.present(archive) && m.census.says(peer, roster).GetBatches() > m.census.holding(archive.Peer, roster.Group).GetBatches()
	})
}

// isArchived reports whether the archive has all that a peer has of a closed group.
func (m *Manager) isArchived(peer board.PeerID, roster board.Roster) bool {
	return m.census.fit(m.self()) && m.census.says(m.self().Peer, roster) != nil && m.census.says(peer, roster) != nil && !m.hasMore(peer, roster)
}

// whole reports whether a group has all the members that it can get, running
// and holding everything.
func (m *Manager) whole(roster board.Roster) bool {
	return !m.isInherited(roster.Epoch) && m.census.opened(roster) && m.settled(roster.Group, roster.Members) && m.census.allPresent(roster.Members)
}

// mayRelease reports whether a peer outside a ring can delete its copy.
func (m *Manager) mayRelease(p *presence, roster board.Roster) bool {
	ailment := p.report.GetAilment()
	switch {
	case m.isManager(p.Member):
		// The archive goes only to make way for a new store, so all at once or not at all.
		return ailment == wire.Report_AILMENT_DAMAGED && !slices.ContainsFunc(m.rosters, func(r board.Roster) bool {
			return !m.whole(r) || r.Place(p.Peer) >= 0
		})
	case roster.Closed:
		// The archive then has a closed group's only copy, so nobody who is willing lets go.
		return ailment == wire.Report_AILMENT_DAMAGED || (m.census.unwilling(p.Member) && m.isArchived(p.Peer, roster))
	default:
		// A peer that may be wanted back keeps its copy while there is a vacancy.
		wantedBack := p.report.GetWilling() && ailment == wire.Report_AILMENT_UNSPECIFIED
		return m.whole(roster) && (!wantedBack || len(m.staying(roster.Group, roster.Members)) == int(m.settings.Replicas))
	}
}

// mayNeedOldStore returns a test of whether a store that a peer has set aside
// might be a group's only copy.
func (m *Manager) mayNeedOldStore(peer board.PeerID) func(board.Roster) bool {
	return func(roster board.Roster) bool {
		namesOldStore := roster.Place(peer) >= 0 && !roster.Holds(peer, m.census.of(peer).Store)
		if roster.Closed {
			return namesOldStore || m.mandate.Has(peer)
		}
		return namesOldStore || m.isInherited(roster.Epoch) || !m.census.opened(roster) || !m.census.allPresent(roster.Members)
	}
}
