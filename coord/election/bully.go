package election

import (
	"slices"
	"time"

	"kairan/coord"
)

// NewBully returns Garcia-Molina's bully election. A node challenges all the
// better ones; each answers OK and holds an election of its own; the node with
// none left to challenge announces itself, in the very call that finds it so.
func NewBully(g coord.Group) Election { return &bully{voter: voter{Group: g}} }

type bully struct {
	voter
	answered []coord.Node // the better nodes that have said OK
}

func (b *bully) Start(now time.Time) {
	if !b.electing || b.best() == b.Self {
		b.elect(now)
	}
}

func (b *bully) Receive(now time.Time, from coord.Node, m coord.Message) {
	if !b.Admits(from, m) {
		return
	}
	better := from < b.Self
	switch {
	case m.Kind == bullyElection && !better:
		b.Send(from, coord.Message{Kind: bullyOK})
		b.takeOver(now, from)
	case m.Kind == bullyOK && better && !slices.Contains(b.answered, from):
		b.answered = append(b.answered, from)
	case m.Kind == bullyCoordinator && !better:
		b.Start(now)
	case m.Kind == bullyCoordinator && b.Up(from):
		b.decide(now, from)
	}
}

// takeOver holds an election for a challenger, unless one has only just ended.
// If each straggler began another, their number would double with every node.
func (b *bully) takeOver(now time.Time, challenger coord.Node) {
	switch {
	case b.electing || b.leader != b.best() || b.timer.Due(now, b.Patience()):
		b.Start(now)
	case b.leader == b.Self:
		b.Send(challenger, coord.Message{Kind: bullyCoordinator})
	}
}

func (b *bully) Tick(now time.Time) {
	if b.electing && b.waitedEnough(now) || b.outranked(now) {
		b.elect(now)
	}
}

func (b *bully) waitedEnough(now time.Time) bool {
	switch {
	case b.best() == b.Self:
		return true
	case slices.ContainsFunc(b.answered, b.Up):
		return b.overdue(now) // a better node has taken the election over
	default:
		return b.timer.Due(now, b.Patience())
	}
}

func (b *bully) elect(now time.Time) {
	if b.best() == b.Self {
		b.decide(now, b.Self)
		b.Broadcast(coord.Message{Kind: bullyCoordinator})
		return
	}
	b.await(now)
	b.answered = nil
	for n := range b.Self {
		if b.Up(n) {
			b.Send(n, coord.Message{Kind: bullyElection})
		}
	}
}
