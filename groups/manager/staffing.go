package manager

import (
	"slices"
	"strings"
	"time"

	"kairan/board"
	"kairan/groups/record"
	"kairan/groups/wire"
)

// reviewInterval is how often the groups are reviewed when no report is news.
const reviewInterval = time.Second

// A draft is a group's next member list, and why it differs from the last.
type draft struct {
	members []board.Member
	reasons []string
}

func (d *draft) replace(members []board.Member, reason string) {
	if !slices.Equal(members, d.members) {
		d.members, d.reasons = members, append(d.reasons, reason)
	}
}

func (d *draft) add(member board.Member, reason string) {
	member.Joining = true
	d.replace(append(slices.Clone(d.members), member), reason)
}

func (d *draft) has(peer board.PeerID) bool { return hasPeer(d.members, peer) }

func hasPeer(members []board.Member, peer board.PeerID) bool {
	return slices.ContainsFunc(members, func(m board.Member) bool { return m.Peer == peer })
}

func isJoining(member board.Member) bool { return member.Joining }

func without(members []board.Member, drop func(board.Member) bool) []board.Member {
	return slices.DeleteFunc(slices.Clone(members), drop)
}

// review takes a group one step towards being N full volunteers. Joining
// members always stand last, so whoever comes first in the draft is full.
func (m *Manager) review(now time.Time, roster board.Roster) {
	d, opened := &draft{members: roster.Members}, m.census.opened(roster)
	if opened {
		promoted := slices.Clone(d.members)
		for i := range promoted {
			promoted[i].Joining = false
		}
		d.replace(promoted, "newcomers hold everything")
	}
	if intact := without(d.members, m.census.lostStore); len(intact) > 0 && !intact[0].Joining {
		d.replace(intact, "a member has lost its store")
	}
	if len(d.members) == 1 && !d.has(m.self.Peer) {
		d.add(m.self, "one volunteer must not be alone")
	}
	m.recruit(now, roster, d)
	if opened && m.settled(roster.Group, d.members) && m.census.allPresent(now, d.members) {
		needed := m.staying(d.members)
		if m.needsManager(needed) {
			needed = append(needed, m.self)
		}
		d.replace(without(d.members, func(member board.Member) bool { return !hasPeer(needed, member.Peer) }), "the rest are enough")
	}
	if m.census.says(roster.Main(), roster, wire.Holding_STATE_RESTARTED) {
		d.reasons = append(d.reasons, "the main restarted")
	}
	if roster.Rules != m.settings.Rules {
		d.reasons = append(d.reasons, "the settings changed")
	}
	if len(d.reasons) > 0 {
		m.appoint(roster, d.members, strings.Join(d.reasons, "; "))
	}
}

// settled reports whether a group has nobody on the way in.
func (m *Manager) settled(group board.GroupID, members []board.Member) bool {
	return len(m.recruits[group]) == 0 && !slices.ContainsFunc(members, isJoining)
}

// staying returns the members that the group should keep, the manager aside.
func (m *Manager) staying(members []board.Member) []board.Member {
	volunteers := without(members, func(member board.Member) bool { return member.Peer == m.self.Peer || m.census.unwilling(member) })
	return volunteers[:min(len(volunteers), int(m.settings.Replicas))]
}

func (m *Manager) needsManager(volunteers []board.Member) bool {
	full := without(volunteers, isJoining)
	return len(full) < 2 || m.census.shareAddress(full)
}

// recruit sets peers to copy a group that is short of members, and lets those
// that have caught up into the ring.
func (m *Manager) recruit(now time.Time, roster board.Roster, d *draft) {
	staying, before := m.staying(d.members), m.recruits[roster.Group]
	wanted := without(before, func(recruit board.Member) bool {
		return !m.available(now, m.census.peers[recruit.Peer]) || m.census.lostStore(recruit)
	})
	if vacancies := int(m.settings.Replicas) - len(staying); len(wanted) < vacancies {
		// A former member has the least to copy.
		idle := m.idle(now)
		isStranger := func(peer board.Member) bool { return m.census.holding(peer.Peer, roster.Group) == nil }
		idle = append(without(idle, isStranger), without(idle, func(peer board.Member) bool { return !isStranger(peer) })...)
		wanted = append(wanted, idle[:min(len(idle), vacancies-len(wanted))]...)
	} else {
		wanted = wanted[:vacancies]
	}
	if m.needsManager(staying) && !d.has(m.self.Peer) {
		wanted = append(wanted, m.self)
	}

	var copying []board.Member
	for _, recruit := range wanted {
		if m.census.says(recruit.Peer, roster, wire.Holding_STATE_COPIED) {
			d.add(recruit, "a newcomer has caught up")
			continue
		}
		if copying = append(copying, recruit); !slices.Contains(before, recruit) {
			m.owe(recruit.Peer)
		}
	}
	m.recruits[roster.Group] = copying
}

// available reports whether a peer is a running volunteer.
func (m *Manager) available(now time.Time, p *presence) bool {
	return p.present(now) && p.report.GetWilling() && p.Peer != m.self.Peer
}

// idle returns the running volunteers that neither serve nor copy any group.
func (m *Manager) idle(now time.Time) []board.Member {
	busy := map[board.PeerID]bool{}
	for _, roster := range m.rosters {
		for _, member := range slices.Concat(roster.Members, m.recruits[roster.Group]) {
			busy[member.Peer] = true
		}
	}
	var idle []board.Member
	for _, p := range m.census.order {
		if m.available(now, p) && !busy[p.Peer] {
			idle = append(idle, p.Member)
		}
	}
	return idle
}

// appoint replaces a roster, and tells everyone concerned once that is saved.
func (m *Manager) appoint(old board.Roster, members []board.Member, why string) {
	roster := m.config.Authority.SealRoster(board.Roster{Group: old.Group, Epoch: m.epoch + 1, Members: members, Rules: m.settings.Rules})
	m.commit(&record.Command{Kind: &record.Command_Roster{Roster: &record.RosterChange{Roster: roster.Seal, Replaces: uint64(old.Epoch)}}})
	m.Note("group %d is now %s: %s", roster.Group, roster, why)
	for _, member := range slices.Concat(members, old.Members, m.recruits[roster.Group]) {
		m.owe(member.Peer)
	}
}
