package testnet

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"kairan/coord"
)

var seeds = flag.Uint64("seeds", 40, "how many seeds each seeded test runs")

// Seeds runs test once for each seed, as a subtest named after it, so that a
// failure prints its seed and -run replays it.
func Seeds(t *testing.T, test func(t *testing.T, seed uint64)) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { test(t, seed) })
	}
}

// Faults holds the chance of each thing that can go wrong.
type Faults struct {
	Loss, Repeat, Delay float64      // for each message
	Crash, Restart      float64      // for each node and step
	Notice, Slander     float64      // that Down turns right, or wrong, for each pair and step
	Jump                float64      // that the clock is set, for each step
	Spared              []coord.Node // these never crash
}

// Storm starts a mix of faults that differs from seed to seed. Down is slow, but
// truthful.
func (net *Net[M]) Storm() {
	upTo := func(most float64) float64 { return most * net.Rand.Float64() }
	net.Faults = Faults{
		Loss: upTo(0.3), Repeat: upTo(0.3), Delay: upTo(0.4),
		Crash: upTo(0.02), Restart: upTo(0.3), Notice: upTo(0.5), Jump: upTo(0.01),
	}
}

// Calm ends the faults and makes Down right. The dead stay dead, and late
// messages still arrive.
func (net *Net[M]) Calm() {
	net.Faults = Faults{Notice: 1}
	net.Run(Step)
}

// Drain runs until the latest of late messages has arrived.
func (net *Net[M]) Drain() { net.Run(maxDelay * Step) }

// Crash kills a node, and tells nobody.
func (net *Net[M]) Crash(n coord.Node) { net.dead[n], net.crashed[n] = true, true }

// Crashed reports whether a node has ever died.
func (net *Net[M]) Crashed(n coord.Node) bool { return net.crashed[n] }

// Kill crashes a node and makes it Down for everyone.
func (net *Net[M]) Kill(n coord.Node) {
	net.Crash(n)
	for _, observer := range net.Live() {
		net.SetDown(observer, n, true)
	}
}

// Restart gives a node a blank instance, and makes it up for everyone.
func (net *Net[M]) Restart(n coord.Node) {
	net.dead[n], net.crashed[n] = false, true
	net.boot(n)
	for _, observer := range net.Live() {
		net.SetDown(observer, n, false)
	}
}

// Down is one node's opinion of another.
func (net *Net[M]) Down(observer, n coord.Node) bool { return net.down[observer][n] }

// SetDown changes one node's opinion of another, and ticks it.
func (net *Net[M]) SetDown(observer, n coord.Node, down bool) {
	if observer != n && net.down[observer][n] != down {
		net.down[observer][n] = down
		net.Call(observer, M.Tick)
	}
}

func (net *Net[M]) strike() {
	if net.chance(net.Faults.Jump) {
		net.Now = net.Now.Add(time.Duration(net.Rand.Int64N(int64(2*time.Hour))) - time.Hour)
	}
	for n := range coord.Node(len(net.Nodes)) {
		if net.chance(net.Faults.Crash) && !slices.Contains(net.Faults.Spared, n) {
			net.Crash(n)
		}
		if net.dead[n] && net.chance(net.Faults.Restart) {
			net.Restart(n)
		}
		for _, observer := range net.Live() {
			if net.chance(net.Faults.Slander) {
				net.SetDown(observer, n, !net.dead[n])
			} else if net.chance(net.Faults.Notice) {
				net.SetDown(observer, n, net.dead[n])
			}
		}
	}
}

func (net *Net[M]) copies() int {
	switch {
	case net.chance(net.Faults.Loss):
		return 0
	case net.chance(net.Faults.Repeat):
		return 2
	default:
		return 1
	}
}

// maxDelay, in steps, lets a message outlive several lives of its receiver.
const maxDelay = 200

// delay is in steps; short delays are likelier than long ones.
func (net *Net[M]) delay() int {
	if net.chance(net.Faults.Delay) {
		return 1 + net.Rand.IntN(1+net.Rand.IntN(1+net.Rand.IntN(maxDelay)))
	}
	return 1
}

func (net *Net[M]) chance(p float64) bool { return p > 0 && net.Rand.Float64() < p }
