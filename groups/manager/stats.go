package manager

import (
	"slices"

	"kairan/board"
)

// A Condition says how well a group is.
type Condition string

// The conditions, from best to worst.
const (
	Healthy Condition = "healthy"
	Short   Condition = "short"   // it takes posts, with fewer copies than the settings ask for
	Stalled Condition = "stalled" // posts wait for a change of members
	Silent  Condition = "silent"  // no member with all its posts is running
	Closed  Condition = "closed"
)

// Stats are how the network stands, as the leading manager sees it.
type Stats struct {
	Groups     map[Condition]int // with every condition
	Threads    int
	Authors    int
	Peers      int // that are running
	Idle       int
	Load       uint64 // posts and reads a second
	Plans      int
	Live       int                     // managers that vote and answer
	ArchiveLag map[board.PeerID]uint64 // batches that each manager's archive lacked at its last report
}

// Stats counts them up.
func (m *Manager) Stats() Stats {
	stats := Stats{
		Groups:     map[Condition]int{Healthy: 0, Short: 0, Stalled: 0, Silent: 0, Closed: 0},
		Threads:    len(m.threads),
		Authors:    len(m.authors),
		Peers:      m.census.headcount(),
		Idle:       len(m.idle()),
		Plans:      len(m.plans),
		ArchiveLag: map[board.PeerID]uint64{},
	}
	for _, roster := range m.rosters {
		stats.Groups[m.condition(roster)]++
		stats.Load += m.load(roster)
	}
	for _, peer := range m.mandate.Managers {
		if seat := m.seatOf(peer); seat.Voter && seat.Live {
			stats.Live++
		}
		stats.ArchiveLag[peer] = m.archiveLag(peer)
	}
	return stats
}

func (m *Manager) condition(roster board.Roster) Condition {
	awaited := func(member board.Member) bool {
		return !m.census.present(member) || len(m.census.says(member.Peer, roster).GetSuspects()) > 0
	}
	switch {
	case roster.Closed:
		return Closed
	case m.census.silent(roster):
		return Silent
	case !m.census.opened(roster) || slices.ContainsFunc(roster.Members, awaited):
		return Stalled
	case len(roster.Full()) < int(m.settings.Replicas):
		return Short
	default:
		return Healthy
	}
}

func (m *Manager) archiveLag(manager board.PeerID) (batches uint64) {
	for _, roster := range m.openRosters() {
		confirmed := m.census.holding(roster.Main(), roster.Group).GetBatches()
		batches += confirmed - min(confirmed, m.census.holding(manager, roster.Group).GetBatches())
	}
	return batches
}

// Settled reports whether no transaction, split, merge, move or restore is under way.
func (m *Manager) Settled() bool {
	return len(m.plans) == 0 && m.coordinator.Running() == 0 && !m.isRebuilding()
}
