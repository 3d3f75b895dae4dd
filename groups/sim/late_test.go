package sim

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/client"
	"kairan/groups/wire"
	"kairan/storage/kv"
)

// These are restores after which some of the truth turns up late, or never.

func TestPeersMayFindARestoredManagerLate(t *testing.T) {
	for _, volunteers := range []int{0, 3} {
		s := newScene(t, volunteers)
		saved := s.manager.backUp()
		for range 3 - volunteers {
			s.addNode(s.newKey()).start()
		}
		s.heal()
		s.set("max-posts", "77")
		s.addBoard("later")
		s.write(s.owner, "precious")
		s.pass(5 * time.Second)
		s.cutOff(s.manager, s.nodes, 10*time.Second)
		s.restore(saved)
		s.pass(20 * time.Second)
		s.conclude()
		p := s.addPerson(false)
		require.NoError(t, s.act(p, func(ctx context.Context) error {
			settings, _ := p.client.Settings(ctx)
			assert.Equal(t, s.settings, settings)
			_, err := p.client.NewThread(ctx, "later", "x", client.Draft{Content: board.Content{Text: "x"}})
			return err
		}))
	}
}

func TestASecondRestoreKeepsAGroupThatTheFirstNeverHeardOf(t *testing.T) {
	s := newScene(t, 6, "group-threads", "1")
	older := s.manager.backUp()
	s.startThreads(1)
	s.pass(5 * time.Second)
	newer := s.manager.backUp()
	s.blackout(s.members(2), 30*time.Second, 30*time.Second)
	s.cutOff(s.manager, s.nodes, 10*time.Second)
	s.restore(older)
	s.pass(29 * time.Second)
	s.restore(newer)
	s.pass(20 * time.Second)
	s.conclude()
}

func TestAPeerThatSawOnlyAFailedRestoreComesRound(t *testing.T) {
	s := newScene(t, 4)
	saved, first, idle := s.manager.backUp(), s.mandate, s.idle()
	s.blackout(s.ring, 10*time.Second, 10*time.Second)
	s.restore(saved)
	s.pass(9 * time.Second)
	idle.crash()
	s.mandate = first
	s.restore(saved)
	s.pass(10 * time.Second)
	idle.start()
	s.ring[2].crash()
	s.await("it to serve", func() bool { return slices.Contains(s.members(1), idle) })
	s.conclude()
}

func TestTheBackupHasWhatNoGroupHasAnyMore(t *testing.T) {
	s := newScene(t, 7)
	s.startThreads(1)
	s.write(s.owner, "precious")
	s.pass(5 * time.Second)
	saved := s.manager.backUp()
	require.NoError(t, s.split(1))
	s.pass(time.Second)
	lost := s.auditor.roster(s.thread).Group
	s.manager.crash()
	for _, n := range s.members(lost) {
		n.wipe()
	}
	s.restore(saved)
	s.pass(10 * time.Second)
	require.NoError(t, s.recoverGroup(lost))
	s.pass(10 * time.Second)
	assert.Equal(t, []string{"precious"}, s.replies(s.thread))
}

// halfCommit loses the manager when one group has heard its decision and another has not.
func (s *scene) halfCommit(deaf board.GroupID, run func(context.Context, *person)) {
	p, votes := s.addPerson(true), 0
	p.do(func(ctx context.Context) { run(ctx, p) })
	s.at(func(from *node, letter groups.Letter) bool {
		if sends("yes")(from, letter) {
			votes++
		}
		return votes == 2
	})
	s.cut(s.manager, s.members(deaf)[0], time.Second)
	s.pass(100 * time.Millisecond)
	s.manager.crash()
	p.stop()
}

func TestARecoveredGroupStillSaysWhatItCommitted(t *testing.T) {
	for deaf, recovered := range map[board.GroupID]board.GroupID{1: 2, 2: 1} {
		s := newTwoGroups(t)
		saved := s.manager.backUp()
		s.halfCommit(deaf, func(ctx context.Context, p *person) { _ = p.client.Move(ctx, s.thread.alias, 2, quietly) }) // it is cut short
		s.members(recovered)[2].crash()
		s.restore(saved)
		s.pass(10 * time.Second)
		require.NoError(t, s.recoverGroup(recovered))
		s.pass(10 * time.Second)
		assert.EqualValues(t, 2, s.auditor.roster(s.thread).Group)
		assert.EqualValues(t, 1, s.page(s.thread.alias).Count)
		read := &wire.Request{Group: 1, Kind: &wire.Request_Read{Read: &wire.Read{Thread: s.thread.id[:]}}}
		assert.ErrorIs(t, s.ask(s.manager, s.owner.caller(), read), board.ErrMisrouted, "the source has it too")
	}
}

func TestNothingIsStartedOrRetiredWhileAGroupIsUnheard(t *testing.T) {
	s := newTwoGroups(t)
	saved := s.manager.backUp()
	s.startThreads(200) // their keys are ahead of the clock
	s.blackout(s.members(2), 2*time.Minute, 2*time.Minute)
	s.restore(saved)
	s.pass(30 * time.Second)
	assert.ErrorContains(t, s.newThread("too soon", time.Second), "still hearing from the groups")
	assert.ErrorContains(t, s.split(1), "still hearing from the groups")
	s.pass(time.Minute)
	require.NoError(t, s.newThread("now", 0))
	s.conclude()
	assert.False(t, s.noted("started anew"))
}

func TestAGroupDoesNotRetireWithAThreadThatTheDirectoryLacks(t *testing.T) {
	s := newTwoGroups(t)
	s.manager.crash()
	s.manager.managerDisk.Write(kv.Batch{{Kind: kv.Delete, Key: append([]byte("mt"), s.thread.id[:]...)}, {Kind: kv.DeletePrefix, Key: []byte("mo")}})
	s.manager.start()
	s.pass(time.Second)
	require.ErrorContains(t, s.absorb(1), "has stopped")
	assert.False(t, s.roster().Retired)
}

func TestAGroupThatIsGivenUpUnheardInASplitDoesNotRetire(t *testing.T) {
	s := newScene(t, 10, "group-threads", "1")
	saved, thread := s.manager.backUp(), s.start(s.owner, "coffee")
	s.set("group-threads", "100")
	s.start(s.owner, "juice")
	s.start(s.owner, "water")
	asker := s.addPerson(true)
	asker.do(func(ctx context.Context) { _ = asker.client.Split(ctx, 2, quietly) })
	s.await("the split to begin", func() bool { return s.noted("splitting group 2") })
	s.blackout(s.members(2), 40*time.Second, 40*time.Second)
	s.pass(2 * time.Second)
	asker.stop()
	s.restore(saved)
	s.pass(15 * time.Second)
	require.NoError(t, s.recoverGroup(2))
	s.pass(time.Minute)
	assert.Equal(t, []string{"coffee"}, textsOf(s.page(thread.alias)))
}

// startOnBothSides has old managers start a thread in the second in which a restored
// one, out of their hearing, starts continuations. Then the two sides meet.
func startOnBothSides(t *testing.T, restores int, later time.Duration) (s *scene, theirs board.Alias) {
	s = newScene(t, 3).addManagers()
	saved, old := s.manager.backUp(), s.addPerson(false)
	s.manager.crash()
	require.NoError(t, s.newThreadAs(old, "by the others", 0))
	s.cutOff(s.manager, s.nodes, 20*time.Second)
	for range restores {
		s.restore(saved)
	}
	s.pass(10 * time.Second)
	s.pass(later + time.Second - s.elapsed%time.Second)

	require.NoError(t, s.act(old, func(ctx context.Context) error {
		receipt, err := old.client.NewThread(ctx, board.General, "theirs", client.Draft{Content: board.Content{Text: "precious"}})
		theirs = receipt.Thread
		return err
	}))
	s.write(old, "to an old thread")
	owner := s.addPerson(true)
	require.NoError(t, s.act(owner, func(ctx context.Context) error { return owner.recover(ctx, 1) }))
	s.pass(30 * time.Second)

	assert.Equal(t, []string{"to an old thread"}, s.replies(s.thread))
	assert.Equal(t, []string{"by the others"}, textsOf(s.page(s.auditor.threads[1].alias)))
	return s, theirs
}

func TestOldManagersAndARestoredOneNeverGiveTheSameKey(t *testing.T) {
	for _, later := range []time.Duration{0, time.Second} {
		s, theirs := startOnBothSides(t, 1, later)
		assert.Equal(t, []string{"precious"}, textsOf(s.page(theirs)))
		assert.False(t, s.noted("has been started anew"))
	}
}

// This is the limit that docs/managers.md states under "Stop the old managers first".
func TestAThreadOfManagersThatOutlastTwoRestoresIsStrandedIfItsKeyIsGivenAgain(t *testing.T) {
	s, theirs := startOnBothSides(t, 2, 0)
	assert.True(t, s.noted("has been started anew"))
	assert.Equal(t, s.thread.alias, s.page(theirs).Previous, "the key is that of the continuation")
	assert.Subset(t, s.holding("precious"), append(s.ring, s.manager))
}

func TestOldManagersStandDownOnceAnyoneOfTheirSideIsInReach(t *testing.T) {
	for name, unreachable := range map[string]func(*scene) []*node{
		"a manager": func(s *scene) []*node { return s.ring },
		"a member":  func(s *scene) []*node { return s.managers()[1:] },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, 3).addManagers()
			saved, others := s.manager.backUp(), s.managers()[1:]
			s.manager.crash()
			require.NoError(t, s.newThread("by the others", 0))
			far := unreachable(s)
			s.cutOff(s.manager, far, time.Hour)
			s.cutOff(s.manager, slices.DeleteFunc(slices.Clone(s.nodes), func(n *node) bool { return slices.Contains(far, n) }), 15*time.Second)
			s.restore(saved)
			s.pass(10 * time.Second)
			owner := s.addPerson(true)
			require.NoError(t, s.act(owner, func(ctx context.Context) error { return owner.recover(ctx, 1) }))
			require.True(t, others[0].managing() != nil || others[1].managing() != nil)

			s.pass(15 * time.Second)
			for _, n := range others {
				assert.True(t, n.managing() == nil, "%s still leads", n.name)
			}
		})
	}
}
