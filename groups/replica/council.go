package replica

import (
	"slices"
	"time"

	"kairan/board"
	"kairan/coord"
	"kairan/coord/detect"
	"kairan/coord/election"
	"kairan/coord/mutex"
	"kairan/groups/wire"
)

// choreTurn is how long the token for chores stays with a member, wanted or not.
const choreTurn = time.Second

// A council is what the members of a ring settle among themselves in one epoch.
// None of it can do harm: only the manager changes a roster, and it heeds a
// member only while the epoch that the member names is current.
type council struct {
	*member
	election election.Election // nominates a main; nil for a joining member
	door     mutex.Mutex       // lets one member leave at a time
	chores   mutex.Mutex       // lets one member at a time be slow

	nextElection time.Time
	turnEnds     detect.Instant // 0 between turns at chores
	offered      uint64         // the batches that the archive has been told of
}

func newCouncil(m *member) *council {
	group := func(size int, wrap func(*wire.Coordination) *wire.Ring) coord.Group {
		return coord.Group{
			Self: coord.Node(m.place()),
			Size: size,
			Send: func(to coord.Node, message coord.Message) {
				m.sendRing(m.roster.Members[to].Peer, wrap(wire.CoordinationOf(message)))
			},
			Down:     func(node coord.Node) bool { return m.isDown(int(node)) },
			Patience: m.patience,
		}
	}
	everyone := len(m.roster.Members)
	c := &council{
		member: m,
		door: mutex.NewRicartAgrawala(group(everyone, func(c *wire.Coordination) *wire.Ring {
			return &wire.Ring{Kind: &wire.Ring_Door{Door: c}}
		})),
		chores: mutex.NewTokenRing(group(everyone, func(c *wire.Coordination) *wire.Ring {
			return &wire.Ring{Kind: &wire.Ring_Chores{Chores: c}}
		}), choreTurn),
	}
	if m.isFull() {
		newElection := election.NewBully
		if m.roster.Rules.Election == board.RingElection {
			newElection = election.NewRing
		}
		// Joining members stand last, so the full ones are the first nodes.
		c.election = newElection(group(len(m.roster.Full()), func(c *wire.Coordination) *wire.Ring {
			return &wire.Ring{Kind: &wire.Ring_Election{Election: c}}
		}))
	}
	return c
}

// receive reports whether the traffic was the council's.
func (c *council) receive(now time.Time, from board.PeerID, ring *wire.Ring) bool {
	link, node := c.linkTo(from), coord.Node(c.roster.Place(from))
	if link == nil {
		return false
	}
	switch kind := ring.GetKind().(type) {
	case *wire.Ring_Ping:
		c.sendRing(from, &wire.Ring{Kind: &wire.Ring_Pong{Pong: kind.Ping}})
	case *wire.Ring_Pong:
		link.Pong(c.clock.At(), detect.Instant(kind.Pong.GetSent()))
	case *wire.Ring_Election:
		if c.election != nil {
			c.election.Receive(now, node, kind.Election.Value())
		}
	case *wire.Ring_Door:
		c.door.Receive(now, node, kind.Door.Value())
	case *wire.Ring_Chores:
		c.chores.Receive(now, node, kind.Chores.Value())
	default:
		return false
	}
	return true
}

func (c *council) tick(now time.Time) {
	if c.election != nil {
		c.elect(now)
	}
	if c.leaving {
		c.door.Acquire(now)
	}
	c.door.Tick(now)
	c.chores.Tick(now)
	c.doChores(now)
}

func (c *council) elect(now time.Time) {
	c.election.Tick(now)
	if leader, decided := c.election.Leader(); decided && c.isDown(int(leader)) && !now.Before(c.nextElection) {
		// Others may still hear the leader, and elect it again. Do not pester them.
		c.nextElection = now.Add(c.patience())
		c.election.Start(now)
	}
}

// nominated reports whether this member has been elected to replace the main.
func (c *council) nominated() bool {
	if c.election == nil || c.place() == 0 {
		return false
	}
	leader, decided := c.election.Leader()
	return decided && int(leader) == c.place()
}

// atDoor reports whether it is this member's turn to leave.
func (c *council) atDoor() bool {
	_, held := c.door.Held()
	return held
}

// doChores feeds the archive and scrubs the store, but only on this member's turn.
func (c *council) doChores(now time.Time) {
	at := c.clock.At()
	hasNews := c.offered < c.base.seq && slices.ContainsFunc(c.atlas.mandate.Managers, func(m board.PeerID) bool { return c.roster.Place(m) < 0 })
	if _, held := c.chores.Held(); !held {
		if c.turnEnds = 0; c.isFull() && (hasNews || c.scrub.isDue(at)) {
			c.chores.Acquire(now)
		}
		return
	}
	if c.turnEnds == 0 {
		if c.turnEnds = at + choreTurn; hasNews {
			c.offered = c.base.seq
			c.offer()
		}
	}
	if c.scrubSome(); at >= c.turnEnds {
		c.turnEnds = 0
		c.chores.Release(now)
	}
}
