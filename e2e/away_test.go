//go:build unix

package e2e

import (
	"fmt"
	"math/rand/v2"
	"net"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBoardOutlivesItsOnlyManager(t *testing.T) {
	t.Parallel()
	n := foundWithGroup(t, tcp)
	// Each runs nothing but `join` until its turn.
	newcomers := []*home{n.addClient(), n.addClient(), n.addClient(), n.addClient()}
	resident := n.addPeer("--no-serve")
	threads := []alias{n.manager.newThread("Tea").Thread, n.manager.newThread("Milk").Thread}
	browseAndPost := func(h *home) {
		t.Helper()
		require.NoError(t, n.ledger.check(threads[0], h.read(threads[0], "--fresh")), "a thread that it has not seen listed")
		require.Len(t, h.list(), len(threads))
		for _, thread := range threads {
			require.Equal(t, replicas, h.post(thread, "from "+h.name).Copies)
			require.NoError(t, n.ledger.check(thread, h.read(thread)))
		}
	}

	n.awaitFullGroups()
	members := n.members(threads[0])
	n.manager.kill()
	browseAndPost(newcomers[0])

	restartTogether(members[1:]...)
	browseAndPost(newcomers[1])

	// A main that restarts needs a new epoch, which only a manager can give. Until
	// then no member may remember that the last post was confirmed.
	restartTogether(members...)
	late := newcomers[2]
	require.Len(t, late.list(), len(threads))
	seen := late.read(threads[0])
	require.NotEmpty(t, seen)
	_, err := late.tryPost(threads[0], "after the restart", "--timeout", "1s")
	requireExit(t, exitWaiting, err)
	require.ErrorContains(t, err, "has restarted, and needs the manager's word")

	_, err = resident.tryNewThread("Coffee", "--timeout", "1s")
	requireExit(t, exitWaiting, err)
	require.ErrorContains(t, err, "cannot reach the network's manager")

	n.manager.startElsewhere(n.manager.Addresses)
	n.awaitOutbox(resident, "Coffee")
	newcomers[3].newThread("Cocoa")
	late.run("outbox", "send")
	delivered := one[post](late, "read", string(threads[0]), "4-", "--fresh")
	n.ledger.add(threads[0], entry{4, delivered.ID, "after the restart"})
	require.Equal(t, n.verify()[threads[0]][:len(seen)], seen)
	n.renewInvite()
	n.requireManaged(threads[0])
}

// startElsewhere starts the peer at an address that nobody knows.
func (h *home) startElsewhere(known []string) {
	h.t.Helper()
	// Neither the peers nor the system choose ports from this range.
	const firstPort, ports = 30000, 2768
	var port int
	await(h.t, func() error {
		port = firstPort + rand.N(ports)
		probe, err := net.Listen("tcp", fmt.Sprintf("%s:%d", h.ip, port))
		if err != nil {
			return err
		}
		return probe.Close()
	})
	h.start("--listen", fmt.Sprintf("/ip4/%s/tcp/%d", h.ip, port))
	require.NotContains(h.t, known, h.Addresses[0])
}

// awaitOutbox waits until a running peer has started a thread that was waiting,
// and enters it in the ledger.
func (n *network) awaitOutbox(author *home, title string) {
	n.t.Helper()
	author.awaitLog("sent a post from the outbox")
	require.Empty(n.t, author.run("outbox"))
	thread := find(n.t, author.list(), func(row listed) bool { return row.Title == title }).Thread
	opening := one[post](author, "read", string(thread))
	n.ledger.add(thread, entry{1, opening.ID, title})
}
