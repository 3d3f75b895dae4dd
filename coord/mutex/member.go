package mutex

import (
	"time"

	"kairan/coord"
)

// greetings is how often a blank node asks everyone for the logical time. The
// second round finds a fence whose holder came and died during the first.
const greetings = 2

// generationBits is the room for counting fences within one generation.
const generationBits = 32

// member is what a node keeps under all three algorithms.
type member struct {
	coord.Group
	clock  coord.Clock
	serial uint64 // the last one used
	wanted bool   // from Acquire to Release
	fence  Fence  // 0 unless the lock is held

	greeting *poll
	greeted  int // rounds finished
}

func newMember(g coord.Group) member {
	return member{Group: g, clock: coord.NewClock(g.Self, g.Size)}
}

func (m *member) Held() (Fence, bool) { return m.fence, m.holding() }

func (m *member) holding() bool { return m.fence != 0 }

// newSerial returns a number that no life of this node has used.
func (m *member) newSerial(now time.Time) uint64 {
	m.serial = max(m.serial+1, uint64(now.UnixNano()))
	return m.serial
}

// newGeneration returns a stamp of this node's own, beyond any fence that the
// generations it knows of can reach.
func (m *member) newGeneration() uint64 {
	generations := coord.NewClock(m.Self, m.Size)
	generations.Witness(m.clock.Latest() >> generationBits)
	m.clock.Witness(generations.Next() << generationBits)
	return m.clock.Latest()
}

// answer replies to a question, telling the logical time.
func (m *member) answer(to coord.Node, kind coord.Kind, serial uint64) {
	m.Send(to, coord.Message{Kind: kind, Stamp: m.clock.Latest(), Serial: serial})
}

// hear does what every algorithm does with a message, and reports whether the
// message is fit to act on.
func (m *member) hear(from coord.Node, msg coord.Message) bool {
	if !m.Admits(from, msg) || msg.Kind < hello || msg.Kind > busy {
		return false
	}
	m.clock.Witness(msg.Stamp)
	switch msg.Kind {
	case hello:
		m.answer(from, welcome, msg.Serial)
	case welcome:
		m.greeting.count(from, msg)
	}
	return true
}

// catchUp greets the group, and reports whether that is done. A new instance
// cannot tell a first start from a restart, so until it has the others' time it
// must not act: it might go back on what an earlier life agreed to.
func (m *member) catchUp(now time.Time) bool {
	for !m.caughtUp() {
		if m.greeting == nil {
			m.greeting = m.ask(now, hello, 0)
		}
		if !m.greeting.advance(now) {
			return false
		}
		m.greeting = nil
		m.greeted++
	}
	return true
}

func (m *member) caughtUp() bool { return m.greeted == greetings }
