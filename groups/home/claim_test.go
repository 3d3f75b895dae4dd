package home

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
)

const someURL = "http://127.0.0.1:1"

func claim(t *testing.T, h Home) *Claim {
	t.Helper()
	claim, err := h.Claim()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, claim.Release()) })
	return claim
}

func assertRunning(t *testing.T, h Home, want string) {
	t.Helper()
	url, running, err := h.RunningAPI()
	assert.NoError(t, err)
	assert.True(t, running)
	assert.Equal(t, want, url)
}

func assertNotRunning(t *testing.T, h Home) {
	t.Helper()
	url, running, err := h.RunningAPI()
	assert.NoError(t, err)
	assert.False(t, running)
	assert.Empty(t, url)
}

func TestOnePeerAtATime(t *testing.T) {
	h := newHome(t)
	first := claim(t, h)
	require.NoError(t, first.Publish(someURL))
	_, err := h.Claim()
	assertAbout(t, err, board.ErrExists, h.Dir())
	assertRunning(t, h, someURL)

	require.NoError(t, first.Release())
	assertNotRunning(t, h)

	require.NoError(t, claim(t, h).Publish(someURL+"2"))
	require.NoError(t, first.Release())
	assertRunning(t, h, someURL+"2")
}

func TestKilledPeersURLIsNeverUsed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHome(t)
		killed := claim(t, h)
		require.NoError(t, killed.Publish(someURL))
		require.NoError(t, killed.lock.Close())
		assertNotRunning(t, h)

		starting := claim(t, h)
		var command sync.WaitGroup
		command.Go(func() { assertRunning(t, h, someURL+"2") })
		synctest.Wait()
		require.NoError(t, starting.Publish(someURL+"2"))
		command.Wait()
	})
}

func TestWaitsAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHome(t)
		claim(t, h)
		_, running, err := h.RunningAPI()
		assert.True(t, running)
		assertAbout(t, err, board.ErrBusy, h.Dir())

		err = withLock(h.path(probeLock), func() error { _, err := h.Claim(); return err })
		assertAbout(t, err, board.ErrBusy, h.path(probeLock))
	})
}

func TestProbesNeverSpoilAClaim(t *testing.T) {
	h := newHome(t)
	var done atomic.Bool
	race(2, func(racer int) {
		if racer == 0 {
			for !done.Load() {
				_, _, err := h.probe()
				assert.NoError(t, err)
			}
			return
		}
		defer done.Store(true)
		for range 50 {
			if claim, err := h.Claim(); assert.NoError(t, err) {
				assert.NoError(t, claim.Release())
			}
		}
	})
}
