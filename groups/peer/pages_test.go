package peer

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/groups/replica"
)

func TestAPageIsReadOnceForAllWhoWantItUnlessThatFails(t *testing.T) {
	cache := newPageCache()
	_, err := cache.Load(replica.Span{}, func() (replica.Contents, error) { return replica.Contents{}, assert.AnError })
	require.ErrorIs(t, err, assert.AnError)
	require.Zero(t, cache.bytes)

	const followers = 50
	var (
		reads           atomic.Int32
		begun, finished sync.WaitGroup
	)
	begun.Add(followers)
	for range followers {
		finished.Go(func() {
			begun.Done()
			_, err := cache.Load(replica.Span{}, func() (replica.Contents, error) {
				reads.Add(1)
				begun.Wait()
				return replica.Contents{}, nil
			})
			assert.NoError(t, err)
		})
	}
	finished.Wait()
	assert.EqualValues(t, 1, reads.Load())
	assert.Equal(t, replica.Contents{}.Size(), cache.bytes)
}
