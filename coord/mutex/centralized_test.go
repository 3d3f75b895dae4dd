package mutex

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"kairan/coord"
	"kairan/coord/internal/testnet"
)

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

func TestAGrantDiesWithItsCoordinator(t *testing.T) {
	g := settled(t, 3, newCentralized)
	var late coord.Message
	g.Call(1, Mutex.Acquire)
	g.Drop = func(from, to coord.Node, m coord.Message) bool {
		if to == 1 && m.Kind == grant {
			late = m
			return true
		}
		return from == 1 && m.Kind == request
	}
	g.Await("the grant to be sent", func() bool { return late.Kind == grant })
	g.Restart(0)
	g.enter(2)
	g.Nodes[1].Receive(g.Now, 0, late)
	assert.Equal(t, []coord.Node{2}, g.holders())
}
