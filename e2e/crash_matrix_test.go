//go:build unix && crashes

package e2e

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// passing gives the points at the two ends of a message.
func passing(from role, step string, to role) []point {
	return []point{{from, "send", step}, {to, "receive", step}}
}

// The manager's deaths are spread among the members'. Each clears its grudges,
// which would make a member wait ever longer to serve again.
var (
	accessPoints = slices.Concat(
		passing(theManager, "access", aMember),
		passing(aMember, "granted", theManager))
	abortPoints = slices.Concat(accessPoints,
		passing(theManager, "abort", aMember))
	commitPoints = slices.Concat(accessPoints,
		passing(theManager, "prepare", aMember),
		passing(aMember, "log-vote", aMember),
		passing(aMember, "yes", theManager),
		passing(theManager, "commit", aMember),
		passing(aMember, "log-decision", aMember),
		passing(aMember, "done", theManager))
	movePoints = slices.Concat(
		passing(theManager, "intake", aMember),
		passing(aMember, "lock", theManager),
		passing(theManager, "lock", aMember),
		passing(aMember, "draw", aMember),
		passing(aMember, "drawn", aMember),
		passing(aMember, "ready", theManager),
		commitPoints,
		passing(theManager, "archive", theManager))
	retiringPoints = slices.Concat(movePoints,
		passing(theManager, "retire", aMember))
)

func managersOnly(points []point) []point {
	return slices.DeleteFunc(slices.Clone(points), func(at point) bool { return at.victim != theManager })
}

// A network takes the points of one act, so that two share the waiting.
func TestCrashAtEveryStep(t *testing.T) {
	for _, errand := range []struct {
		name   string
		points []point
		run    func(*stage, point)
	}{
		{"merge and split", retiringPoints, func(s *stage, at point) { s.merge(at); s.split(at) }},
		{"move", movePoints, (*stage).move},
		{"commit", commitPoints, (*stage).commit},
		{"orphaned commit", managersOnly(commitPoints), (*stage).orphanedCommit},
		{"abort", abortPoints, (*stage).abort},
	} {
		for _, act := range []string{"send", "receive"} {
			t.Run(errand.name+"/"+act, func(t *testing.T) {
				t.Parallel()
				s := newStage(t)
				for _, at := range errand.points {
					if at.act == act {
						errand.run(s, at)
					}
				}
				s.awaitArchive()
				s.manager.run("verify")
			})
		}
	}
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

// abort runs a script that fails at its last line, and must leave nothing.
func (s *stage) abort(at point) {
	s.t.Helper()
	script := append(s.script(), expect(s.threads[2], 0))
	err := s.strike("abort", at, 2, func() error {
		_, err := s.writer.transact(script...)
		return err
	})
	require.True(s.t, isAborted(err), err)
	s.audit()
}

// orphanedCommit has a client that dies with the manager, so nobody tries again.
// The script must take effect just if the manager had come to its decision.
func (s *stage) orphanedCommit(at point) {
	s.t.Helper()
	script := s.script()
	require.Error(s.t, s.strike("orphaned commit", at, 2, func() error {
		_, err := s.manager.transact(script...)
		return err
	}))
	found := 0
	for _, row := range s.list() {
		posts, err := s.writer.readByAPI(row.Thread, "fresh")
		require.NoError(s.t, err)
		for _, p := range posts {
			if slices.ContainsFunc(script, func(line statement) bool { return line.text == p.Text }) {
				s.ledger.add(row.Thread, p.entry())
				found++
			}
		}
	}
	if decided := at.step == "commit" || at.step == "done"; decided {
		require.Equal(s.t, len(script), found, "the posts of a script that was decided")
	} else {
		require.Zero(s.t, found, "the posts of a script that was not decided")
	}
	s.audit()
}

// A frozen majority takes longer to notice than a dead one.
func TestLeaderCutOffChangesNothing(t *testing.T) {
	t.Parallel()
	testMinority(t, absences["paused"])
}
