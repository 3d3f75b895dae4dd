package replica

import (
	"slices"
	"time"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/wire"
)

// unansweredReport is the pause between reports that the manager does not answer.
const unansweredReport = time.Second

// A standing is what the manager must hear at once when it changes.
type standing struct {
	epoch             board.Epoch
	state             wire.Holding_State
	suspects          uint64 // a bit for each place
	worried           bool
	nominated, atDoor bool
	trailing          bool
	fault             string
	reached           uint64 // the batches that the manager waits for, once the archive has them
}

func (m *member) standing() standing {
	s := standing{epoch: m.roster.Epoch, fault: m.fault}
	if m.base.seq >= m.awaited {
		s.reached = m.awaited
	}
	switch {
	case m.hasLostStore():
		s.state = wire.Holding_STATE_LOST
	case m.role != nil:
		s.state = m.role.state()
	case m.tip().seq == 0:
		return standing{} // it holds nothing
	}
	if c, copying := m.role.(*copier); copying && m.keepsArchive() {
		s.trailing = c.caughtUp
	}
	if m.council != nil {
		s.nominated, s.atDoor = m.council.nominated(), m.council.atDoor()
	}
	for place, link := range m.links {
		if m.isDown(place) {
			s.suspects |= 1 << place
		}
		s.worried = s.worried || (link != nil && link.Late())
	}
	return s
}

func (s standing) awaitsManager() bool {
	return s.suspects != 0 || s.worried || s.atDoor || s.fault != "" || (s.state != wire.Holding_STATE_UNSPECIFIED && s.state != wire.Holding_STATE_OPENED)
}

// A reporter keeps the manager up to date. Reports and assignments both say how
// things stand, not what changed, so losing one only costs time.
type reporter struct {
	standings []standing
	ailment   wire.Report_Ailment
	sent      time.Time
	answered  bool
}

func (r *Replica) report(now time.Time) {
	next := reporter{standings: make([]standing, len(r.members)), ailment: r.ailment(), sent: now}
	for i, m := range r.members {
		next.standings[i] = m.standing()
	}
	pause := groups.ReportInterval + r.atlas.rest
	if slices.ContainsFunc(next.standings, standing.awaitsManager) {
		pause = groups.EagerReportInterval
	} else if !r.reporter.answered {
		pause = unansweredReport
	}
	if now.Sub(r.reporter.sent) < pause && next.ailment == r.reporter.ailment && slices.Equal(next.standings, r.reporter.standings) {
		return
	}
	if next.ailment != r.reporter.ailment && next.ailment != wire.Report_AILMENT_UNSPECIFIED {
		r.Note(groups.Note{Event: groups.PeerAiling, Why: next.ailment.Words()},
			"this peer %s, so it asks to be replaced wherever it serves", next.ailment.Words())
	}
	// Only the leader answers, and which that is may have changed.
	managers := r.atlas.mandate.Managers
	if r.reporter.answered {
		managers = []board.PeerID{r.atlas.leader}
	}
	r.reporter = next
	report := &wire.Report{
		Store:   r.Store[:],
		Willing: r.Willing,
		Leaving: r.leaving,
		Ailment: next.ailment,
		Room:    uint64(max(r.room(), 0)),
		UptimeS: uint32(r.clock.At() / time.Second),
		Mandate: r.atlas.mandate.Proto(),
		Charter: uint64(r.atlas.charter.Version),
		Through: uint64(r.atlas.through),
	}
	for i, m := range r.members {
		if s := next.standings[i]; s != (standing{}) {
			report.Holdings = append(report.Holdings, m.holding(s))
		}
	}
	for _, manager := range managers {
		r.Send(manager, &wire.Message{Contacts: wire.Name(r.self), Kind: &wire.Message_Report{Report: report}})
	}
}

func (m *member) holding(s standing) *wire.Holding {
	holding := &wire.Holding{
		Group:     uint32(m.group),
		Epoch:     uint64(s.epoch),
		State:     s.state,
		Worried:   s.worried,
		Nominated: s.nominated,
		AtDoor:    s.atDoor,
		Trailing:  s.trailing,
		Fault:     s.fault,
		Batches:   m.offerable(),
		Bytes:     m.bytes,
		Load:      m.meter.load,
		Busiest:   m.meter.busiest,
	}
	for place, link := range m.links {
		if m.isDown(place) {
			holding.Suspects = append(holding.Suspects, link.peer[:])
		}
	}
	return holding
}

func (r *Replica) takeAssignment(assignment *wire.Assignment) {
	r.reporter.answered, r.spare = true, board.From[board.StoreID](assignment.GetSufficient()) == r.Store
	r.atlas.rest = min(time.Duration(assignment.GetRestMs())*time.Millisecond, groups.LongestRest)
	if assignment.GetInquest() {
		r.testimony = testimony{wanted: true, write: r.LastWrite()}
	}
	for _, duty := range assignment.GetDuties() {
		if m := r.learn(duty.GetRoster()); m != nil {
			m.perform(duty)
		}
	}
}

// managerSilence lets two answers to reports go missing.
const managerSilence = 3*groups.ReportInterval + time.Second

// mindManager notes when the managers fall silent, and when one is back.
func (r *Replica) mindManager() {
	a := &r.atlas
	switch missed := r.clock.At()-a.heard > managerSilence+a.rest; {
	case missed == a.missed:
		return
	case missed:
		r.Note(groups.Note{Event: groups.ManagerSilent}, "no manager has been heard for %v; new threads and changes of members must wait", managerSilence)
	default:
		r.Note(groups.Note{Event: groups.ManagerHeard, Peer: a.leader, Term: a.term}, "manager %s is heard, so nothing need wait", a.leader.Short())
	}
	a.missed = !a.missed
}
