package replica

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups/wire"
	"kairan/storage/kv"
)

func TestASearchThatRunsOutOfTimeSaysSoWithWhatItHas(t *testing.T) {
	const posts = 3
	var (
		disk   kv.Memory
		saved  kv.Batch
		thread board.ThreadID
	)
	group := newLedger(&disk, board.NetworkID{}, 1)
	for number := range board.Number(posts) {
		post, err := board.NewPost(group.network, thread, board.NewKey(), board.Content{Text: "tea"}, board.Nonce{})
		require.NoError(t, err)
		saved.Put(group.shelf.post(thread, number+1), post.Encode())
	}
	disk.Write(saved)
	search := func(ctx context.Context) *wire.Finds {
		finds := &wire.Finds{Threads: []*wire.Find{{Thread: thread[:], Count: posts}}}
		require.NoError(t, group.search(ctx, &wire.Search{Words: "tea", Limit: 10}, finds))
		return finds
	}

	ctx, end := context.WithCancel(t.Context())
	whole := search(ctx)
	assert.False(t, whole.GetCut())
	assert.Len(t, whole.GetThreads()[0].GetPosts(), posts)

	end()
	cut := search(ctx)
	assert.True(t, cut.GetCut())
	assert.Len(t, cut.GetThreads()[0].GetPosts(), 1)
}
