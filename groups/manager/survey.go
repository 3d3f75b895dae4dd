package manager

import (
	"fmt"
	"math"

	"kairan/board"
	"kairan/groups/wire"
)

func (m *Manager) survey() *wire.Response {
	overview := &wire.Overview{Settings: m.settings.Proto()}
	response := &wire.Response{Kind: &wire.Response_Overview{Overview: overview}}
	for _, b := range m.boards {
		overview.Boards = append(overview.Boards, b.Proto())
	}
	for _, roster := range m.rosters {
		overview.Groups = append(overview.Groups, &wire.GroupSummary{
			Group:      uint32(roster.Group),
			Threads:    uint32(len(m.catalogs[roster.Group])),
			Remarks:    m.remarks(roster),
			Recovering: m.recovering(roster),
			Load:       uint32(min(m.load(roster), math.MaxUint32)),
		})
		response.WithRoster(roster)
	}
	for _, idle := range m.idle() {
		overview.Idle = append(overview.Idle, idle.Peer[:])
	}
	return response
}

// remarks say what the manager knows of a group, and is doing about it, that
// its roster does not show.
func (m *Manager) remarks(roster board.Roster) (remarks []string) {
	remark := func(format string, args ...any) { remarks = append(remarks, fmt.Sprintf(format, args...)) }
	if roster.Closed {
		return nil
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
