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

// cutOff parts a live node from the others, who find it Down, or undoes that.
func (g *group) cutOff(n coord.Node, cut bool) {
	g.Drop = func(from, to coord.Node, _ coord.Message) bool { return cut && (from == n || to == n) }
	for _, observer := range g.Live() {
		g.SetDown(observer, n, cut)
	}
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
		g.cutOff(1, true)
		g.enter(2)
		assert.Equal(t, []coord.Node{1, 2}, g.holders())
		assert.Less(t, g.held[1], g.held[2])
	})
}
