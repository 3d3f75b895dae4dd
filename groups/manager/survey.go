package manager

import (
	"fmt"
	"math"

	"kairan/board"
	"kairan/groups/wire"
)

func (m *Manager) survey(survey *wire.Survey) *wire.Response {
	m.recharter()
	response, has := &wire.Response{}, board.Epoch(survey.GetCharter())
	switch extent := survey.GetExtent(); {
	case extent == wire.Survey_EXTENT_NEWS && has == m.charter.Version:
		return response.WithMandate(m.mandate)
	case extent == wire.Survey_EXTENT_UNSPECIFIED:
		response.Kind = &wire.Response_Overview{Overview: m.overview()}
	}
	return m.withAtlas(response, has)
}

func (m *Manager) overview() *wire.Overview {
	overview := &wire.Overview{History: m.history.newestFirst()}
	for _, peer := range m.mandate.Managers {
		seat := m.seatOf(peer)
		overview.Managers = append(overview.Managers, &wire.ManagerSummary{Peer: peer[:], Voter: seat.Voter, Live: seat.Live})
	}
	for _, p := range m.census.order {
		if m.census.around(p) && m.census.unwilling(p.Member) && !m.isManager(p.Member) {
			overview.Resting = append(overview.Resting, p.Peer[:])
		}
	}
	for _, roster := range m.rosters {
		overview.Groups = append(overview.Groups, &wire.GroupSummary{
			Group:      uint32(roster.Group),
			Threads:    uint32(len(m.catalogs[roster.Group])),
			Remarks:    m.remarks(roster),
			Recovering: m.recovering(roster),
			Load:       uint32(min(m.load(roster), math.MaxUint32)),
		})
	}
	for _, idle := range m.idle() {
		overview.Idle = append(overview.Idle, idle.Peer[:])
	}
	return overview
}

// remarks say what the manager knows of a group, and is doing about it, that
// its roster does not show.
func (m *Manager) remarks(roster board.Roster) (remarks []string) {
	remark := func(format string, args ...any) { remarks = append(remarks, fmt.Sprintf(format, args...)) }
	if roster.Closed {
		return nil
	}
	if waiting := m.remarkOnRestore(roster); waiting != "" {
		return []string{waiting}
	}
	w := m.watch(roster.Group)
	for _, member := range roster.Members {
		for _, g := range m.plainGrounds(roster) {
			if g.holds(member) {
				remark("%s %s", member.Peer.Short(), g.words)
			}
		}
		if fault := m.census.says(member.Peer, roster).GetFault(); fault != "" {
			remark("%s refuses the main's history (%s); if no full member has more, stop the main and recover the group", member.Peer.Short(), fault)
		}
	}
	if p := m.planOf(roster.Group); p != nil {
		progress := m.progress(p)
		remark("%s: %d of %d threads have moved", p, progress.GetMoved(), progress.GetMoved()+progress.GetLeft())
		if progress.GetWaiting() != "" {
			remark("that waits for %s", progress.GetWaiting())
		}
	} else if why := m.remarkOnLoad(roster); why != "" {
		remark("%s", why)
	}
	for _, recruit := range w.recruits {
		remark("%s is copying the group, to join it", recruit.Peer.Short())
	}
	for _, peer := range m.cramped(roster) {
		remark("%s would join it, but has too little disk or `--quota`", peer.Short())
	}
	for _, q := range w.quarrels {
		if q.relaying {
			remark("%s and %s cannot reach each other, so the manager relays", q.parties[0].Short(), q.parties[1].Short())
		}
	}
	if ailment := m.census.of(m.self().Peer).report.GetAilment(); ailment != wire.Report_AILMENT_UNSPECIFIED {
		remark("the archive may be behind: the manager %s", ailment.Words())
	}
	return remarks
}
