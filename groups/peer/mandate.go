package peer

import (
	"context"
	"errors"
	"time"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/home"
)

// askAroundEvery is how often a peer that hears no manager asks others who the managers are.
const askAroundEvery = 10 * time.Second

// Mandate returns the owner's word on who the managers are, as the home's peer has accepted it.
func (p *Peer) Mandate() board.Mandate { return *p.mandate.Load() }

// IsManager reports whether the home's peer is one of the network's managers.
func (p *Peer) IsManager() bool { return p.Mandate().Has(p.ID()) }

// follow takes up the replica's mandate, if that has changed.
func (p *Peer) follow(mandate board.Mandate) {
	if mandate.Edition == p.Mandate().Edition {
		return
	}
	p.mandate.Store(&mandate)
	p.client.Heed(mandate)
	p.host.SetManagers(mandate.Managers)
	select {
	case p.server.manager.appointed <- struct{}{}:
	default: // one signal is enough
	}
}

// keepMandate saves each new mandate in the home, so that it outlives the store,
// and looks for one while no manager is heard.
func (p *Peer) keepMandate(ctx context.Context, h home.Home) {
	saved, asked, removed := p.Mandate().Edition, time.Now(), false
	for ctx.Err() == nil {
		_ = board.Beat(ctx, rememberEvery) // the last save comes after the end
		if mandate := p.Mandate(); mandate.Edition != saved {
			membership, err := h.Membership()
			if membership.Mandate, saved = mandate, mandate.Edition; err == nil {
				err = h.SaveMembership(membership)
			}
			if err != nil {
				p.log.Warn("cannot save the list of managers", "cause", err)
			}
		}
		if p.server.keeper.orphaned.Load() && time.Since(asked) > askAroundEvery && ctx.Err() == nil {
			// Whoever answers shows its mandate.
			if _, err := p.client.Settings(ctx); errors.Is(err, board.ErrRemoved) && !removed {
				removed = true
				p.log.Warn(groups.ErrRemoved.Message, "hint", groups.ErrRemoved.Hint)
			}
			asked = time.Now()
		}
	}
}
