package manager

import (
	"slices"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/record"
	"kairan/groups/wire"
)

// closeIfOverdue gives up on a group that has been silent for recover-after.
// Time counts only while other peers are heard, since otherwise it may be the
// manager that is cut off.
func (m *Manager) closeIfOverdue(roster board.Roster) (closed bool) {
	w, at := m.watch(roster.Group), m.census.At()
	elapsed := at - w.reviewed
	if w.reviewed = at; !m.census.silent(roster) {
		w.silence, w.silent = 0, false
		return false
	}
	if !w.silent {
		w.silent = true
		m.Note(groups.Note{Event: groups.GroupSilent, Group: roster.Group, Epoch: roster.Epoch}, "no member of group %d is running", roster.Group)
	}
	if slices.ContainsFunc(m.census.order, func(p *presence) bool { return p.Peer != m.self().Peer && m.census.present(p.Member) }) {
		w.silence += elapsed
	}
	if w.silence < m.settings.RecoverAfter {
		return false
	}
	m.close(roster, "it was silent for "+m.settings.RecoverAfter.String())
	return true
}

// close ends a group's threads where its copies end. Their numbers are never
// given again, so whatever an old member brings back still fits.
func (m *Manager) close(roster board.Roster, why string) {
	m.watches[roster.Group] = &watch{handover: m.watch(roster.Group).handover}
	m.appoint(roster, board.Roster{Group: roster.Group, Members: roster.Members, Closed: true, Closes: roster.Epoch}, why)
}

func (m *Manager) recover(from board.Caller, request *wire.Recover) error {
	if err := m.ownerOrManager(from, "recover a group"); err != nil {
		return err
	}
	group := board.GroupID(request.GetGroup())
	switch roster := m.roster(group); {
	case roster.Group == 0:
		return errNoGroup(group)
	case roster.Closed && request.GetFinished() && int(request.GetThreads()) >= len(m.catalogs[roster.Group]):
		m.commit(&record.Command{Kind: &record.Command_Recovered{Recovered: request.GetGroup()}})
	case roster.Closed:
	case !from.Certificate.Owner:
		return ownerOnly(from, "recover a group")
	case !m.census.complete():
		return board.Errorf(board.ErrBusy, "the manager has only just started, and does not know yet who is running")
	case !m.census.silent(roster) && m.isAudited(roster.Group):
		return board.Errorf(board.ErrInvalid, "group %d needs no recovery: a member that holds all its posts is running", roster.Group).
			WithHint("missing members are replaced by themselves; `kairan status` shows how that is going")
	default:
		m.close(roster, "the owner gave it up")
		m.reviewDue = true
	}
	return nil
}

// Recovering reports whether a closed group's threads may lack continuations.
// It takes an author to start them, so that is up to the manager's driver.
func (m *Manager) Recovering() bool { return slices.ContainsFunc(m.rosters, m.recovering) }

func (m *Manager) recovering(roster board.Roster) bool {
	return roster.Closed && !m.recovered[roster.Group]
}
