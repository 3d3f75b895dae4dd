// Package testnet runs a group of state machines on a seeded, simulated network,
// for the tests of the coordination algorithms.
package testnet

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"kairan/coord"
)

const (
	// Step is the time between ticks, and the least that a message takes.
	Step = 25 * time.Millisecond
	// Patience is every node's, enough for a round trip without faults.
	Patience = 4 * Step
)

// Machine is what the network drives.
type Machine interface {
	Receive(now time.Time, from coord.Node, m coord.Message)
	Tick(now time.Time)
}

type packet struct {
	from, to coord.Node
	message  coord.Message
	due      int // a step
}

// Net is a group and the links between its nodes.
type Net[M Machine] struct {
	Nodes  []M
	Now    time.Time
	Rand   *rand.Rand
	Faults Faults
	Sent   int
	// Check runs after every call into a node.
	Check func(coord.Node)
	// Drop, if set, chooses messages to lose.
	Drop func(from, to coord.Node, m coord.Message) bool

	t       testing.TB
	build   func(coord.Group) M
	step    int
	flight  []packet
	dead    []bool
	crashed []bool   // ever
	down    [][]bool // by observer, then by node
}

// New starts a group without faults.
func New[M Machine](t testing.TB, seed uint64, size int, build func(coord.Group) M) *Net[M] {
	net := &Net[M]{
		Now:     time.Unix(1e9, 0),
		Rand:    rand.New(rand.NewPCG(seed, 0)),
		Check:   func(coord.Node) {},
		t:       t,
		build:   build,
		dead:    make([]bool, size),
		crashed: make([]bool, size),
		down:    make([][]bool, size),
		Nodes:   make([]M, size),
	}
	for n := range coord.Node(size) {
		net.boot(n)
	}
	return net
}

func (net *Net[M]) boot(self coord.Node) {
	size := len(net.Nodes)
	net.down[self] = make([]bool, size)
	net.Nodes[self] = net.build(coord.Group{
		Self:     self,
		Size:     size,
		Send:     func(to coord.Node, m coord.Message) { net.send(self, to, m) },
		Down:     func(n coord.Node) bool { return net.down[self][n] },
		Patience: func() time.Duration { return Patience },
	})
}

func (net *Net[M]) send(from, to coord.Node, m coord.Message) {
	if to == from || to < 0 || int(to) >= len(net.Nodes) {
		net.t.Fatalf("node %d sent %+v to node %d", from, m, to)
	}
	net.Sent++
	if net.Drop != nil && net.Drop(from, to, m) {
		return
	}
	for range net.copies() {
		net.flight = append(net.flight, packet{from, to, m, net.step + net.delay()})
	}
}

// Live lists the nodes that are not dead, best first.
func (net *Net[M]) Live() []coord.Node {
	var live []coord.Node
	for n, dead := range net.dead {
		if !dead {
			live = append(live, coord.Node(n))
		}
	}
	return live
}

// Call makes one of a machine's calls that take only the time, and checks.
func (net *Net[M]) Call(n coord.Node, call func(M, time.Time)) {
	call(net.Nodes[n], net.Now)
	net.Check(n)
}

// Run lets d pass.
func (net *Net[M]) Run(d time.Duration) {
	for range d / Step {
		net.advance()
	}
}

// Await runs until done, and fails the test if that takes a simulated minute.
func (net *Net[M]) Await(what string, done func() bool) {
	net.t.Helper()
	for deadline := net.step + int(time.Minute/Step); !done(); net.advance() {
		if net.step == deadline {
			net.t.Fatalf("waited a minute for %s", what)
		}
	}
}

func (net *Net[M]) advance() {
	net.step++
	net.Now = net.Now.Add(Step)
	net.strike()
	for _, p := range slices.Clone(net.flight) {
		if p.due == net.step && !net.dead[p.to] {
			net.Nodes[p.to].Receive(net.Now, p.from, p.message)
			net.Check(p.to)
		}
	}
	net.flight = slices.DeleteFunc(net.flight, func(p packet) bool { return p.due == net.step })
	for _, n := range net.Live() {
		net.Call(n, M.Tick)
	}
}
