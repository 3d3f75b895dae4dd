package sim

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/client"
	"kairan/groups/manager"
	"kairan/groups/wire"
)

func TestAnyOneManagerCanDieForGood(t *testing.T) {
	for victim := range 3 {
		for manner, tidy := range manners {
			t.Run(fmt.Sprint(victim, "/", manner), func(t *testing.T) {
				s := newScene(t, 4).addManagers()
				s.pass(3 * time.Second)
				s.keepPosting(100 * time.Millisecond)
				s.weather.tidyDeaths = tidy
				s.managers()[victim].crash()
				s.ring[0].crash()
				require.NoError(t, s.newThread("after", 0))
				s.conclude()
				assert.NotContains(t, s.members(1), s.ring[0])
				t.Log("the longest stall:", s.longestStall)
			})
		}
	}
}

func TestAManagerInAMinorityChangesNothing(t *testing.T) {
	s := newScene(t, 4).addManagers()
	old, others := s.manager, s.managers()[1:]
	s.keepPosting(100 * time.Millisecond)
	before := s.roster().Epoch
	// It still reaches everyone else, and is told of a death.
	s.cutOff(old, others, 20*time.Second)
	s.blackout(others, 20*time.Second, 20*time.Second)
	s.ring[2].crash()
	isNews := func(duty *wire.Duty) bool { return string(duty.GetRoster()) != string(s.auditor.rosters[before].Seal) }
	sent := s.count(func(_ *node, letter groups.Letter) bool {
		return slices.ContainsFunc(letter.Message.GetAssignment().GetDuties(), isNews)
	}, func() {
		assert.ErrorContains(t, s.newThread("never", 10*time.Second), "no manager leads: 1 of the 3 answered")
	})
	assert.Zero(t, sent)
	assert.Nil(t, old.managing())
	s.conclude()
	assert.Len(t, s.auditor.placed, 1)
}

func TestALeaderThatHasSleptAnswersNothingStale(t *testing.T) {
	s := newScene(t, 3).addManagers()
	s.manager.pause()
	s.cutOff(s.manager, s.managers()[1:], time.Minute)
	require.NoError(t, s.newThread("meanwhile", 0))
	s.manager.resume()
	require.NotNil(t, s.manager.managing(), "it does not know yet")
	locate := &wire.Locate{Board: string(board.General), Key: int64(s.auditor.threads[1].alias.Key)}
	err := s.ask(s.manager, s.owner.caller(), &wire.Request{Kind: &wire.Request_Locate{Locate: locate}})
	assert.ErrorIs(t, err, board.ErrMisrouted)
}

func TestANewManagerGetsASnapshotAndTheArchive(t *testing.T) {
	s := newScene(t, 3, "group-threads", "10000")
	// Each of these is one write of several pieces, and together they are many parcels.
	for range 4 {
		statements := slices.Repeat([]board.Statement{start("x")}, board.MaxScriptThreads)
		for i := range statements {
			statements[i].Title = strings.Repeat("𠮷", board.MaxTitleLength)
		}
		_, err := s.run(s.owner, statements...)
		require.NoError(t, err)
	}
	s.weather.loss = 0.05
	parcels := s.count(func(_ *node, letter groups.Letter) bool { return letter.Message.GetCabinet().GetParcel() != nil }, func() { s.addManagers() })
	assert.Greater(t, parcels, 10)
	s.weather = fairWeather
	s.pass(5 * time.Second)
	for _, n := range s.managers()[1:] {
		assert.Equal(t, s.manager.managerDisk.contents(manager.RecordPrefix), n.managerDisk.contents(manager.RecordPrefix))
	}
	s.manager.crash()
	s.blackout(s.ring, time.Hour, time.Hour)
	page, err := s.readAs(s.addPerson(false), plainly)
	require.NoError(t, err)
	assert.True(t, page.Archived)
}

func TestTheLogStaysShort(t *testing.T) {
	s := newScene(t, 3).addManagers()
	away := s.managers()[2]
	away.crash()
	for range 700 {
		_, err := s.run(s.owner, expect(s.thread, 1))
		require.NoError(t, err)
	}
	assert.Less(t, len(s.manager.managerDisk.contents([]byte("e"))), 1100)
	away.start()
	s.pass(3 * time.Second)
	s.blackout(s.managers(), 0, 0)
	s.pass(3 * time.Second)
	assert.Equal(t, s.manager.managerDisk.contents(manager.RecordPrefix), away.managerDisk.contents(manager.RecordPrefix))
}

func TestAManagerThatHasLostItsRecordsLearnsThemAgain(t *testing.T) {
	s := newScene(t, 3).addManagers()
	s.manager.loseRecords()
	s.manager.start()
	s.await("a new seat", func() bool { return s.noted(s.manager.peer().Short() + " has all the records") })
	s.auditor.leader.crash()
	require.NoError(t, s.newThread("after", 0))
}

func TestTheFounderCanBeRemoved(t *testing.T) {
	s := newScene(t, 3).addManagers()
	p := s.addPerson(false)
	s.keepPosting(50 * time.Millisecond)
	s.appoint(s.manager, false)
	s.appoint(s.managers()[0], false)
	require.Len(t, s.managers(), 1)
	s.await("its archive to go", func() bool { return s.noted("deleted this peer's copy") })
	s.manager.crash()
	require.NoError(t, s.newThreadAs(p, "after", 0))
	s.manager.start()
	s.appoint(s.manager, true)
	s.conclude()
}

func TestOnlyTheOwnersKeyChoosesManagers(t *testing.T) {
	s := newScene(t, 3)
	send := func(mandate board.Mandate) error {
		return s.ask(s.manager, s.owner.caller(), &wire.Request{Kind: &wire.Request_Appoint{Appoint: mandate.Seal}})
	}
	both, absent := peersOf(s.manager, s.ring[0]), s.newKey().Peer()
	assert.ErrorIs(t, send(s.mandate.Next(s.manager.key, both)), board.ErrDenied)
	assert.ErrorIs(t, send(s.mandate.Next(s.ownerKey, both).Next(s.ownerKey, both)), board.ErrExists)
	assert.ErrorContains(t, send(s.mandate.Next(s.ownerKey, []board.PeerID{s.manager.peer(), absent})), "is not running")
	assert.ErrorContains(t, send(s.mandate.Next(s.ownerKey, peersOf(s.ring[0]))), "nothing could be decided")
}

func TestAManagerIsNotRemovedIfTheRestCouldDecideNothing(t *testing.T) {
	s := newScene(t, 3).addManagers()
	dead, live := s.managers()[1], s.managers()[2]
	dead.crash()
	s.pass(3 * time.Second)
	require.ErrorContains(t, s.act(s.owner, func(ctx context.Context) error {
		_, err := s.owner.client.RemoveManager(ctx, s.ownerKey, live.peer().Short())
		return err
	}), "only 1 of the 2")
	s.appoint(dead, false)
}

func TestManagersAloneHoldThreadsOnAllTheirMachines(t *testing.T) {
	s := newScene(t, 0).addManagers()
	s.await("all three to fill in", func() bool { return len(s.roster().Full()) == 3 })
	s.keepPosting(50 * time.Millisecond)
	s.weather.tidyDeaths = 0
	s.manager.crash()
	require.NoError(t, s.newThread("after", 0))
	s.conclude()
}

func TestAManagerHandsOverWhenItLeaves(t *testing.T) {
	s := newScene(t, 0).addManagers()
	s.await("all three to fill in", func() bool { return len(s.roster().Full()) == 3 })
	s.keepPosting(10 * time.Millisecond)
	s.manager.leave()
	s.await("it to go", func() bool { return s.manager.process == nil })
	s.conclude()
	assert.Less(t, s.longestStall, 100*time.Millisecond)
}

func TestALeaderThatRestartsAtOnceDoesNotHoldUpTheElection(t *testing.T) {
	s := newScene(t, 3).addManagers()
	s.weather.tidyDeaths = 0
	s.manager.crash()
	s.manager.start()
	require.NoError(t, s.newThread("after", time.Second))
}

func TestADeposedLeaderLeavesItsSuccessorsTransactionsAlone(t *testing.T) {
	s := newScene(t, 3).addManagers()
	main := s.ring[0]
	s.manager.pause()
	s.cutOff(s.manager, s.nodes, time.Minute)
	var vote *wire.Message
	s.count(func(_ *node, letter groups.Letter) bool {
		if letter.Message.Step() == "yes" {
			vote = letter.Message
		}
		return false
	}, func() { require.NoError(t, s.newThread("meanwhile", 0)) })

	// A main that has restarted does not know the latest term, and would obey an abort.
	delete(s.manager.deaf, main)
	s.manager.resume()
	require.NotNil(t, s.manager.managing(), "it does not know yet")
	main.send(s.manager, vote)
	assert.Zero(t, s.count(sends("abort"), func() { s.pass(time.Second) }))
}

func TestANewManagerCopiesASilentGroupFromTheOldOne(t *testing.T) {
	s := newScene(t, 3)
	s.write(s.owner, "precious")
	s.pass(5 * time.Second)
	s.blackout(s.ring, time.Hour, time.Hour)
	heir := s.addNode(s.newKey())
	heir.start()
	s.appoint(heir, true)
	s.appoint(s.manager, false)
	s.manager.crash()
	page, err := s.readAs(s.addPerson(false), plainly)
	require.NoError(t, err)
	assert.EqualValues(t, 2, page.Count)
}

func TestAManagerWhoseFilesWereRolledBackSaysSo(t *testing.T) {
	s := newScene(t, 3).addManagers()
	n := s.managers()[2]
	old := &disk{id: n.managerDisk.id}
	old.Write(n.managerDisk.contents(nil))
	s.startThreads(3)
	s.pass(time.Second)
	n.crash()
	n.managerDisk = old
	n.start()
	// It gets an entry and a heartbeat with no flush between them.
	n.pause()
	var piled []*wire.Message
	s.count(func(_ *node, letter groups.Letter) bool {
		if letter.To == n.peer() && letter.Message.GetCabinet() != nil {
			piled = append(piled, letter.Message)
		}
		return false
	}, func() {
		require.NoError(t, s.newThread("x", 0))
		s.pass(300 * time.Millisecond)
	})
	for _, message := range piled {
		n.cabinet.Receive(n.now(), s.manager.sender, message)
	}
	n.resume()
	s.runFor(time.Second)
	assert.ErrorIs(t, s.failure, board.ErrDamaged)
}

func TestASnapshotCrossesAPoorUplinkOnce(t *testing.T) {
	s := newScene(t, 3, "group-threads", "10000")
	s.startThreads(1000)
	s.pass(5 * time.Second)
	size, sent := 0, 0
	for _, record := range s.manager.managerDisk.contents(manager.RecordPrefix) {
		size += len(record.Key) + len(record.Value)
	}
	s.manager.uplink = &uplink{bytesPerSecond: 30_000, buffer: 100 * time.Millisecond}
	n := s.addNode(s.newKey())
	n.start()
	s.count(func(_ *node, letter groups.Letter) bool {
		sent += len(letter.Message.GetCabinet().GetParcel().GetData())
		return false
	}, func() { s.appoint(n, true) })
	assert.Less(t, sent, size*3/2)
}

func TestManagersServeAndElectOverVerySlowLinks(t *testing.T) {
	s := newScene(t, 3).addManagers()
	s.weather.delay, s.weather.jitter, s.weather.tidyDeaths = 550*time.Millisecond, 20*time.Millisecond, 0
	s.pass(10 * time.Second)
	_, err := s.readAs(s.addPerson(false), plainly)
	require.NoError(t, err)
	s.auditor.leader.crash()
	require.NoError(t, s.newThread("after", time.Minute))
}

func TestAHomeThatKnowsOnlyTheDeadFounderFindsTheOthers(t *testing.T) {
	s := newScene(t, 3)
	p := s.addPerson(false)
	s.addManagers()
	s.manager.crash()
	require.NoError(t, s.newThreadAs(p, "after", 0))
}

func TestAFollowerThatHasJustRestartedDoesNotHoldUpTheElection(t *testing.T) {
	s := newScene(t, 3).addManagers()
	s.pass(3 * time.Second)
	follower := s.managers()[1]
	follower.crash()
	follower.start()
	s.pass(350 * time.Millisecond)
	s.manager.pause()
	s.pass(3 * time.Second)
	assert.True(t, follower.managing() != nil || s.managers()[2].managing() != nil, "nobody has taken the lead")
}

// A deletion drops the log's entries, which Raft still reads if it stands before the write is done.
func TestAManagerOutlivesALeaderThatDiesAsItDeletesATitle(t *testing.T) {
	s := newScene(t, 0).addManagers()
	slow, other := s.managers()[1], s.managers()[2]
	s.cut(s.manager, other, 600*time.Millisecond)
	s.owner.do(func(ctx context.Context) {
		_, _ = s.owner.client.Moderate(ctx, client.Order{Kind: board.ActDeleteThread, Thread: s.thread.alias}) // it may be cut short
	})
	s.await("the leader to save it", func() bool { return len(s.manager.manager.unsynced) > 0 })
	slowly := fairWeather
	slowly.sync, slowly.slowSync = 2*time.Second, 2*time.Second+time.Millisecond
	s.weather = slowly
	s.await("it to save the deletion", func() bool { return len(slow.manager.unsynced) > 0 })
	s.weather = fairWeather
	s.pass(time.Second)
	require.NoError(t, s.newThread("more", 0)) // so that it has more to save when it applies the deletion
	s.weather = slowly
	s.pass(1500 * time.Millisecond)
	s.weather = fairWeather
	s.manager.crash()
	s.await("a new leader", func() bool { return s.leader() != nil })
}
