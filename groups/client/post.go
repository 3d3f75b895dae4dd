package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"kairan/board"
	"kairan/groups/wire"
)

// A Draft is a post before it is signed.
type Draft struct {
	board.Content
	// Key makes a retry safe: the same key and content are the same post.
	// Without one, every call is a new post.
	Key     string
	Timeout time.Duration // 0 for DefaultTimeout
}

// A Receipt says that a post is on the disk of every member of its group.
type Receipt struct {
	Thread board.Alias
	Number board.Number
	ID     board.PostID
	Copies int
}

// Post replies to a thread.
func (c *Client) Post(ctx context.Context, alias board.Alias, draft Draft) (Receipt, error) {
	draft.Content = draft.WithoutKey()
	if err := draft.Check(); err != nil {
		return Receipt{}, err
	}
	deadline := c.deadlineAfter(draft.Timeout)
	thread, err := c.locate(ctx, deadline, alias)
	if err != nil {
		return Receipt{}, err
	}
	if draft.Content, err = c.withDeed(ctx, deadline, draft.Content); err != nil {
		return Receipt{}, err
	}
	post, err := board.NewPost(c.identity.Network, thread.id, c.identity.Key, draft.Content, c.nonce(draft.Key))
	if err != nil {
		return Receipt{}, err
	}
	return c.submit(ctx, deadline, thread, &post)
}

// deadlineAfter takes a timeout of 0 for the default.
func (c *Client) deadlineAfter(timeout time.Duration) time.Time {
	return c.network.Now().Add(cmp.Or(timeout, DefaultTimeout))
}

// nonce is random, unless there is a key. Then it is the same at every try, yet
// nobody without the author's secret can work it out.
func (c *Client) nonce(key string, scope ...string) board.Nonce {
	if key == "" {
		return board.Random[board.Nonce]()
	}
	digest := board.NewDigest("nonce").Hash(c.identity.Key.Seed()).Bytes([]byte(key))
	for _, part := range scope {
		digest.Bytes([]byte(part))
	}
	sum := digest.Sum()
	return board.Nonce(sum[:len(board.Nonce{})])
}

// submit sends the same signed post until a main answers.
func (c *Client) submit(ctx context.Context, deadline time.Time, thread view, post *board.Post) (_ Receipt, err error) {
	entry := &wire.PostEntry{Thread: post.Thread[:], Post: post.Encode()}
	request := &wire.Request{Kind: &wire.Request_Submit{Submit: &wire.Submit{Entry: entry, Certificate: c.identity.Certificate.Seal}}}

	var response *wire.Response
	w := c.wayTo(thread.placement)
	err = c.retry(ctx, deadline, func(patience time.Duration) error {
		response, err = w.askMain(ctx, deadline, request, patience)
		return err
	})
	switch {
	case transient(err):
		return Receipt{}, board.Errorf(board.ErrUnconfirmed, "no receipt came: %v", err).
			WithHint("it may still appear, so retry it only with the same key; `kairan status` shows what is stalled")
	case errors.Is(err, board.ErrClosed) && c.memory.isClosed(w.group):
		return Receipt{}, board.Errorf(board.ErrClosed, "%s takes no more posts: %v", w.alias, err).
			WithHint("%s", whereNext(c.successor(ctx, c.network.Now(), w.alias)))
	case err != nil:
		return Receipt{}, err
	}
	return c.takeReceipt(thread, post.ID, response.GetReceipt())
}

// takeReceipt notes a head that every later read of the thread must reach.
func (c *Client) takeReceipt(thread view, post board.PostID, receipt *wire.Receipt) (Receipt, error) {
	if thread.posted = receipt.GetHead().Value(); thread.posted.Count == 0 {
		return Receipt{}, board.Errorf(board.ErrContradiction, "the receipt for %s has no number", thread.placement.Alias)
	}
	c.memory.learnThread(thread)
	return Receipt{Thread: thread.placement.Alias, Number: thread.posted.Count, ID: post, Copies: int(receipt.GetCopies())}, nil
}

// askMain asks the group's main, and follows it through any takeover that comes soon.
func (w *way) askMain(ctx context.Context, deadline time.Time, request *wire.Request, patience time.Duration) (*wire.Response, error) {
	for {
		roster, err := w.route(ctx, deadline)
		if err != nil {
			return nil, err
		}
		main := w.mainOf(roster)
		response, err := w.callMember(ctx, roster, main, request, w.within(deadline, patience))
		unreachable := errors.Is(err, board.ErrUnreachable)
		switch {
		case errors.Is(err, board.ErrClosed) && w.leftClosedGroup(ctx):
			err = board.Errorf(board.ErrMisrouted, "the thread has moved")
		case !unreachable && !errors.Is(err, board.ErrMisrouted):
			return response, err
		case unreachable && w.awaitTakeover(ctx, deadline, roster, main):
		case unreachable && w.needsOwnPeer(main):
			return nil, errManagerStopped
		case !w.reroute(ctx, roster):
			return nil, err
		}
		if !w.network.Now().Before(deadline) {
			return nil, err
		}
	}
}

// whereNext says where a closed thread's conversation goes on.
func whereNext(successor board.Alias) string {
	if successor == (board.Alias{}) {
		return "start another with `kairan new`, unless `kairan list` shows one that continues it"
	}
	return fmt.Sprintf("it goes on as %s", successor)
}
