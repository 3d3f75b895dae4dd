//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOneOfThreeManagersDiesForGood(t *testing.T) {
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

func TestLeadersDieForGoodAmidACommitAndASplit(t *testing.T) {
	t.Parallel()
	s := newCabinetStage(t)
	s.commit(point{theManager, "send", "commit"})
	s.replaceDeadManager()
	s.mergeUnharmed()
	s.split(point{theManager, "receive", "ready"})
	s.requireManaged(s.threads[0])
}

// newCabinetStage has three managers, and leaves the dead as they are.
func newCabinetStage(t *testing.T) *stage {
	t.Helper()
	s := newStage(t)
	s.formCabinet(s.writer)
	s.mourn = func(*home) {}
	return s
}

func (n *network) mergeUnharmed() {
	n.t.Helper()
	groups := n.awaitRest(2).Groups
	n.manager.run("admin", "merge", fmt.Sprint(groups[0].ID), fmt.Sprint(groups[1].ID))
	n.awaitRest(1)
}

func (n *network) splitUnharmed() {
	n.t.Helper()
	n.manager.run("admin", "split", fmt.Sprint(n.awaitRest(1).Groups[0].ID))
	n.awaitRest(2)
}

func TestManagerInAMinorityChangesNothing(t *testing.T) {
	t.Parallel()
	testMinority(t, absences["killed"])
}

func testMinority(t *testing.T, absence absence) {
	const why = "no manager leads: 1 of the 3 answered, and it takes 2"
	n, thread := foundWithCabinet(t)
	n.addIdlePeer()
	settings, main, leader := n.settings(), n.members(thread)[0], n.awaitCabinet()
	for _, h := range n.othersThan(leader) {
		absence.begin(h)
	}
	leader.awaitLog("this manager no longer leads")
	n.witness.post(thread, "needs no manager")
	before := n.status().Groups[0]
	main.kill()

	_, err := n.witness.tryNewThread("Coffee", "--timeout", "1s")
	requireExit(t, exitWaiting, err)
	_, err = n.manager.try("admin", "set", "max-posts", "500")
	require.ErrorContains(t, err, why)
	after := leader.status()
	require.Contains(t, after.Trouble, why)
	require.Equal(t, []any{before.Epoch, before.Members}, []any{after.Groups[0].Epoch, after.Groups[0].Members}, "a dead main stays")
	require.Len(t, n.list(), 1)

	absence.end(n.othersThan(leader)[0])
	n.awaitOutbox(n.witness, "Coffee")
	require.False(t, n.awaitFullGroups()[0].has(main))
	require.Equal(t, settings, n.settings())
	n.owners()
	n.verify()
}

func (n *network) settings() string {
	n.t.Helper()
	settings, err := n.witness.request(http.MethodGet, "/settings", nil)
	require.NoError(n.t, err)
	require.Contains(n.t, settings, "max-posts")
	return settings
}

// In the end only the two that lost their records are left.
func TestManagersThatLoseTheirRecordsCopyThemAgain(t *testing.T) {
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
