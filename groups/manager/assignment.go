package manager

import (
	"slices"

	"kairan/board"
	"kairan/groups/wire"
)

// owe notes that a peer is to be told its duties.
func (m *Manager) owe(peer board.PeerID) {
	if !slices.Contains(m.owed, peer) {
		m.owed = append(m.owed, peer)
	}
}

func (m *Manager) sendAssignments() {
	for _, peer := range m.owed {
		assignment := &wire.Assignment{}
		message := &wire.Message{Kind: &wire.Message_Assignment{Assignment: assignment}}
		for _, roster := range m.rosters {
			if task, concerned := m.task(peer, roster); concerned {
				assignment.Duties = append(assignment.Duties, &wire.Duty{Roster: roster.Seal, Task: task})
				message.Contacts = append(message.Contacts, wire.ContactsOf(roster)...)
			}
		}
		m.whenDurable(func() { m.Send(peer, message) })
	}
	m.owed = nil
}

// task says what a peer is to do about a group. One that has been dropped keeps
// its copy until the group has all the full members that it can get.
func (m *Manager) task(peer board.PeerID, roster board.Roster) (_ wire.Duty_Task, concerned bool) {
	switch {
	case roster.Place(peer) >= 0:
		return wire.Duty_TASK_UNSPECIFIED, true
	case hasPeer(m.recruits[roster.Group], peer):
		return wire.Duty_TASK_COPY, true
	case m.census.holding(peer, roster.Group) == nil:
		return wire.Duty_TASK_UNSPECIFIED, false
	case m.census.opened(roster) && m.settled(roster.Group, roster.Members):
		return wire.Duty_TASK_RELEASE, true
	default:
		return wire.Duty_TASK_UNSPECIFIED, true
	}
}
