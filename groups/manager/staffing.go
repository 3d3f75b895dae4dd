package manager

import (
	"slices"
	"strings"

	"kairan/board"
	"kairan/coord/detect"
	"kairan/groups/wire"
)

// A watch is what the manager has in mind about a group between rosters.
type watch struct {
	recruits []board.Member
	inquiry  *inquiry
	quarrels []quarrel
	outgoing board.PeerID // a party to a quarrel, to be replaced

	pulse    pulse
	audit    audit
	salvage  *headway    // of its archive, once it is closed
	handover *handover   // while it is a plan's source
	batches  uint64      // that its main has said are confirmed
	stamped  int         // the members of the ring that it then had
	reminded board.Epoch // the last in which it was reminded of transactions
	sweeping bool        // a transaction is deleting its litter

	reviewed detect.Instant
	silence  detect.Instant // how long it has been silent while other peers were heard
	silent   bool           // which has been noted
}

func (m *Manager) watch(group board.GroupID) *watch {
	if m.watches[group] == nil {
		m.watches[group] = &watch{}
	}
	return m.watches[group]
}

// self is the manager's own peer, with the store that it last reported.
func (m *Manager) self() board.Member { return m.census.of(m.authority.Key.Peer()).Member }

// review takes a group one step towards being N full, healthy volunteers.
func (m *Manager) review(roster board.Roster) {
	if roster.Closed || m.closeIfOverdue(roster) {
		return
	}
	if m.isInherited(roster.Epoch) {
		m.fence(roster)
		return
	}
	d, opened := &draft{members: slices.Clone(roster.Members)}, m.census.opened(roster)
	// A joiner's own word saves waiting for a main that may be dead.
	d.promote(func(joiner board.Member) bool {
		stamped := m.census.says(joiner.Peer, roster).GetState() == wire.Holding_STATE_STAMPED
		return opened || (stamped && m.watch(roster.Group).inquiry != nil)
	})
	m.inquire(roster, d)
	m.mediate(roster)
	for _, manager := range m.fillers(roster.Group, d.members) {
		if !d.has(manager.Peer) {
			d.add(manager, "fills in, as a manager")
		}
	}
	m.recruit(roster, d)
	if opened && m.settled(roster.Group, d.members) && m.census.allPresent(d.members) {
		m.trim(roster.Group, d)
	}
	if m.census.says(roster.Main(), roster).GetState() == wire.Holding_STATE_RESTARTED {
		d.because("the main restarted")
	}
	if roster.Rules != m.settings.Rules {
		d.because("the settings changed")
	}
	if len(d.reasons) > 0 {
		m.appoint(roster, board.Roster{Group: roster.Group, Members: d.members, Family: roster.Family}, strings.Join(d.reasons, "; "))
	}
}

// settled reports whether a group has nobody on the way in.
func (m *Manager) settled(group board.GroupID, members []board.Member) bool {
	return len(m.watch(group).recruits) == 0 && !slices.ContainsFunc(members, isJoining)
}

// staying returns the members that the group should keep, managers aside.
func (m *Manager) staying(group board.GroupID, members []board.Member) []board.Member {
	volunteers := without(members, func(member board.Member) bool {
		return m.isManager(member) || member.Peer == m.watch(group).outgoing || m.census.unwilling(member)
	})
	return volunteers[:min(len(volunteers), int(m.settings.Replicas))]
}

func (m *Manager) needsManager(volunteers []board.Member) bool {
	full := without(volunteers, isJoining)
	return len(full) < 2 || m.census.shareAddress(full)
}

// fillers returns the managers that are to make up for a lack of volunteers. An
// archive is moments behind at most, so they need not copy first. This one goes in
// at once, and others when their archives have caught up.
func (m *Manager) fillers(group board.GroupID, members []board.Member) []board.Member {
	volunteers := m.staying(group, members)
	if !m.needsManager(volunteers) {
		return nil
	}
	fillers := without(members, func(member board.Member) bool { return !m.isManager(member) })
	for i, manager := range m.managers() {
		p := m.census.of(manager.Peer)
		ready := i == 0 || (m.census.holding(manager.Peer, group).GetTrailing() && p.heard > p.struck && !m.census.backingOff(manager.Peer))
		if ready && m.census.fit(manager) && !hasPeer(members, manager.Peer) {
			fillers = append(fillers, manager)
		}
	}
	return fillers[:min(len(fillers), max(1, int(m.settings.Replicas)-len(without(volunteers, isJoining))))]
}

// trim drops those whom a settled group does not need.
func (m *Manager) trim(group board.GroupID, d *draft) {
	volunteers, fillers := m.staying(group, d.members), m.fillers(group, d.members)
	if m.needsManager(volunteers) && len(fillers) == 0 {
		return
	}
	needed := slices.Concat(volunteers, fillers)
	for _, member := range slices.Clone(d.members) {
		if !hasPeer(needed, member.Peer) {
			d.drop(member, "is no longer needed")
		}
	}
}
