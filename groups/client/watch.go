package client

import (
	"context"
	"time"

	"kairan/board"
	"kairan/groups/wire"
)

// watchPatience outlasts the time for which a member holds a watch.
const watchPatience = 2500 * time.Millisecond

// watch tells the other members that one keeps us waiting. That makes the group
// look sharp, and brings us the next roster as soon as there is one. Later it
// asks the archive too, since the roster may be so old that all its members are gone.
func (w *way) watch(roster board.Roster, slow board.PeerID) (watches []Hedge) {
	request := w.address(roster, &wire.Request{Kind: &wire.Request_Watch{Watch: &wire.Watch{}}})
	for _, member := range roster.Members {
		if member.Peer != slow && !w.isStopped(member.Peer) && !roster.Closed {
			watches = append(watches, Hedge{To: member.Peer, Request: request})
		}
	}
	if archive := w.managers()[0]; roster.Place(archive) < 0 && archive != slow && !w.isStopped(archive) {
		watches = append(watches, Hedge{After: 2 * w.turns.slow(), To: archive, Request: request})
	}
	return watches
}

// callMember makes one request of a member, and gives up on it as soon as the
// roster changes.
func (w *way) callMember(ctx context.Context, roster board.Roster, member board.PeerID, request *wire.Request, patience time.Duration) (*wire.Response, error) {
	began, asItIs := w.network.Now(), *w // a hedge runs beside this call
	response, err := w.call(ctx, Call{
		To: member, Request: w.address(roster, request), Patience: patience,
		Slow: w.turns.slow(), Hedge: func() []Hedge { return asItIs.watch(roster, member) },
	})
	if request.GetRead() != nil {
		err = w.vet(roster, member, response, err)
	}
	switch {
	case err != nil:
		return nil, err
	case response.GetKind() == nil:
		return nil, board.Errorf(board.ErrMisrouted, "the members of group %d are changing", roster.Group)
	}
	w.turns.answered(w.network.Now().Sub(began))
	return response, nil
}

// awaitTakeover reports whether a member that cannot be reached is replaced soon.
func (w *way) awaitTakeover(ctx context.Context, deadline time.Time, roster board.Roster, gone board.PeerID) bool {
	watches := w.watch(roster, gone)
	for i, watch := range watches {
		if watch.After > 0 || w.superseded(roster) || !w.network.Now().Before(deadline) {
			break
		}
		if _, err := w.call(ctx, Call{
			To: watch.To, Request: watch.Request, Patience: w.within(deadline, watchPatience),
			Slow: w.turns.slow(), Hedge: func() []Hedge { return watches[i+1:] },
		}); err == nil {
			break
		}
	}
	return w.superseded(roster)
}
