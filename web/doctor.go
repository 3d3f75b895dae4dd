package web

import (
	"net/http"

	"kairan/board"
	"kairan/groups/peer"
	"kairan/web/api"
)

func (h handler) doctor(w *reply, r *http.Request) error {
	found := h.peer.Diagnose(r.Context())
	if err := r.Context().Err(); err != nil {
		return err // everybody would seem silent
	}
	diagnosis := api.Diagnosis{
		Peer: h.peer.ID(), Running: found.Running, Access: string(found.Access()),
		Open: found.Open, Mapped: found.Mapped, Relays: found.Relays, Cutoff: found.Cutoff(),
	}
	if found.Outside.IsValid() {
		diagnosis.Outside = found.Outside.String()
	}
	for _, route := range found.Routes {
		diagnosis.Routes = append(diagnosis.Routes, routeOf(route))
	}
	for _, advice := range found.Advice() {
		diagnosis.Advice = append(diagnosis.Advice, api.Advice(advice))
	}
	return w.object(diagnosis)
}

func routeOf(found peer.Route) api.Route {
	route := api.Route{
		Peer: found.Peer, Group: found.Group, Path: api.PathDirect,
		Address: found.Address, Relay: found.Relay, RoundTripMS: found.RoundTrip.Milliseconds(),
	}
	switch {
	case found.Err != nil:
		route.Path, route.Trouble = api.PathNone, found.Err.Error()
	case found.Relay != board.PeerID{}:
		route.Path = api.PathRelayed
	case found.Punched:
		route.Path = api.PathPunched
	}
	return route
}
