package sim

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups/client"
)

func TestAFollowerWhoIsRemovedGetsNoFurtherPost(t *testing.T) {
	s := newScene(t, 3)
	follower := s.addMember()
	var (
		shown int
		end   error
	)
	follower.do(func(ctx context.Context) {
		end = follower.client.Read(ctx, s.thread.alias, client.ReadOptions{Follow: true}, func(page client.Page) error {
			shown += len(page.Posts)
			return nil
		})
	})
	s.pass(time.Second)
	_, err := s.order(s.owner, client.Order{Kind: board.ActRemove, Member: follower.identity.Key.Author().String()})
	require.NoError(t, err)
	s.write(s.owner, "not for them")
	s.await("the follower to be sent away", func() bool { return !follower.busy })
	assert.ErrorIs(t, end, board.ErrRemoved)
	assert.ErrorIs(t, end, board.ErrDenied)
	assert.Equal(t, 1, shown)
}
