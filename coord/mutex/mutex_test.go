package mutex

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"kairan/coord"
	"kairan/coord/internal/testnet"
)

// settled returns a group whose greetings are over and not counted.
func settled(t *testing.T, size int, build algorithm) *group {
	g := newGroup(t, 0, size, build)
	g.Run(time.Second)
	g.Sent = 0
	return g
}

// queued returns a group of four in which node 1 holds, and 2 and then 3 wait.
func queued(t *testing.T, build algorithm) *group {
	g := settled(t, 4, build)
	g.enter(1)
	for _, n := range []coord.Node{2, 3} {
		g.Call(n, Mutex.Acquire)
		g.Run(testnet.Patience)
	}
	return g
}

func (g *group) awaitHolder(n coord.Node) {
	g.t.Helper()
	g.Await("the lock to pass on", func() bool { return g.holds(n) })
}

func TestALoneNodeEntersAtOnce(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, build algorithm) {
		g := newGroup(t, 0, 1, build)
		for range 3 {
			g.Call(0, Mutex.Acquire)
			g.Call(0, Mutex.Acquire)
			g.Call(0, Mutex.Release)
		}
		assert.Len(t, g.entries, 3)
	})
}

func TestAHolderMayHoldForMinutesAndTheWaitersKeepTheirOrder(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, build algorithm) {
		g := queued(t, build)
		for _, n := range []coord.Node{1, 2, 3} {
			g.Run(3 * time.Minute)
			assert.Equal(t, []coord.Node{n}, g.holders())
			g.Call(n, Mutex.Release)
		}
	})
}

func TestTheLockOutlivesItsHolder(t *testing.T) {
	for name, end := range map[string]func(*group){
		"dead":               func(g *group) { g.Kill(1) },
		"restarted unseen":   func(g *group) { g.Restart(1) },
		"dead with a waiter": func(g *group) { g.Kill(1); g.Kill(3) },
	} {
		t.Run(name, func(t *testing.T) {
			eachAlgorithm(t, func(t *testing.T, build algorithm) {
				g := queued(t, build)
				end(g)
				g.Await("a new holder", func() bool { return len(g.entries) == 2 })
				g.requireTurns()
			})
		})
	}
}

func TestAWaiterThatIsGoneHoldsNobodyUp(t *testing.T) {
	for name, end := range map[string]func(*group){
		"dead":             func(g *group) { g.Kill(2) },
		"restarted unseen": func(g *group) { g.Restart(2) },
		"withdrawn":        func(g *group) { g.Call(2, Mutex.Release) },
	} {
		t.Run(name, func(t *testing.T) {
			eachAlgorithm(t, func(t *testing.T, build algorithm) {
				g := queued(t, build)
				end(g)
				g.Call(1, Mutex.Release)
				g.awaitHolder(3)
				assert.Len(t, g.entries, 2)
			})
		})
	}
}

func TestAnOustedHolderHasTheLowerFence(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, build algorithm) {
		g := settled(t, 3, build)
		g.enter(1)
		g.exclusive = false
		g.Drop = func(from, to coord.Node, _ coord.Message) bool { return from == 1 || to == 1 }
		g.SetDown(0, 1, true)
		g.SetDown(2, 1, true)
		g.enter(2)
		assert.Equal(t, []coord.Node{1, 2}, g.holders())
		assert.Less(t, g.held[1], g.held[2])
	})
}

func TestRicartAgrawalaTakesTwoMessagesForEachOtherNode(t *testing.T) {
	for size := 1; size <= 6; size++ {
		g := settled(t, size, NewRicartAgrawala)
		g.enter(0)
		g.Call(0, Mutex.Release)
		g.Run(time.Minute)
		assert.Equal(t, 2*(size-1), g.Sent)
	}
}

func TestRicartAgrawalaTakesNoMoreWhenRequestsCross(t *testing.T) {
	g := settled(t, 3, NewRicartAgrawala)
	g.Call(2, Mutex.Acquire)
	g.Call(1, Mutex.Acquire)
	for _, n := range []coord.Node{1, 2} {
		g.awaitHolder(n)
		g.Call(n, Mutex.Release)
	}
	g.Run(time.Minute)
	assert.Equal(t, 2*2*(3-1), g.Sent)
}

func TestCentralizedTakesThreeMessages(t *testing.T) {
	g := settled(t, 5, newCentralized)
	g.enter(3)
	g.Run(time.Minute)
	g.Call(3, Mutex.Release)
	g.Run(time.Minute)
	assert.Equal(t, 3, g.Sent)
}

func TestCentralizedIsFirstComeFirstServed(t *testing.T) {
	g := settled(t, 5, newCentralized)
	order := []coord.Node{3, 1, 0, 4, 2}
	for _, n := range order {
		g.Call(n, Mutex.Acquire)
		g.Run(testnet.Step)
	}
	for _, n := range order {
		g.awaitHolder(n)
		g.Call(n, Mutex.Release)
	}
}

func TestARestartedCoordinatorWaitsForTheHolder(t *testing.T) {
	g := queued(t, newCentralized)
	g.Restart(0)
	g.Run(time.Minute)
	assert.Equal(t, []coord.Node{1}, g.holders())
	g.requireTurns()
}

func TestAnIdleTokenRests(t *testing.T) {
	g := settled(t, 3, func(g coord.Group) Mutex { return NewTokenRing(g, time.Second) })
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
