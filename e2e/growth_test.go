//go:build unix

package e2e

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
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

// keepPosting posts steadily until it is stopped. A post that fails fails the test.
func (h *home) keepPosting(thread alias) (stop func()) {
	ctx, cancel := context.WithCancel(h.t.Context())
	var posting sync.WaitGroup
	posting.Go(func() {
		pace := time.NewTicker(10 * time.Millisecond)
		defer pace.Stop()
		for i := 0; ctx.Err() == nil; i++ {
			_, err := h.postByAPI(thread, draft{Text: fmt.Sprintf("post %d of %s", i, h.name)})
			if !assert.NoError(h.t, err) {
				return
			}
			<-pace.C
		}
	})
	h.t.Cleanup(posting.Wait)
	return func() {
		cancel()
		posting.Wait()
	}
}

// awaitMorePosts waits for proof that posting goes on.
func (n *network) awaitMorePosts(thread alias) {
	n.t.Helper()
	want := len(n.ledger.of(thread)) + 20
	await(n.t, func() error {
		if got := len(n.ledger.of(thread)); got < want {
			return fmt.Errorf("%s has %d receipts of %d", thread, got, want)
		}
		return nil
	})
}
