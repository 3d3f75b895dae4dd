package mutex

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"kairan/coord"
	"kairan/coord/internal/testnet"
)

func newSlowTokenRing(g coord.Group) Mutex { return NewTokenRing(g, time.Second) }

func TestAnIdleTokenRests(t *testing.T) {
	g := settled(t, 3, newSlowTokenRing)
	g.enter(0)
	g.Call(0, Mutex.Release)
	g.Sent = 0
	g.Run(time.Minute)
	assert.InDelta(t, 3*55, g.Sent, 3*5, "three messages for each second of rest")
}

func TestOnlyALostTokenIsRegenerated(t *testing.T) {
	g := settled(t, 3, newTokenRing)
	generation := func() Fence { return g.entries[len(g.entries)-1].fence >> generationBits }
	g.enter(0)
	first := generation()
	g.contend(time.Minute)
	assert.Equal(t, first, generation())

	var lost func()
	g.Drop = func(from, to coord.Node, m coord.Message) bool {
		if m.Kind == token {
			g.Drop, lost = nil, func() { g.Nodes[to].Receive(g.Now, from, m); g.check(to) }
		}
		return m.Kind == token
	}
	g.contend(time.Minute)
	second := generation()
	assert.Greater(t, second, first)

	lost() // it turns up after all, and must die
	g.contend(time.Minute)
	assert.Equal(t, second, generation())
}

func TestATokenInLongUseIsNotTakenForLost(t *testing.T) {
	g := queued(t, newTokenRing)
	g.Run(time.Minute)
	g.Call(1, Mutex.Release)
	g.awaitHolder(2)
	assert.Equal(t, g.entries[0].fence+1, g.entries[1].fence)
}

func TestAStaleTokenDiesWhereItRests(t *testing.T) {
	g := settled(t, 3, newSlowTokenRing)
	g.enter(0)
	g.Call(0, Mutex.Release)
	g.Run(testnet.Patience) // the token comes to node 1
	g.cutOff(1, true)
	g.enter(2)
	g.cutOff(1, false)
	g.Drop = func(_, _ coord.Node, m coord.Message) bool { return m.Kind == offer }
	g.Run(2 * testnet.Patience)
	g.Call(1, Mutex.Acquire)
	assert.Equal(t, []coord.Node{2}, g.holders())
}

func TestARestartedNodeMustPromiseAgain(t *testing.T) {
	g := settled(t, 3, newTokenRing)
	withhold := func(n coord.Node) {
		g.Drop = func(from, _ coord.Node, m coord.Message) bool { return from == n && m.Kind == promise }
	}
	withhold(2)
	g.Call(0, Mutex.Acquire)
	g.Run(time.Second)
	g.Restart(1)
	g.Run(testnet.Patience) // it greets node 0
	withhold(1)
	g.Run(time.Second)
	assert.Empty(t, g.holders())
	g.Drop = nil
	g.awaitHolder(0)
}
