package manager

import (
	"kairan/board"
	"kairan/groups/record"
	"kairan/groups/wire"
)

// recharter seals a new charter if the old one is no longer true. A restored
// manager first listens for a newer one than its own.
func (m *Manager) recharter() {
	if !m.charterDue || m.isListening() {
		return
	}
	m.charterDue = false
	next := board.Charter{Version: m.nextEpoch(), Boards: m.boards, Settings: m.settings}
	for _, roster := range m.rosters {
		next.Groups = append(next.Groups, roster.Group)
	}
	for _, p := range m.plans {
		next.Transfers = append(next.Transfers, board.Transfer{Source: p.source, Targets: p.targets, Thread: board.From[board.ThreadID](p.GetThread())})
	}
	if !next.SameAs(m.charter) || m.isInherited(m.charter.Version) {
		m.commit(&record.Command{Kind: &record.Command_Charter{Charter: m.authority.SealCharter(next).Seal}})
		m.oweMembers()
	}
}

// addAtlas adds to an assignment what a peer lacks for showing clients the way.
// One without duties gets rosters only along with a charter: they may then be
// old, but their members know the newer ones.
func (m *Manager) addAtlas(message *wire.Message, report *wire.Report) {
	atlas := &wire.Atlas{Docket: m.docket.Has()}
	if board.EditionFrom(report.GetMandate()) != m.mandate.Edition {
		atlas.Mandate, message.Contacts = m.mandate.Seal, append(message.Contacts, wire.Name(m.mandate.Managers...)...)
	}
	message.Atlas = atlas
	if report == nil || message.GetAssignment().GetInquest() || m.isInherited(m.charter.Version) {
		return // what the peer has may be newer
	}
	if board.Epoch(report.GetCharter()) < m.charter.Version {
		atlas.Charter = m.charter.Seal
	}
	since := board.Epoch(report.GetThrough())
	if since < m.epoch && (atlas.Charter != nil || len(message.GetAssignment().GetDuties()) > 0) {
		atlas.Since, atlas.Through = uint64(since), uint64(m.epoch)
		for _, roster := range m.rosters {
			if roster.Epoch > since {
				atlas.Rosters, message.Contacts = append(atlas.Rosters, roster.Seal), append(message.Contacts, wire.ContactsOf(roster)...)
			}
		}
	}
}

// withAtlas adds to a response all that a client needs to do without the managers.
func (m *Manager) withAtlas(response *wire.Response, has board.Epoch) *wire.Response {
	if has < m.charter.Version {
		response.Charter = m.charter.Seal
	}
	for _, roster := range m.rosters {
		response.WithRoster(roster)
	}
	return response.WithMandate(m.mandate)
}
