package manager

import (
	"cmp"
	"slices"
	"time"

	"kairan/board"
	"kairan/groups/record"
	"kairan/groups/wire"
)

const (
	maxThreads = 1_000_000
	// maxGroups keeps all rosters within one message.
	maxGroups = 1000
	// lowestKey has ten digits, whatever the manager's clock says.
	lowestKey board.ThreadKey = 1_000_000_000
)

func (m *Manager) locate(locate *wire.Locate) (*wire.Response, error) {
	alias := board.Alias{Board: board.Name(locate.GetBoard()), Key: board.ThreadKey(locate.GetKey())}
	if _, err := board.Find(m.boards, alias.Board); err != nil {
		return nil, err
	}
	card, ok := m.aliases[alias]
	if !ok {
		return nil, board.Errorf(board.ErrNotFound, "there is no thread %s", alias).WithHint("`kairan list` shows the threads")
	}
	return m.route(card.Placement), nil
}

func (m *Manager) route(placement board.Placement) *wire.Response {
	response := &wire.Response{Kind: &wire.Response_Placement{Placement: placement.Seal}}
	if successor, ok := m.successors[placement.Alias]; ok {
		response.Successor = int64(successor.Placement.Alias.Key)
	}
	return response.WithRoster(m.roster(placement.Group))
}

// placeThread gives a new thread its alias and group. Its author then sends the
// first post there, and only that makes the thread show.
func (m *Manager) placeThread(now time.Time, from board.Caller, place *wire.Place) (*wire.Response, error) {
	thread, name := board.ThreadFrom(place.GetThread()), board.Name(place.GetBoard())
	if card, isRetry := m.threads[thread.ID()]; isRetry {
		return m.route(card.Placement), nil
	}
	continues := board.Alias{Board: name, Key: board.ThreadKey(place.GetContinues())}
	if continues.Key != 0 {
		if err := m.checkContinuation(from, continues); err != nil {
			return nil, err
		}
	}
	_, noBoard := board.Find(m.boards, name)
	author, notAdmitted := m.writers.Admit(thread.Author, place.GetCertificate())
	if err := cmp.Or(noBoard, notAdmitted, board.CheckTitle(thread.Title)); err != nil {
		return nil, err
	}
	if len(m.threads) >= maxThreads {
		return nil, board.Errorf(board.ErrFull, "the network has %d threads, which is the limit", maxThreads)
	}
	if err := author.Charge(now, m.settings.Rules); err != nil {
		return nil, err
	}
	group, err := m.groupWithRoom()
	if err != nil {
		return nil, err
	}
	placement := m.config.Authority.Place(board.Placement{Thread: thread, Alias: m.freeAlias(now, name), Group: group, Continues: continues.Key})
	m.commit(&record.Command{Kind: &record.Command_Placement{Placement: placement.Seal}})
	return m.route(placement), nil
}

func (m *Manager) freeAlias(now time.Time, name board.Name) board.Alias {
	alias := board.Alias{Board: name, Key: max(board.ThreadKey(now.Unix()), m.lastKeys[name], lowestKey)}
	for m.aliases[alias] != nil {
		alias.Key++
	}
	m.lastKeys[name] = alias.Key
	return alias
}

// groupWithRoom picks the running group with the fewest threads. It appoints a
// new one if that has its fill and enough volunteers are idle, or if none runs.
func (m *Manager) groupWithRoom() (board.GroupID, error) {
	running := slices.DeleteFunc(m.openRosters(), func(r board.Roster) bool {
		return !slices.ContainsFunc(without(r.Members, isJoining), m.census.present)
	})
	if len(running) == 0 {
		if !m.census.complete() || !m.census.fit(m.self()) || len(m.rosters) >= maxGroups {
			return 0, board.Errorf(board.ErrBusy, "no group is running")
		}
		return m.appointGroup(m.candidates(board.Roster{}), "no other group is running"), nil
	}
	threads := func(r board.Roster) int { return len(m.catalogs[r.Group]) }
	emptiest := slices.MinFunc(running, func(a, b board.Roster) int { return threads(a) - threads(b) })
	if threads(emptiest) >= int(m.settings.GroupThreads) && len(m.rosters) < maxGroups {
		if idle := m.candidates(board.Roster{}); len(idle) >= int(m.settings.Replicas) {
			return m.appointGroup(idle, "the other groups have their fill of threads"), nil
		}
	}
	return emptiest.Group, nil
}

// appointGroup starts a group. With no history to copy, its members are full at once.
func (m *Manager) appointGroup(idle []board.Member, why string) board.GroupID {
	members := idle[:min(len(idle), int(m.settings.Replicas))]
	if m.needsManager(members) {
		members = append(members, m.self())
	}
	group := m.rosters[len(m.rosters)-1].Group + 1
	m.appoint(board.Roster{}, board.Roster{Group: group, Members: members}, why)
	return group
}
