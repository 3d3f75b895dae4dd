package sim

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"kairan/board"
	"kairan/groups"
)

func TestANetworkGrowsFromOnePeer(t *testing.T) {
	s := newScene(t, 0)
	s.keepPosting(briefPause)
	var volunteers []*node
	for count, managerServes := range []bool{true, false, false, false} {
		volunteers = append(volunteers, s.addNode(s.newKey()))
		volunteers[count].start()
		s.heal()
		assert.Equal(t, managerServes, s.roster().Place(s.manager.peer()) >= 0, "with %d volunteers", count+1)
	}
	s.conclude()
	assert.Equal(t, peersOf(volunteers[:3]...), s.roster().Full())
}

func TestTheManagerStaysWhileAllVolunteersShareAnAddress(t *testing.T) {
	s := newScene(t, 0)
	for range 3 {
		n := s.addNode(s.newKey())
		n.sender.IP = netip.MustParseAddr("192.0.2.200")
		n.start()
	}
	s.pass(10 * time.Second)
	assert.ElementsMatch(t, peersOf(s.nodes...), s.roster().Full())

	s.nodes[1].sender.IP = netip.MustParseAddr("192.0.2.201")
	s.heal()
}

func TestAReturningPeerFetchesOnlyWhatItMissedAndRejoinsLast(t *testing.T) {
	s := newScene(t, 3)
	s.keepPosting(0)
	s.pass(5 * time.Second)
	away := s.ring[0]
	away.crash()
	before := s.thread.count
	s.pass(500 * time.Millisecond)
	fetched := 0
	s.count(func(_ *node, letter groups.Letter) bool {
		for _, batch := range letter.Message.GetRing().GetFetched().GetStretch().GetBatches() {
			if letter.To == away.peer() {
				fetched += len(batch.GetPosts())
			}
		}
		return false
	}, func() { away.start(); s.heal() })
	// It starts from its last checkpoint, which is at most a second's posts behind.
	assert.Less(t, fetched, int(s.thread.count-before+before/4))
	assert.Positive(t, fetched)
	s.conclude()
	assert.Equal(t, peersOf(s.ring[1], s.ring[2], away), s.roster().Full())
}

func TestTheManagerPrefersUptimeAndRoom(t *testing.T) {
	s := newScene(t, 3)
	join := func(room int64) *node {
		n := s.addNode(s.newKey())
		n.disk.room = room
		n.start()
		return n
	}
	cramped, small, large := join(1), join(1<<20), join(1<<30)
	s.pass(3 * time.Minute)
	newest := join(1 << 40)
	s.pass(5 * time.Second)
	for i, want := range []*node{large, small, newest} {
		s.ring[i].crash()
		s.await("a refill", func() bool { return s.roster().Place(s.ring[i].peer()) < 0 && len(s.roster().Full()) == 3 })
		assert.Equal(t, want.peer(), s.roster().Full()[2], "choice %d", i+1)
	}
	large.crash()
	s.pass(10 * time.Second)
	assert.NotContains(t, s.roster().Full(), cramped.peer())
}

func TestARepeatOffenderWaitsLongerEachTime(t *testing.T) {
	s := newScene(t, 3)
	var waits []time.Duration
	for range 5 {
		s.ring[2].crash()
		s.await("an eviction", func() bool { return len(s.roster().Members) == 2 })
		back := s.elapsed
		s.ring[2].start()
		s.heal()
		waits = append(waits, s.elapsed-back)
		s.pass(5 * time.Second)
	}
	assert.True(t, slices.IsSorted(waits), waits)
	assert.Less(t, waits[0], 500*time.Millisecond)
	assert.Greater(t, waits[4], 3*time.Second)
}

func TestEveryVolunteerLeavesAndNewOnesTakeOver(t *testing.T) {
	for _, gap := range []time.Duration{0, 2 * time.Second} {
		t.Run(fmt.Sprintf("%s apart", gap), func(t *testing.T) {
			s := newScene(t, 3)
			s.keepPosting(briefPause)
			for _, n := range s.ring {
				n.leave()
				s.pass(gap)
			}
			s.pass(time.Second)
			for _, n := range s.ring {
				assert.Nil(t, n.process, "%s is still there", n.name)
			}
			assert.Equal(t, peersOf(s.manager), s.roster().Full())
			assert.False(t, s.noted("does not answer"))
			assert.NotRegexp(t, "is leaving.*is leaving", strings.Join(s.auditor.notes, "\n"), "two left at once")

			for range 3 {
				s.addNode(s.newKey()).start()
			}
			s.conclude()
			assert.Less(t, s.longestStall, 200*time.Millisecond)
		})
	}
}

func TestAMemberWithAFullDiskIsReplaced(t *testing.T) {
	for place := range 3 {
		s := newScene(t, 4)
		s.keepPosting(briefPause)
		s.ring[place].disk.room = 0
		s.await("its replacement", func() bool { return s.roster().Place(s.ring[place].peer()) < 0 })
		s.conclude()
		assert.NotNil(t, s.ring[place].process)
	}
}

func TestAGroupWhoseDisksAllFillPassesToTheManager(t *testing.T) {
	s := newScene(t, 3)
	s.keepPosting(briefPause)
	for _, n := range s.ring {
		n.disk.room = 0
	}
	s.conclude()
	assert.Equal(t, peersOf(s.manager), s.roster().Full())
}

func TestARecruitThatCannotCopyGivesWay(t *testing.T) {
	s := newScene(t, 5)
	stuck := copying(s)["recruit"]
	for _, n := range s.ring {
		s.cut(n, stuck, time.Hour)
	}
	s.await("a refill", func() bool { return len(s.roster().Full()) == 3 && s.roster().Place(s.ring[2].peer()) < 0 })
	assert.NotContains(t, s.roster().Full(), stuck.peer())
}

func TestNobodyIsRecruitedForAGroupOverTheirQuota(t *testing.T) {
	s := newScene(t, 2)
	s.manager.disk.room = 0 // so the archive does not show the group's size
	s.pass(time.Second)
	s.write(s.owner, slices.Repeat([]string{longText}, 10)...)
	s.pass(groups.ReportInterval)
	n := s.addNode(s.newKey())
	n.quota = 5 * board.MaxTextBytes
	n.start()
	s.pass(10 * time.Second)
	assert.False(t, s.noted("is copying"))
	assert.Contains(t, s.remarks(), n.peer().Short()+" would join it, but has too little disk or `--quota`")
}

func TestNobodyIsEvictedUnreported(t *testing.T) {
	s := newScene(t, 3)
	before := s.roster().Epoch
	for _, n := range s.ring[:2] {
		s.cut(s.manager, n, time.Hour)
	}
	s.ring[2].leave()
	s.pass(5 * time.Second)
	assert.Equal(t, before, s.roster().Epoch)
}
