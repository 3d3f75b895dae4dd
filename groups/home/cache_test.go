package home

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func appending(text string) func([]byte) []byte {
	return func(old []byte) []byte { return append(old, text...) }
}

func TestCacheTakesAnyName(t *testing.T) {
	cache := newHome(t).Cache()
	names := []string{"threads/general/1767225600", "threads/general", "Threads/General", "../peer.key", "lock", "con", ""}
	for _, name := range names {
		require.NoError(t, cache.Update(name, appending("of "+name)))
	}
	for _, name := range names {
		assert.Equal(t, "of "+name, string(cache.Load(name)))
	}
}

func TestDamagedEntryIsAbsent(t *testing.T) {
	cache := newHome(t).Cache()
	require.NoError(t, cache.Update("overview", appending("whole")))
	stored, err := os.ReadFile(cache.path("overview"))
	require.NoError(t, err)
	for _, damaged := range [][]byte{nil, stored[:len(stored)-1], make([]byte, len(stored))} {
		require.NoError(t, os.WriteFile(cache.path("overview"), damaged, 0o600))
		assert.Nil(t, cache.Load("overview"))
		require.NoError(t, cache.Update("overview", appending("anew")))
		assert.Equal(t, "anew", string(cache.Load("overview")))
	}
}

func TestRacingUpdatesAllCount(t *testing.T) {
	const racers, each = 4, 25
	h := newHome(t)
	race(racers, func(int) {
		for done := 1; done <= each; done++ {
			assert.NoError(t, h.Cache().Update("groups/1", appending("x")))
			assert.GreaterOrEqual(t, len(h.Cache().Load("groups/1")), done)
		}
	})
	assert.Equal(t, strings.Repeat("x", racers*each), string(h.Cache().Load("groups/1")))
}
