package web

import (
	"net/http"
	"slices"

	"kairan/board"
	"kairan/groups/client"
	"kairan/web/api"
)

func (h handler) moderate(w *reply, r *http.Request) error {
	order, err := decode[api.Order](r)
	if err != nil {
		return err
	}
	if err := checkOrder(order); err != nil {
		return err
	}
	done, err := h.client.Moderate(r.Context(), client.Order{Kind: order.Act, Thread: order.Thread, Number: order.Number, Member: order.Author, Invite: order.Invite})
	if err != nil {
		return err
	}
	outcome := api.Outcome{Act: actOf(done.Ruling), Earlier: done.Earlier, Lagging: done.Lagging}
	if slices.Contains([]board.ActKind{board.ActBan, board.ActPurge, board.ActRemove}, order.Act) {
		invites, _ := h.client.Invites(r.Context()) // the act stands, whatever becomes of the advice
		if slices.ContainsFunc(invites, func(i client.InviteTerms) bool { return i.ID == done.Invite && i.State == board.InviteOpen }) {
			outcome.OpenInvite = done.Invite.String()
		}
	}
	return w.object(outcome)
}

// checkOrder refuses a field that would be ignored, such as a number with the deletion of a whole thread.
func checkOrder(order api.Order) error {
	bare, takes := api.Order{Act: order.Act}, `"author"`
	switch order.Act.Subject() {
	case board.OnPost:
		bare.Thread, bare.Number, takes = order.Thread, order.Number, `"thread" and "number"`
	case board.OnThread:
		bare.Thread, takes = order.Thread, `"thread"`
	case board.OnAuthor, board.OnMember:
		bare.Author = order.Author
	case board.OnInvite:
		bare.Invite, takes = order.Invite, `"invite"`
	default:
		return nil // the client refuses it
	}
	if bare != order || (bare.Thread == board.Alias{} && bare.Author+bare.Invite == "") {
		return board.Errorf(board.ErrInvalid, "the act %q takes %s, and nothing else", order.Act, takes).WithHint("give just that")
	}
	return nil
}

func actOf(r *board.Ruling) api.Act {
	act := api.Act{Time: r.Time.UTC(), By: r.By.String(), Order: api.Order{Act: r.Kind, Thread: r.Alias, Number: r.Number}, Peer: r.Peer, Words: r.Words()}
	if r.Author != (board.AuthorID{}) {
		act.Author = r.Author.String()
	}
	if r.Kind.Subject() == board.OnInvite {
		act.Invite = r.Invite.String()
	}
	return act
}

func (h handler) acts(w *reply, r *http.Request) error {
	rulings, err := h.client.Log(r.Context())
	if err != nil {
		return err
	}
	return list(w, rulings, actOf)
}

func (h handler) invites(w *reply, r *http.Request) error {
	invites, err := h.client.Invites(r.Context())
	if err != nil {
		return err
	}
	return list(w, invites, func(i client.InviteTerms) api.InviteStatus {
		return api.InviteStatus{ID: i.ID.String(), State: i.State, Uses: i.Uses, Joined: i.Joined, Expires: i.Expires.UTC()}
	})
}

func (h handler) erase(w *reply, r *http.Request) error {
	warnings, err := h.peer.Erase(r.Context())
	if err != nil {
		return err
	}
	return w.object(api.Erasure{Warnings: warnings})
}
