package mutex

import (
	"time"

	"kairan/coord"
)

// NewRicartAgrawala returns the Ricart–Agrawala mutex. A node stamps its request
// with its Lamport clock, and enters when all the others have granted it. A node
// puts off its grant while it holds the lock or has an earlier request of its
// own. That is 2(n−1) messages a section, once the nodes have greeted one another.
//
// The fence is the request's stamp. With a wrong Down, fences of different nodes
// still differ, so a guarded write can prefer one of two holders; but the one
// who entered later may have the lower fence.
func NewRicartAgrawala(g coord.Group) Mutex {
	return &ricartAgrawala{member: newMember(g), deferred: make([]uint64, g.Size)}
}

type ricartAgrawala struct {
	member
	request  *poll    // nil unless this node is waiting
	deferred []uint64 // by node, the serial of a request that is put off, or 0
}

func (r *ricartAgrawala) Acquire(now time.Time) {
	r.wanted = true
	r.Tick(now)
}

func (r *ricartAgrawala) Release(time.Time) {
	r.wanted, r.fence, r.request = false, 0, nil
	for n, serial := range r.deferred {
		if serial != 0 {
			r.answer(coord.Node(n), grant, serial)
		}
	}
	clear(r.deferred)
}

func (r *ricartAgrawala) Receive(now time.Time, from coord.Node, m coord.Message) {
	if !r.hear(from, m) {
		return
	}
	switch m.Kind {
	case request:
		if r.holding() || r.request != nil && r.request.question.Stamp < m.Stamp {
			r.deferred[from] = m.Serial
		} else {
			r.answer(from, grant, m.Serial)
		}
	case grant:
		r.request.count(from, m)
	}
	r.Tick(now)
}

func (r *ricartAgrawala) Tick(now time.Time) {
	if !r.catchUp(now) || !r.wanted || r.holding() {
		return
	}
	if r.request == nil {
		r.request = r.ask(now, request, r.clock.Next())
	}
	if r.request.advance(now) {
		r.fence, r.request = Fence(r.request.question.Stamp), nil
	}
}
