package sim

import (
	"context"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/wire"
)

const briefPause = 20 * time.Millisecond

func TestPriorityTwoTakesOver(t *testing.T) {
	faults := map[string]struct {
		strike func(*node)
		within time.Duration // of simulated time
	}{
		"killed":  {(*node).crash, 100 * time.Millisecond},
		"stopped": {(*node).pause, 600 * time.Millisecond},
	}
	for _, election := range []string{"bully", "ring"} {
		for name, fault := range faults {
			t.Run(election+"/"+name, func(t *testing.T) {
				s := newScene(t, 4, "election", election)
				s.keepPosting(briefPause)
				fault.strike(s.ring[0])
				s.await("a refill", func() bool { return len(s.roster().Full()) == 3 && s.roster().Main() != s.ring[0].peer() })
				s.ring[0].crash()
				s.conclude()
				assert.Equal(t, peersOf(s.ring[1:]...), s.roster().Full()[:2])
				assert.True(t, s.noted(s.ring[1].peer().Short()+" was elected"))
				assert.Less(t, s.longestStall, fault.within)
			})
		}
	}
}

func TestAnIdleGroupNoticesADeathToo(t *testing.T) {
	s := newScene(t, 4)
	s.weather.tidyDeaths = 0
	s.ring[1].crash()
	s.conclude()
	assert.Equal(t, peersOf(s.ring[0], s.ring[2]), s.roster().Full()[:2])
}

func TestNobodyIsEvictedOnSlowLinks(t *testing.T) {
	for name, pause := range map[string]time.Duration{"busy": 0, "now and then": 7 * time.Second} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSceneIn(t, weather{delay: 200 * time.Millisecond, jitter: 50 * time.Millisecond, sync: 5 * time.Millisecond, slowSync: 100 * time.Millisecond}, 4)
			before := s.roster().Epoch
			s.keepPosting(pause)
			s.pass(5 * time.Minute)
			assert.Equal(t, before, s.roster().Epoch)
			assert.Greater(t, int(s.thread.count), 30)
		})
	}
}

func TestMembersWatchQuietlyWhenIdle(t *testing.T) {
	s := newScene(t, 3)
	pings := func(from *node, letter groups.Letter) bool {
		return from == s.ring[0] && letter.Message.GetRing().GetPing() != nil
	}
	idle := s.count(pings, func() { s.pass(10 * time.Second) })
	s.keepPosting(100 * time.Millisecond)
	busy := s.count(pings, func() { s.pass(10 * time.Second) })
	assert.LessOrEqual(t, idle, 12)
	assert.Greater(t, busy, 20*idle)
}

func TestAManagerThatIsCutOffChangesNothing(t *testing.T) {
	s := newScene(t, 5, "recover-after", "10s")
	s.keepPosting(100 * time.Millisecond)
	before := s.roster().Epoch
	for _, n := range s.nodes {
		s.cut(n, s.manager, time.Minute)
		s.cut(s.manager, n, time.Minute)
	}
	s.pass(time.Minute + 5*time.Second)
	s.conclude()
	assert.Equal(t, before, s.roster().Epoch)
	assert.Less(t, s.longestStall, 100*time.Millisecond)
}

func TestPostingLeavesTheManagerAlone(t *testing.T) {
	s := newScene(t, 3)
	toManager := func(_ *node, letter groups.Letter) bool { return letter.To == s.manager.peer() }
	s.keepPosting(0)
	messages := s.count(toManager, func() { s.pass(5 * time.Second) })
	assert.Less(t, messages, int(s.thread.count)/5)

	s.manager.crash()
	before := s.thread.count
	s.pass(time.Second)
	assert.Greater(t, s.thread.count, before+10)
}

func TestTheManagerRelaysOverABrokenLinkAndThenReplacesOneEnd(t *testing.T) {
	s := newScene(t, 4)
	s.keepPosting(100 * time.Millisecond)
	before := s.roster().Epoch
	s.cut(s.ring[1], s.ring[2], time.Hour)
	s.pass(10 * time.Second)
	assert.Equal(t, before, s.roster().Epoch)
	assert.True(t, s.noted("relaying"))

	s.await("a replacement", func() bool { return s.roster().Place(s.ring[2].peer()) < 0 })
	s.conclude()
	assert.Equal(t, peersOf(s.ring[:2]...), s.roster().Full()[:2])
	assert.Less(t, s.longestStall, 3*time.Second)
}

func TestASleepingMainCannotServeAFreshRead(t *testing.T) {
	s := newScene(t, 4)
	reader := s.addPerson(false)
	require.NoError(t, s.act(reader, func(ctx context.Context) error { return reader.readAll(ctx, s.thread, s.ring[0]) }))
	s.keepPosting(briefPause)
	for _, n := range s.nodes {
		s.cut(n, s.ring[0], time.Hour)
	}
	s.pass(3 * time.Second)
	require.NotEqual(t, s.ring[0].peer(), s.roster().Main())
	// The auditor fails the run if the reader, whose route is old, is shown too little.
	require.NoError(t, s.act(reader, func(ctx context.Context) error { return reader.read(ctx, s.thread, freshly) }))
}

func TestAFollowerMovesOnFromAFrozenMember(t *testing.T) {
	for place := range 3 {
		s := newScene(t, 4)
		follower := s.addPerson(false)
		follower.do(follower.follow)
		s.keepPosting(100 * time.Millisecond)
		s.ring[place].pause()
		s.pass(8 * time.Second)
		assert.InDelta(t, int(s.thread.count), int(s.thread.seen[follower]), 1)
	}
}

func TestTwoFailuresAtOnceStallNoLongerThanOne(t *testing.T) {
	for name, faults := range map[string][2]func(*node){
		"main stopped, next killed": {(*node).pause, (*node).crash},
		"main killed, next stopped": {(*node).crash, (*node).pause},
		"both stopped":              {(*node).pause, (*node).pause},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, 5)
			s.keepPosting(briefPause)
			faults[0](s.ring[0])
			faults[1](s.ring[1])
			s.pass(5 * time.Second)
			assert.Equal(t, s.ring[2].peer(), s.roster().Main())
			assert.Positive(t, s.longestStall)
			assert.Less(t, s.longestStall, 600*time.Millisecond)
		})
	}
}

func TestAMainLearnsItsRosterFromItsSubs(t *testing.T) {
	s := newScene(t, 3)
	s.cut(s.manager, s.ring[0], time.Hour)
	before := s.roster().Epoch
	s.owner.do(func(ctx context.Context) { _, _ = s.owner.client.Set(ctx, "max-posts", "900") }) // the manager dies before it answers
	s.await("a new epoch", func() bool { return s.roster().Epoch > before })
	s.pass(10 * time.Millisecond)
	s.manager.crash()
	s.await("the owner to give up", func() bool { return !s.owner.busy })
	s.write(s.owner, "still here")
}

func TestAStalledPostSaysWhy(t *testing.T) {
	s := newScene(t, 3)
	s.manager.crash()
	s.ring[2].crash()
	s.pass(5 * time.Second)
	err := s.act(s.owner, func(ctx context.Context) error { return s.post(ctx, s.owner, 5*time.Second) })
	assert.ErrorContains(t, err, s.ring[2].peer().Short()+" does not answer, and only the manager can")
}

func TestAFollowerCutOffAmidLongNewsLeavesNoGap(t *testing.T) {
	s := newScene(t, 3)
	follower := s.addPerson(false)
	follower.do(follower.follow)
	s.pass(time.Second)
	// Only the writer's requests get answers, until there is more news than one page holds.
	cutOff := board.Errorf(board.ErrUnreachable, "cut off").Proto()
	pages := 0
	for _, n := range s.nodes {
		n.lie = func(response *wire.Response) {
			if response.GetPage() != nil {
				if pages--; pages < 0 {
					response.Problem, response.Kind = cutOff, nil
				}
			}
		}
	}
	s.write(s.owner, slices.Repeat([]string{longText}, 50)...)
	pages = 1
	s.pass(30 * time.Second)
	require.Greater(t, int(s.thread.seen[follower]), 1)
	require.Less(t, int(s.thread.seen[follower]), 51)
	pages = math.MaxInt
	s.await("the rest", func() bool { return s.thread.seen[follower] == 51 })
}
