package mutex

import (
	"slices"
	"time"

	"kairan/coord"
)

// desk is the coordinator's side of the centralized mutex.
type desk struct {
	*member
	claim  *poll    // open while a holder from an earlier life may remain
	issued uint64   // the last fence granted, or 0 before the desk opens
	holder *ticket  // nil while the lock is free
	queue  []ticket // at most one for each node
	remind coord.Timer
}

type ticket struct {
	node   coord.Node
	serial uint64
}

func (d *desk) receive(now time.Time, from coord.Node, m coord.Message) {
	t := ticket{from, m.Serial}
	holds := d.holder != nil && *d.holder == t
	switch {
	case m.Kind == request && holds:
		d.grant(now)
	case m.Kind == request:
		d.enqueue(t)
	case m.Kind == release && holds:
		d.holder = nil
	case m.Kind == release:
		d.queue = slices.DeleteFunc(d.queue, func(q ticket) bool { return q == t })
	case m.Kind == promise:
		d.claim.count(from, m)
	}
	d.serve(now)
}

func (d *desk) enqueue(t ticket) {
	if i := slices.IndexFunc(d.queue, func(q ticket) bool { return q.node == t.node }); i >= 0 {
		d.queue[i] = t
	} else {
		d.queue = append(d.queue, t)
	}
}

// serve drops the dead, and gives a free lock to the first in the queue.
func (d *desk) serve(now time.Time) {
	if !d.open(now) {
		return
	}
	d.queue = slices.DeleteFunc(d.queue, func(q ticket) bool { return !d.Up(q.node) })
	if d.holder != nil && !d.Up(d.holder.node) {
		d.holder = nil
	}
	switch {
	case len(d.queue) == 0:
	case d.holder == nil:
		first := d.queue[0]
		d.holder, d.queue = &first, d.queue[1:]
		d.issued++
		d.grant(now)
	case d.remind.Due(now, d.Patience()):
		// A holder that has restarted, or whose release was lost, answers a
		// repeated grant with a release.
		d.grant(now)
	}
}

func (d *desk) grant(now time.Time) {
	d.remind.Reset(now)
	if d.holder.node == d.Self {
		d.fence = Fence(d.issued)
	} else {
		d.Send(d.holder.node, coord.Message{Kind: grant, Stamp: d.issued, Serial: d.holder.serial})
	}
}

// open starts a new generation of fences, and reports whether every node has
// promised that it holds none of an older one.
func (d *desk) open(now time.Time) bool {
	if d.issued == 0 && d.catchUp(now) {
		if d.claim == nil {
			d.claim = d.ask(now, claim, d.newGeneration())
		}
		if d.claim.advance(now) {
			d.issued, d.claim = d.claim.question.Stamp, nil
		}
	}
	return d.issued != 0
}
