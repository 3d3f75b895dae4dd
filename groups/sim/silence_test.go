package sim

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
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

func (s *scene) readAs(p *person, options client.ReadOptions) (last client.Page, err error) {
	err = s.act(p, func(ctx context.Context) error {
		return p.client.Read(ctx, s.thread.alias, options, func(page client.Page) error {
			last = page
			return nil
		})
	})
	return last, err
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

func TestRecoveryClosesThreadsAndTakesBackWhatReturns(t *testing.T) {
	s := newScene(t, 5)
	require.ErrorIs(t, s.act(s.owner, func(ctx context.Context) error { return s.owner.recover(ctx, 1) }), board.ErrInvalid)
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
	assert.False(t, s.manager.managing.Recovering())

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
	s.await("the old member's release", func() bool { return s.noted("deleted this peer's copy of group 1") })
}

func TestTheManagerClosesAGroupAfterRecoverAfter(t *testing.T) {
	s := newScene(t, 4, "recover-after", "1m")
	s.vanish()
	s.pass(45 * time.Second)
	require.False(t, s.roster().Closed)
	s.pass(20 * time.Second)
	require.True(t, s.roster().Closed)
	require.True(t, s.manager.managing.Recovering())

	require.NoError(t, s.act(s.owner, func(ctx context.Context) error {
		return s.owner.client.FinishRecoveries(ctx, func(client.Continuation) error { return nil })
	}))
	assert.False(t, s.manager.managing.Recovering())
	assert.Len(t, s.auditor.placed, 2)
}
