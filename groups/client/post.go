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
	draft, deadline, err := c.prepare(draft)
	if err != nil {
		return Receipt{}, err
	}
	thread, err := c.locate(ctx, deadline, alias)
	if err != nil {
		return Receipt{}, err
	}
	return c.submit(ctx, deadline, thread, draft, &wire.PostEntry{})
}

// NewThread starts a thread with its first post.
func (c *Client) NewThread(ctx context.Context, name board.Name, title string, draft Draft) (Receipt, error) {
	return c.startThread(ctx, board.Alias{Board: name}, title, draft)
}

// startThread starts a thread on a board. If after has a key, the new thread
// carries on that closed one.
func (c *Client) startThread(ctx context.Context, after board.Alias, title string, draft Draft) (Receipt, error) {
	name := after.Board
	draft, deadline, err := c.prepare(draft)
	if err = cmp.Or(name.Check(), board.CheckTitle(title), err); err != nil {
		return Receipt{}, err
	}
	wanted := board.Thread{Author: c.identity.Key.Author(), Title: title, Nonce: c.nonce(draft, string(name), draft.Text, draft.Name, fmt.Sprint(draft.Sage))}
	place := &wire.Place{Board: string(name), Thread: wanted.Proto(), Certificate: c.identity.Certificate.Seal, Continues: int64(after.Key)}
	thread, err := c.askPlacement(ctx, deadline, &wire.Request{Kind: &wire.Request_Place{Place: place}},
		func(placement board.Placement) bool { return placement.Thread == wanted })
	if err != nil {
		return Receipt{}, err
	}
	return c.submit(ctx, deadline, thread, draft, &wire.PostEntry{Placement: thread.placement.Seal})
}

// prepare checks a draft and fills in its defaults.
func (c *Client) prepare(draft Draft) (prepared Draft, deadline time.Time, err error) {
	draft.Name = board.PublicName(draft.Name)
	draft.Timeout = cmp.Or(draft.Timeout, DefaultTimeout)
	return draft, c.network.Now().Add(draft.Timeout), draft.Check()
}

// nonce is random, unless the draft has a key. Then it is the same at every
// try, yet nobody without the author's secret can work it out.
func (c *Client) nonce(draft Draft, scope ...string) board.Nonce {
	if draft.Key == "" {
		return board.Random[board.Nonce]()
	}
	digest := board.NewDigest("nonce").Hash(c.identity.Key.Seed()).Bytes([]byte(draft.Key))
	for _, part := range scope {
		digest.Bytes([]byte(part))
	}
	sum := digest.Sum()
	return board.Nonce(sum[:len(board.Nonce{})])
}

// submit signs a post once, and sends those same bytes until a main answers.
func (c *Client) submit(ctx context.Context, deadline time.Time, thread view, draft Draft, entry *wire.PostEntry) (Receipt, error) {
	post, err := board.NewPost(c.identity.Network, thread.id, c.identity.Key, draft.Content, c.nonce(draft))
	if err != nil {
		return Receipt{}, err
	}
	entry.Thread, entry.Post = thread.id[:], post.Encode()
	request := &wire.Request{Kind: &wire.Request_Submit{Submit: &wire.Submit{Entry: entry, Certificate: c.identity.Certificate.Seal}}}

	var response *wire.Response
	err = c.retry(ctx, deadline, func(patience time.Duration) error {
		response, err = c.askMain(ctx, deadline, thread.placement.Group, request, patience)
		return err
	})
	if transient(err) {
		return Receipt{}, board.Errorf(board.ErrUnconfirmed, "no receipt came: %v", err).
			WithHint("it may still appear, so retry it only with the same key; `kairan status` shows what is stalled")
	}
	if errors.Is(err, board.ErrClosed) {
		alias := thread.placement.Alias
		err = board.Errorf(board.ErrClosed, "%s takes no more posts: %v", alias, err).
			WithHint("%s", whereNext(c.successor(ctx, c.network.Now(), alias)))
	}
	if err != nil {
		return Receipt{}, err
	}
	thread.posted = response.GetReceipt().GetHead().Value()
	if thread.posted.Count == 0 {
		return Receipt{}, board.Errorf(board.ErrContradiction, "the main of group %d sent a receipt without a number", thread.placement.Group)
	}
	c.memory.learnThread(thread)
	return Receipt{Thread: thread.placement.Alias, Number: thread.posted.Count, ID: post.ID, Copies: int(response.GetReceipt().GetCopies())}, nil
}

// askMain asks a group's main, and follows it through any takeover that comes soon.
func (c *Client) askMain(ctx context.Context, deadline time.Time, group board.GroupID, request *wire.Request, patience time.Duration) (*wire.Response, error) {
	for {
		roster, err := c.route(ctx, deadline, group)
		if err != nil {
			return nil, err
		}
		main := c.mainOf(roster)
		response, err := c.callMember(ctx, roster, main, request, c.within(deadline, patience))
		unreachable := errors.Is(err, board.ErrUnreachable)
		switch {
		case !unreachable && !errors.Is(err, board.ErrMisrouted):
			return response, err
		case unreachable && c.awaitTakeover(ctx, deadline, roster, main):
		case unreachable && main == c.manager && c.isStopped(main):
			return nil, errManagerStopped
		case !c.reroute(ctx, roster):
			return nil, err
		}
		if !c.network.Now().Before(deadline) {
			return nil, err
		}
	}
}

// whereNext says where a closed thread's conversation goes on.
func whereNext(successor board.Alias) string {
	if successor == (board.Alias{}) {
		return "start another with `kairan new`"
	}
	return fmt.Sprintf("it goes on as %s", successor)
}
