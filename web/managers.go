package web

import (
	"context"
	"net/http"

	"kairan/board"
	"kairan/groups/backup"
	"kairan/groups/client"
	"kairan/web/api"
)

// An OwnerKey fetches the owner's key for the one request that needs it. No
// request or reply carries that key.
type OwnerKey func() (board.Key, error)

func (h handler) addManager(w *reply, r *http.Request) error {
	nominee, err := decode[api.Nominee](r)
	if err != nil {
		return err
	}
	return h.changeManagers(w, r, h.client.AddManager, nominee.Peer)
}

func (h handler) removeManager(w *reply, r *http.Request) error {
	return h.changeManagers(w, r, h.client.RemoveManager, r.PathValue("peer"))
}

func (h handler) changeManagers(w *reply, r *http.Request, change func(context.Context, board.Key, string) ([]board.PeerID, error), peer string) error {
	owner, err := h.owner()
	if err != nil {
		return err
	}
	managers, err := change(r.Context(), owner, peer)
	if err != nil {
		return err
	}
	return w.object(api.Managers{Managers: managers})
}

func seatState(manager client.ManagerStatus, led bool) api.SeatState {
	switch {
	case !led:
		return api.SeatUnknown
	case manager.Leader:
		return api.SeatLeading
	case !manager.Live:
		return api.SeatSilent
	case !manager.Voter:
		return api.SeatCopying
	default:
		return api.SeatFollowing
	}
}

func (h handler) contacts(w *reply, _ *http.Request) error {
	return list(w, h.peer.Contacts(), func(c board.Contact) board.Contact { return c })
}

// stores gives out no key: the command that makes a backup reads those itself.
func (h handler) stores(w *reply, r *http.Request) error {
	return h.peer.Stores(r.Context(), func(e backup.Entry) error {
		return w.line(api.StoreEntry{Archive: e.Store == backup.Archive, Key: e.Key, Value: e.Value})
	})
}
