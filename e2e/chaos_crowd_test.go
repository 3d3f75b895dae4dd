//go:build unix && chaos

package e2e

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	// threadLength is the post after which the crowd moves to a new thread.
	threadLength = 500

	commandPace = 200 * time.Millisecond
	scriptPace  = 200 * time.Millisecond
	apiPace     = 25 * time.Millisecond
)

// A rovingCrowd uses a few threads at random, and leaves each when it is long.
type rovingCrowd struct {
	*crowd
	threads [chaosThreads]atomic.Pointer[alias]
	scripts atomic.Int64
}

func newRovingCrowd(n *network) *rovingCrowd {
	c := &rovingCrowd{crowd: newCrowd(n)}
	for slot := range c.threads {
		require.NoError(n.t, c.fill(n.manager, slot))
	}
	return c
}

// A user does one thing to the thread in a slot.
type user struct {
	pace time.Duration
	act  func(slot int) error
}

// start sets the users to work.
func (c *rovingCrowd) start() (stop func()) {
	spared := c.network.addPeer("--no-serve")
	var users []user
	for range 2 {
		writer, reader := c.network.addClient(), c.network.addClient()
		users = append(users,
			user{commandPace, c.writing(writer, writer.commandPen)},
			user{commandPace, c.reading(reader.commandLens)},
			user{apiPace, c.writing(spared, spared.apiPen)},
			user{apiPace, c.reading(spared.apiLens)},
			user{scriptPace, c.scripting(spared)})
	}
	var habits []habit
	for i, u := range users {
		choices := rand.New(rand.NewPCG(*chaosSeed, uint64(1+i)))
		habits = append(habits, habit{u.pace, func() error { return u.act(choices.IntN(chaosThreads)) }})
	}
	return keepDoing(c.network.t, habits...)
}

func (c *rovingCrowd) thread(slot int) alias { return *c.threads[slot].Load() }

func (c *rovingCrowd) fill(author *home, slot int) error {
	thread, err := c.startThread(author)
	if err == nil {
		c.threads[slot].Store(&thread)
	}
	return err
}

func (c *rovingCrowd) leaveIfLong(author *home, slot int, last receipt) error {
	if last.Number == threadLength {
		return c.fill(author, slot)
	}
	return nil
}

func (c *rovingCrowd) writing(author *home, write pen) func(slot int) error {
	return func(slot int) error {
		confirmed, err := c.post(write, c.thread(slot))
		return cmp.Or(err, c.leaveIfLong(author, slot, confirmed))
	}
}

func (c *rovingCrowd) reading(look lens) func(slot int) error {
	return func(slot int) error { return c.read(look, c.thread(slot)) }
}

// scripting posts to two threads in one transaction.
func (c *rovingCrowd) scripting(author *home) func(slot int) error {
	return func(slot int) error {
		slots, text, called := []int{slot, (slot + 1) % chaosThreads}, c.network.newText(), c.now()
		effects, err := author.transact(reply(c.thread(slots[0]), text), reply(c.thread(slots[1]), text))
		if err != nil {
			return err
		} else if len(effects) != len(slots) {
			return fmt.Errorf("a script of two posts did %+v", effects)
		}
		c.scripts.Add(1)
		for _, e := range effects {
			c.history.record(e.Thread, called, c.now(), posted{e.Number, e.ID, text})
		}
		return cmp.Or(c.leaveIfLong(author, slots[0], effects[0].receipt), c.leaveIfLong(author, slots[1], effects[1].receipt))
	}
}
