package manager

import (
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"kairan/board"
	"kairan/coord"
	"kairan/coord/detect"
	"kairan/coord/mutex"
	"kairan/coord/txn"
	"kairan/groups"
	"kairan/groups/record"
	"kairan/groups/wire"
)

// A move or a merge is given up after so many failed transactions in a row, or so
// long a silence of a group, since it bars both groups from all other plans. A split
// never is, because its groups share their members.
const (
	mostFailures   = 8
	longestSilence = 10 * time.Minute
)

// A handover carries a plan out. The targets take turns at the source, by the
// centralized mutex: the holder copies some threads ahead, and then a transaction
// moves them. The manager takes the last turn, to have the source's copies deleted.
// None of this is saved: after a restart the directory shows what is left to do.
type handover struct {
	*Manager
	source board.GroupID
	term   uint64 // later for each handover, so that its mutex is told from the last
	lock   mutex.Mutex
	fence  mutex.Fence // the latest that a target has shown
	takers []*taker    // the mutex's nodes from 1

	undecided bool // a transaction of its own is
	patience  time.Duration
	failures  int
	notBefore detect.Instant // for the next, after one has failed
	lastHeard detect.Instant // when no group was silent
	failure   error          // why it is being given up
}

func (m *Manager) handover(p *plan) *handover {
	w := m.watch(p.source)
	if w.handover != nil {
		return w.handover
	}
	m.terms++
	h := &handover{Manager: m, source: p.source, term: uint64(m.claimLife())<<32 | uint64(m.terms), patience: firstMovePatience}
	h.lastHeard = m.census.At()
	for i, target := range p.targets {
		h.takers = append(h.takers, &taker{group: target, node: coord.Node(i + 1)})
	}
	h.lock = mutex.NewCentralized(coord.Group{
		Self:     groups.ManagerNode,
		Size:     1 + len(h.takers),
		Send:     func(to coord.Node, message coord.Message) { h.instruct(h.takers[to-1], wire.CoordinationOf(message)) },
		Down:     func(node coord.Node) bool { return h.isGone(h.takers[node-1].group) },
		Patience: func() time.Duration { return groups.EagerReportInterval },
	}, groups.ManagerNode)
	w.handover = h
	return h
}

func (h *handover) plan() *plan { return h.planOf(h.source) }

func (h *handover) takerOf(group board.GroupID) *taker {
	return find(h.takers, func(t *taker) bool { return t.group == group })
}

func (h *handover) isGone(group board.GroupID) bool {
	roster := h.roster(group)
	return roster.Closed || h.census.silent(roster)
}

// amend saves a change to the plan.
func (h *handover) amend(change func(*record.Plan)) {
	stored := proto.CloneOf(h.plan().Plan)
	change(stored)
	h.savePlan(stored)
}

// instruct tells a target how things stand, with a message of the mutex if there is one.
func (h *handover) instruct(t *taker, lock *wire.Coordination) {
	source := h.roster(h.source)
	intake := &wire.Intake{Term: h.term, Turn: t.turn, Lock: lock, Node: int32(t.node), Nodes: int32(1 + len(h.takers)), Source: source.Seal}
	for _, card := range t.thisTurn() {
		intake.Threads = append(intake.Threads, card.ID[:])
	}
	h.tellMain(t.group, &wire.Liaison{Kind: &wire.Liaison_Intake{Intake: intake}}, source)
}

func (h *handover) receive(now time.Time, from board.GroupID, word *wire.Intake) {
	t := h.takerOf(from)
	if t == nil || word.GetTerm() != h.term {
		return
	}
	fence := mutex.Fence(word.GetReady())
	if message := word.GetLock(); message != nil {
		h.lock.Receive(now, t.node, message.Value())
	} else if word.GetTurn() == t.turn && fence >= h.fence {
		h.fence, t.fence = fence, fence
		h.awaitArchive(t)
	}
}

// awaitArchive has the archive fetch all that a target has confirmed so far.
func (h *handover) awaitArchive(t *taker) {
	if t.awaited == 0 {
		t.awaited = h.watch(t.group).batches
		h.owe(h.self().Peer)
	}
}

// archived reports whether the archive has what it was told to fetch, or cannot get it.
func (h *handover) archived(t *taker) bool {
	archive := h.self()
	holding := h.census.holding(archive.Peer, t.group)
	return (t.awaited > 0 && holding.GetBatches() >= t.awaited) || holding.GetFault() != "" || (h.census.present(archive) && !h.census.fit(archive))
}

// awaitedOf returns how many of a group's batches the archive is to fetch at once.
func (h *handover) awaitedOf(group board.GroupID) uint64 {
	if t := h.takerOf(group); t != nil {
		return t.awaited
	}
	return 0
}

// advance takes the plan through its phases: moving threads turn by turn, waiting
// for the source to be free, tidying, and ending.
func (h *handover) advance(now time.Time) {
	p, open := h.plan(), without(h.takers, func(t *taker) bool { return h.roster(t.group).Closed })
	if h.failure == nil {
		h.failure = h.whyGiveUp(open)
	}
	switch moving := h.failure == nil && len(h.remaining(p)) > 0; {
	case h.undecided || h.coordinator.Unfinished(txn.ID(p.GetTxn())) || h.census.At() < h.notBefore:
	case moving:
		h.moveNext(now, open)
	case h.failure == nil && !h.lastTurn(now, open):
	case !p.GetTidied():
		h.tidy(now, h.survivors(open))
	case !p.retires() || h.failure != nil || !h.coordinator.Involves(txn.Site(h.source)):
		h.end()
		return
	}
	if h.failure != nil {
		return
	}
	h.lock.Tick(now)
	for _, t := range open {
		if h.census.opened(h.roster(t.group)) && t.told.Due(now, groups.EagerReportInterval) {
			t.told.Reset(now)
			h.instruct(t, nil)
		}
	}
}

func (h *handover) whyGiveUp(open []*taker) error {
	stop := func(why string) error {
		return board.Errorf(board.ErrClosed, "%s has stopped, because %s", h.plan(), why).
			WithHint("each thread is in one group or the other; `kairan list` shows which")
	}
	if !h.isGone(h.source) && !slices.ContainsFunc(open, func(t *taker) bool { return h.isGone(t.group) }) {
		h.lastHeard = h.census.At()
	}
	// After a restore, a closed source's members may have threads that the directory lacks, and would delete them if it retired.
	mayHaveMore := len(h.remaining(h.plan())) > 0 || h.mandate.Generation > 0
	switch {
	case len(open) == 0 || (h.roster(h.source).Closed && mayHaveMore):
		return stop("a group was given up")
	case len(h.takers) > 1:
		return nil
	case h.failures >= mostFailures:
		return stop("its transaction keeps failing, as the manager's log tells")
	case h.census.At()-h.lastHeard > longestSilence:
		return stop("a group has gone silent")
	default:
		return nil
	}
}

// moveNext moves the threads of the target that is ready, once the archive has
// its copies. Else to lose that target would be to lose what was archived long ago.
func (h *handover) moveNext(now time.Time, open []*taker) {
	h.lock.Release(now)
	h.dealOut(open)
	for _, t := range open {
		if len(t.threads) > 0 && t.fence != 0 && t.fence == h.fence && h.archived(t) {
			h.move(now, t)
			return
		}
	}
}

// lastTurn reports whether the source's copies may go: nobody is drawing from it,
// the archive has all of the threads where they now are, and it is there to be told.
func (h *handover) lastTurn(now time.Time, open []*taker) bool {
	h.dealOut(open)
	h.lock.Acquire(now)
	if _, held := h.lock.Held(); !held {
		return false
	}
	for _, t := range open {
		h.awaitArchive(t)
	}
	if source := h.roster(h.source); !h.plan().retires() && !source.Closed && h.census.silent(source) {
		return false
	}
	return !slices.ContainsFunc(open, func(t *taker) bool { return h.isGone(t.group) || !h.archived(t) })
}

// survivors returns the groups that can be tidied.
func (h *handover) survivors(open []*taker) (staying []board.GroupID) {
	for _, t := range open {
		staying = append(staying, t.group)
	}
	if h.failure == nil {
		staying = append(staying, h.source)
	}
	return slices.DeleteFunc(staying, h.isGone)
}

func (h *handover) end() {
	p, source := h.plan(), h.roster(h.source)
	progress := h.progress(p)
	progress.Finished = true
	response := progressed(progress)
	if h.failure != nil {
		response = wire.Refusal(h.failure)
		h.Note(groups.Note{Event: groups.PlanFailed, Group: h.source, Why: h.failure.Error()}, "%v", h.failure)
	} else {
		event, kind := p.finish()
		h.Note(groups.Note{Event: event, Group: h.source}, "finished %s", p)
		h.undated = append(h.undated, &wire.Change{Kind: kind, Group: p.GetSource(), Targets: p.GetTargets()})
	}
	if p.GetId() != nil {
		h.conclude(board.From[requestID](p.GetId()), 0, response)
	}
	h.amend(func(stored *record.Plan) { stored.Ended = true })
	h.watch(h.source).handover, h.reviewDue = nil, true
	if h.failure == nil && p.retires() {
		h.appoint(source, board.Roster{Group: h.source, Members: source.Members, Retired: true}, "its threads are elsewhere")
		delete(h.watches, h.source)
	}
}
