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
	// lowestKey has ten digits, whatever the manager's clock says.
	lowestKey board.ThreadKey = 1_000_000_000
)

func (m *Manager) survey(now time.Time) *wire.Response {
	overview := &wire.Overview{Settings: m.settings.Proto()}
	response := &wire.Response{Kind: &wire.Response_Overview{Overview: overview}}
	for _, b := range m.boards {
		overview.Boards = append(overview.Boards, b.Proto())
	}
	for _, roster := range m.rosters {
		overview.Groups = append(overview.Groups, &wire.GroupSize{Group: uint32(roster.Group), Threads: uint32(len(m.catalogs[roster.Group]))})
		response.WithRoster(roster)
	}
	for _, idle := range m.idle(now) {
		overview.Idle = append(overview.Idle, idle.Peer[:])
	}
	return response
}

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
	return response.WithRoster(m.roster(placement.Group))
}

// placeThread gives a new thread its alias and group. Its author then sends the
// first post there, and only that makes the thread show.
func (m *Manager) placeThread(now time.Time, place *wire.Place) (*wire.Response, error) {
	thread, name := board.ThreadFrom(place.GetThread()), board.Name(place.GetBoard())
	if card, isRetry := m.threads[thread.ID()]; isRetry {
		return m.route(card.Placement), nil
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
	placement := m.config.Authority.Place(board.Placement{Thread: thread, Alias: m.freeAlias(now, name), Group: m.groupWithRoom(now)})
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

// groupWithRoom picks the running group with the fewest threads, or appoints a
// new one if that has its fill and enough volunteers are idle.
func (m *Manager) groupWithRoom(now time.Time) board.GroupID {
	candidates := slices.DeleteFunc(m.Rosters(), func(r board.Roster) bool { return !m.census.allPresent(now, r.Members) })
	if len(candidates) == 0 {
		candidates = m.rosters
	}
	threads := func(r board.Roster) int { return len(m.catalogs[r.Group]) }
	emptiest := slices.MinFunc(candidates, func(a, b board.Roster) int { return threads(a) - threads(b) })
	if threads(emptiest) < int(m.settings.GroupThreads) {
		return emptiest.Group
	}
	idle := m.idle(now)
	if len(idle) < int(m.settings.Replicas) {
		return emptiest.Group
	}
	// With no history to copy, the members are full from the start.
	members := idle[:m.settings.Replicas]
	if m.census.shareAddress(members) {
		members = append(members, m.self)
	}
	group := m.rosters[len(m.rosters)-1].Group + 1
	m.appoint(board.Roster{Group: group}, members, "the other groups have their fill of threads")
	return group
}
