package coord_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"kairan/coord"
)

func TestOnlyWellFormedMessagesAreAdmitted(t *testing.T) {
	g := coord.Group{Self: 1, Size: 3}
	assert.True(t, g.Admits(2, coord.Message{Stamp: 1<<63 - 1, Nodes: []coord.Node{2, 0, 1}}))
	for _, from := range []coord.Node{-1, 1, 3} {
		assert.False(t, g.Admits(from, coord.Message{}), "from %d", from)
	}
	for _, m := range []coord.Message{
		{Stamp: 1 << 63},
		{Nodes: []coord.Node{-1}},
		{Nodes: []coord.Node{3}},
		{Nodes: []coord.Node{0, 1, 0}},
		{Nodes: make([]coord.Node, 1<<16)},
	} {
		assert.False(t, g.Admits(0, m))
	}
}

func TestOthersFollowTheRingAndSkipTheDown(t *testing.T) {
	g := coord.Group{Self: 2, Size: 5, Down: func(n coord.Node) bool { return n%2 == 0 }}
	assert.Equal(t, []coord.Node{3, 1}, g.Others())
	assert.True(t, g.Up(g.Self))
}

func TestStampsFollowCausesAndNeverTie(t *testing.T) {
	a, b := coord.NewClock(0, 2), coord.NewClock(1, 2)
	assert.NotEqual(t, a.Next(), b.Next())
	b.Next()
	sent := b.Next()
	a.Witness(sent)
	a.Witness(1)
	assert.Equal(t, sent, a.Latest())
	assert.Greater(t, a.Next(), sent)
}

func TestTimer(t *testing.T) {
	var timer coord.Timer
	var now time.Time
	assert.True(t, timer.Due(now, time.Second), "never reset")
	timer.Reset(now)
	assert.False(t, timer.Due(now.Add(time.Second-1), time.Second))
	assert.True(t, timer.Due(now.Add(time.Second), time.Second))
	assert.True(t, timer.Due(now.Add(-time.Hour), time.Second), "the clock was set back")
}
