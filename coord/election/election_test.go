package election

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/coord"
	"kairan/coord/internal/testnet"
)

type (
	algorithm = func(coord.Group) Election
	group     = *testnet.Net[Election]
)

func eachAlgorithm(t *testing.T, test func(*testing.T, algorithm)) {
	t.Run("bully", func(t *testing.T) { test(t, NewBully) })
	t.Run("ring", func(t *testing.T) { test(t, NewRing) })
}

func eachSeed(t *testing.T, test func(*testing.T, group)) {
	eachAlgorithm(t, func(t *testing.T, build algorithm) {
		testnet.Seeds(t, func(t *testing.T, seed uint64) {
			test(t, testnet.New(t, seed, 1+int(seed%6), build))
		})
	})
}

func follows(net group, n, want coord.Node) bool {
	leader, decided := net.Nodes[n].Leader()
	return decided && leader == want
}

func agreed(net group) bool {
	live := net.Live()
	return !slices.ContainsFunc(live, func(n coord.Node) bool { return !follows(net, n, live[0]) })
}

// watch runs for d, each node calling Start whenever its leader is Down.
func watch(net group, d time.Duration) {
	for range d / testnet.Step {
		for _, n := range net.Live() {
			if leader, _ := net.Nodes[n].Leader(); net.Down(n, leader) {
				net.Call(n, Election.Start)
			}
		}
		net.Run(testnet.Step)
	}
}

func requireHealing(t *testing.T, net group) {
	net.Calm()
	net.Drain()
	watch(net, 3*time.Second)
	require.True(t, agreed(net), "not all follow the best of %v", net.Live())
	sent := net.Sent
	watch(net, 2*time.Second)
	require.Equal(t, sent, net.Sent, "a settled group is silent")
}

func TestNoSurvivorIsPassedOverInAStorm(t *testing.T) {
	eachSeed(t, func(t *testing.T, net group) {
		net.Storm()
		net.Faults.Restart /= 10
		net.Faults.Spared = []coord.Node{coord.Node(net.Rand.IntN(len(net.Nodes)))}
		net.Check = func(n coord.Node) {
			leader, decided := net.Nodes[n].Leader()
			for better := range leader {
				if decided && !net.Crashed(better) {
					t.Fatalf("node %d chose %d over %d", n, leader, better)
				}
			}
		}
		watch(net, 15*time.Second)
		requireHealing(t, net)
	})
}

func TestAllAgreeAfterWrongSuspicions(t *testing.T) {
	eachSeed(t, func(t *testing.T, net group) {
		net.Storm()
		net.Faults.Slander = 0.05
		watch(net, 10*time.Second)
		requireHealing(t, net)
	})
}

func TestOneStartOutlastsLoss(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, build algorithm) {
		testnet.Seeds(t, func(t *testing.T, seed uint64) {
			net := testnet.New(t, seed, 4, build)
			net.Faults.Loss = 0.3
			net.Kill(0)
			net.Call(3, Election.Start)
			net.Await("the starter to decide", func() bool { return follows(net, 3, 1) })
		})
	})
}

func TestNodeZeroLeadsAtFirst(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, build algorithm) {
		net := testnet.New(t, 0, 3, build)
		net.Run(time.Minute)
		assert.True(t, agreed(net))
		assert.Zero(t, net.Sent)
	})
}

func TestTheLastNodeDecidesAtOnce(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, build algorithm) {
		for size := 1; size <= 3; size++ {
			net := testnet.New(t, 0, size, build)
			last := coord.Node(size - 1)
			for n := range last {
				net.Kill(n)
			}
			net.Call(last, Election.Start)
			assert.True(t, agreed(net))
		}
	})
}

func TestStartIsIdempotent(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, build algorithm) {
		net := testnet.New(t, 0, 3, build)
		net.Kill(0)
		net.Call(2, Election.Start)
		net.Call(2, Election.Start)
		_, decided := net.Nodes[2].Leader()
		assert.False(t, decided)
		assert.Equal(t, 1, net.Sent)
	})
}

func TestANodeThatTurnsDownIsSkippedAtTheNextTick(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, build algorithm) {
		net := testnet.New(t, 0, 3, build)
		net.Kill(0)
		net.Crash(1)
		net.Call(2, Election.Start)
		net.SetDown(2, 1, true)
		assert.True(t, agreed(net))
	})
}

func TestEachDeadLeaderIsReplacedAndAReturningOneReclaims(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, build algorithm) {
		net := testnet.New(t, 0, 4, build)
		for n := range coord.Node(3) {
			net.Kill(n)
			net.Call(3, Election.Start)
			net.Await("a new leader", func() bool { return agreed(net) })
		}
		net.Restart(0)
		net.Await("node 0 to lead again", func() bool { return agreed(net) })
	})
}

// failover kills node 0 of five, and has node 1, who alone knows, start.
func failover(t *testing.T, build algorithm) group {
	net := testnet.New(t, 0, 5, build)
	net.Crash(0)
	net.SetDown(1, 0, true)
	net.Call(1, Election.Start)
	return net
}

func TestBullyDecidesInTheCallOfStart(t *testing.T) {
	net := failover(t, NewBully)
	assert.True(t, follows(net, 1, 1))
	net.Run(testnet.Step)
	assert.True(t, agreed(net))
	assert.Equal(t, 3, net.Sent, "one announcement to each survivor")
}

func TestRingDecidesAfterOneLap(t *testing.T) {
	net := failover(t, NewRing)
	net.Run(4 * testnet.Step)
	assert.True(t, follows(net, 1, 1))
	net.Run(3 * testnet.Step)
	assert.True(t, agreed(net))
	assert.Equal(t, 4+3, net.Sent, "one lap to gather, one to announce")
}

func FuzzReceive(f *testing.F) {
	testnet.Fuzz(f, func(t *testing.T, from coord.Node, m coord.Message) {
		for _, build := range []algorithm{NewBully, NewRing} {
			net := testnet.New(t, 0, 4, build)
			net.Nodes[1].Receive(net.Now, from, m)
			net.Kill(0)
			net.Call(2, Election.Start)
			net.Nodes[2].Receive(net.Now, from, m)
			requireHealing(t, net)
		}
	})
}
