package mutex

import (
	"time"

	"kairan/coord"
)

// NewCentralized returns the centralized mutex. The coordinator grants requests
// first come, first served, at three messages a section: request, grant and
// release. Its own sections cost none. Nobody enters while it is dead; when it
// restarts it waits for the holder to leave, and the waiters queue anew.
//
// Fences are in the order of the grants, even with a wrong Down: an ousted holder
// has a lower fence than all who follow, though its grant may arrive after
// theirs. Across a restart of the coordinator, that order takes one node that
// stayed up and that neither life thought Down.
func NewCentralized(g coord.Group, coordinator coord.Node) Mutex {
	c := &centralized{member: newMember(g), coordinator: coordinator}
	if g.Self == coordinator {
		c.desk = &desk{member: &c.member}
	}
	return c
}

// centralized is the side that asks for the lock.
type centralized struct {
	member
	coordinator coord.Node
	desk        *desk  // nil except at the coordinator
	ticket      uint64 // the serial of this node's request, or 0
	retry       coord.Timer
}

func (c *centralized) Acquire(now time.Time) {
	if !c.wanted {
		c.wanted, c.ticket = true, c.newSerial(now)
		c.request(now)
	}
}

func (c *centralized) Release(now time.Time) {
	if c.wanted {
		ticket := c.ticket
		c.wanted, c.fence, c.ticket = false, 0, 0
		c.tell(now, release, ticket)
	}
}

func (c *centralized) Receive(now time.Time, from coord.Node, m coord.Message) {
	if !c.hear(from, m) {
		return
	}
	switch {
	case c.desk != nil:
		c.desk.receive(now, from, m)
	case from != c.coordinator: // clients have nothing to say to one another
	case m.Kind == grant && (!c.wanted || m.Serial != c.ticket):
		c.tell(now, release, m.Serial)
	case m.Kind == grant && !c.holding():
		c.fence = Fence(m.Stamp)
	case m.Kind == claim && !c.holding():
		c.answer(from, promise, m.Serial)
		if c.wanted {
			// A grant from the coordinator's last life may still be on its way.
			c.ticket = c.newSerial(now)
			c.request(now)
		}
	}
}

func (c *centralized) Tick(now time.Time) {
	if c.desk != nil {
		c.desk.serve(now)
	} else if c.wanted && !c.holding() && c.Up(c.coordinator) && c.retry.Due(now, c.Patience()) {
		c.request(now)
	}
}

func (c *centralized) request(now time.Time) {
	c.retry.Reset(now)
	c.tell(now, request, c.ticket)
}

func (c *centralized) tell(now time.Time, kind coord.Kind, ticket uint64) {
	m := coord.Message{Kind: kind, Serial: ticket}
	if c.desk != nil {
		c.desk.receive(now, c.Self, m)
	} else {
		c.Send(c.coordinator, m)
	}
}
