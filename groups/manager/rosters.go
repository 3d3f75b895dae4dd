package manager

import (
	"cmp"
	"slices"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/record"
)

// Rosters returns the member list of each group.
func (s *state) Rosters() []board.Roster { return slices.Clone(s.rosters) }

func (s *state) openRosters() []board.Roster {
	return without(s.rosters, func(r board.Roster) bool { return r.Closed })
}

func isOpen(roster board.Roster) bool { return roster.Group != 0 && !roster.Closed }

// roster returns a group's roster, which is zero if it does not exist or has retired.
func (s *state) roster(group board.GroupID) board.Roster {
	if at, found := s.findRoster(group); found {
		return s.rosters[at]
	}
	return board.Roster{}
}

func (s *state) findRoster(group board.GroupID) (at int, found bool) {
	return slices.BinarySearchFunc(s.rosters, group, func(r board.Roster, g board.GroupID) int { return cmp.Compare(r.Group, g) })
}

// nextEpoch returns the next number of the one counter for rosters and charters.
func (m *Manager) nextEpoch() board.Epoch { return max(m.epoch, m.mandate.Generation.Dawn()) + 1 }

// appoint replaces a roster, and tells everyone concerned once that is saved.
func (m *Manager) appoint(old, next board.Roster, why string) {
	next.Epoch, next.Rules = m.nextEpoch(), m.settings.Rules
	next = m.authority.SealRoster(next)
	m.commitRoster(old, next)
	note := groups.Note{Event: groups.RosterChanged, Group: next.Group, Epoch: next.Epoch, Why: why}
	if next.Closed {
		note.Event = groups.GroupClosed
	}
	m.Note(note, "group %d is now %s: %s", next.Group, next, why)
	m.undated = append(m.undated, rosterChanges(old, next)...)
	w := m.watch(next.Group)
	w.inquiry = nil
	if next.Place(w.outgoing) < 0 {
		w.outgoing = board.PeerID{}
	}
	for _, member := range slices.Concat(next.Members, old.Members, w.recruits, m.managers()) {
		m.owe(member.Peer)
	}
}

func (m *Manager) commitRoster(old, next board.Roster) {
	m.commit(&record.Command{Kind: &record.Command_Roster{Roster: &record.RosterChange{Roster: next.Seal, Replaces: uint64(old.Epoch)}}})
}

// changeRoster is the one authority over member lists: a compare-and-set on the epoch.
func (s *state) changeRoster(change *record.RosterChange) (key []byte, err error) {
	roster, err := board.OpenRoster(board.Stored{}, change.GetRoster())
	if err != nil {
		return nil, err
	}
	switch at, exists := s.findRoster(roster.Group); {
	case !exists:
		s.rosters = slices.Insert(s.rosters, at, roster)
	case s.rosters[at].Epoch == board.Epoch(change.GetReplaces()):
		s.rosters[at] = roster
	default:
		return nil, board.Errorf(board.ErrInternal, "group %d is no longer in epoch %d", roster.Group, change.GetReplaces())
	}
	s.epoch, s.lastGroup = max(s.epoch, roster.Epoch), max(s.lastGroup, roster.Group)
	delete(s.retired, roster.Group)
	if roster.Retired {
		s.rosters, s.retired[roster.Group] = slices.DeleteFunc(s.rosters, func(r board.Roster) bool { return r.Retired }), roster
	}
	return groupKey('r', uint32(roster.Group)), nil
}
