package sim

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAClosedGroupIsGivenUpOnlyOnceTheArchiveHasItAll(t *testing.T) {
	s := newScene(t, 5)
	archived, returner := s.vanish(), s.ring[2]
	require.NoError(t, s.recoverGroup(1))

	returner.start()
	returner.member.Decline()
	require.NotEmpty(t, returner.member.Stats().Parts)
	s.await("the copy to be deleted", func() bool { return len(returner.member.Stats().Parts) == 0 })
	page, err := s.readAs(s.writer, plainly)
	require.NoError(t, err)
	assert.Equal(t, archived+1, page.Count)
}
