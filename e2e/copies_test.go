//go:build unix

package e2e

import (
	"cmp"
	"fmt"

	"github.com/stretchr/testify/require"
)

// The checks that hold what the peers have against the receipts.

// verify reads every thread from each of its members. All must return the same
// posts, and just those that were confirmed. It returns them.
func (n *network) verify() map[alias][]post {
	n.t.Helper()
	threads := map[alias][]post{}
	for _, thread := range n.ledger.threads() {
		for place, member := range n.members(thread) {
			posts, err := n.witness.readByAPI(thread, "from="+string(member.Peer))
			require.NoError(n.t, err)
			require.NoError(n.t, n.ledger.check(thread, posts), "as %s has it", member.name)
			if place == 0 {
				threads[thread] = posts
			}
			require.Equal(n.t, threads[thread], posts, "%s differs from its main on %s", member.name, thread)
		}
	}
	require.NotEmpty(n.t, threads, "nothing was posted")
	return threads
}

// awaitArchive waits until each running manager's copy holds just what was confirmed.
func (n *network) awaitArchive() {
	n.t.Helper()
	for _, keeper := range n.managers {
		if !keeper.peer.running() {
			continue
		}
		for _, thread := range n.ledger.threads() {
			await(n.t, func() error {
				posts, err := decodeReply[post](keeper.try("read", string(thread), "--from", string(keeper.Peer)))
				return cmp.Or(err, n.ledger.check(thread, posts))
			})
		}
	}
}

// checkCopies wants a copy on every member of a full group. It allows for a
// member that a crowded machine has starved, but only if one was evicted.
func (n *network) checkCopies(confirmed receipt) error {
	if confirmed.Copies == replicas || (confirmed.Copies >= 2 && n.manager.logged("does not answer")) {
		return nil
	}
	return fmt.Errorf("post %d of %s has %d copies", confirmed.Number, confirmed.Thread, confirmed.Copies)
}

// owners returns the group of each thread. The groups' own lists must have just
// the confirmed threads, and as many in each group as the manager counts there.
func (n *network) owners() map[alias]int {
	n.t.Helper()
	owners, listed, counted := map[alias]int{}, map[int]int{}, map[int]int{}
	var threads []alias
	for _, row := range n.list() {
		threads, owners[row.Thread] = append(threads, row.Thread), row.Group
		listed[row.Group]++
	}
	for _, g := range n.status().Groups {
		if g.Threads > 0 {
			counted[g.ID] = g.Threads
		}
	}
	require.ElementsMatch(n.t, n.ledger.threads(), threads)
	require.Equal(n.t, counted, listed, "the threads of each group, by status and by list")
	return owners
}
