//go:build unix

package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNetworkOnQUICAlone(t *testing.T) {
	t.Parallel()
	n := foundWithGroup(t, quic)
	for _, h := range n.homes {
		require.Len(t, h.Addresses, 1)
		require.Contains(t, h.Addresses[0], "/quic-v1")
	}
	client := n.addClient()
	thread := client.newThread("Tea").Thread
	for _, h := range n.homes {
		require.Equal(t, replicas, h.post(thread, "hello from "+h.name).Copies)
	}
	require.Equal(t, n.verify()[thread], client.read(thread))

	// No kernel closes a killed peer's QUIC connections, so the others must notice.
	for _, member := range n.members(thread) {
		member.kill()
		member.start()
		require.GreaterOrEqual(t, n.manager.post(thread, "after killing "+member.name).Copies, 2)
		n.awaitFullGroups()
		require.Equal(t, replicas, n.manager.post(thread, "with "+member.name+" back").Copies)
	}
	n.verify()
}
