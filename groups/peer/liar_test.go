package peer

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups/client"
	"kairan/groups/home"
	"kairan/groups/wire"
	"kairan/p2p"
)

// A liar is a real peer that serves a thread with its last two posts swapped, once it is told to.
type liar struct {
	*server
	lying *atomic.Bool
	key   board.Key
}

func (l liar) Call(ctx context.Context, from board.Caller, frame []byte) p2p.Reply {
	var request wire.Request
	honest := l.server.Call(ctx, from, frame)
	response, err := wire.DecodeResponse(honest(nil))
	page := response.GetPage()
	if err != nil || board.Decode(frame, &request) != nil || !l.lying.Load() || len(page.GetPosts()) != 3 {
		return honest
	}
	network, thread := l.identity.Network, request.GetRead().ThreadID()
	head := board.EmptyHead(thread)
	page.Posts[1], page.Posts[2] = page.Posts[2], page.Posts[1]
	for i, encoded := range page.GetPosts() {
		post, _ := board.DecodePost(network, thread, encoded) // it is this peer's own
		head = head.Append(&post, post.Time)
		page.Posts[i] = post.Encode()
	}
	page.Head, page.Signature = wire.HeadOf(head), l.key.Sign(head.Digest(network, thread))
	return replyOf(response)
}

func TestARealPeerThatLiesIsCaughtAndReplaced(t *testing.T) {
	ctx := t.Context()
	options := home.Options{Listen: []board.Address{"/ip4/127.0.0.1/tcp/0"}}
	lying := map[board.PeerID]*atomic.Bool{}
	run := func(h home.Home) *Peer {
		key, err := h.EnsureKey(home.PeerKey)
		require.NoError(t, err)
		lying[key.Peer()] = new(atomic.Bool)
		p, err := start(h, options, slog.New(slog.DiscardHandler), func(s *server) p2p.Handler { return liar{s, lying[key.Peer()], key} })
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, p.Close()) })
		return p
	}
	founder := home.At(t.TempDir())
	require.NoError(t, Found(founder, "Test"))
	manager := run(founder)
	owner := manager.Client()
	receipt, err := owner.NewThread(ctx, board.General, "Tea", client.Draft{Content: board.Content{Text: "one"}})
	require.NoError(t, err)
	invite, err := owner.Invite(ctx, 0, time.Hour)
	require.NoError(t, err)
	for range 4 {
		h := home.At(t.TempDir())
		require.NoError(t, Join(ctx, h, invite, options.Listen))
		run(h)
	}
	awaitGroupWithout := func(peer board.PeerID) (members []board.PeerID) {
		require.Eventually(t, func() bool {
			if groups := owner.Status(ctx).Groups; len(groups) == 1 {
				members = groups[0].Members
			}
			return len(members) == 3 && !slices.Contains(members, peer)
		}, time.Minute, 20*time.Millisecond)
		return members
	}
	members := awaitGroupWithout(manager.ID())
	for _, text := range []string{"two", "three"} {
		_, err := owner.Post(ctx, receipt.Thread, client.Draft{Content: board.Content{Text: text}})
		require.NoError(t, err)
	}

	lying[members[0]].Store(true)
	for range members {
		require.NoError(t, owner.Read(ctx, receipt.Thread, client.ReadOptions{}, func(page client.Page) error {
			require.Len(t, page.Posts, 3)
			assert.Equal(t, "three", page.Posts[2].Text)
			return nil
		}))
	}
	assert.Subset(t, awaitGroupWithout(members[0]), members[1:])
}
