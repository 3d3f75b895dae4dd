package manager

import (
	"cmp"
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

// threadsPerTurn bounds the threads that one transaction moves, and so their pause.
const threadsPerTurn = 64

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
	notBefore detect.Instant           // for the next, after one has failed
	awaited   map[board.GroupID]uint64 // batches that the archive must have
}

// A taker is a target's part in a handover.
type taker struct {
	group   board.GroupID
	node    coord.Node
	threads []*groups.Card // its share of those still at the source; this turn's first
	turn    uint64
	told    coord.Timer
}

func (t *taker) thisTurn() []*groups.Card { return t.threads[:min(len(t.threads), threadsPerTurn)] }

func (m *Manager) handover(p *plan) *handover {
	w := m.watch(p.source)
	if w.handover != nil {
		return w.handover
	}
	m.terms++
	h := &handover{Manager: m, source: p.source, term: uint64(m.claimLife())<<32 | uint64(m.terms), patience: firstMovePatience}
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
	at := slices.IndexFunc(h.takers, func(t *taker) bool { return t.group == from })
	if at < 0 || word.GetTerm() != h.term {
		return
	}
	t, fence := h.takers[at], mutex.Fence(word.GetReady())
	if message := word.GetLock(); message != nil {
		h.lock.Receive(now, t.node, message.Value())
	} else if word.GetTurn() == t.turn && fence >= h.fence {
		if h.fence = fence; h.mayTransact() && len(t.threads) > 0 && t.threads[0].Placement.Group == h.source {
			h.move(now, t, fence)
		}
	}
}

func (h *handover) mayTransact() bool {
	return !h.undecided && !h.coordinator.Unfinished(txn.ID(h.plan().GetTxn())) && h.census.At() >= h.notBefore
}

func (h *handover) advance(now time.Time) {
	open := slices.DeleteFunc(slices.Clone(h.takers), func(t *taker) bool { return h.roster(t.group).Closed })
	stranded := h.roster(h.source).Closed || len(open) == 0
	if h.mayTransact() && stranded {
		h.wind(now, open, board.Errorf(board.ErrClosed, "%s has stopped, because a group was given up", h.plan()).
			WithHint("each thread is in one group or the other; `kairan list` shows which"))
	} else if h.mayTransact() {
		h.nextTurns(open)
		if len(h.remaining(h.plan())) > 0 {
			h.lock.Release(now)
			h.awaited = nil
		} else if h.lastTurn(now, open) {
			h.wind(now, open, nil)
		}
	}
	if stranded || h.plan() == nil {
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

// nextTurns passes over the threads that have moved, and deals out any that nobody has.
func (h *handover) nextTurns(open []*taker) {
	dealt := 0
	for _, t := range open {
		if len(t.threads) > 0 && t.threads[0].Placement.Group != h.source {
			t.threads, t.turn, t.told = t.threads[len(t.thisTurn()):], t.turn+1, coord.Timer{}
		}
		dealt += len(t.threads)
	}
	if left := h.remaining(h.plan()); dealt == 0 && len(left) > 0 {
		h.deal(left, open)
	}
}

// deal gives each thread, busiest first, to the target with the least load so
// far. Those that are quiet even out the number of threads.
func (h *handover) deal(threads groups.Catalog, open []*taker) {
	loads, carried := h.threadLoads(h.roster(h.source)), map[*taker]float64{}
	for _, t := range open {
		carried[t], t.turn, t.told = float64(h.load(h.roster(t.group))), t.turn+1, coord.Timer{}
	}
	count := func(t *taker) int { return len(h.catalogs[t.group]) + len(t.threads) }
	for _, card := range slices.SortedStableFunc(slices.Values(threads), func(a, b *groups.Card) int { return cmp.Compare(loads[b.ID], loads[a.ID]) }) {
		load := loads[card.ID]
		lightest := slices.MinFunc(open, func(a, b *taker) int {
			if load > 0 && carried[a] != carried[b] {
				return cmp.Compare(carried[a], carried[b])
			}
			return count(a) - count(b)
		})
		lightest.threads, carried[lightest] = append(lightest.threads, card), carried[lightest]+load
	}
}

// lastTurn reports whether the source's copies may go: nobody is drawing from it,
// and the archive has the threads where they now are.
func (h *handover) lastTurn(now time.Time, open []*taker) bool {
	h.lock.Acquire(now)
	if _, held := h.lock.Held(); !held || slices.ContainsFunc(open, func(t *taker) bool { return h.isGone(t.group) }) {
		return false
	}
	archive := h.self()
	if h.awaited == nil {
		h.awaited = map[board.GroupID]uint64{}
		for _, t := range open {
			h.awaited[t.group] = h.watch(t.group).batches
		}
		h.owe(archive.Peer)
	}
	return (h.census.present(archive) && !h.census.fit(archive)) || !slices.ContainsFunc(open, func(t *taker) bool {
		holding := h.census.holding(archive.Peer, t.group)
		return holding.GetBatches() < h.awaited[t.group] && holding.GetFault() == ""
	})
}

// wind ends the plan, once the groups that stay have deleted what is not theirs.
func (h *handover) wind(now time.Time, open []*taker, failure error) {
	p := h.plan()
	if !p.GetTidied() {
		var staying []board.GroupID
		for _, t := range open {
			staying = append(staying, t.group)
		}
		if failure == nil && !p.retires() {
			staying = append(staying, h.source)
		}
		h.tidy(now, staying)
		return
	}
	response := &wire.Response{Kind: &wire.Response_Progress{Progress: h.progress(p)}}
	switch source := h.roster(h.source); {
	case failure != nil:
		response = wire.Refusal(failure)
		h.Note("%v", failure)
	case p.retires() && h.coordinator.Involves(txn.Site(h.source)):
		return
	case p.retires():
		h.appoint(source, board.Roster{Group: h.source, Members: source.Members, Retired: true}, "its threads are elsewhere")
		fallthrough
	default:
		response.GetProgress().Finished = true
		h.Note("finished %s", p)
	}
	if p.GetId() != nil {
		h.conclude(board.From[requestID](p.GetId()), 0, response)
	}
	h.amend(func(stored *record.Plan) { stored.Ended = true })
	if h.watch(h.source).handover = nil; h.retired[h.source].Retired {
		delete(h.watches, h.source)
	}
	h.reviewDue = true
}
