package api

import (
	"context"
	"net/url"
	"time"

	"kairan/board"
)

// A State is what has become of a post in the outbox.
type State string

// The states.
const (
	StateWaiting State = "waiting"
	StateRefused State = "refused"
	StateSent    State = "sent"
)

// An Entry is a post in the outbox.
type Entry struct {
	ID     string       `json:"id"`
	State  State        `json:"state"`
	Board  board.Name   `json:"board"`
	Thread board.Alias  `json:"thread,omitzero"` // absent from a new thread until it is sent
	Number board.Number `json:"number,omitzero"` // once it is sent
	Title  string       `json:"title,omitzero"`  // of the thread that it starts
	Draft
	Saved  time.Time `json:"saved"`
	Reason string    `json:"reason"` // why it waits, or was refused
	Hint   string    `json:"hint"`
}

// Waiting is the error for a post that is safe in the outbox, but not confirmed.
type Waiting struct{ Entry }

func (w *Waiting) Error() string { return "the post waits in the outbox: " + w.Reason }

func (w *Waiting) Unwrap() error { return board.ErrUnconfirmed }

// OutboxStatus is the outbox's part of a [Status].
type OutboxStatus struct {
	Waiting int    `json:"waiting"`
	Refused int    `json:"refused"`
	Trouble string `json:"trouble"` // why it cannot be read
}

// Outbox lists the posts that are waiting or refused, oldest first.
func (c *Client) Outbox(ctx context.Context) ([]Entry, error) {
	return all[Entry](ctx, c, request{path: "/outbox"})
}

// OutboxEntry returns one of them.
func (c *Client) OutboxEntry(ctx context.Context, id string) (Entry, error) {
	return one[Entry](ctx, c, request{path: "/outbox/posts/" + url.PathEscape(id)})
}

// Cancel removes one of them. If it has reached its group, it may still appear.
func (c *Client) Cancel(ctx context.Context, id string) (Entry, error) {
	return one[Entry](ctx, c, request{path: "/outbox/posts/" + url.PathEscape(id) + "/cancel", body: noBody{}})
}

// SendOutbox tries the waiting posts now, and returns what became of each.
func (c *Client) SendOutbox(ctx context.Context, timeout Duration) ([]Entry, error) {
	return all[Entry](ctx, c, request{path: "/outbox/send", body: noBody{}}.within(timeout))
}

// OutboxNews returns the posts that were sent or refused while nobody waited for
// them. Each is returned once.
func (c *Client) OutboxNews(ctx context.Context) ([]Entry, error) {
	return all[Entry](ctx, c, request{path: "/outbox/news", body: noBody{}})
}
