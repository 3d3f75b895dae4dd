//go:build unix

package e2e

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAllVolunteersLeavePolitelyAndNewOnesCarryOn(t *testing.T) {
	t.Parallel()
	for name, atOnce := range map[string]int{"one by one": 1, "together": replicas} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := foundWithGroup(t, tcp)
			n.set("max-posts", "10000")
			client := n.addClient()
			busy, quiet := client.newThread("Tea").Thread, client.newThread("Coffee").Thread
			stopPosting := n.manager.keepPosting(busy)
			n.awaitMorePosts(busy)

			n.awaitFullGroups()
			for leavers := range slices.Chunk(n.members(busy), atOnce) {
				for _, leaver := range leavers {
					leaver.dismiss()
				}
				for _, leaver := range leavers {
					leaver.peer.awaitCleanExit(t)
					require.True(t, leaver.logged("Handed over."), "%s did not hand over", leaver.name)
					leaver.wipe()
				}
				n.awaitMorePosts(busy)
			}
			n.awaitRing(n.manager)

			n.addGroup()
			stopPosting()
			n.awaitFullGroups()
			for _, thread := range []alias{busy, quiet} {
				require.Equal(t, replicas, client.post(thread, "with new volunteers").Copies)
			}
			n.verify()
		})
	}
}
