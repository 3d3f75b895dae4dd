package groups

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
)

func TestANewAuthorHasAThirdOfTheRateForADay(t *testing.T) {
	owner, manager, id := board.NewKey(), board.NewKey(), board.NewKey().Author()
	authority := board.Authority{Network: owner.Network(), Key: manager, Warrant: board.Appoint(owner, manager.Peer())}
	author, err := NewAuthors(owner.Network()).Admit(id, authority.Certify(board.Certificate{Author: id, JoinedMs: noon.UnixMilli()}).Seal)
	require.NoError(t, err)
	rules := board.Rules{Rate: 30}

	require.ErrorContains(t, author.Charge(noon, rules, 11), "limit of 10 a minute in your first day")
	require.NoError(t, author.Charge(noon, rules, 10))
	err = author.Charge(noon, rules, 1)
	require.ErrorIs(t, err, board.ErrTooFast)
	wait := board.ErrorFrom(board.Explain(board.AtLine(3, err)).Proto()).RetryAfter
	assert.Equal(t, 7*time.Second, wait)
	require.NoError(t, author.Charge(noon.Add(wait), rules, 1))

	tomorrow := noon.Add(newFor)
	require.NoError(t, author.Charge(tomorrow, rules, 30))
	require.EqualError(t, author.Charge(tomorrow, rules, 1), "you are posting too fast: the limit is 30 a minute")
}
