package mutex

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kairan/coord"
	"kairan/coord/internal/testnet"
)

const rest = 2 * testnet.Step

type algorithm = func(coord.Group) Mutex

func newTokenRing(g coord.Group) Mutex   { return NewTokenRing(g, rest) }
func newCentralized(g coord.Group) Mutex { return NewCentralized(g, 0) }

func eachAlgorithm(t *testing.T, test func(*testing.T, algorithm)) {
	t.Run("ricart-agrawala", func(t *testing.T) { test(t, NewRicartAgrawala) })
	t.Run("token-ring", func(t *testing.T) { test(t, newTokenRing) })
	t.Run("centralized", func(t *testing.T) { test(t, newCentralized) })
}

func eachSeed(t *testing.T, test func(*testing.T, *group)) {
	eachAlgorithm(t, func(t *testing.T, build algorithm) {
		testnet.Seeds(t, func(t *testing.T, seed uint64) {
			test(t, newGroup(t, seed, 1+int(seed%5), build))
		})
	})
}

// group is a network that checks the promises after every call into a node.
type group struct {
	*testnet.Net[Mutex]
	t                  *testing.T
	exclusive, ordered bool    // which promises to check
	held               []Fence // by node
	entries            []entry
}

type entry struct {
	node  coord.Node
	fence Fence
}

func newGroup(t *testing.T, seed uint64, size int, build algorithm) *group {
	g := &group{Net: testnet.New(t, seed, size, build), t: t, exclusive: true, ordered: true, held: make([]Fence, size)}
	g.Check = g.check
	return g
}

func (g *group) check(n coord.Node) {
	fence, held := g.Nodes[n].Held()
	entered := held && fence != g.held[n]
	g.held[n] = fence
	if !entered {
		return
	}
	if holders := g.holders(); g.exclusive && len(holders) > 1 {
		g.t.Fatalf("nodes %v hold the lock at once", holders)
	}
	if last := len(g.entries) - 1; g.ordered && last >= 0 && fence <= g.entries[last].fence {
		g.t.Fatalf("node %d entered with fence %d after %+v", n, fence, g.entries[last])
	}
	g.entries = append(g.entries, entry{n, fence})
}

func (g *group) holds(n coord.Node) bool {
	_, held := g.Nodes[n].Held()
	return held
}

func (g *group) holders() []coord.Node {
	return slices.DeleteFunc(g.Live(), func(n coord.Node) bool { return !g.holds(n) })
}

func (g *group) enter(n coord.Node) {
	g.t.Helper()
	g.Call(n, Mutex.Acquire)
	g.Await("the lock", func() bool { return g.holds(n) })
}

// contend has the nodes ask, withdraw and release at random for d.
func (g *group) contend(d time.Duration) {
	for range d / testnet.Step {
		for _, n := range g.Live() {
			switch dice := g.Rand.IntN(100); {
			case dice == 0, dice < 15 && g.holds(n):
				g.Call(n, Mutex.Release)
			case dice >= 80:
				g.Call(n, Mutex.Acquire)
			}
		}
		g.Run(testnet.Step)
	}
}

// requireTurns has every live node ask again as soon as it leaves, and requires
// that none starves.
func (g *group) requireTurns() {
	hungry := g.Live()
	g.Await("every node to have a turn", func() bool {
		for _, n := range g.Live() {
			if g.holds(n) {
				hungry = slices.DeleteFunc(hungry, func(h coord.Node) bool { return h == n })
				g.Call(n, Mutex.Release)
			}
			g.Call(n, Mutex.Acquire)
		}
		return len(hungry) == 0
	})
}

// calm ends the faults. The dead stay dead, except a coordinator.
func (g *group) calm() {
	if _, needed := g.Nodes[0].(*centralized); needed && !slices.Contains(g.Live(), 0) {
		g.Restart(0)
	}
	g.Calm()
}

func TestFencesGrowInAStormThatSparesOneNode(t *testing.T) {
	eachSeed(t, func(_ *testing.T, g *group) {
		g.Storm()
		g.Faults.Spared = []coord.Node{coord.Node(g.Rand.IntN(len(g.Nodes)))}
		g.contend(30 * time.Second)
		g.calm()
		g.requireTurns()
	})
}

func TestOneHolderInAStormThatSparesNone(t *testing.T) {
	eachSeed(t, func(_ *testing.T, g *group) {
		g.ordered = false
		g.Storm()
		g.contend(30 * time.Second)
		g.calm()
		g.requireTurns()
	})
}

func TestFencesDifferUnderWrongSuspicionsAndOrderReturns(t *testing.T) {
	eachSeed(t, func(t *testing.T, g *group) {
		g.exclusive, g.ordered = false, false
		g.Storm()
		g.Faults.Crash, g.Faults.Slander = 0, 0.02
		g.contend(15 * time.Second)
		g.calm()
		g.contend(6 * time.Second)
		g.requireTurns()

		owners := map[Fence]coord.Node{}
		for _, e := range g.entries {
			require.NotContains(t, owners, e.fence)
			owners[e.fence] = e.node
		}
		g.exclusive, g.ordered = true, true
		g.requireTurns()
	})
}

func TestCentralizedGrantsStayInOrderUnderWrongSuspicions(t *testing.T) {
	testnet.Seeds(t, func(t *testing.T, seed uint64) {
		g := newGroup(t, seed, 4, newCentralized)
		g.exclusive, g.ordered = false, false
		g.Storm()
		g.Faults.Slander, g.Faults.Spared = 0.02, []coord.Node{0}
		var last coord.Message
		g.Drop = func(_, _ coord.Node, m coord.Message) bool {
			if m.Kind == grant {
				repeated := m.Stamp == last.Stamp && m.Serial == last.Serial
				require.True(t, repeated || m.Stamp > last.Stamp, "granted %+v after %+v", m, last)
				last = m
			}
			return false
		}
		g.contend(15 * time.Second)
	})
}

func TestTurnsGoOnUnderLoss(t *testing.T) {
	eachSeed(t, func(_ *testing.T, g *group) {
		g.Faults = testnet.Faults{Loss: 0.2, Repeat: 0.2}
		g.requireTurns()
	})
}

func FuzzReceive(f *testing.F) {
	testnet.Fuzz(f, func(t *testing.T, from coord.Node, m coord.Message) {
		for _, build := range []algorithm{NewRicartAgrawala, newTokenRing, newCentralized} {
			g := newGroup(t, 0, 3, build)
			g.enter(1)
			g.Call(2, Mutex.Acquire)
			for _, node := range g.Nodes {
				node.Receive(g.Now, from, m)
			}
			g.Run(time.Second)
			require.Equal(t, []coord.Node{1}, g.holders())
			g.Call(1, Mutex.Release)
			g.Run(time.Second)
		}
	})
}
