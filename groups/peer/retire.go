package peer

import (
	"context"
	"time"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/home"
	"kairan/groups/replica"
	"kairan/groups/wire"
	"kairan/storage"
)

var errManagerCannotRetire = board.Errorf(board.ErrDenied, "this home's peer is a manager, and keeps the network's archive").
	WithHint("the owner must first run `kairan admin remove-manager PEER`, after adding another if this is the only one")

// A Retirement is how far a peer has come in giving up what it holds.
type Retirement struct {
	Wiped       bool
	Groups      []board.GroupID // of which it still has a copy or a place
	Damaged     bool            // a damaged store is kept, since it may be a group's only copy
	ManagerAway bool
}

// Decline has a home's peer offer to serve no more, from its next start. It
// reports whether the home has any store to wipe.
func Decline(h home.Home) (stored bool, err error) {
	p, options, err := load(h, nil)
	if err != nil {
		return false, err
	} else if p.IsManager() {
		return false, errManagerCannotRetire
	}
	if !options.NoServe {
		options.NoServe = true
		if err := h.SaveOptions(options); err != nil {
			return false, err
		}
	}
	aside, err := storage.ListSetAside(h.StoreDir())
	return storage.Exists(h.StoreDir()) || len(aside) > 0, err
}

// Retire stops serving, and is to be repeated until it has wiped the store. It
// deletes nothing itself: a copy goes only at the manager's word that others
// hold it, and is then erased from the files.
func (p *Peer) Retire(ctx context.Context) (Retirement, error) {
	if p.server == nil {
		return Retirement{}, board.Errorf(board.ErrUnreachable, "this home's peer is not running").WithHint("use `kairan retire`")
	} else if p.IsManager() {
		return Retirement{}, errManagerCannotRetire
	}
	k := p.server.keeper
	if _, err := Decline(k.home); err != nil {
		return Retirement{}, err
	}
	t := k.current()
	stats, saved, err := k.decline(ctx, t)
	if err != nil {
		return Retirement{}, err
	}
	aside, err := storage.ListSetAside(k.dir)
	if err != nil {
		return Retirement{}, err
	}
	r := Retirement{Damaged: len(aside) > 0 || stats.Ailment == wire.Report_AILMENT_DAMAGED, ManagerAway: !stats.ManagerHeard}
	for _, part := range stats.Parts {
		r.Groups = append(r.Groups, part.Group)
	}
	if len(r.Groups) > 0 || r.Damaged || !saved {
		if p.isRemoved(ctx) {
			return r, board.Errorf(board.ErrDenied, "%v, so the manager will not say when its copy may go", groups.ErrRemoved).
				WithHint("stop the peer and delete %s", k.dir)
		}
		return r, nil
	}
	if err := t.store.Erase(); err != nil {
		return Retirement{}, err
	}
	return Retirement{Wiped: true}, nil
}

// isRemoved asks briefly, since a removed peer's own reports get no answer at all.
func (p *Peer) isRemoved(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_, err := p.client.Settings(ctx)
	return groups.IsRemoval(err)
}

// decline returns how the replica stands then, and whether its store shows that.
func (k *keeper) decline(ctx context.Context, t *tenure) (_ replica.Stats, saved bool, _ error) {
	type standing struct {
		replica.Stats
		saved bool
	}
	found := make(chan standing, 1)
	t.post(func(time.Time) {
		k.config.Willing = false // for the store that may replace a damaged one
		t.replica.Decline()
		found <- standing{t.replica.Stats(), t.replica.Durable(t.replica.LastWrite())}
	})
	select {
	case s := <-found:
		return s.Stats, s.saved, nil
	case <-t.stopped:
		return replica.Stats{}, false, nil // the next call finds its successor
	case <-ctx.Done():
		return replica.Stats{}, false, ctx.Err()
	}
}
