package api

import (
	"context"

	"kairan/board"
)

// A Transaction is the body of a request to run a script.
type Transaction struct {
	Script string `json:"script"`
}

// An Action is what a statement did.
type Action string

// The actions.
const (
	ActionPosted  Action = "posted"
	ActionStarted Action = "started"
	ActionClosed  Action = "closed"
	ActionUndone  Action = "undone" // it failed, and undid its block
)

// An Effect is what one line of a committed script did.
type Effect struct {
	Line   int          `json:"line"`
	Action Action       `json:"action"`
	Thread board.Alias  `json:"thread,omitzero"`
	Number board.Number `json:"number,omitzero"` // of a closing, the last post
	ID     string       `json:"id,omitzero"`
	Copies int          `json:"copies,omitzero"`
	Reason string       `json:"reason,omitzero"` // why it undid its block
	Hint   string       `json:"hint,omitzero"`
}

// A Closing is a thread that takes no more posts.
type Closing struct {
	Thread board.Alias  `json:"thread"`
	Posts  board.Number `json:"posts"`
}

// A Successor is the thread that carries on a full one. Only the request that
// opened it has a first post there.
type Successor struct {
	Thread   board.Alias  `json:"thread"`
	Previous board.Alias  `json:"previous"`
	Opened   bool         `json:"opened"`
	Number   board.Number `json:"number,omitzero"`
	ID       string       `json:"id,omitzero"`
	Copies   int          `json:"copies,omitzero"`
}

// Transact runs a script as one transaction. The same key and statements commit
// only once.
func (c *Client) Transact(ctx context.Context, script, key string, timeout Duration) ([]Effect, error) {
	return all[Effect](ctx, c, request{path: "/transactions", body: Transaction{script}, key: key}.within(timeout))
}

// CloseThread has a thread take no more posts. Only moderators may.
func (c *Client) CloseThread(ctx context.Context, thread board.Alias) (Closing, error) {
	return one[Closing](ctx, c, request{path: threadPath(thread) + "/close", body: noBody{}})
}

// Next opens a full thread's successor, unless it has one. The draft's title and
// text may be empty.
func (c *Client) Next(ctx context.Context, full board.Alias, draft ThreadDraft, key string, timeout Duration) (Successor, error) {
	return one[Successor](ctx, c, request{path: threadPath(full) + "/next", body: draft, key: key}.within(timeout))
}
