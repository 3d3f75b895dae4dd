//go:build unix

package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFollowingOutlivesARestartOfTheMembers(t *testing.T) {
	t.Parallel()
	n := foundWithGroup(t, tcp)
	author := n.addPeer("--no-serve")
	thread := author.newThread("Tea").Thread
	var followers []*process
	for _, reader := range []*home{n.addPeer("--no-serve"), n.addClient()} {
		followers = append(followers, reader.background(nil, "read", string(thread), "--follow"))
	}
	awaitFollowers := func() {
		t.Helper()
		n.awaitFollowers(thread, followers...)
	}
	awaitFollowers()
	author.post(thread, "while following")
	awaitFollowers()

	for _, end := range []func(*home){(*home).kill, (*home).stop} {
		members := n.members(thread)
		for _, member := range members {
			end(member)
		}
		for _, member := range members {
			member.start()
		}
		author.post(thread, "as the members return")
		awaitFollowers()
		author.post(thread, "once they are back")
		awaitFollowers()
		n.awaitFullGroups()
	}
	for _, follower := range followers {
		follower.interrupt(t)
	}
}

// awaitFollowers waits until each has shown just what was confirmed.
func (n *network) awaitFollowers(thread alias, followers ...*process) {
	n.t.Helper()
	for _, follower := range followers {
		await(n.t, func() error {
			require.True(n.t, follower.running(), "%s has ended", follower.label)
			shown, err := decode[post](follower.stdout.wholeLines())
			require.NoError(n.t, err)
			return n.ledger.check(thread, shown)
		})
	}
}

func TestListShowsANewPostAtOnce(t *testing.T) {
	t.Parallel()
	n := foundWithGroup(t, tcp)
	author, readers := n.addPeer("--no-serve"), []*home{n.manager, n.addClient()}
	threads := []alias{author.newThread("Tea").Thread, author.newThread("Coffee").Thread}

	// Enough rounds for a reader to ask every member in turn.
	for round := range 2 * replicas {
		confirmed := author.post(threads[round%len(threads)], fmt.Sprint("cup ", round))
		for _, reader := range readers {
			rows := reader.list()
			require.Len(t, rows, len(threads))
			require.Equal(t, confirmed.Thread, rows[0].Thread, "the thread on top for %s", reader.name)
			require.Equal(t, confirmed.Number, rows[0].Posts, "its posts for %s", reader.name)
		}
	}
}
