package manager

import (
	"fmt"
	"slices"
	"time"

	"kairan/board"
	"kairan/coord/txn"
	"kairan/groups"
	"kairan/groups/record"
	"kairan/groups/wire"
)

// A manager that has been restored from a backup knows that it is behind. Its
// mandate is of a new generation, and whatever it has of an earlier one is
// inherited. Each peer that hears of the mandate testifies to what it knows. A
// group is changed only when the members of its newest roster have, since one of
// them would know of any roster after that. Then it gets an epoch of the new
// generation, its forgotten transactions are settled, and its threads are audited.

// groupsPerGeneration keeps new groups' numbers clear of any that nobody has told of yet.
const groupsPerGeneration = 10_000

func (m *Manager) isInherited(epoch board.Epoch) bool {
	return epoch.Generation() < m.mandate.Generation
}

// isListening reports whether it is too soon after a restore to say what the network has.
func (m *Manager) isListening() bool {
	return m.isInherited(m.charter.Version) && !m.census.complete() &&
		slices.ContainsFunc(m.openRosters(), func(r board.Roster) bool { return m.isInherited(r.Epoch) })
}

// wantsTestimony reports whether to ask a peer. Any peer may turn up at any time with a group that was not known.
func (m *Manager) wantsTestimony(p *presence) bool {
	return m.mandate.Generation > 0 && (!p.testified || p.testifiedStore != p.Store)
}

func (m *Manager) hearTestimony(now time.Time, from board.PeerID, testimony *wire.Testimony) {
	if board.Lineage(testimony.GetLineage()) != m.mandate.Lineage {
		return
	}
	p := m.census.of(from)
	p.testified, p.testifiedStore, m.reviewDue = true, board.From[board.StoreID](testimony.GetStore()), true
	if charter, err := board.OpenCharter(m.authority.Network, testimony.GetAtlas().GetCharter()); err == nil {
		m.inheritCharter(charter)
	}
	for _, seal := range testimony.GetAtlas().GetRosters() {
		if roster, err := board.OpenRoster(m.authority.Network, seal); err == nil {
			m.inheritRoster(roster)
		}
	}
	m.dropStalePlans()
	m.finishStaleCommits(now)
}

func (m *Manager) inheritCharter(charter board.Charter) {
	if !m.isInherited(charter.Version) || charter.Version <= m.inherited.Version {
		return
	}
	m.commit(&record.Command{Kind: &record.Command_Inherited{Inherited: charter.Seal}})
	for _, b := range charter.Boards {
		if _, err := board.Find(m.boards, b.Name); err != nil {
			m.commit(&record.Command{Kind: &record.Command_Board{Board: b.Proto()}})
		}
	}
	if m.isInherited(m.charter.Version) && charter.Settings != m.settings { // later, the owner may have changed them again
		m.commit(&record.Command{Kind: &record.Command_Settings{Settings: charter.Settings.Proto()}})
	}
	for _, roster := range m.Rosters() {
		if m.isInherited(roster.Epoch) && charter.Outlives(roster) {
			m.appoint(roster, board.Roster{Group: roster.Group, Members: roster.Members, Retired: true}, "it retired after the backup was made")
		}
	}
	m.inheritPlans(charter)
}

// inheritPlans replaces the plans of the groups that have not been taken back yet.
func (m *Manager) inheritPlans(charter board.Charter) {
	for _, p := range slices.Clone(m.plans) {
		if !m.isReclaimed(p.source) {
			m.dropPlan(p)
		}
	}
	for _, t := range charter.Transfers {
		if slices.ContainsFunc(append(t.Targets, t.Source), func(group board.GroupID) bool { return m.planOf(group) != nil }) {
			continue
		}
		stored := &record.Plan{Source: uint32(t.Source), Targets: board.Renumber[uint32](t.Targets)}
		if t.Thread != (board.ThreadID{}) {
			stored.Thread = t.Thread[:]
		}
		m.savePlan(stored)
	}
}

func (m *Manager) dropStalePlans() {
	for _, p := range slices.Clone(m.plans) {
		if slices.ContainsFunc(p.groups(), func(group board.GroupID) bool { return m.retired[group].Retired }) {
			m.dropPlan(p)
		}
	}
}

// finishStaleCommits answers for the groups that have retired, which they do only
// when all that they had a part in is finished.
func (m *Manager) finishStaleCommits(now time.Time) {
	for id, decision := range m.decisions {
		for group := range decision.GetMarks() {
			if m.retired[board.GroupID(group)].Retired {
				m.coordinator.Receive(now, txn.Site(group), txn.Message{Kind: txn.Done, ID: id})
			}
		}
	}
}

func (m *Manager) dropPlan(p *plan) {
	m.watch(p.source).handover = nil
	m.savePlan(&record.Plan{Source: p.GetSource(), Ended: true})
}

func (m *Manager) inheritRoster(heard board.Roster) {
	own := m.roster(heard.Group)
	if !m.isInherited(heard.Epoch) || heard.Epoch <= own.Epoch || m.retired[heard.Group].Retired || (own.Group == 0 && m.inherited.Outlives(heard)) {
		return
	}
	m.commit(&record.Command{Kind: &record.Command_Roster{Roster: &record.RosterChange{Roster: heard.Seal, Replaces: uint64(own.Epoch)}}})
	m.Note(groups.Note{Event: groups.RosterRelearned, Group: heard.Group, Epoch: heard.Epoch},
		"group %d had become %s since the backup", heard.Group, heard)
	m.owe(append(heard.Full(), heard.Joining()...)...)
}

// unheard returns the members that may know of a newer roster than an inherited one.
func (m *Manager) unheard(roster board.Roster) []board.Member {
	return without(roster.Members, func(member board.Member) bool {
		// One that has lost its store cannot say, so the others get time to find this manager.
		p := m.census.of(member.Peer)
		return member.Joining || (p.testified && (p.testifiedStore == member.Store || m.census.complete()))
	})
}

// reclaim gives an inherited group an epoch of this generation, once that is safe.
func (m *Manager) reclaim(roster board.Roster) {
	if len(m.unheard(roster)) == 0 {
		m.appoint(roster, board.Roster{Group: roster.Group, Members: roster.Members, Family: roster.Family}, "its members have all answered the restored manager")
	}
}

// isReclaimed reports whether the directory has all of a group's threads.
func (m *Manager) isReclaimed(group board.GroupID) bool {
	return m.audited[group] == m.mandate.Generation
}

func (m *Manager) markReclaimed(group board.GroupID) {
	if !m.isReclaimed(group) {
		m.commit(&record.Command{Kind: &record.Command_Audited{Audited: &record.Audit{Group: uint32(group), Generation: uint32(m.mandate.Generation)}}})
	}
}

// isRebuilding reports whether there are groups left to hear from, the silent ones aside.
func (m *Manager) isRebuilding() bool {
	return m.mandate.Generation > 0 && (m.isListening() ||
		slices.ContainsFunc(m.openRosters(), func(r board.Roster) bool { return !m.isReclaimed(r.Group) && !m.census.silent(r) }))
}

// mayLackThreads reports whether one that the directory does not know may exist all the same.
func (m *Manager) mayLackThreads() bool {
	return m.mandate.Generation > 0 && slices.ContainsFunc(m.openRosters(), func(r board.Roster) bool { return !m.isReclaimed(r.Group) })
}

// remarkOnRestore says what an inherited group waits for, or "".
func (m *Manager) remarkOnRestore(roster board.Roster) string {
	var names []board.PeerID
	for _, member := range m.unheard(roster) {
		names = append(names, member.Peer)
	}
	switch {
	case m.isInherited(roster.Epoch) && len(names) > 0:
		return fmt.Sprintf("the manager has been restored, and changes nothing here until it has heard from %s; "+
			"if that will never be, run `kairan admin recover %d`", board.ShortList(names), roster.Group)
	case !m.isReclaimed(roster.Group):
		return "the manager has been restored, and has yet to learn which threads are here"
	default:
		return ""
	}
}
