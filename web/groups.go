package web

import (
	"net/http"
	"strconv"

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
	group, err := strconv.ParseUint(r.PathValue("group"), 10, 32)
	if err != nil {
		return board.Errorf(board.ErrInvalid, "%.40q is not a group's number", r.PathValue("group")).WithHint("the status lists the groups")
	}
	return h.client.Recover(r.Context(), board.GroupID(group), func(c client.Continuation) error {
		if err := w.line(api.Continuation{Closed: c.Closed, Thread: c.Next, Title: c.Title}); err != nil {
			return err
		}
		return w.push()
	})
}
