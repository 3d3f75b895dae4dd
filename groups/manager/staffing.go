package manager

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"kairan/board"
	"kairan/coord/detect"
	"kairan/groups/record"
	"kairan/groups/wire"
)

// A watch is what the manager has in mind about a group between rosters.
type watch struct {
	recruits []board.Member
	inquiry  *inquiry
	quarrels []quarrel
	outgoing board.PeerID // a party to a quarrel, to be replaced

	reviewed detect.Instant
	silence  detect.Instant // how long it has been silent while other peers were heard
}

func (m *Manager) watch(group board.GroupID) *watch {
	if m.watches[group] == nil {
		m.watches[group] = &watch{}
	}
	return m.watches[group]
}

// self is the manager's own peer, with the store that it last reported.
func (m *Manager) self() board.Member { return m.census.of(m.config.Authority.Key.Peer()).Member }

// review takes a group one step towards being N full, healthy volunteers.
func (m *Manager) review(roster board.Roster) {
	if roster.Closed || m.closeIfOverdue(roster) {
		return
	}
	d, opened := &draft{members: slices.Clone(roster.Members)}, m.census.opened(roster)
	if opened {
		d.promote()
	}
	m.inquire(roster, d)
	m.mediate(roster)
	if self := m.self(); !d.has(self.Peer) && m.census.fit(self) && m.needsManager(m.staying(roster.Group, d.members)) {
		// Its archive is moments behind at most, so it need not copy first.
		d.add(self, "fills in, as the manager")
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
		m.appoint(roster, board.Roster{Group: roster.Group, Members: d.members}, strings.Join(d.reasons, "; "))
	}
}

// settled reports whether a group has nobody on the way in.
func (m *Manager) settled(group board.GroupID, members []board.Member) bool {
	return len(m.watch(group).recruits) == 0 && !slices.ContainsFunc(members, isJoining)
}

// staying returns the members that the group should keep, the manager aside.
func (m *Manager) staying(group board.GroupID, members []board.Member) []board.Member {
	volunteers := without(members, func(member board.Member) bool {
		return member.Peer == m.self().Peer || member.Peer == m.watch(group).outgoing || m.census.unwilling(member)
	})
	return volunteers[:min(len(volunteers), int(m.settings.Replicas))]
}

func (m *Manager) needsManager(volunteers []board.Member) bool {
	full := without(volunteers, isJoining)
	return len(full) < 2 || m.census.shareAddress(full)
}

// trim drops those whom a settled group does not need.
func (m *Manager) trim(group board.GroupID, d *draft) {
	needed := m.staying(group, d.members)
	if m.needsManager(needed) {
		if !d.has(m.self().Peer) {
			return
		}
		needed = append(needed, m.self())
	}
	for _, member := range slices.Clone(d.members) {
		if !hasPeer(needed, member.Peer) {
			d.drop(member, "is no longer needed")
		}
	}
}

// recruit sets peers to copy a group that is short of members, and lets those
// that have caught up into the ring.
func (m *Manager) recruit(roster board.Roster, d *draft) {
	w := m.watch(roster.Group)
	vacancies := int(m.settings.Replicas) - len(m.staying(roster.Group, d.members))
	wanted := without(w.recruits, func(recruit board.Member) bool { return !m.available(recruit) })
	if len(wanted) < vacancies {
		wanted = append(wanted, m.candidates(roster)...)
	}
	var copying []board.Member
	for _, recruit := range wanted[:min(len(wanted), vacancies)] {
		if m.census.says(recruit.Peer, roster).GetState() == wire.Holding_STATE_COPIED {
			d.add(recruit, "has caught up")
			continue
		}
		if copying = append(copying, recruit); !slices.Contains(w.recruits, recruit) {
			m.Note("peer %s is copying group %d, to join it", recruit.Peer.Short(), roster.Group)
			m.owe(recruit.Peer)
		}
	}
	w.recruits = copying
}

// available reports whether a peer is a volunteer that could serve.
func (m *Manager) available(member board.Member) bool {
	return m.census.fit(member) && !m.census.unwilling(member) && member.Peer != m.self().Peer
}

// idle returns the available volunteers that neither serve nor copy any group.
func (m *Manager) idle() []board.Member {
	busy := map[board.PeerID]bool{}
	for _, roster := range m.openRosters() {
		for _, member := range slices.Concat(roster.Members, m.watch(roster.Group).recruits) {
			busy[member.Peer] = true
		}
	}
	var idle []board.Member
	for _, p := range m.census.order {
		if !busy[p.Peer] && m.available(p.Member) {
			idle = append(idle, p.Member)
		}
	}
	return idle
}

// candidates returns the idle volunteers that have room for a group, best first.
func (m *Manager) candidates(roster board.Roster) []board.Member {
	size := m.census.holding(m.self().Peer, roster.Group).GetBytes()
	toCopy := func(peer board.Member) uint64 {
		return size - min(size, m.census.holding(peer.Peer, roster.Group).GetBytes())
	}
	report := func(peer board.Member) *wire.Report { return m.census.of(peer.Peer).report }
	candidates := without(m.idle(), func(peer board.Member) bool {
		return m.census.backingOff(peer.Peer) || report(peer).GetRoom() <= toCopy(peer)+size/8
	})
	// Only a doubling of minutes counts as better uptime.
	uptime := func(peer board.Member) int { return bits.Len32(report(peer).GetUptimeS() / 60) }
	slices.SortStableFunc(candidates, func(a, b board.Member) int {
		return cmp.Or(
			cmp.Compare(max(m.census.strikes(a.Peer), 1), max(m.census.strikes(b.Peer), 1)),
			cmp.Compare(toCopy(a), toCopy(b)),
			cmp.Compare(uptime(b), uptime(a)),
			cmp.Compare(bits.Len64(report(b).GetRoom()), bits.Len64(report(a).GetRoom())),
		)
	})
	return candidates
}

// appoint replaces a roster, and tells everyone concerned once that is saved.
func (m *Manager) appoint(old, next board.Roster, why string) {
	next.Epoch, next.Rules = m.epoch+1, m.settings.Rules
	next = m.config.Authority.SealRoster(next)
	m.commit(&record.Command{Kind: &record.Command_Roster{Roster: &record.RosterChange{Roster: next.Seal, Replaces: uint64(old.Epoch)}}})
	m.Note("group %d is now %s: %s", next.Group, next, why)
	w := m.watch(next.Group)
	w.inquiry = nil
	if next.Place(w.outgoing) < 0 {
		w.outgoing = board.PeerID{}
	}
	for _, member := range slices.Concat(next.Members, old.Members, w.recruits, []board.Member{m.self()}) {
		m.owe(member.Peer)
	}
}
