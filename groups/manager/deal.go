package manager

import (
	"cmp"
	"slices"

	"kairan/board"
	"kairan/coord"
	"kairan/coord/mutex"
	"kairan/groups"
)

// threadsPerTurn bounds the threads that one transaction moves, and so their pause.
const threadsPerTurn = 64

// A taker is a target's part in a handover.
type taker struct {
	group   board.GroupID
	node    coord.Node
	threads []*groups.Card // its share of those still at the source; this turn's first
	turn    uint64
	told    coord.Timer
	fence   mutex.Fence // with which it is ready for this turn's transaction, or 0
	awaited uint64      // its batches that the archive must have before the next step
}

func (t *taker) thisTurn() []*groups.Card { return t.threads[:min(len(t.threads), threadsPerTurn)] }

// nextTurn has the target give up the lock, and ask for it anew.
func (t *taker) nextTurn() { t.turn, t.told, t.fence, t.awaited = t.turn+1, coord.Timer{}, 0, 0 }

// dealOut passes over the threads that have moved, and deals out any that nobody has.
func (h *handover) dealOut(open []*taker) {
	dealt := 0
	for _, t := range open {
		if len(t.threads) > 0 && t.threads[0].Placement.Group != h.source {
			t.threads = t.threads[len(t.thisTurn()):]
			t.nextTurn()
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
		carried[t] = float64(h.load(h.roster(t.group)))
		t.nextTurn()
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
