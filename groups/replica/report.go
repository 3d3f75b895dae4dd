package replica

import (
	"slices"
	"time"

	"kairan/board"
	"kairan/board/boardpb"
	"kairan/groups"
	"kairan/groups/wire"
)

// eagerReport is the pause between reports while the peer waits on the manager.
const eagerReport = 500 * time.Millisecond

type holding struct {
	group board.GroupID
	epoch board.Epoch
	state wire.Holding_State
}

// A reporter keeps the manager up to date. Reports and assignments both say how
// things stand, not what changed, so losing one only costs time.
type reporter struct {
	last     []holding
	sent     time.Time
	answered bool
}

func (r *Replica) holdings() []holding {
	var holdings []holding
	for _, m := range r.members {
		switch {
		case m.role != nil:
			holdings = append(holdings, holding{m.group, m.roster.Epoch, m.role.state()})
		case m.tip().seq > 0:
			holdings = append(holdings, holding{group: m.group, epoch: m.roster.Epoch})
		}
	}
	return holdings
}

func (r *Replica) report(now time.Time) {
	holdings, pause := r.holdings(), groups.ReportInterval
	if !r.reporter.answered || slices.ContainsFunc(holdings, holding.awaitsManager) {
		pause = eagerReport
	}
	if now.Sub(r.reporter.sent) < pause && slices.Equal(holdings, r.reporter.last) {
		return
	}
	r.reporter = reporter{last: holdings, sent: now}
	report := &wire.Report{Store: r.Store[:], Willing: r.Willing}
	for _, h := range holdings {
		report.Holdings = append(report.Holdings, &wire.Holding{Group: uint32(h.group), Epoch: uint64(h.epoch), State: h.state})
	}
	r.Send(r.Manager, &wire.Message{Contacts: []*boardpb.Contact{{Peer: r.self[:]}}, Kind: &wire.Message_Report{Report: report}})
}

func (h holding) awaitsManager() bool {
	return h.state == wire.Holding_STATE_RESTARTED || h.state == wire.Holding_STATE_COPIED
}

func (r *Replica) takeAssignment(assignment *wire.Assignment) {
	r.reporter.answered = true
	for _, duty := range assignment.GetDuties() {
		if m := r.learn(duty.GetRoster()); m != nil {
			m.perform(duty.GetTask())
		}
	}
}
