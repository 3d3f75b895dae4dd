package sim

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/client"
	"kairan/groups/wire"
)

func (s *scene) remarks() (said []string) {
	survey := &wire.Request{Kind: &wire.Request_Survey{Survey: &wire.Survey{}}}
	for _, group := range s.answer(s.manager, s.owner.caller(), survey).GetOverview().GetGroups() {
		said = append(said, group.GetRemarks()...)
	}
	return said
}

func TestAnOldBackupLosesNothing(t *testing.T) {
	s := newScene(t, 9, "group-threads", "1000")
	saved := s.manager.backUp()

	s.keepPosting(50 * time.Millisecond)
	s.startThreads(299)
	require.NoError(t, s.split(1))
	require.NoError(t, s.split(2))
	moved, closed := s.auditor.threads[1], s.auditor.threads[2]
	require.NoError(t, s.move(moved, 4))
	require.NoError(t, s.move(moved, 3))
	_, err := s.run(s.owner, board.Statement{Verb: board.Close, Thread: closed.alias})
	require.NoError(t, err)
	s.set("election", "ring")
	s.addBoard("later")
	s.pass(100 * time.Millisecond)
	holders := s.holders()

	s.restore(saved)
	assert.EqualValues(t, 1, s.page(moved.alias).Count, "reading does not wait for the directory")
	s.heal()
	for i, thread := range s.auditor.threads {
		placement, _ := s.leader().Placement(thread.id)
		assert.Equal(t, holders[i], placement.Group)
	}
	p := s.addPerson(false)
	require.NoError(t, s.act(p, func(ctx context.Context) error {
		settings, err := p.client.Settings(ctx)
		require.NoError(t, err)
		assert.Equal(t, s.settings, settings)
		_, err = p.client.NewThread(ctx, "later", "after", client.Draft{Content: board.Content{Text: "x"}})
		return err
	}))
	s.members(3)[0].crash()
	s.pass(5 * time.Second)
	s.conclude()
}

// The backup names a ring that has since been replaced, but for a member that slept through it.
func TestARestoredManagerWaitsForTheMembersThatMayKnowBetter(t *testing.T) {
	s := newScene(t, 4)
	saved, sleeper := s.manager.backUp(), s.ring[0]
	sleeper.crash()
	s.heal()
	s.write(s.owner, "precious")
	knowing := s.members(1)
	s.blackout(knowing, time.Minute, time.Minute)
	s.restore(saved)
	sleeper.start()
	s.pass(30 * time.Second)
	assert.Zero(t, s.roster().Epoch.Generation())
	require.NotEmpty(t, s.remarks())
	assert.Contains(t, s.remarks()[0], "until it has heard from")

	s.pass(31 * time.Second)
	s.conclude()
	assert.Equal(t, "precious", s.thread.texts[2])
}

func TestARestoredManagerWaitsForAJoinerThatMayHaveTakenOver(t *testing.T) {
	s := newScene(t, 2)
	saved, joiner := s.manager.backUp(), s.addNode(s.newKey())
	joiner.start()
	s.at(stamps(joiner))
	for _, sleeper := range s.ring {
		sleeper.crash()
	}
	s.await("the joiner to lead", func() bool { return s.roster().Main() == joiner.peer() })
	s.write(s.owner, "precious")
	s.blackout([]*node{joiner}, time.Minute, time.Minute)
	s.restore(saved)
	for _, sleeper := range s.ring {
		sleeper.start()
	}
	s.pass(30 * time.Second)
	assert.Zero(t, s.roster().Epoch.Generation())
	require.NotEmpty(t, s.remarks())
	assert.Contains(t, s.remarks()[0], "until it has heard from "+joiner.peer().Short())

	s.pass(31 * time.Second)
	s.conclude()
	assert.Equal(t, "precious", s.thread.texts[2])
}

func TestAGroupThatCannotAllAnswerIsRecovered(t *testing.T) {
	s := newScene(t, 4)
	saved := s.manager.backUp()
	s.startThreads(1)
	s.write(s.owner, "precious")
	s.pass(2 * time.Second)
	s.manager.crash()
	s.ring[2].crash()
	s.restore(saved)
	s.pass(10 * time.Second)
	require.NoError(t, s.recoverGroup(1))
	s.pass(10 * time.Second)
	s.finishRecoveries()
	assert.Equal(t, []string{"precious"}, s.replies(s.thread))
	later := s.page(s.auditor.threads[1].alias)
	assert.True(t, later.Closed)
	assert.NotZero(t, later.Next, "a thread that is found after the recovery goes on too")
}

func TestARetryWaitsForTheThreadsThatAMemberBringsAfterARecovery(t *testing.T) {
	s := newScene(t, 3)
	saved, author := s.manager.backUp(), s.addPerson(false)
	thread := s.start(author, "retried")
	s.pass(2 * time.Second)
	s.manager.crash()
	s.blackout(s.ring, time.Hour, time.Hour)
	s.restore(saved)
	s.pass(10 * time.Second)
	require.NoError(t, s.recoverGroup(1))
	s.ring[0].start()
	s.await("the member to hear of it", func() bool { return s.noted("no longer a member of group 1") })
	s.cut(s.ring[0], s.manager, time.Second) // so that the retry comes before its copy
	assert.Same(t, thread, s.start(author, "retried"))
	s.pass(10 * time.Second)
	assert.False(t, s.noted("has been started anew"))
}

func TestANetworkOfOnePeerComesBackFromItsArchive(t *testing.T) {
	s := newScene(t, 0)
	s.write(s.owner, "precious")
	s.manager.crash() // before any checkpoint
	s.restore(s.manager.backUp())
	s.pass(10 * time.Second)
	page, err := s.readAs(s.addPerson(false), plainly)
	require.NoError(t, err)
	assert.EqualValues(t, 2, page.Count)
	assert.Contains(t, s.remarks()[0], "only the lost manager held it")
	require.NoError(t, s.recoverGroup(1))
	assert.NotZero(t, s.page(s.thread.alias).Next)
}

func TestTheManagersOfAnEarlierGenerationStandDown(t *testing.T) {
	s := newScene(t, 3).addManagers()
	saved, others := s.manager.backUp(), s.managers()[1:]
	s.manager.crash()
	require.NoError(t, s.newThread("by the others", 0))
	s.restore(saved)
	s.heal()
	s.pass(15 * time.Second)
	for _, n := range others {
		assert.Nil(t, n.managing())
	}
	s.appoint(others[0], true)
	s.conclude()
}

func TestTheOldCopyOfARestoredManagerStops(t *testing.T) {
	s := newScene(t, 3)
	old, oldRecords, oldMandate := s.manager.disk, s.manager.managerDisk, s.mandate
	s.restore(s.manager.backUp())
	s.heal()
	s.manager.crash()
	s.manager.disk, s.manager.managerDisk, s.manager.joinedUnder = old, oldRecords, oldMandate
	s.manager.start()
	s.runFor(time.Second)
	assert.ErrorContains(t, s.failure, "has been restored in another home")
}

func TestAForgottenCommitIsFinishedWhereverItHadNotArrived(t *testing.T) {
	s := newTwoGroups(t)
	saved, a, b := s.manager.backUp(), s.auditor.threads[0], s.auditor.threads[1]
	s.owner.do(func(ctx context.Context) {
		script := client.Script{Statements: []board.Statement{reply(a, "here"), reply(b, "there")}, Timeout: time.Millisecond}
		_, _ = s.owner.client.Transact(ctx, script) // its answer is lost with the manager
	})
	s.at(sends("commit"))
	s.cut(s.manager, s.members(2)[0], 100*time.Millisecond)
	s.at(sends("done"))
	s.manager.restore(saved)
	s.pass(5 * time.Second)
	s.manager.start()
	s.pass(time.Second)
	s.heal()
	assert.Equal(t, []string{"here", "there"}, append(s.replies(a), s.replies(b)...))
}

// A home may have been told of a move that no group has logged, and a split that is redone may deal otherwise.
func TestAForgottenMoveIsNoDeadEnd(t *testing.T) {
	s := newTwoGroups(t)
	saved, mover := s.manager.backUp(), s.addPerson(true)
	misled := &wire.Request{Group: 2, Ownership: 2, Kind: &wire.Request_Read{Read: &wire.Read{Thread: s.thread.id[:]}}}
	require.ErrorIs(t, s.ask(s.members(2)[0], mover.caller(), misled), board.ErrMisrouted)

	mover.do(func(ctx context.Context) { _ = mover.client.Move(ctx, s.thread.alias, 2, quietly) }) // it is cut short
	s.at(sends("commit"))
	for _, n := range s.nodes {
		s.cut(s.manager, n, time.Second)
	}
	mover.stop()
	s.restore(saved)
	s.pass(30 * time.Second)
	redone, _ := s.leader().Placement(s.thread.id)
	assert.EqualValues(t, 2, redone.Group)
	assert.Greater(t, redone.Ownership, board.Ownership(2))
}

func TestASettingChangedJustAfterARestoreWaitsItsTurn(t *testing.T) {
	s := newScene(t, 3)
	s.ring[2].crash() // whose word the manager waits for, up to a point
	s.manager.restore(s.manager.backUp())
	s.manager.start()
	s.set("max-posts", "500")
	assert.EqualValues(t, 500, s.settings.MaxPosts)
}

func TestABackupShowsAPostThatAJoinerLackedOnlyOnceItsGroupIsGivenUp(t *testing.T) {
	s := newScene(t, 0)
	joiner, writer := s.addNode(s.newKey()), s.addPerson(false)
	joiner.start()
	s.await("a joiner", func() bool { return len(s.roster().Joining()) == 1 })
	joiner.pause()
	writer.do(func(ctx context.Context) { // its receipt never comes
		_, _ = writer.client.Post(ctx, s.thread.alias, client.Draft{Content: board.Content{Text: "doubtful"}, Timeout: time.Second})
	})
	s.pass(50 * time.Millisecond)
	joiner.resume()
	s.at(func(_ *node, letter groups.Letter) bool {
		return strings.Contains(letter.Message.GetRing().GetRound().String(), "doubtful")
	})
	joiner.pause()
	s.await("the post to be on the main's disk", func() bool { return len(s.holding("doubtful")) > 0 })
	saved := s.manager.backUp()
	joiner.crash()
	s.restore(saved)
	archived, err := s.readAs(s.addPerson(false), only(s.manager))
	require.NoError(t, err)
	assert.EqualValues(t, 1, archived.Count)
	s.pass(10 * time.Second)
	require.NoError(t, s.recoverGroup(1))
	assert.EqualValues(t, 2, s.page(s.thread.alias).Count)
}

func TestABackupThatIsGivenUpTakesWhatItsJoinerBringsLater(t *testing.T) {
	s := newScene(t, 0)
	joiner := s.addNode(s.newKey())
	joiner.start()
	s.at(stamps(joiner))
	saved := s.manager.backUp()
	s.heal()
	s.write(s.owner, "precious")
	joiner.crash()
	s.restore(saved)
	s.pass(10 * time.Second)
	require.NoError(t, s.recoverGroup(1))
	joiner.start()
	s.pass(10 * time.Second)
	assert.Equal(t, []string{"precious"}, s.replies(s.thread))
}

func TestAGroupThatIsGivenUpTakesTheLastPostsOfMembersThatTheBackupNeverKnew(t *testing.T) {
	s := newScene(t, 0)
	saved, newcomers := s.manager.backUp(), []*node{s.addNode(s.newKey()), s.addNode(s.newKey())}
	for _, n := range newcomers {
		n.start()
	}
	s.heal()
	s.write(s.owner, "precious")
	s.blackout(newcomers, 20*time.Second, 20*time.Second)
	s.restore(saved)
	s.pass(10 * time.Second)
	require.NoError(t, s.recoverGroup(1))
	s.pass(20 * time.Second)
	assert.Equal(t, []string{"precious"}, s.replies(s.thread))
}
