package client

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups/wire"
)

// A void is a network where nobody answers, and a cache with nothing in it.
type void struct {
	Network
	Cache
	now   time.Time
	calls int
}

func (v *void) Call(context.Context, Call) (*wire.Response, error) {
	v.calls++
	return nil, board.Errorf(board.ErrUnreachable, "nobody is there")
}

func (v *void) Sleep(_ context.Context, pause time.Duration) error {
	v.now = v.now.Add(pause)
	return nil
}

func (v *void) Now() time.Time     { return v.now }
func (v *void) Load(string) []byte { return nil }

func TestAKnownTitleDoesNotWaitForTheManager(t *testing.T) {
	away := new(void)
	c := New(Config{Seeds: []board.PeerID{{1}}, Network: away, Cache: away})
	tea := board.Alias{Board: board.General, Key: 1767225600}
	c.memory.learnThread(newView(board.Placement{Thread: board.Thread{Title: "Tea"}, Alias: tea}))

	found, err := c.Resolve(t.Context(), "tea")
	require.NoError(t, err)
	assert.Equal(t, tea, found)
	assert.Equal(t, 1, away.calls)

	_, err = c.Resolve(t.Context(), "coffee")
	require.ErrorIs(t, err, board.ErrUnreachable)
	assert.Greater(t, away.calls, 2, "an unknown title is worth retrying")
}

func (*void) Servers(context.Context) []board.PeerID { return nil }
