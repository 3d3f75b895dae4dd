package sim

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups"
)

func internetWeather(trip time.Duration) weather {
	return weather{delay: trip / 2, jitter: trip / 10, sync: 2 * time.Millisecond, slowSync: 10 * time.Millisecond}
}

func (s *scene) timePost(p *person) time.Duration {
	began := s.elapsed
	require.NoError(s.t, s.act(p, func(ctx context.Context) error { return s.post(ctx, p, 0) }))
	return s.elapsed - began
}

func TestAPostOutlastsASilentDeathByUnderTwoSeconds(t *testing.T) {
	for place := range 3 {
		t.Run(fmt.Sprint("priority ", place+1), func(t *testing.T) {
			s := newSceneIn(t, internetWeather(40*time.Millisecond), 4)
			s.pass(time.Minute)
			s.ring[place].crash()
			assert.Less(t, s.timePost(s.owner), 2*time.Second)
			s.conclude()
		})
	}
}

func TestARouteWhoseMembersAreAllGoneIsMendedAtOnce(t *testing.T) {
	s := newSceneIn(t, internetWeather(40*time.Millisecond), 6)
	for _, n := range s.ring {
		n.crash()
		s.heal()
	}
	assert.Less(t, s.timePost(s.owner), time.Second)
}

func TestAfterAListingTheManagerIsNotAskedTheWay(t *testing.T) {
	s := newScene(t, 3)
	reader := s.addPerson(false)
	list := func() int {
		before := s.manager.served
		require.NoError(t, s.act(reader, func(ctx context.Context) error {
			_, err := reader.client.List(ctx, board.General)
			return err
		}))
		return s.manager.served - before
	}
	first := list()
	assert.Less(t, list(), first/2, "the rosters are sent once")
	before := s.manager.served
	_, err := s.readAs(reader, plainly)
	require.NoError(t, err)
	assert.Equal(t, before, s.manager.served)
}

func TestManyIdlePeersShareAFewReportsAndAreStillCounted(t *testing.T) {
	const volunteers, span = 1000, 10 * time.Second
	s := newScene(t, 3)
	for range volunteers {
		n := s.addNode(s.newKey())
		s.after(s.between(0, groups.ReportInterval), n.start)
	}
	s.pass(span)
	reports := s.count(func(_ *node, letter groups.Letter) bool { return letter.Message.GetReport() != nil }, func() { s.pass(span) })
	assert.InEpsilon(t, 200*span.Seconds(), reports, 0.1)
	assert.Equal(t, volunteers, s.leader().Stats().Idle)
	assert.False(t, s.noted("no manager has been heard"))
	s.ring[0].crash()
	s.conclude()
}
