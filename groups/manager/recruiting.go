package manager

import (
	"cmp"
	"math/bits"
	"slices"
	"time"

	"kairan/board"
	"kairan/coord/detect"
	"kairan/groups"
	"kairan/groups/wire"
)

// stuckRecruitAfter is how long a recruit may go without copying anything.
const stuckRecruitAfter = 30 * time.Second

// headway is how far a recruit has copied, and since when.
type headway struct {
	batches uint64
	since   detect.Instant
}

// recruit sets peers to copy a group that is short of members, and lets those
// that have caught up into the ring.
func (m *Manager) recruit(roster board.Roster, d *draft) {
	w := m.watch(roster.Group)
	vacancies := int(m.settings.Replicas) - len(m.staying(roster.Group, d.members))
	wanted := without(w.recruits, func(recruit board.Member) bool { return m.failing(recruit, roster) || !m.available(recruit) })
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
			m.Note(groups.Note{Event: groups.RecruitCopying, Group: roster.Group, Peer: recruit.Peer},
				"peer %s is copying group %d, to join it", recruit.Peer.Short(), roster.Group)
			m.census.of(recruit.Peer).copied.since = m.census.At()
			m.owe(recruit.Peer)
		}
	}
	w.recruits = copying
}

// available reports whether a peer is a volunteer that could serve.
func (m *Manager) available(member board.Member) bool {
	return m.census.present(member) && m.isEligible(m.census.of(member.Peer))
}

// isEligible reports whether a peer could serve by its last report, however old that is.
func (m *Manager) isEligible(p *presence) bool {
	return p.isSound() && p.report.GetWilling() && !m.isManager(p.Member) && !m.liars[p.Peer]
}

// idle returns the healthy volunteers that neither serve nor copy any group.
func (m *Manager) idle() []board.Member {
	busy := map[board.PeerID]bool{}
	for _, roster := range m.openRosters() {
		for _, member := range slices.Concat(roster.Members, m.watch(roster.Group).recruits) {
			busy[member.Peer] = true
		}
	}
	var idle []board.Member
	for _, p := range m.census.order {
		if m.census.around(p) && !busy[p.Peer] && m.isEligible(p) {
			idle = append(idle, p.Member)
		}
	}
	return idle
}

// candidates returns the idle volunteers that have room for a group, best first.
func (m *Manager) candidates(roster board.Roster) []board.Member {
	size := m.size(roster)
	toCopy := func(peer board.Member) uint64 { return m.toCopy(peer.Peer, roster.Group, size) }
	report := func(peer board.Member) *wire.Report { return m.census.of(peer.Peer).report }
	candidates := without(m.idle(), func(peer board.Member) bool {
		return !m.census.present(peer) || m.census.backingOff(peer.Peer) || !m.hasRoom(peer.Peer, roster.Group, size)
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
	return m.census.spread(candidates, roster.Members, int(m.settings.Replicas))
}

func (m *Manager) toCopy(peer board.PeerID, group board.GroupID, size uint64) uint64 {
	return size - min(size, m.census.holding(peer, group).GetBytes())
}

// hasRoom allows for the group to grow by an eighth.
func (m *Manager) hasRoom(peer board.PeerID, group board.GroupID, size uint64) bool {
	return m.census.of(peer).report.GetRoom() > m.toCopy(peer, group, size)+size/8
}

// cramped returns a few of the idle volunteers that a short group would take if they had room.
func (m *Manager) cramped(roster board.Roster) (peers []board.PeerID) {
	const few = 3
	if len(m.staying(roster.Group, roster.Members))+len(m.watch(roster.Group).recruits) >= int(m.settings.Replicas) {
		return nil
	}
	size := m.size(roster)
	for _, peer := range m.idle() {
		if len(peers) < few && !m.hasRoom(peer.Peer, roster.Group, size) {
			peers = append(peers, peer.Peer)
		}
	}
	return peers
}

// failing reports whether a recruit is getting nowhere, and holds that against it.
func (m *Manager) failing(recruit board.Member, roster board.Roster) bool {
	p, holding := m.census.of(recruit.Peer), m.census.holding(recruit.Peer, roster.Group)
	if holding.GetBatches() != p.copied.batches {
		p.copied = headway{holding.GetBatches(), m.census.At()}
	}
	stuck := m.census.At()-p.copied.since > stuckRecruitAfter
	if !stuck && p.report.GetAilment() == wire.Report_AILMENT_UNSPECIFIED && m.census.says(recruit.Peer, roster).GetFault() == "" {
		return false
	}
	// Twice, since one eviction is forgiven at once.
	m.census.strike(recruit.Peer)
	m.census.strike(recruit.Peer)
	m.Note(groups.Note{Event: groups.RecruitFailed, Group: roster.Group, Peer: recruit.Peer},
		"peer %s has failed to copy group %d", recruit.Peer.Short(), roster.Group)
	return true
}

// size returns the most that any member, or the archive, holds of a group.
func (m *Manager) size(roster board.Roster) (bytes uint64) {
	for _, member := range append(slices.Clone(roster.Members), m.self()) {
		bytes = max(bytes, m.census.holding(member.Peer, roster.Group).GetBytes())
	}
	return bytes
}
