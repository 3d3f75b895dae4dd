package detect

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// trained returns a link that has seen many round trips, and the time after them.
func trained(trip func() time.Duration) (link *Link, at Instant) {
	link = &Link{}
	for range 100 {
		sent := at
		link.Ping(sent)
		at += trip()
		link.Pong(at, sent)
		at += time.Second
	}
	return link, at
}

func always(trip time.Duration) func() time.Duration { return func() time.Duration { return trip } }

// silenceUntilDown returns how long a link goes unanswered before it is down.
func silenceUntilDown(link *Link, began Instant, urgent bool) time.Duration {
	for at := began; ; at += time.Millisecond {
		if link.Due(at, urgent) {
			link.Ping(at)
		}
		if link.Judge(at, urgent); link.Down() {
			return at - began
		}
	}
}

func TestPatienceFollowsTheLink(t *testing.T) {
	for trip, patience := range map[time.Duration]time.Duration{
		0:                      leastPatience,
		2 * time.Millisecond:   275 * time.Millisecond,
		30 * time.Millisecond:  905 * time.Millisecond,
		400 * time.Millisecond: 1275 * time.Millisecond,
		2 * time.Second:        mostPatience,
	} {
		link, at := trained(always(trip))
		assert.Equal(t, patience+time.Millisecond, silenceUntilDown(link, at, true), trip)
	}
}

func TestAnAnswerIsLateWellBeforeAFarPeerIsDown(t *testing.T) {
	link, at := trained(always(40 * time.Millisecond))
	link.Ping(at)
	link.Judge(at+leastPatience, true)
	assert.False(t, link.Late())
	link.Judge(at+2*leastPatience, false)
	assert.False(t, link.Late(), "nothing waits")
	link.Judge(at+2*leastPatience, true)
	assert.True(t, link.Late())
	assert.False(t, link.Down())
	link.Pong(at+2*leastPatience, at)
	assert.False(t, link.Late())
}

func TestNothingIsHurriedWhenIdle(t *testing.T) {
	link, at := trained(always(time.Millisecond))
	assert.False(t, link.Due(at, false))
	assert.True(t, link.Due(at, true))
	assert.Greater(t, silenceUntilDown(link, at, false), mostPatience)
}

func TestJitterIsNoFailure(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	trip := func() time.Duration {
		return time.Duration(random.Int64N(int64(150*time.Millisecond))) + 50*time.Millisecond
	}
	link, at := trained(trip)
	for range 100_000 {
		sent := at
		link.Ping(sent)
		at += trip()
		link.Judge(at, true)
		require.False(t, link.Down())
		link.Pong(at, sent)
	}
}

func TestARefusalCountsAtOnceAndUntilAPong(t *testing.T) {
	link, at := trained(always(time.Millisecond))
	link.Refuse(at)
	link.Judge(at, false)
	assert.True(t, link.Down())
	link.Pong(at, at+time.Hour)
	assert.True(t, link.Down(), "that pong answered an earlier process")
	link.Pong(at, at)
	assert.False(t, link.Down())
}

func TestPeersThatStartTogetherAreGivenTime(t *testing.T) {
	var link Link
	link.Refuse(0)
	assert.Equal(t, startGrace, silenceUntilDown(&link, 0, true))
}

func TestReopeningKeepsOnlyAFreshRefusal(t *testing.T) {
	for age, down := range map[time.Duration]bool{time.Millisecond: true, time.Second: false} {
		link, at := trained(always(time.Millisecond))
		link.Refuse(at)
		link.Judge(at, true)
		link.Reopen(at + age)
		link.Judge(at+age, true)
		assert.Equal(t, down, link.Down(), age)
	}
}

func TestTheClockSkipsWhatItDidNotSee(t *testing.T) {
	var clock Clock
	now := time.Unix(1e9, 0)
	for _, step := range []time.Duration{0, 25 * time.Millisecond, time.Hour, -2 * time.Hour, 25 * time.Millisecond} {
		now = now.Add(step)
		clock.Advance(now)
	}
	assert.Equal(t, 50*time.Millisecond+longestStep, clock.At())
}

func TestOneFreezeOnlyDoublesThePatience(t *testing.T) {
	link, froze := trained(always(0))
	thawed := froze + 5*time.Second
	for sent := froze; sent < thawed; sent += urgentPings {
		link.Pong(thawed, sent)
	}
	assert.Equal(t, 2*leastPatience, link.Patience())
}

func TestALinkThatTurnsSlowIsSoonLearned(t *testing.T) {
	link, at := trained(always(time.Millisecond))
	for range 4 {
		link.Pong(at+time.Second, at)
		at += time.Second
	}
	assert.GreaterOrEqual(t, link.Patience(), 2*time.Second)
}
