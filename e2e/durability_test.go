//go:build unix

package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

func TestConcurrentPostsOutliveKillingEveryPeer(t *testing.T) {
	const peers, writers, posts, threadCount = 7, 8, 2000, 4
	n := foundWithGroup(t, tcp)
	for len(n.homes) < peers {
		n.addPeer()
	}
	n.awaitStatus("enough idle peers for a second group", func(s status) bool { return len(s.Idle) == replicas })
	n.set("group-threads", "2")
	var threads []alias
	for i := range threadCount {
		first := n.homes[i].newThread(fmt.Sprint("Thread ", i))
		require.Equal(t, replicas, first.Copies)
		threads = append(threads, first.Thread)
	}
	groups := n.awaitFullGroups()
	require.Len(t, groups, 2)
	require.Equal(t, []int{2, 2}, []int{groups[0].Threads, groups[1].Threads})

	var writing errgroup.Group
	for writer := range writers {
		writing.Go(func() error {
			for i := range posts / writers {
				text := fmt.Sprintf("post %d of writer %d", i, writer)
				confirmed, err := n.homes[writer%peers].postByAPI(threads[(writer+i)%threadCount], draft{Text: text})
				if err != nil {
					return err
				}
				if err := n.checkCopies(confirmed); err != nil {
					return err
				}
			}
			return nil
		})
	}
	require.NoError(t, writing.Wait())
	n.awaitFullGroups()
	before := n.verify()
	for _, thread := range threads {
		require.Len(t, before[thread], 1+posts/threadCount)
	}

	restartTogether(n.homes...)
	n.awaitFullGroups()
	require.Equal(t, before, n.verify())
	for i, h := range n.homes {
		require.Equal(t, replicas, h.post(threads[i%threadCount], "after the restart").Copies)
	}
	n.verify()
}

func TestMemberWithoutItsStoreReturnsAsANewcomer(t *testing.T) {
	t.Parallel()
	for place, role := range []string{"main", "first sub", "last sub"} {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			n := foundWithGroup(t, tcp)
			thread := n.manager.newThread("Tea").Thread
			n.manager.newThread("Coffee")
			for i := range 100 {
				_, err := n.manager.postByAPI(thread, draft{Text: fmt.Sprint("cup ", i)})
				require.NoError(t, err)
			}
			before, epoch := n.verify(), n.awaitFullGroups()[0].Epoch

			member := n.members(thread)[place]
			member.kill()
			member.wipe()
			member.start()

			n.awaitStatus("the member back in a later epoch", func(s status) bool {
				return s.Groups[0].Epoch > epoch && s.Groups[0].has(member)
			})
			require.Equal(t, member.Peer, n.awaitFullGroups()[0].Members[replicas-1], "a newcomer stands last")
			require.Equal(t, before, n.verify())
			require.Equal(t, replicas, member.post(thread, "back again").Copies)
			n.verify()
		})
	}
}
