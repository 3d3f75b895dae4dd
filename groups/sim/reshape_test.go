package sim

import (
	"bytes"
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
	"kairan/groups/wire"
	"kairan/storage/kv"
)

// load has someone post to a thread at a steady pace, for as long as s.posting holds.
func (s *scene) load(thread *threadRecord, pause time.Duration) {
	p := s.addPerson(false)
	s.posting = true
	p.do(func(ctx context.Context) {
		for s.posting && p.Sleep(ctx, pause) == nil {
			began := s.elapsed
			receipt, err := p.client.Post(ctx, thread.alias, client.Draft{Content: board.Content{Text: "load"}, Key: fmt.Sprint(began)})
			if err != nil {
				s.fail("a writer saw an error: %w", err)
			}
			s.auditor.shown(p, receipt.Thread, receipt.Number, receipt.ID)
			s.longestStall = max(s.longestStall, s.elapsed-began)
		}
	})
}

func TestLoadSplitsAGroupAndCalmMergesIt(t *testing.T) {
	s := newScene(t, 6, "split-load", "40", "merge-after", "10s")
	s.startThreads(9)
	threads, follower := s.auditor.threads, s.addPerson(false)
	follower.do(follower.follow)
	// The first thread is as busy as the next three, and the rest are quiet.
	for i, pause := range []time.Duration{30, 90, 90, 90} {
		s.load(threads[i], pause*time.Millisecond)
	}
	s.await("the split", func() bool { return s.roster().Retired })
	holders := s.holders()
	assert.Equal(t, slices.Repeat([]board.GroupID{5 - holders[0]}, 3), holders[1:4], "the load is not even")
	assert.Len(t, slices.DeleteFunc(holders, func(g board.GroupID) bool { return g == 2 }), 5, "the quiet threads do not even out the count")
	for _, half := range []board.GroupID{2, 3} {
		old := slices.DeleteFunc(s.members(half), func(n *node) bool { return !slices.Contains(s.ring, n) })
		assert.Len(t, s.members(half), 3)
		assert.Contains(t, []int{1, 2}, len(old))
	}

	s.pass(15 * time.Second)
	assert.Len(t, s.rosters(), 2, "half the load is neither heavy nor calm")
	s.posting = false
	s.pass(10 * time.Second)
	assert.Len(t, s.rosters(), 2, "the calm has not lasted")
	s.await("the merge", func() bool { return len(s.rosters()) == 1 })
	s.conclude()
	s.pass(time.Second)
	assert.Less(t, s.longestStall, 100*time.Millisecond)
	assert.Equal(t, threads[0].count, threads[0].seen[follower])
	assert.Len(t, s.holding("load"), 4, "only the members and the archive keep a copy")
}

func TestTheManagerSplitsOnlyWhereThatHelps(t *testing.T) {
	for volunteers, why := range map[int]string{6: "nearly all of that is for one thread", 5: "takes 3 idle volunteers"} {
		s := newScene(t, volunteers, "split-load", "20")
		s.startThreads(1)
		s.load(s.thread, 30*time.Millisecond)
		s.pass(15 * time.Second)
		assert.Len(t, s.rosters(), 1)
		assert.Contains(t, strings.Join(s.remarks(), "; "), why)
	}
}

func TestABurstSplitsNothing(t *testing.T) {
	s := newScene(t, 6, "split-load", "20")
	s.startThreads(1)
	for _, thread := range s.auditor.threads {
		s.load(thread, 10*time.Millisecond)
	}
	s.pass(time.Second)
	s.posting = false
	s.pass(15 * time.Second)
	assert.Len(t, s.rosters(), 1)
}

func TestWhatTheOwnerSplitsStaysSplit(t *testing.T) {
	s := newScene(t, 6, "merge-after", "5s", "group-threads", "1000")
	require.ErrorContains(t, s.split(1), "too few threads")
	s.startThreads(149)
	s.keepPosting(20 * time.Millisecond)
	require.NoError(t, s.split(1))
	s.pass(20 * time.Second)
	assert.Len(t, s.rosters(), 2)
	assert.InDelta(t, 75, len(slices.DeleteFunc(s.holders(), func(g board.GroupID) bool { return g == 2 })), 1)
	assert.ErrorContains(t, s.split(1), "is no more")
	assert.ErrorContains(t, s.split(2), "idle volunteers")
	s.conclude()
}

func TestASplitWaitsForAVolunteerThatFailedLately(t *testing.T) {
	s := newScene(t, 6)
	s.startThreads(1)
	for range 3 * 6 { // the wait grows with each failure
		victim := s.members(1)[0]
		victim.crash()
		s.await("the eviction", func() bool { return s.roster().Place(victim.peer()) < 0 })
		victim.start()
		s.await("a full group", func() bool { return len(s.roster().Full()) == 3 })
	}
	require.NoError(t, s.split(1))
	s.conclude()
}

func TestAMovedThreadLeavesNothingBehindButAPointer(t *testing.T) {
	s := newTwoGroups(t)
	stale := s.addPerson(false)
	first, err := s.postKeyed(stale, "first")
	require.NoError(t, err)
	_, err = s.run(s.owner, reply(s.thread, "a secret"))
	require.NoError(t, err)
	require.NoError(t, s.act(stale, func(ctx context.Context) error { _, err := stale.client.Boards(ctx); return err }))
	require.NoError(t, s.move(s.thread, 2))
	s.pass(5 * time.Second)
	assert.ElementsMatch(t, append(s.members(2), s.manager), s.holding("a secret"))

	s.manager.crash()
	again, err := s.postKeyed(stale, "first")
	require.NoError(t, err)
	assert.Equal(t, first, again)
}

func TestARouteToAGroupThatIsGoneHeals(t *testing.T) {
	s := newTwoGroups(t)
	writer, reader := s.addPerson(false), s.addPerson(false)
	s.write(writer, "before")
	_, err := s.readAs(reader, plainly)
	require.NoError(t, err)
	require.NoError(t, s.absorb(1))
	s.weather.tidyDeaths = 0
	s.blackout(s.ring, time.Hour, time.Hour)
	s.write(writer, "after")
	page, err := s.readAs(reader, plainly)
	require.NoError(t, err)
	assert.EqualValues(t, 3, page.Count)
}

func TestAJournalOutlivesTheThreadsThatLeftIt(t *testing.T) {
	s := newTwoGroups(t)
	s.scrubEvery = 2 * time.Second
	for _, to := range []board.GroupID{2, 1, 2, 1} {
		s.write(s.owner, "a", "b")
		require.NoError(t, s.move(s.thread, to))
		// Every member of both groups is replaced by one that copies the whole journal.
		for _, n := range append(s.members(1), s.members(2)...) {
			n.wipe()
			n.start()
			s.heal()
		}
	}
	s.manager.wipe()
	s.manager.start()
	s.pass(10 * time.Second)
	s.conclude()
	assert.False(t, s.noted("damaged") || s.noted("refusing"))
}

func TestARecruitIsNotFooledByPostsKeptBack(t *testing.T) {
	s := newScene(t, 4)
	s.write(s.owner, "a")
	s.auditor.listener = func(_ *node, letter groups.Letter) {
		for _, batch := range letter.Message.GetRing().GetFetched().GetStretch().GetBatches() {
			for _, entry := range batch.GetPosts() {
				if post, _ := board.DecodePost(s.authority.Network, s.thread.id, entry.GetPost()); post.Number == 2 && letter.To != s.manager.peer() {
					entry.Post, entry.Hollow = nil, wire.HeadOf(post.Head())
				}
			}
		}
	}
	s.ring[2].crash()
	s.pass(20 * time.Second)
	assert.True(t, s.noted("is copying"))
	assert.Equal(t, peersOf(s.ring[:2]...), s.roster().Full())
	assert.Empty(t, s.roster().Joining())
}

func TestAPlanEndsWhenItsTargetIsGivenUp(t *testing.T) {
	for _, step := range []wire.Step{wire.StepDrawn, "commit"} {
		s := newTwoGroups(t)
		s.write(s.owner, "a")
		mover, outcome := s.addPerson(true), error(nil)
		mover.do(func(ctx context.Context) { outcome = mover.client.Move(ctx, s.thread.alias, 2, quietly) })
		s.at(sends(step))
		s.blackout(s.members(2), 15*time.Second, 15*time.Second)
		s.pass(10 * time.Second)
		require.NoError(t, s.recoverGroup(2))
		s.await("the move to end", func() bool { return !mover.busy })
		require.ErrorContains(t, outcome, "has stopped")
		s.pass(15 * time.Second)
		assert.Equal(t, step == "commit", s.auditor.closed(s.thread))
		assert.EqualValues(t, 2, s.page(s.thread.alias).Count)
	}
}

func TestThreadsMoveOverSlowLinks(t *testing.T) {
	s := newTwoGroups(t)
	s.weather.delay, s.weather.jitter = 100*time.Millisecond, 25*time.Millisecond
	s.pass(10 * time.Second)
	s.keepPosting(50 * time.Millisecond)
	require.NoError(t, s.split(1))
	s.conclude()
	t.Log("the longest wait for a receipt:", s.longestStall)
	assert.False(t, s.noted("tried again") || s.noted("does not answer"))
}

func TestWhatWasArchivedOutlivesATargetThatIsLostAtOnce(t *testing.T) {
	s := newTwoGroups(t)
	s.write(s.owner, "precious")
	mover := s.addPerson(true)
	mover.do(func(ctx context.Context) { assert.NoError(t, mover.client.Split(ctx, 1, quietly)) })
	s.await("the thread to move", func() bool { return s.auditor.roster(s.thread).Group > 1 })
	s.at(sends("done"))
	target := s.auditor.roster(s.thread).Group
	for _, n := range s.members(target) {
		n.wipe()
	}
	s.pass(10 * time.Second)
	require.NoError(t, s.recoverGroup(target))
	s.await("the split to end", func() bool { return !mover.busy })
	s.pass(10 * time.Second)
	assert.Equal(t, []string{"precious"}, s.replies(s.thread))
}

func TestAMergeGetsPastADamagedSource(t *testing.T) {
	damages := map[string]func(key, value []byte) kv.Change{
		"missing": func(key, _ []byte) kv.Change { return kv.Change{Kind: kv.Delete, Key: key} },
		"garbled": func(key, value []byte) kv.Change {
			return kv.Change{Kind: kv.Put, Key: key, Value: bytes.ReplaceAll(value, []byte("juice"), []byte("sauce"))}
		},
	}
	for name, damage := range damages {
		t.Run(name, func(t *testing.T) {
			s := newTwoGroups(t)
			s.keepPosting(20 * time.Millisecond)
			var change kv.Change
			disk := s.ring[0].disk
			require.NoError(t, disk.Scan(append([]byte("d\x00\x00\x00\x01p"), s.auditor.threads[2].id[:]...), nil, func(key, value []byte) bool {
				change = damage(slices.Clone(key), value)
				return false
			}))
			disk.Write(kv.Batch{change})
			require.NoError(t, s.absorb(1))
			s.conclude()
			assert.Less(t, s.longestStall, 100*time.Millisecond)
		})
	}
}

func TestASplitSparesAMemberWithLittleRoom(t *testing.T) {
	s := newScene(t, 7)
	s.startThreads(9)
	s.ring[1].disk.room = 1000
	s.pass(5 * time.Second)
	require.NoError(t, s.split(1))
	assert.NotContains(t, append(s.members(2), s.members(3)...), s.ring[1])
}

func TestAMoveToAGroupThatStaysSilentIsGivenUp(t *testing.T) {
	s := newScene(t, 6, "group-threads", "1")
	s.startThreads(1)
	mover, outcome := s.addPerson(true), error(nil)
	mover.do(func(ctx context.Context) { outcome = mover.client.Move(ctx, s.thread.alias, 2, quietly) })
	s.at(sends(wire.StepDraw))
	s.blackout(s.members(2), time.Hour, time.Hour)
	s.pass(11 * time.Minute)
	require.ErrorContains(t, outcome, "gone silent")
	s.write(s.owner, "still here")
}

func TestASourceThatIsAwayWhenAThreadHasLeftStillDeletesItsCopy(t *testing.T) {
	s := newScene(t, 6, "group-threads", "1")
	s.startThreads(1)
	s.owner.do(func(ctx context.Context) { _ = s.owner.client.Move(ctx, s.thread.alias, 2, quietly) }) // the inspection tells
	s.at(func(from *node, letter groups.Letter) bool {
		return from == s.ring[0] && letter.Message.Step() == "done"
	})
	for _, n := range s.ring {
		n.crash()
	}
	s.pass(15 * time.Second)
	for _, n := range s.ring {
		n.start()
	}
	s.conclude()
}
