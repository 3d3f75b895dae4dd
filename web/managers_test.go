package web_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/groups/backup"
	"kairan/web/api"
)

func TestTheStoresComeInOrderAndOnlyWithTheToken(t *testing.T) {
	s := newSite(t)
	var archived []bool
	require.NoError(t, s.client.Stores(t.Context(), func(e api.StoreEntry) error {
		if len(archived) == 0 || archived[len(archived)-1] != e.Archive {
			archived = append(archived, e.Archive)
		}
		return nil
	}))
	assert.Equal(t, []bool{false, true}, archived)
	assert.Equal(t, http.StatusUnauthorized, s.call(http.MethodGet, "/stores", "", "Authorization: Bearer wrong").status)
}

func TestPostingGoesOnWhileTheStoresAreRead(t *testing.T) {
	s := newSite(t)
	posted := false
	require.NoError(t, s.peer.Stores(t.Context(), func(e backup.Entry) (err error) {
		assert.NotContains(t, string(e.Value), "after the snapshot")
		if e.Store == backup.Archive && !posted {
			posted = true
			_, err = s.client.Post(t.Context(), s.thread, api.Draft{Text: "after the snapshot"}, api.Delivery{})
		}
		return err
	}))
	assert.True(t, posted)
}
