package sim

import (
	"container/heap"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"time"

	"kairan/board"
	"kairan/groups/cabinet"
)

// dawn is when every run begins.
var dawn = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// A world is one run.
type world struct {
	*rand.Rand
	elapsed time.Duration
	agenda  agenda
	planned int
	trace   io.Writer
	failure error

	authority   board.Authority
	weather     weather
	stormy      bool
	scrubEvery  time.Duration
	scripting   float64 // the chance that a turn of chat is a script
	owner       *person
	ownerKey    board.Key
	mandate     board.Mandate // the newest that has taken effect
	recordsLost bool
	nextRescue  time.Duration
	nodes       []*node // the founder first
	byPeer      map[board.PeerID]*node
	people      []*person
	proven      proofs
	auditor     *auditor
}

func newWorld(seed uint64, trace io.Writer) *world {
	w := &world{Rand: rand.New(rand.NewPCG(seed, 0)), trace: trace, scrubEvery: time.Hour, byPeer: map[board.PeerID]*node{}, proven: proofs{}}
	owner, manager := w.newKey(), w.newKey()
	w.authority = board.Authority{Network: owner.Network(), Key: manager, Warrant: board.Appoint(owner, manager.Peer())}
	w.ownerKey, w.mandate = owner, board.FirstMandate(owner, 0, board.Lineage(w.Uint64()), manager.Peer())
	w.auditor = newAuditor(w)
	founder := w.addNode(manager)
	founder.managerDisk, w.auditor.leader = w.newDisk(), founder
	founder.managerDisk.Write(cabinet.Found(w.mandate, founder.managerDisk.id))
	w.owner = w.addPerson(true)
	return w
}

func (w *world) newKey() board.Key {
	var seed board.Seed
	binary.BigEndian.PutUint64(seed[:], w.Uint64())
	return board.KeyFromSeed(seed)
}

func (w *world) chance(probability float64) bool { return w.Float64() < probability }

func (w *world) between(least, most time.Duration) time.Duration {
	return least + time.Duration(w.Int64N(int64(most-least)+1))
}

func pick[T any](w *world, choices ...T) T { return choices[w.IntN(len(choices))] }

func (w *world) log(format string, args ...any) {
	if w.trace != nil {
		fmt.Fprintf(w.trace, "%9.4f %s\n", w.elapsed.Seconds(), fmt.Sprintf(format, args...))
	}
}

// fail ends the run. Only the first cause is kept.
func (w *world) fail(format string, args ...any) {
	if w.failure == nil {
		w.failure = fmt.Errorf("at %.4fs: %w", w.elapsed.Seconds(), fmt.Errorf(format, args...))
	}
}

func (w *world) after(delay time.Duration, do func()) {
	w.planned++
	heap.Push(&w.agenda, event{at: w.elapsed + delay, order: w.planned, do: do})
}

// runUntil advances time until done holds, and reports whether that was within limit.
func (w *world) runUntil(limit time.Duration, done func() bool) bool {
	end := w.elapsed + limit
	for w.failure == nil && !done() {
		if len(w.agenda) == 0 || w.agenda[0].at > end {
			w.elapsed = end
			return false
		}
		next := heap.Pop(&w.agenda).(event)
		w.elapsed = next.at
		next.do()
	}
	return w.failure == nil
}

func (w *world) runFor(span time.Duration) { w.runUntil(span, func() bool { return false }) }

type event struct {
	at    time.Duration
	order int
	do    func()
}

// An agenda is a heap of events, soonest first.
type agenda []event

func (a agenda) Len() int      { return len(a) }
func (a agenda) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a *agenda) Push(e any)   { *a = append(*a, e.(event)) }

func (a agenda) Less(i, j int) bool {
	return a[i].at < a[j].at || (a[i].at == a[j].at && a[i].order < a[j].order)
}

func (a *agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}
