package web

import (
	"net/http"

	"kairan/board"
	"kairan/groups/client"
	"kairan/web/api"
)

func (h handler) verify(w *reply, r *http.Request) error {
	query, err := parameters(r, "thread")
	if err != nil {
		return err
	}
	verify := func() ([]client.GroupReport, error) { return h.client.Verify(r.Context()) }
	if query.Has("thread") {
		thread, err := board.ParseAlias(query.Get("thread"))
		if err != nil {
			return err
		}
		verify = func() ([]client.GroupReport, error) { return h.client.VerifyThread(r.Context(), thread) }
	}
	// It may take minutes, and a peer that says nothing for so long seems frozen.
	if err := w.push(); err != nil {
		return err
	}
	reports, err := verify()
	if err != nil {
		return err
	}
	return list(w, reports, verificationOf)
}

func verificationOf(g client.GroupReport) api.Verification {
	verification := api.Verification{Group: g.Group, OK: g.Sound(), Threads: g.Threads, Posts: g.Posts, Trouble: g.Trouble}
	for _, c := range g.Copies {
		verification.Copies = append(verification.Copies,
			api.Copy{Peer: c.Peer, Manager: c.Manager, Archive: c.Archive, Verdict: string(c.Verdict), Faults: c.Faults, Findings: c.Findings})
	}
	return verification
}

func (h handler) recover(w *reply, r *http.Request) error {
	group, err := api.ParseGroup(r.PathValue("group"))
	if err != nil {
		return err
	}
	return h.client.Recover(r.Context(), group, func(c client.Continuation) error {
		return w.pushLine(api.Continuation{Closed: c.Closed, Thread: c.Next, Title: c.Title})
	})
}

func (h handler) split(w *reply, r *http.Request) error {
	group, err := api.ParseGroup(r.PathValue("group"))
	if err != nil {
		return err
	}
	return h.client.Split(r.Context(), group, w.progress)
}

func (h handler) merge(w *reply, r *http.Request) error {
	into, err := api.ParseGroup(r.PathValue("group"))
	if err != nil {
		return err
	}
	body, err := decode[api.Merger](r)
	if err != nil {
		return err
	}
	return h.client.Merge(r.Context(), into, body.From, w.progress)
}

func (h handler) move(w *reply, r *http.Request) error {
	thread, err := threadOf(r)
	if err != nil {
		return err
	}
	body, err := decode[api.Destination](r)
	if err != nil {
		return err
	}
	return h.client.Move(r.Context(), thread, body.To, w.progress)
}

func (w *reply) progress(p client.Progress) error { return w.pushLine(api.Progress(p)) }
