package peer

import (
	"maps"

	"github.com/prometheus/client_golang/prometheus"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/wire"
)

// refusalKinds are counted apart. Any other kind counts as internal.
var refusalKinds = []board.Kind{
	board.ErrInvalid, board.ErrNotFound, board.ErrExists, board.ErrFull, board.ErrClosed, board.ErrAborted, board.ErrPartial, board.ErrDenied,
	board.ErrTooFast, board.ErrVersion, board.ErrUnreachable, board.ErrMisrouted, board.ErrBusy, board.ErrInternal,
}

// A tally counts what a machine has put out. Only its stepping goroutine touches it.
type tally struct {
	events   map[groups.Event]uint64
	refusals map[board.Kind]uint64
	pages    uint64
}

func newTally() tally {
	t := tally{events: map[groups.Event]uint64{}, refusals: map[board.Kind]uint64{}}
	for _, kind := range refusalKinds {
		t.refusals[kind] = 0
	}
	return t
}

func (t *tally) count(response *wire.Response) {
	if problem := response.GetProblem(); problem != nil {
		kind := board.Kind(problem.GetKind())
		if _, known := t.refusals[kind]; !known {
			kind = board.ErrInternal
		}
		t.refusals[kind]++
	} else if response.GetPage() != nil {
		t.pages++
	}
}

func (t *tally) clone() tally { return tally{maps.Clone(t.events), maps.Clone(t.refusals), t.pages} }

func newPostTimes() prometheus.Histogram {
	return prometheus.NewHistogram(prometheus.HistogramOpts{
		Name:    "kairan_post_confirmation_seconds",
		Help:    "Time from a post's arrival at this peer, as a main, to its receipt.",
		Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2},
	})
}
