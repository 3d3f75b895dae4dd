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
	"kairan/groups/client"
)

// vanish kills the whole group just after a post that the archive has missed,
// and returns how many posts the archive has.
func (s *scene) vanish() (archived board.Number) {
	s.keepPosting(100 * time.Millisecond)
	s.posting = false
	s.pass(archiveLag)
	archived = s.thread.count
	for _, n := range s.ring {
		s.cut(n, s.manager, time.Second)
	}
	require.NoError(s.t, s.act(s.writer, func(ctx context.Context) error { return s.post(ctx, s.writer, 0) }))
	for _, n := range s.ring {
		n.crash()
	}
	s.pass(10 * time.Second)
	return archived
}

func TestASilentGroupIsReadFromTheArchiveAndWaitedFor(t *testing.T) {
	s := newScene(t, 5)
	archived, epoch := s.vanish(), s.roster().Epoch

	page, err := s.readAs(s.addPerson(false), plainly)
	require.NoError(t, err)
	assert.Equal(t, archived, page.Count)
	assert.True(t, page.Stale)
	_, err = s.readAs(s.writer, plainly)
	require.ErrorIs(t, err, board.ErrUnreachable)
	assert.ErrorContains(t, err, fmt.Sprintf("the archive has %d of the %d posts that you have seen", archived, archived+1))
	page, err = s.readAs(s.writer, client.ReadOptions{Range: board.Range{To: archived}})
	require.NoError(t, err)
	assert.Len(t, page.Posts, int(archived))
	require.ErrorIs(t, s.act(s.writer, func(ctx context.Context) error { return s.post(ctx, s.writer, time.Second) }), board.ErrUnconfirmed)
	assert.Equal(t, epoch, s.roster().Epoch)

	s.ring[2].start()
	s.conclude()
	assert.Equal(t, s.ring[2].peer(), s.roster().Main())
}

func TestAMemberThatReturnsDuringAReadIsNotExcusedAsTheArchiveIs(t *testing.T) {
	for delay := time.Duration(0); delay < 8*time.Second; delay += 500 * time.Millisecond {
		s := newScene(t, 3)
		archived, member := s.vanish(), s.ring[2]
		s.cutOff(member, []*node{s.manager}, time.Hour) // so it never learns the fate of the last post
		s.after(delay, member.start)
		if page, err := s.readAs(s.writer, client.ReadOptions{Range: board.Range{To: 1}}); err == nil && !page.Archived {
			assert.Equal(t, archived+1, page.Count, "it returned after %v", delay)
		}
	}
}

func TestRecoveryClosesThreadsAndTakesBackWhatReturns(t *testing.T) {
	s := newScene(t, 5)
	require.ErrorIs(t, s.recoverGroup(1), board.ErrInvalid)
	archived := s.vanish()
	require.ErrorIs(t, s.act(s.writer, func(ctx context.Context) error { return s.writer.recover(ctx, 1) }), board.ErrDenied)

	var continuations []client.Continuation
	for range 2 {
		require.NoError(t, s.act(s.owner, func(ctx context.Context) error {
			return s.owner.client.Recover(ctx, 1, func(c client.Continuation) error {
				continuations = append(continuations, c)
				return nil
			})
		}))
	}
	require.Len(t, continuations, 2)
	assert.Equal(t, continuations[0], continuations[1])
	assert.False(t, s.manager.managing().Recovering())

	err := s.act(s.writer, func(ctx context.Context) error { return s.post(ctx, s.writer, 0) })
	require.ErrorIs(t, err, board.ErrClosed)
	assert.Contains(t, board.Explain(err).Hint, continuations[0].Next.String())
	_, err = s.readAs(s.writer, plainly)
	require.ErrorIs(t, err, board.ErrClosed, "the writer has seen more than the archive has")
	page, err := s.readAs(s.writer, client.ReadOptions{Range: board.Range{To: archived}})
	require.NoError(t, err)
	assert.Len(t, page.Posts, int(archived))

	// This sub never heard that the last post was confirmed.
	s.ring[2].start()
	s.pass(archiveLag)
	page, err = s.readAs(s.writer, plainly)
	require.NoError(t, err)
	assert.Equal(t, archived+1, page.Count)

	// The archive never shrinks, and the old member's copy can rebuild it.
	s.ring[2].crash()
	s.manager.crash()
	s.manager.start()
	_, err = s.readAs(s.writer, plainly)
	require.NoError(t, err)
	s.manager.wipe()
	s.manager.start()
	s.ring[2].start()
	s.pass(archiveLag)
	_, err = s.readAs(s.writer, plainly)
	require.NoError(t, err)
}

func TestTheManagerClosesAGroupAfterRecoverAfter(t *testing.T) {
	s := newScene(t, 4, "recover-after", "1m")
	s.vanish()
	s.pass(45 * time.Second)
	require.False(t, s.roster().Closed)
	s.pass(20 * time.Second)
	require.True(t, s.roster().Closed)
	require.True(t, s.manager.managing().Recovering())

	s.finishRecoveries()
	assert.False(t, s.manager.managing().Recovering())
	assert.Len(t, s.auditor.placed, 2)
}

func TestWhatTheArchiveHasShownSurvivesItsRestart(t *testing.T) {
	s := newScene(t, 3)
	s.keepPosting(briefPause)
	s.at(func(_ *node, letter groups.Letter) bool {
		return letter.To == s.manager.peer() && letter.Message.GetRing().GetFetched() != nil
	})
	s.writer.stop()
	for _, n := range s.ring {
		n.crash()
	}
	s.pass(50 * time.Millisecond)
	before, err := s.readAs(s.addPerson(false), plainly)
	require.NoError(t, err)
	s.manager.crash()
	s.manager.start()
	after, err := s.readAs(s.addPerson(false), plainly)
	require.NoError(t, err)
	assert.Greater(t, int(before.Count), 1)
	assert.Equal(t, before.Count, after.Count)
}

func TestAJoinerThatHoldsEverythingIsTheLastCopyIfNeedBe(t *testing.T) {
	for name, returnsLate := range map[string]bool{"it takes over": false, "it extends the closed thread": true} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, 4)
			joiner := joining(s)["joiner"]
			s.pass(time.Millisecond)
			s.manager.crash()
			s.pass(time.Second)
			require.NoError(t, s.act(s.owner, func(ctx context.Context) error { return s.post(ctx, s.owner, 0) }))
			joiner.crash()
			s.ring[0].wipe()
			s.ring[1].wipe()
			if s.manager.start(); returnsLate {
				s.pass(10 * time.Second)
				require.NoError(t, s.recoverGroup(1))
			}
			joiner.start()
			s.pass(10 * time.Second)
			page, err := s.readAs(s.owner, plainly)
			require.NoError(t, err)
			assert.EqualValues(t, 2, page.Count)
			assert.Equal(t, returnsLate, page.Archived)
		})
	}
}

func TestAContinuationIsNotLeftInAGroupThatHasJustDied(t *testing.T) {
	s := newScene(t, 6, "group-threads", "1")
	s.start(s.owner, "coffee")
	s.blackout(s.ring, time.Hour, time.Hour)
	s.pass(10 * time.Second)
	s.weather.tidyDeaths = 0
	s.blackout(s.members(2), time.Hour, time.Hour)
	require.NoError(t, s.recoverGroup(1))
	assert.False(t, s.manager.managing().Recovering())
	page, err := s.readAs(s.owner, plainly)
	require.NoError(t, err)
	assert.EqualValues(t, 3, s.auditor.placed[page.Next].Group)
}
