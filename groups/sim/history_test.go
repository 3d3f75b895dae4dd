package sim

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
)

func (s *scene) history() (history []board.Change) {
	require.NoError(s.t, s.act(s.owner, func(ctx context.Context) error {
		history = s.owner.client.Status(ctx).History
		return nil
	}))
	return history
}

// changesDuring returns what the history gains, oldest first and without the times.
func (s *scene) changesDuring(deed func()) []board.Change {
	began, before := s.owner.Now().Truncate(time.Millisecond), len(s.history())
	deed()
	s.heal()
	after := s.history()
	changes := after[:len(after)-before]
	for i := range changes {
		assert.WithinRange(s.t, changes[i].Time, began, s.owner.Now())
		if changes[i].Time = (time.Time{}); len(changes[i].Targets) == 0 {
			changes[i].Targets = nil
		}
	}
	slices.Reverse(changes)
	return changes
}

func TestTheHistoryTellsOfATakeoverAndOutlivesTheManager(t *testing.T) {
	s := newScene(t, 4)
	changes := s.changesDuring(func() {
		s.ring[0].crash()
		s.await("a takeover", func() bool { return s.roster().Main() != s.ring[0].peer() })
	})
	assert.Equal(t, []board.Change{
		{Kind: board.ChangeLeft, Group: 1, Peer: s.ring[0].peer()},
		{Kind: board.ChangeTakeover, Group: 1, Peer: s.ring[1].peer()},
		{Kind: board.ChangeJoined, Group: 1, Peer: s.roster().Full()[2]},
	}, changes)

	before := s.history()
	s.manager.crash()
	s.manager.start()
	s.pass(8 * time.Second)
	assert.Equal(t, before, s.history())
}

func TestTheHistoryTellsOfReshapingAndRecovery(t *testing.T) {
	s := newScene(t, 6)
	s.startThreads(3)
	assert.Equal(t, []board.Change{{Kind: board.ChangeSplit, Group: 1, Targets: []board.GroupID{2, 3}}},
		s.changesDuring(func() { require.NoError(t, s.split(1)) }))

	from := s.holders()[0]
	assert.Equal(t, []board.Change{{Kind: board.ChangeMove, Group: from, Targets: []board.GroupID{5 - from}}},
		s.changesDuring(func() { require.NoError(t, s.move(s.thread, 5-from)) }))

	assert.Equal(t, []board.Change{{Kind: board.ChangeMerge, Group: 3, Targets: []board.GroupID{2}}}, s.changesDuring(func() {
		require.NoError(t, s.absorb(3))
	}))

	assert.Contains(t, s.changesDuring(func() {
		for _, member := range s.members(2) {
			member.crash()
		}
		s.pass(10 * time.Second)
		require.NoError(t, s.recoverGroup(2))
	}), board.Change{Kind: board.ChangeRecovered, Group: 2})
}
