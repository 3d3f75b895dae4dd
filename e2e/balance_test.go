//go:build unix

package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestLoadSplitsAGroupAndCalmMergesItAgain(t *testing.T) {
	// The regulars alone keep each half well under a quarter of split-load.
	const (
		peers, threadCount = 10, 4
		splitLoad          = "150"
		regularPace        = 150 * time.Millisecond
		readingPace        = 500 * time.Millisecond
		rushPace           = 40 * time.Millisecond // of two writers on every peer
	)
	n := foundWithGroup(t, tcp)
	n.addPeer("--no-serve") // which leaves too few volunteers for a second split
	for len(n.homes) < peers {
		n.addIdlePeer()
	}
	n.set("rate", "0")
	n.set("max-posts", "10000")
	n.set("split-load", splitLoad)
	n.set("merge-after", "5s")
	old, c := n.awaitFullGroups()[0], newCrowd(n)
	writing := func(h *home, thread alias, pace time.Duration) habit {
		return habit{pace, func() error {
			_, err := c.post(h.apiPen, thread)
			return err
		}}
	}

	var (
		threads        []alias
		regulars, rush []habit
	)
	for i := range threadCount {
		thread, err := c.startThread(n.manager)
		require.NoError(t, err)
		threads = append(threads, thread)
		regulars = append(regulars, writing(n.homes[i], thread, regularPace),
			habit{readingPace, func() error { return c.read(n.homes[peers-1-i].apiLens, thread) }})
	}
	for i := range 2 * peers {
		rush = append(rush, writing(n.homes[i/2], threads[i%threadCount], rushPace))
	}
	follower := n.homes[peers-1].background(nil, "read", string(threads[0]), "--follow")
	stopRegulars, stopRush := keepDoing(t, regulars...), keepDoing(t, rush...)

	splitBegan := c.now()
	n.manager.awaitLog(fmt.Sprint("finished splitting group ", old.ID))
	halves := n.awaitRest(2).Groups
	for _, half := range halves {
		veterans := slices.DeleteFunc(slices.Clone(half.Members), func(p peerID) bool { return !slices.Contains(old.Members, p) })
		require.Contains(t, []int{replicas / 2, replicas - replicas/2}, len(veterans), "the members of %+v that were in %+v", half, old)
		require.Positive(t, half.Threads, "the threads of group %d", half.ID)
	}
	n.owners()
	n.awaitPosts(peers, threads...)
	stopRush()
	splitEnded := c.now()

	n.manager.awaitLog("finished merging")
	n.awaitPosts(2, threads...)
	stopRegulars()
	t.Logf("The split: %s\n%s without a receipt in one thread", c.summary(splitBegan, splitEnded), c.longestGap(splitBegan, splitEnded))
	t.Logf("The merge: %s\n%s without a receipt in one thread, at a post every %s", c.summary(splitEnded, c.now()), c.longestGap(splitEnded, c.now()), regularPace)

	n.awaitRest(1)
	require.NoError(t, c.history.check())
	n.awaitFollowers(threads[0], follower)
	follower.interrupt(t)
	n.owners()
	n.verify()
	n.awaitArchive()
}

// longestGap is the longest that a thread went between two receipts in a span of time.
func (c *crowd) longestGap(from, to time.Duration) (longest time.Duration) {
	for _, operations := range c.history.threads {
		last := from
		for _, o := range operations { // in the order in which they ended
			ended := time.Duration(o.Return)
			if _, isPost := o.Output.(posted); isPost && ended > last && ended <= to {
				longest, last = max(longest, ended-last), ended
			}
		}
	}
	return longest.Round(time.Millisecond)
}
