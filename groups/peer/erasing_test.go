package peer

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/groups"
	"kairan/storage"
	"kairan/storage/kv"
)

func TestAnErasureThatIsCutShortStaysDueThoughAnEarlierOneEnds(t *testing.T) {
	store, err := storage.Open(t.TempDir(), slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	defer store.Close()
	var deletion kv.Batch
	groups.CallForErasure(&deletion)

	endFirst, err := beginErasure(store)
	require.NoError(t, err)
	require.NoError(t, store.Write(deletion))
	_, err = beginErasure(store)
	require.NoError(t, err)
	require.NoError(t, store.Write(endFirst))
	assert.True(t, isErasureDue(store))

	require.NoError(t, eraseStore(store))
	assert.False(t, isErasureDue(store))
}
