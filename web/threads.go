package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"kairan/board"
	"kairan/groups/client"
	"kairan/web/api"
)

// threads lists one board's threads or, on the route without a board, all.
func (h handler) threads(w *reply, r *http.Request) error {
	listing, err := h.client.List(r.Context(), board.Name(r.PathValue("board")))
	if err != nil {
		return err
	}
	for _, warning := range listing.Warnings {
		w.Header().Add(api.HeaderWarning, url.PathEscape(warning))
	}
	return list(w, listing.Threads, func(t client.Listed) api.Thread {
		return api.Thread{Thread: t.Thread, Title: t.Title, Posts: t.Posts, Group: t.Group, Bumped: t.Bumped.UTC(), Updated: t.Updated.UTC()}
	})
}

func (h handler) resolve(w *reply, r *http.Request) error {
	query, err := parameters(r, "thread")
	if err != nil {
		return err
	}
	thread, err := h.client.Resolve(r.Context(), query.Get("thread"))
	if err != nil {
		return err
	}
	return w.object(api.Match{Thread: thread})
}

func (h handler) newThread(w *reply, r *http.Request) error {
	name, err := boardOf(r)
	if err != nil {
		return err
	}
	body, err := decode[api.ThreadDraft](r)
	if err != nil {
		return err
	}
	draft, err := draftOf(r, body.Draft)
	if err != nil {
		return err
	}
	receipt, err := h.client.NewThread(r.Context(), name, body.Title, draft)
	return answerPost(w, receipt, err)
}

func (h handler) post(w *reply, r *http.Request) error {
	thread, err := threadOf(r)
	if err != nil {
		return err
	}
	body, err := decode[api.Draft](r)
	if err != nil {
		return err
	}
	draft, err := draftOf(r, body)
	if err != nil {
		return err
	}
	receipt, err := h.client.Post(r.Context(), thread, draft)
	return answerPost(w, receipt, err)
}

func answerPost(w *reply, r client.Receipt, err error) error {
	if errors.Is(err, context.Canceled) {
		return api.Unconfirmed(errStopping)
	}
	if err != nil {
		return err
	}
	return w.object(api.Receipt{Thread: r.Thread, Number: r.Number, ID: r.ID.String(), Copies: r.Copies})
}

func (h handler) read(w *reply, r *http.Request) error {
	thread, err := threadOf(r)
	if err != nil {
		return err
	}
	options, err := readOptionsOf(r)
	if err != nil {
		return err
	}
	return h.client.Read(r.Context(), thread, options, func(page client.Page) error {
		if err := h.writePage(w, page); err != nil || !options.Follow {
			return err
		}
		return w.push()
	})
}

func (h handler) writePage(w *reply, page client.Page) error {
	if !w.begun {
		w.Header().Set(api.HeaderTitle, url.PathEscape(page.Title))
		w.Header().Set(api.HeaderPosts, fmt.Sprint(page.Count))
		w.Header().Set(api.HeaderStale, fmt.Sprint(page.Stale))
	}
	for i := range page.Posts {
		line, err := h.lines.encode(page.Thread, &page.Posts[i])
		if err != nil {
			return err
		}
		if err := w.encodedLine(line); err != nil {
			return err
		}
	}
	return nil
}
