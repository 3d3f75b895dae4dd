package manager

import (
	"slices"
	"time"

	"kairan/board"
)

// After a restore, the members of a group that is given up may bring threads that the
// directory lacks. One that a retry has started anew by then is stranded, so new threads wait.

// salvagePatience is how long they wait for an archive that does not grow, as when its disk is full.
const salvagePatience = 10 * time.Second

var errSalvaging = board.Errorf(board.ErrBusy, "the manager has been restored, and is still fetching the threads of a group that was given up")

// isBeingSalvaged reports whether old members are bringing more of a closed group, or its archive has yet to be audited.
func (m *Manager) isBeingSalvaged(roster board.Roster) bool {
	if !roster.Closed || m.mandate.Generation == 0 {
		return false
	}
	archived := m.census.says(m.self().Peer, roster)
	return archived == nil || archived.GetBatches() > m.watch(roster.Group).audit.batches ||
		slices.ContainsFunc(roster.Members, func(member board.Member) bool {
			unaware := m.census.holding(member.Peer, roster.Group) != nil && m.census.says(member.Peer, roster) == nil
			return m.census.present(member) && (unaware || m.hasMore(member.Peer, roster))
		})
}

// timeSalvage notes when a salvage has begun, or last made headway.
func (m *Manager) timeSalvage(roster board.Roster) {
	w := m.watch(roster.Group)
	if !m.isBeingSalvaged(roster) {
		w.salvage = nil
	} else if batches := m.census.says(m.self().Peer, roster).GetBatches(); w.salvage == nil || w.salvage.batches != batches {
		w.salvage = &headway{batches, m.census.At()}
	}
}

func (m *Manager) awaitsSalvage(roster board.Roster) bool {
	salvage := m.watch(roster.Group).salvage
	return m.isBeingSalvaged(roster) && (salvage == nil || m.census.At()-salvage.since < salvagePatience)
}
