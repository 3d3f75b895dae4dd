package manager

import (
	"fmt"
	"maps"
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

// wantsTestimony reports whether to ask a peer, which may turn up at any time with
// a group that was not known. It is given no charter until it has answered.
func (m *Manager) wantsTestimony(p *presence) bool {
	inherits := func(r board.Roster) bool { return m.isInherited(r.Epoch) && r.Place(p.Peer) >= 0 }
	return p.report != nil && (!p.testified || p.testifiedStore != p.Store) &&
		(m.isInherited(board.Epoch(p.report.GetCharter())) || (m.mandate.Generation > 0 && slices.ContainsFunc(m.rosters, inherits)))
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
	if !m.isInherited(charter.Version) {
		return
	}
	for _, b := range charter.Boards {
		if _, err := board.Find(m.boards, b.Name); err != nil {
			m.commit(&record.Command{Kind: &record.Command_Board{Board: b.Proto()}})
		}
	}
	if charter.Version <= m.inherited.Version {
		return
	}
	m.commit(&record.Command{Kind: &record.Command_Inherited{Inherited: charter.Seal}})
	if m.resettled != m.mandate.Generation && charter.Settings != m.settings {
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
		if m.isInherited(m.roster(p.source).Epoch) {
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
	m.commitRoster(own, heard)
	m.Note(groups.Note{Event: groups.RosterRelearned, Group: heard.Group, Epoch: heard.Epoch},
		"group %d had become %s since the backup", heard.Group, heard)
	m.owe(heard.Peers()...)
}

// unheard returns the members that may know of a newer roster than an inherited one,
// which even a joiner may have led. One that has lost its store cannot say. It counts
// only beside a full one that can, and once the other peers have had time to find this manager.
func (m *Manager) unheard(roster board.Roster) []board.Member {
	knows := func(member board.Member) bool {
		p := m.census.of(member.Peer)
		return p.testified && p.testifiedStore == member.Store
	}
	excused := slices.ContainsFunc(without(roster.Members, isJoining), knows) && m.census.complete()
	return without(roster.Members, func(member board.Member) bool {
		return knows(member) || (excused && m.census.of(member.Peer).testified)
	})
}

// fence gives an inherited group an epoch of this generation, once that is safe.
func (m *Manager) fence(roster board.Roster) {
	if len(m.unheard(roster)) == 0 {
		m.appoint(roster, board.Roster{Group: roster.Group, Members: roster.Members, Family: roster.Family}, "its members have all answered the restored manager")
	}
}

// isAudited reports whether the directory has all of a group's threads.
func (m *Manager) isAudited(group board.GroupID) bool {
	return m.audited[group] == m.mandate.Generation
}

func (m *Manager) markAudited(group board.GroupID) {
	if !m.isAudited(group) {
		m.commit(&record.Command{Kind: &record.Command_Audited{Audited: &record.Audit{Group: uint32(group), Generation: uint32(m.mandate.Generation)}}})
	}
}

// isRebuilding reports whether there are groups left to hear from, the silent ones aside.
func (m *Manager) isRebuilding() bool {
	return m.mandate.Generation > 0 && (m.isListening() ||
		slices.ContainsFunc(m.openRosters(), func(r board.Roster) bool { return !m.isAudited(r.Group) && !m.census.silent(r) }))
}

// mayLackThreads reports whether one that the directory does not know may exist all
// the same. Just after the restore, so may a group that was too new for others to know.
func (m *Manager) mayLackThreads() bool {
	return m.mandate.Generation > 0 &&
		((m.restored && !m.census.complete()) || slices.ContainsFunc(m.openRosters(), func(r board.Roster) bool { return !m.isAudited(r.Group) }))
}

// closeUnclaimed falls back on the archive for the threads of a retired group that,
// when every group has been heard or given up, none of them has.
func (m *Manager) closeUnclaimed() {
	if m.mandate.Generation == 0 || !m.census.complete() || m.mayLackThreads() || slices.ContainsFunc(m.rosters, m.isBeingSalvaged) {
		return
	}
	for _, group := range slices.Sorted(maps.Keys(m.retired)) {
		if len(m.catalogs[group]) > 0 {
			m.appoint(board.Roster{}, board.Roster{Group: group, Members: m.retired[group].Members, Closed: true}, "no group has its threads but the backup's archive")
		}
	}
}

// remarkOnRestore says what an inherited group waits for, or "".
func (m *Manager) remarkOnRestore(roster board.Roster) string {
	var names []board.PeerID
	for _, member := range m.unheard(roster) {
		names = append(names, member.Peer)
	}
	switch {
	case m.isInherited(roster.Epoch) && !slices.ContainsFunc(roster.Members, func(member board.Member) bool { return !m.isManager(member) }):
		return fmt.Sprintf("only the lost manager held it, as far as the restored one has heard; "+
			"if no volunteer had joined since the backup, run `kairan admin recover %d`", roster.Group)
	case m.isInherited(roster.Epoch) && len(names) > 0:
		return fmt.Sprintf("the manager has been restored, and changes nothing here until it has heard from %s; "+
			"if that will never be, run `kairan admin recover %d`", board.ShortList(names), roster.Group)
	case !m.isAudited(roster.Group):
		return fmt.Sprintf("the manager has been restored, and has yet to settle the transactions here and learn the threads; "+
			"if that waits for a group that is gone for good, run `kairan admin recover %d`", roster.Group)
	default:
		return ""
	}
}
