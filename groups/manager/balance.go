package manager

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"kairan/board"
	"kairan/coord/detect"
	"kairan/groups/record"
	"kairan/groups/wire"
)

const (
	// splitAfter is how long a load must last, which takes two reports of it.
	splitAfter = 5 * time.Second
	// A group is calm below this part of split-load, so two that merge are still
	// only half way to being split again.
	calmShare = 4
	// A split is no use if one thread has more than this part of the load.
	largestShare = 0.8
)

// A pulse is since when a group has been over split-load, and since when calm.
// Each is the present while it is not.
type pulse struct {
	known     bool
	hot, calm detect.Instant
}

// load returns how many requests a second a group's members are asked, together.
func (m *Manager) load(roster board.Roster) (load uint64) {
	for _, member := range roster.Members {
		if m.census.present(member) {
			load += uint64(m.census.holding(member.Peer, roster.Group).GetLoad())
		}
	}
	return load
}

// threadLoads returns that of each of a group's busiest threads.
func (m *Manager) threadLoads(roster board.Roster) map[board.ThreadID]float64 {
	loads := map[board.ThreadID]float64{}
	for _, member := range roster.Members {
		holding := m.census.holding(member.Peer, roster.Group)
		for _, tally := range holding.GetBusiest() {
			loads[board.From[board.ThreadID](tally.GetThread())] += float64(holding.GetLoad()) * float64(tally.GetCount()) / wire.WholeShare
		}
	}
	return loads
}

// balance splits the groups that have too much to do, and merges their halves
// when that is over. It leaves alone what the owner has split.
func (m *Manager) balance() {
	at, limit := m.census.At(), uint64(m.settings.SplitLoad)
	calmest := map[board.GroupID]board.Roster{} // of each family
	for _, roster := range m.openRosters() {
		p, load := &m.watch(roster.Group).pulse, m.load(roster)
		idle := p.known && limit > 0 && m.planOf(roster.Group) == nil && m.census.running(roster)
		if p.known = true; !idle || load < limit {
			p.hot = at
		}
		if !idle || load*calmShare >= limit {
			p.calm = at
		}
		switch other, paired := calmest[roster.Family]; {
		case at-p.hot >= splitAfter && m.whyNotSplit(roster) == nil:
			_ = m.split(nil, roster.Group, cmp.Or(roster.Family, roster.Group), fmt.Sprintf("it has %d requests a second", load)) // checked just now
		case at-p.calm < m.settings.MergeAfter || roster.Family == 0:
		case paired && m.mergeCalm(other, roster):
			delete(calmest, roster.Family)
		default:
			calmest[roster.Family] = roster
		}
	}
}

func (m *Manager) whyNotSplit(roster board.Roster) error {
	if _, err := m.peersForSplit(roster.Group); err != nil {
		return err
	}
	loads := append(slices.Collect(maps.Values(m.threadLoads(roster))), 0)
	if slices.Max(loads) > largestShare*float64(m.load(roster)) {
		return board.Errorf(board.ErrInvalid, "nearly all of that is for one thread")
	}
	return nil
}

// mergeCalm moves the smaller group into the larger, if it can be done now.
func (m *Manager) mergeCalm(a, b board.Roster) (begun bool) {
	if m.size(a) < m.size(b) {
		a, b = b, a
	}
	return m.whole(a) && m.transfer(&record.Plan{}, b.Group, a.Group, "both have been calm") == nil
}

// remarkOnLoad says why a group that is over split-load is still one, or "".
func (m *Manager) remarkOnLoad(roster board.Roster) string {
	if p := m.watch(roster.Group).pulse; p.known && m.census.At()-p.hot >= splitAfter {
		if err := m.whyNotSplit(roster); err != nil {
			return fmt.Sprintf("it has %d requests a second, which is over split-load, but %v", m.load(roster), err)
		}
	}
	return ""
}
