//go:build unix

package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSilentGroupIsReadFromTheArchiveAndPostsWaitForAMember(t *testing.T) {
	t.Parallel()
	n := foundWithGroup(t, tcp)
	resident, visitor := n.addPeer("--no-serve"), n.addClient()
	thread := visitor.newThread("Tea").Thread
	resident.post(thread, "before the silence")
	n.awaitArchive()
	members := n.members(thread)
	killTogether(members...)

	var waiting []string
	for _, author := range []*home{resident, visitor} {
		require.NoError(t, n.ledger.check(thread, author.read(thread)))
		text := "from " + author.name
		for range 2 { // typing it again must not double it
			_, err := author.tryPost(thread, text, "--timeout", "100ms")
			requireExit(t, exitWaiting, err)
		}
		waiting = append(waiting, text)
	}

	members[replicas-1].start()
	resident.awaitLog("sent a post from the outbox")
	visitor.run("outbox", "send")
	var delivered []string
	for _, late := range n.manager.read(thread, "3-", "--fresh") {
		delivered = append(delivered, late.Text)
		n.ledger.add(thread, late.entry())
	}
	require.Equal(t, waiting, delivered)

	n.awaitRing(members[replicas-1], n.manager)
	for _, author := range []*home{resident, visitor} {
		require.Empty(t, author.run("outbox"))
		author.post(thread, "after the silence")
	}
	n.verify()
}

func TestRecoveryClosesThreadsAndAnOldMemberCompletesThem(t *testing.T) {
	t.Parallel()
	for name, giveUp := range map[string]func(n *network, group int){
		"by the owner": func(n *network, group int) {
			await(n.t, func() error { // it is refused until the manager is sure of the silence
				_, err := n.manager.try("admin", "recover", fmt.Sprint(group))
				return err
			})
		},
		"after recover-after": func(n *network, _ int) { n.set("recover-after", "10s") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := foundWithGroup(t, tcp)
			author := n.addPeer("--no-serve")
			closed := author.newThread("Tea").Thread
			author.post(closed, "in the archive")
			n.awaitArchive()
			archived, members, group := n.verify()[closed], n.members(closed), n.manager.list()[0].Group

			n.manager.pause()
			author.post(closed, "only on the members")
			author.post(closed, "this one too")
			killTogether(members...)
			n.manager.resume()

			giveUp(n, group)
			next := n.awaitContinuation(closed)
			require.Equal(t, archived, n.addClient().read(closed))
			require.Equal(t, 2, author.post(next, "carrying on").Number)
			requireClosed := func() {
				t.Helper()
				_, err := author.tryPost(closed, "too late")
				requireExit(t, exitRefused, err)
				require.ErrorContains(t, err, "it goes on as "+string(next))
			}
			requireClosed()

			members[replicas-1].start()
			n.awaitArchive()
			require.NoError(t, n.ledger.check(closed, author.read(closed)))
			requireClosed()
		})
	}
}

// awaitContinuation returns the thread that carries on a network's only one.
func (n *network) awaitContinuation(closed alias) (next alias) {
	n.t.Helper()
	n.manager.awaitLog("is now closed")
	await(n.t, func() error {
		rows := n.manager.list()
		if len(rows) != 2 || rows[0].Thread == closed || rows[0].Posts == 0 {
			return fmt.Errorf("%s has no continuation above it in %+v", closed, rows)
		}
		next = rows[0].Thread
		return nil
	})
	opening := one[post](n.manager, "read", string(next))
	require.Contains(n.t, opening.Text, closed)
	n.ledger.add(next, opening.entry())
	return next
}
