package manager

import (
	"kairan/board"
	"kairan/groups"
	"kairan/groups/record"
	"kairan/groups/wire"
)

const (
	hintThreads = "`kairan list` shows the threads"
	hintUnheard = "`kairan status` shows whom it is waiting for"
)

var errUnheardGroups = board.Errorf(board.ErrBusy, "the manager has been restored, and is still hearing from the groups").WithHint(hintUnheard)

// errRebuilding has a client ask the groups, as when the manager is away.
var errRebuilding = board.Errorf(board.ErrUnreachable, "the manager has been restored, and does not know yet where every thread is").WithHint(hintUnheard)

func (m *Manager) locate(locate *wire.Locate) (*wire.Response, error) {
	alias := locate.Alias()
	if _, err := board.Find(m.boards, alias.Board); err != nil && !m.mayLackThreads() {
		return nil, err
	}
	card, ok := m.aliases[alias]
	if (!ok && m.mayLackThreads()) || (ok && m.roster(card.Placement.Group).Group == 0) {
		return nil, errRebuilding
	} else if !ok {
		return nil, board.Errorf(board.ErrNotFound, "there is no thread %s", alias).WithHint(hintThreads)
	}
	return m.route(card.Placement), nil
}

func (m *Manager) errNoThread() error {
	if m.mayLackThreads() {
		return board.Errorf(board.ErrBusy, "%v", errRebuilding)
	}
	return board.Errorf(board.ErrNotFound, "there is no such thread").WithHint(hintThreads)
}

func (m *Manager) route(placement board.Placement) *wire.Response {
	response := &wire.Response{Placement: placement.Seal}
	if successor, ok := m.successors[placement.Alias]; ok {
		response.Successor = int64(successor.Placement.Alias.Key)
	}
	if roster := m.roster(placement.Group); roster.Group != 0 {
		response.WithRoster(roster)
	}
	return response
}

func (m *Manager) commitPlacement(placement board.Placement) {
	placement, _ = m.docket.Redact(placement) // it may have been sealed before its title was deleted
	m.commit(&record.Command{Kind: &record.Command_Placement{Placement: placement.Seal}})
}

// place enters a new thread in the directory, or repoints one that has moved.
func (s *state) place(seal board.Seal) (key []byte, err error) {
	placement, err := board.OpenPlacement(board.Stored{}, seal)
	if err != nil {
		return nil, err
	}
	card, moved := s.threads[placement.ID()]
	if moved {
		left := s.catalogs[card.Placement.Group]
		left.Remove(card.ID)
		s.catalogs[card.Placement.Group] = left
	} else {
		card = &groups.Card{ID: placement.ID()}
	}
	card.Placement, s.threads[card.ID], s.aliases[placement.Alias] = placement, card, card
	if placement.Continues != 0 {
		s.successors[placement.Predecessor()] = card
	}
	catalog := s.catalogs[placement.Group]
	catalog.Add(card)
	s.catalogs[placement.Group] = catalog
	return logKey('t', card.ID[:]), nil
}

func (s *state) closeThread(id board.ThreadID) error {
	card, ok := s.threads[id]
	if !ok {
		return board.Errorf(board.ErrDamaged, "a closed thread is not in the directory")
	}
	card.Closed = true
	return nil
}

// Placement returns where a thread is.
func (s *state) Placement(id board.ThreadID) (_ board.Placement, found bool) {
	card, found := s.threads[id]
	if !found {
		return board.Placement{}, false
	}
	return card.Placement, true
}
