package web

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"kairan/board"
	"kairan/groups/client"
	"kairan/groups/script"
	"kairan/web/api"
)

func (h handler) transact(w *reply, r *http.Request) error {
	key, timeout, err := triesOf(r)
	if err != nil {
		return err
	}
	body, err := decodeUpTo[api.Transaction](r, bytesPerEscape*script.MaxBytes, script.ErrTooLong.Hint)
	if err != nil {
		return err
	}
	parsed, err := script.Parse(body.Script)
	if err != nil {
		return err
	}
	deadline := time.Now().Add(max(cmp.Or(timeout, client.DefaultTimeout), leastLookup))
	lookup, cancel := context.WithDeadline(r.Context(), deadline)
	defer cancel()
	statements, err := parsed.Resolve(func(name string) (board.Alias, error) { return h.client.Resolve(lookup, name) })
	if err != nil {
		return err
	}
	effects, err := h.client.Transact(r.Context(), client.Script{Statements: statements, Key: key, Timeout: max(time.Until(deadline), time.Millisecond)})
	if err != nil {
		return err
	}
	return list(w, effects, effectOf)
}

func effectOf(e client.Effect) api.Effect {
	if e.Undone != nil {
		cause := board.Explain(e.Undone)
		_, reason, _ := strings.Cut(cause.Message, ": ") // the line has a field of its own
		return api.Effect{Line: e.Line, Action: api.ActionUndone, Reason: reason, Hint: cause.Hint}
	}
	effect := api.Effect{Line: e.Line, Action: api.ActionPosted, Thread: e.Receipt.Thread, Number: e.Number, ID: e.ID.String(), Copies: e.Copies}
	switch e.Verb {
	case board.Start:
		effect.Action = api.ActionStarted
	case board.Close:
		effect.Action, effect.ID = api.ActionClosed, ""
	}
	return effect
}

func (h handler) closeThread(w *reply, r *http.Request) error {
	thread, err := threadOf(r)
	if err != nil {
		return err
	}
	posts, err := h.client.Close(r.Context(), thread)
	if err != nil {
		return err
	}
	return w.object(api.Closing{Thread: thread, Posts: posts})
}

func (h handler) next(w *reply, r *http.Request) error {
	full, err := threadOf(r)
	if err != nil {
		return err
	}
	key, timeout, err := triesOf(r)
	if err != nil {
		return err
	}
	body, err := decodeIfAny[api.ThreadDraft](r)
	if err != nil {
		return err
	}
	draft := client.Draft{Content: board.Content{Text: body.Text, Name: body.Name, Sage: body.Sage}, Key: key, Timeout: timeout}
	receipt, opened, err := h.client.Next(r.Context(), full, body.Title, draft)
	if err != nil {
		return err
	}
	successor := api.Successor{Thread: receipt.Thread, Previous: full, Opened: opened}
	if opened {
		successor.Number, successor.ID, successor.Copies = receipt.Number, receipt.ID.String(), receipt.Copies
	}
	return w.object(successor)
}
