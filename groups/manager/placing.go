package manager

import (
	"slices"
	"time"

	"kairan/board"
)

// Where a new thread goes, and under which key.

const (
	maxThreads = 1_000_000
	// maxGroups keeps all rosters within one message.
	maxGroups = 1000
	// lowestKey has ten digits, whatever the manager's clock says.
	lowestKey board.ThreadKey = 1_000_000_000
)

// newPlacement chooses a new thread's alias and group. If after has a key, the
// thread carries that one on. It counts only once it is committed.
func (m *Manager) newPlacement(now time.Time, thread board.Thread, after board.Alias) (board.Placement, error) {
	if err := m.checkDirectory(); err != nil {
		return board.Placement{}, err
	}
	if after.Key == 0 && slices.ContainsFunc(m.rosters, m.awaitsSalvage) { // a recovery's own continuations do not wait
		return board.Placement{}, errSalvaging
	}
	group, err := m.groupWithRoom()
	if err != nil {
		return board.Placement{}, err
	}
	return m.authority.Place(board.Placement{
		Thread: thread, Alias: m.freeAlias(now, after.Board), Group: group, Ownership: 1, Continues: after.Key, Started: m.docket.Unpurged(thread.Author, now),
	}), nil
}

// checkDirectory makes sure that the directory can take another thread.
func (m *Manager) checkDirectory() error {
	if len(m.threads) >= maxThreads {
		return board.Errorf(board.ErrInvalid, "the network has %d threads, which is the limit", maxThreads)
	}
	if m.mayLackThreads() { // the key, or the very thread, may be some group's already
		return errUnheardGroups
	}
	return nil
}

// freeAlias gives even keys, and odd ones after a restore, and so on by turns. So a
// restored manager never gives one that the old managers have given out of its hearing.
func (m *Manager) freeAlias(now time.Time, name board.Name) board.Alias {
	alias := board.Alias{Board: name, Key: max(board.ThreadKey(now.Unix()), m.nextKeys[name], lowestKey)}
	for m.aliases[alias] != nil || int64(alias.Key)%2 != int64(m.mandate.Generation)%2 {
		alias.Key++
	}
	m.nextKeys[name] = alias.Key + 1
	return alias
}

// groupWithRoom picks the running group with the fewest threads. It appoints a
// new one if that has its fill and enough volunteers are idle, or if none runs.
func (m *Manager) groupWithRoom() (board.GroupID, error) {
	running := slices.DeleteFunc(m.openRosters(), func(r board.Roster) bool {
		return !m.census.running(r) || !m.isAudited(r.Group) || m.isRetiring(r.Group)
	})
	if len(running) == 0 {
		if !m.census.complete() || !m.census.fit(m.self()) || len(m.rosters) >= maxGroups {
			return 0, board.Errorf(board.ErrBusy, "no group is running")
		}
		return m.appointGroup(m.candidates(board.Roster{}), 0, "no other group is running"), nil
	}
	threads := func(r board.Roster) int { return len(m.catalogs[r.Group]) }
	emptiest := slices.MinFunc(running, func(a, b board.Roster) int { return threads(a) - threads(b) })
	if threads(emptiest) >= int(m.settings.GroupThreads) && len(m.rosters) < maxGroups {
		if idle := m.candidates(board.Roster{}); len(idle) >= int(m.settings.Replicas) {
			return m.appointGroup(idle, 0, "the other groups have their fill of threads"), nil
		}
	}
	return emptiest.Group, nil
}

// appointGroup starts a group. With no history to copy, its members are full at once.
func (m *Manager) appointGroup(idle []board.Member, family board.GroupID, why string) board.GroupID {
	members := slices.Clone(idle[:min(len(idle), int(m.settings.Replicas))])
	if m.needsManager(members) {
		members = append(members, m.self())
	}
	group := max(m.lastGroup, board.GroupID(m.mandate.Generation)*groupsPerGeneration) + 1
	m.markAudited(group)
	m.appoint(board.Roster{}, board.Roster{Group: group, Members: members, Family: family}, why)
	return group
}
