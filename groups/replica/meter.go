package replica

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"kairan/board"
	"kairan/coord/detect"
	"kairan/groups/wire"
)

const (
	meterPeriod = 2 * time.Second
	// meteredThreads is how many of the busiest threads the manager is told of.
	meteredThreads = 128
)

// A meter measures a member's load: the posts and reads that it is asked for.
type meter struct {
	since    detect.Instant
	requests map[board.ThreadID]uint32
	total    uint64

	// Of the last whole period.
	load    uint32
	busiest []*wire.Tally
}

func (m *meter) count(thread board.ThreadID) {
	if m.requests == nil {
		m.requests = map[board.ThreadID]uint32{}
	}
	m.requests[thread]++
	m.total++
}

// exceeds reports whether the load is at least so much, or is sure to be.
func (m *meter) exceeds(load uint32) bool {
	return m.load >= load || m.total >= uint64(load)*uint64(meterPeriod/time.Second)
}

func (m *meter) tick(at detect.Instant) {
	elapsed := at - m.since
	if elapsed < meterPeriod {
		return
	}
	total, tallies := m.total, []*wire.Tally(nil)
	for thread, count := range m.requests {
		tallies = append(tallies, &wire.Tally{Thread: thread[:], Count: count})
	}
	slices.SortFunc(tallies, func(a, b *wire.Tally) int {
		return cmp.Or(cmp.Compare(b.GetCount(), a.GetCount()), bytes.Compare(a.GetThread(), b.GetThread()))
	})
	*m = meter{since: at, load: uint32(total * uint64(time.Second) / uint64(elapsed)), busiest: slices.Clone(tallies[:min(len(tallies), meteredThreads)])}
	for _, tally := range m.busiest {
		tally.Count = uint32(uint64(tally.GetCount()) * wire.WholeShare / total)
	}
}
