//go:build unix && crashes

package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCrashOfAnyOneManagerForGood(t *testing.T) {
	t.Parallel()
	for name, pick := range map[string]func(*network) *home{
		"the leader": (*network).awaitCabinet,
		"a follower": (*network).follower,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n, thread := foundWithCabinet(t)
			pick(n).kill()
			n.witness.newThread("Coffee")
			n.requireManaged(thread)
		})
	}
}

func (n *network) follower() *home {
	n.t.Helper()
	return n.othersThan(n.awaitCabinet())[0]
}

// Each leader is replaced by a new manager, so the last cabinet has none of the first.
func TestCrashOfALeaderForGoodAtEveryStep(t *testing.T) {
	for _, errand := range []struct {
		name   string
		points []point
		run    func(*stage, point)
	}{
		{"merge", retiringPoints, func(s *stage, at point) { s.merge(at); s.splitUnharmed() }},
		{"split", retiringPoints, func(s *stage, at point) { s.mergeUnharmed(); s.split(at) }},
		{"commit", commitPoints, (*stage).commit},
	} {
		t.Run(errand.name, func(t *testing.T) {
			t.Parallel()
			s := newCabinetStage(t)
			for _, at := range managersOnly(errand.points) {
				errand.run(s, at)
				s.awaitRest(2)
				s.replaceDeadManager()
			}
			s.requireManaged(s.threads[0])
		})
	}
}

// A follower passes no crash point, so it dies along with a member that does.
func TestCrashOfAFollowerForGoodAmidACommitAndASplit(t *testing.T) {
	t.Parallel()
	s := newCabinetStage(t)
	s.mourn = func(member *home) {
		s.follower().kill()
		member.start()
	}
	s.commit(point{aMember, "send", "yes"})
	s.replaceDeadManager()
	s.mergeUnharmed()
	s.split(point{aMember, "receive", "draw"})
	s.requireManaged(s.threads[0])
}

// In the end only the two that lost their records are left.
func TestCrashOfManagersThatLoseTheirRecords(t *testing.T) {
	t.Parallel()
	n, thread := foundWithCabinet(t)
	n.set("max-posts", "500")
	settings := n.settings()
	wiped := n.awaitCabinet()
	damaged, sound := n.othersThan(wiped)[0], n.othersThan(wiped)[1]

	wiped.kill()
	erase(t, wiped.records())
	wiped.start()
	n.awaitCabinet()

	damaged.stop()
	flipBytes(t, damaged.records())
	damaged.start()
	damaged.awaitLog("copying the managers' records afresh")
	n.awaitCabinet()

	sound.kill()
	n.requireManaged(thread)
	require.Equal(t, settings, n.settings())
}

// A frozen majority takes longer to notice than a dead one.
func TestLeaderCutOffChangesNothing(t *testing.T) {
	t.Parallel()
	testMinority(t, absences["paused"])
}
