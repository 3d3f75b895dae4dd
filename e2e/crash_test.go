//go:build unix

package e2e

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// crashStatus is the exit status of a peer that has met its crash point.
const crashStatus = 137

// A role is who is to die.
type role string

const (
	theManager role = "manager" // of several, only the leader passes most points
	aMember    role = "member"  // whichever gets to the point first
)

func (h *home) role() role {
	if strings.HasPrefix(h.name, string(theManager)) {
		return theManager
	}
	return aMember
}

// crashFile is where the peers of a role look for a crash point.
func (n *network) crashFile(of role) string { return filepath.Join(n.dir, "crash-"+string(of)) }

// A point is where a peer dies: as it is about to send or receive a named message.
type point struct {
	victim    role
	act, step string
}

func TestDeathAmidACommit(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	s.commit(point{theManager, "receive", "yes"})
	s.commit(point{theManager, "send", "commit"})
	s.commit(point{aMember, "receive", "commit"})
}

func TestDeathAmidAHandover(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	s.move(point{aMember, "send", "yes"})
	s.merge(point{theManager, "send", "commit"})
	s.split(point{aMember, "receive", "draw"})
}

// A stage is a network of two groups in which one errand after another is struck
// by a death.
type stage struct {
	*network
	threads []alias
	writer  *home              // never dies
	mourn   func(victim *home) // follows each death at once
}

func newStage(t *testing.T) *stage {
	t.Helper()
	n, threads := foundWithTwoGroups(t, 4)
	return &stage{n, threads, n.addPeer("--no-serve"), func(victim *home) { victim.start() }}
}

// strike runs an errand beside a writer, mourns the peer that dies at the point,
// and waits for so many groups to be at rest. It returns the errand's error.
func (s *stage) strike(name string, at point, groups int, errand func() error) error {
	s.t.Helper()
	s.t.Logf("%s %s: %v", time.Now().Format(time.StampMilli), name, at)
	var habits []habit
	for _, thread := range s.threads {
		habits = append(habits, s.writer.chatter(thread, 100*time.Millisecond))
	}
	stopPosting := keepDoing(s.t, habits...)
	require.NoError(s.t, os.WriteFile(s.crashFile(at.victim), []byte(at.act+" "+at.step), 0o600))
	outcome := make(chan error, 1)
	go func() { outcome <- errand() }()

	s.mourn(s.awaitCrash(at.victim, outcome))
	err := <-outcome
	s.awaitRest(groups)

	// A lock that was left would hold these up. If a thread had two owners, the
	// writer's old route would lead to one and the script to the other.
	var everywhere []statement
	for _, thread := range s.threads {
		everywhere = append(everywhere, reply(thread, s.newText()))
	}
	_, locked := s.writer.transact(everywhere...)
	require.NoError(s.t, locked)
	s.awaitPosts(1, s.threads...)
	stopPosting()
	require.False(s.t, s.t.Failed(), "the writer has met an error")
	s.awaitRest(groups)
	return err
}

func (s *stage) awaitCrash(of role, outcome chan error) (victim *home) {
	s.t.Helper()
	defer func() {
		if victim == nil && len(outcome) > 0 {
			s.t.Logf("the errand has ended, with the error %v", <-outcome)
		}
	}()
	await(s.t, func() error {
		at := slices.IndexFunc(s.homes, func(h *home) bool { return h.peer != nil && !h.peer.doomed && !h.peer.running() })
		if at < 0 {
			return errors.New("no peer has come to the crash point")
		}
		victim = s.homes[at]
		return nil
	})
	requireExit(s.t, crashStatus, victim.peer.exit)
	require.NoFileExists(s.t, s.crashFile(of))
	victim.peer.doomed = true
	return victim
}

// audit returns the group of each thread, once every copy has matched the receipts.
func (s *stage) audit() map[alias]int {
	s.t.Helper()
	s.verify()
	return s.owners()
}

// script changes both groups and the directory.
func (s *stage) script() []statement {
	return []statement{reply(s.threads[0], s.newText()), reply(s.threads[1], s.newText()), opening(s.newText())}
}

// commit has a client that outlives the death, and so must get every receipt.
func (s *stage) commit(at point) {
	s.t.Helper()
	var effects []effect
	script := s.script()
	require.NoError(s.t, s.strike("commit", at, 2, func() (err error) {
		effects, err = s.writer.transact(script...)
		return err
	}))
	require.Len(s.t, effects, len(script))
	s.audit()
}

// reshape gives one of the owner's commands. It may be cut off by the death of
// the manager, which is the owner's own peer, but must be carried out all the same.
func (s *stage) reshape(at point, groups int, args ...string) {
	s.t.Helper()
	err := s.strike(args[0], at, groups, func() error {
		_, err := s.manager.try(append([]string{"admin"}, args...)...)
		return err
	})
	if err != nil {
		require.Equal(s.t, theManager, at.victim, err)
		require.ErrorContains(s.t, err, "the manager will see it through")
	}
}

// move takes the first thread to the other group.
func (s *stage) move(at point) {
	s.t.Helper()
	thread, want := s.threads[0], s.owners()
	want[thread] = find(s.t, s.status().Groups, func(g group) bool { return g.ID != want[thread] }).ID
	s.reshape(at, 2, "move", string(thread), fmt.Sprint(want[thread]))
	require.Equal(s.t, want, s.audit())
}

func (s *stage) merge(at point) {
	s.t.Helper()
	groups := s.status().Groups
	s.reshape(at, 1, "merge", fmt.Sprint(groups[0].ID), fmt.Sprint(groups[1].ID))
	require.Equal(s.t, []int{groups[0].ID}, distinct(s.audit()))
}

func (s *stage) split(at point) {
	s.t.Helper()
	old := s.status().Groups[0].ID
	s.reshape(at, 2, "split", fmt.Sprint(old))
	halves := distinct(s.audit())
	require.Len(s.t, halves, 2)
	require.NotContains(s.t, halves, old)
}

func distinct(owners map[alias]int) []int { return slices.Compact(slices.Sorted(maps.Values(owners))) }
