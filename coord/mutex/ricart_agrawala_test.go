package mutex

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"kairan/coord"
	"kairan/coord/internal/testnet"
)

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

func TestAFenceGrantedDuringAGreetingIsNotUndercut(t *testing.T) {
	g := settled(t, 3, NewRicartAgrawala)
	cut := func(a, b coord.Node) {
		g.Drop = func(from, to coord.Node, _ coord.Message) bool { return from == a && to == b }
	}
	cut(1, 2)
	g.Call(1, Mutex.Acquire)
	g.Run(testnet.Patience) // node 0 grants
	g.Restart(0)
	g.Drop = func(from, _ coord.Node, _ coord.Message) bool { return from == 1 }
	g.Call(0, Mutex.Acquire)
	g.Run(testnet.Patience) // node 2 welcomes it, knowing of no request
	cut(1, 0)
	g.awaitHolder(1)
	g.Restart(1)
	cut(2, 1) // node 1 welcomes it, knowing of none either
	g.awaitHolder(0)
	assert.Less(t, g.entries[0].fence, g.entries[1].fence)
}
