//go:build unix

package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnePeerGrowsIntoAGroupWhilePostingGoesOn(t *testing.T) {
	t.Parallel()
	n := found(t, tcp)
	n.set("max-posts", "10000")
	first := n.manager.newThread("Tea")
	require.Equal(t, 1, first.Copies)
	thread := first.Thread
	require.Equal(t, []*home{n.manager}, n.members(thread))
	n.verify()

	stopPosting := n.manager.keepPosting(thread)
	n.awaitMorePosts(thread)
	for range replicas {
		volunteer := n.addPeer()
		n.awaitStatus(volunteer.name+" as a full member", func(s status) bool { return s.Groups[0].has(volunteer) })
		require.GreaterOrEqual(t, volunteer.post(thread, "hello from "+volunteer.name).Copies, 2)
		n.awaitMorePosts(thread)
	}
	n.awaitFullGroups()
	n.awaitMorePosts(thread)
	stopPosting()

	require.ElementsMatch(t, n.homes[1:], n.members(thread))
	require.Equal(t, replicas, n.manager.post(thread, "the manager has left").Copies)
	n.verify()
}
