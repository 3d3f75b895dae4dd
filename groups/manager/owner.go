package manager

import (
	"slices"
	"time"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/record"
	"kairan/groups/wire"
)

const (
	maxBoards = 1000
	// holdSetter is how long the owner waits for a stalled group to take up a setting.
	holdSetter = 2 * time.Second
)

func ownerOnly(from board.Caller, act string) error {
	if from.Certificate.Owner {
		return nil
	}
	return board.Errorf(board.ErrDenied, "only the network's owner can %s", act).WithHint("ask whoever ran `kairan peer --new`")
}

func (m *Manager) addBoard(from board.Caller, added board.Board) error {
	if err := ownerOnly(from, "add a board"); err != nil {
		return err
	}
	if err := added.Check(); err != nil {
		return err
	}
	switch existing, err := board.Find(m.boards, added.Name); {
	case err == nil && existing == added:
		return nil // this may be a retry
	case err == nil:
		return board.Errorf(board.ErrExists, "there is a board %q already", added.Name).WithHint("choose another name")
	case len(m.boards) >= maxBoards:
		return board.Errorf(board.ErrFull, "the network has %d boards, which is the limit", maxBoards)
	case len(m.charter.Seal) > board.MaxCharterBytes*3/4:
		return board.Errorf(board.ErrFull, "the boards' titles have as many bytes as the network can take")
	}
	m.commit(&record.Command{Kind: &record.Command_Board{Board: added.Proto()}})
	m.Note(groups.Note{Event: groups.BoardAdded}, "the owner added the board %s, %q", added.Name, added.Title)
	return nil
}

func (m *Manager) set(now time.Time, question groups.Question) error {
	if err := ownerOnly(question.From, "change settings"); err != nil {
		return err
	}
	if m.isListening() {
		return board.Errorf(board.ErrBusy, "the manager has been restored, and is still asking for the newest settings")
	}
	key, value := question.Request.GetSet().GetKey(), question.Request.GetSet().GetValue()
	settings, err := m.settings.With(key, value)
	if err != nil {
		return err
	}
	if m.resettled != m.mandate.Generation {
		m.commit(&record.Command{Kind: &record.Command_Resettled{Resettled: uint32(m.mandate.Generation)}})
	}
	m.commit(&record.Command{Kind: &record.Command_Settings{Settings: settings.Proto()}})
	m.Note(groups.Note{Event: groups.SettingChanged}, "the owner set %s to %s", key, value)
	m.setters, m.reviewDue = append(m.setters, setter{ticket: question.Ticket, until: now.Add(holdSetter)}), true
	return nil
}

// A setter is an owner who is not answered until the groups enforce the new
// setting, so that the very next command finds it in force.
type setter struct {
	ticket groups.Ticket
	until  time.Time
}

func (m *Manager) answerSetters(now time.Time) {
	if len(m.setters) == 0 {
		return
	}
	lagging := slices.ContainsFunc(m.openRosters(), func(r board.Roster) bool { return !m.census.opened(r) })
	m.setters = slices.DeleteFunc(m.setters, func(s setter) bool {
		if lagging && now.Before(s.until) {
			return false
		}
		m.reply(s.ticket, &wire.Response{Charter: m.charter.Seal}, nil)
		return true
	})
}
