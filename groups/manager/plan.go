package manager

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/record"
	"kairan/groups/wire"
)

// A plan is a split, a merge or a move. All three are one thing: threads leave a
// source for its targets, which for a split are two new groups. The plan is saved
// before anything else is done, and whoever is the manager sees it through.
type plan struct {
	*record.Plan
	source  board.GroupID
	targets []board.GroupID
}

func planFrom(stored *record.Plan) *plan {
	return &plan{Plan: stored, source: board.GroupID(stored.GetSource()), targets: board.Renumber[board.GroupID](stored.GetTargets())}
}

// retires reports whether the source is to hand over all that it has.
func (p *plan) retires() bool { return p.GetThread() == nil }

func (p *plan) groups() []board.GroupID { return append([]board.GroupID{p.source}, p.targets...) }

// mayAdvance reports whether a restored manager knows enough to go on with a plan.
// A group must not retire while another may yet ask what it has committed.
func (m *Manager) mayAdvance(p *plan) bool {
	return !m.mayLackThreads() && !slices.ContainsFunc(p.groups(), func(group board.GroupID) bool { return m.roster(group).Group == 0 })
}

func (p *plan) String() string {
	targets := make([]string, len(p.targets))
	for i, target := range p.targets {
		targets[i] = fmt.Sprint("group ", target)
	}
	switch to := strings.Join(targets, " and "); {
	case !p.retires():
		return fmt.Sprintf("moving a thread from group %d to %s", p.source, to)
	case len(targets) == 1:
		return fmt.Sprintf("merging group %d into %s", p.source, to)
	default:
		return fmt.Sprintf("splitting group %d into %s", p.source, to)
	}
}

// finish names the plan's end, for the log and for the history.
func (p *plan) finish() (groups.Event, wire.Change_Kind) {
	switch {
	case !p.retires():
		return groups.MoveFinished, wire.Change_KIND_MOVE
	case len(p.targets) == 1:
		return groups.MergeFinished, wire.Change_KIND_MERGE
	default:
		return groups.SplitFinished, wire.Change_KIND_SPLIT
	}
}

// planOf returns the one plan in which a group has a part, or nil.
func (s *state) planOf(group board.GroupID) *plan {
	return find(s.plans, func(p *plan) bool { return p.source == group || slices.Contains(p.targets, group) })
}

func (s *state) planFor(id requestID) *plan {
	return find(s.plans, func(p *plan) bool { return board.From[requestID](p.GetId()) == id })
}

func (m *Manager) savePlan(stored *record.Plan) {
	m.commit(&record.Command{Kind: &record.Command_Plan{Plan: stored}})
}

// remaining returns the threads that a plan has yet to move.
func (m *Manager) remaining(p *plan) groups.Catalog {
	if p.retires() {
		return m.catalogs[p.source]
	}
	if card := m.threads[board.From[board.ThreadID](p.GetThread())]; card != nil && card.Placement.Group == p.source {
		return groups.Catalog{card}
	}
	return nil
}

func (m *Manager) progress(p *plan) *wire.Progress {
	progress := &wire.Progress{Source: p.GetSource(), Targets: p.GetTargets(), Moved: p.GetMoved(), Left: uint32(len(m.remaining(p)))}
	for _, group := range p.groups() {
		if roster := m.roster(group); isOpen(roster) && m.census.silent(roster) {
			progress.Waiting = fmt.Sprintf("a member of group %d to return, or `kairan admin recover %d`", group, group)
		}
	}
	return progress
}

func (m *Manager) isRetiring(group board.GroupID) bool {
	p := m.planOf(group)
	return p != nil && p.source == group && p.retires()
}

func (s *state) putPlan(p *plan) {
	at, found := slices.BinarySearchFunc(s.plans, p.source, func(p *plan, g board.GroupID) int { return cmp.Compare(p.source, g) })
	if found {
		s.plans = slices.Delete(s.plans, at, at+1)
	}
	if !p.GetEnded() {
		s.plans = slices.Insert(s.plans, at, p)
	}
}

func progressed(progress *wire.Progress) *wire.Response {
	return &wire.Response{Kind: &wire.Response_Progress{Progress: progress}}
}
