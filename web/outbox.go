package web

import (
	"cmp"
	"net/http"

	"kairan/board"
	"kairan/groups/client"
	"kairan/groups/home"
	"kairan/groups/outbox"
	"kairan/web/api"
)

// deliver answers a post with its receipt or, if it has to wait, its entry.
func (h handler) deliver(w *reply, r *http.Request, message home.Message) error {
	request, err := postOf(r, message)
	if err != nil {
		return err
	}
	outcome, err := h.peer.Outbox().Post(r.Context(), request)
	if err != nil {
		return err
	}
	if outcome.Waiting != nil {
		return w.accepted(entryOf(*outcome.Waiting))
	}
	receipt := outcome.Receipt
	return w.object(api.Receipt{Thread: receipt.Thread, Number: receipt.Number, ID: receipt.ID.String(), Copies: receipt.Copies, Retyped: outcome.Retyped})
}

func (h handler) outbox(w *reply, _ *http.Request) error {
	return entries(w)(h.peer.Outbox().List())
}

func (h handler) outboxNews(w *reply, _ *http.Request) error {
	return entries(w)(h.peer.Outbox().News())
}

func (h handler) sendOutbox(w *reply, r *http.Request) error {
	query, err := parameters(r, "timeout")
	if err != nil {
		return err
	}
	timeout, err := timeoutOf(query)
	if err != nil {
		return err
	}
	return entries(w)(h.peer.Outbox().Send(r.Context(), cmp.Or(timeout, client.DefaultTimeout)))
}

// entries answers with what an outbox returned.
func entries(w *reply) func([]outbox.Entry, error) error {
	return func(found []outbox.Entry, err error) error {
		if err != nil {
			return err
		}
		return list(w, found, entryOf)
	}
}

// onEntry makes an endpoint of something to do with the entry that the path names.
func onEntry(do func(id string) (outbox.Entry, error)) endpoint {
	return func(w *reply, r *http.Request) error {
		entry, err := do(r.PathValue("id"))
		if err != nil {
			return err
		}
		return w.object(entryOf(entry))
	}
}

func entryOf(e outbox.Entry) api.Entry {
	entry := api.Entry{
		ID: e.ID, State: api.State(e.Fate), Board: e.Board, Thread: e.Receipt.Thread, Number: e.Receipt.Number, Title: e.Title,
		Draft: api.Draft{Text: e.Text, Name: e.Name, Sage: e.Sage}, Saved: e.Saved.UTC(), Reason: e.Reason, Hint: e.Hint,
	}
	if e.Thread != 0 {
		entry.Thread = board.Alias{Board: e.Board, Key: e.Thread}
	}
	if e.Fate == home.Waiting {
		entry.Hint = "it will be sent, once, by this home's running peer or else by the next command"
	}
	return entry
}

func (h handler) outboxStatus() (status api.OutboxStatus) {
	entries, err := h.peer.Outbox().List()
	if err != nil {
		status.Trouble = err.Error()
	}
	for _, entry := range entries {
		if entry.Fate == home.Waiting {
			status.Waiting++
		} else {
			status.Refused++
		}
	}
	return status
}
