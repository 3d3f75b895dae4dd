package peer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/manager"
	"kairan/groups/replica"
	"kairan/groups/wire"
	"kairan/storage"
)

// recordsPatience is how long a manager's own records may trail the leader's.
const recordsPatience = 5 * time.Second

// Erase learns of the latest deletions, and wipes all deleted text from the home's
// files. The warnings say where some may be left.
func (p *Peer) Erase(ctx context.Context) (warnings []string, err error) {
	e := &erasure{Peer: p}
	if err := p.forgetTitles(ctx); err != nil {
		e.warn("the titles of deleted threads may be left in the cache: %v", err)
	}
	if p.server != nil {
		err = e.ofRunning(ctx)
	} else if storage.Exists(p.home.StoreDir()) {
		err = e.ofStopped(ctx)
	}
	for _, dir := range []string{p.home.StoreDir(), p.home.ManagerDir()} {
		if kept, _ := storage.ListSetAside(dir); len(kept) > 0 { // a home that cannot be listed has failed above
			e.warn("a damaged store is kept as it is, in %s; delete it once `kairan verify` passes", kept[0])
		}
	}
	return e.warnings, cmp.Or(err, ctx.Err())
}

// forgetTitles lists the threads, which is how a client hears of deleted titles.
func (p *Peer) forgetTitles(ctx context.Context) error {
	listing, err := p.client.List(ctx, "")
	if err == nil && len(listing.Warnings) > 0 {
		err = errors.New(listing.Warnings[0])
	}
	return cmp.Or(p.client.Remember(), err)
}

// An erasure is one call of Erase.
type erasure struct {
	*Peer
	warnings []string
}

func (e *erasure) warn(format string, args ...any) {
	e.warnings = append(e.warnings, fmt.Sprintf(format, args...))
}

// catchUp gives a replica the rulings that it lacks, and returns what it then has.
// With does something to the replica, and reports whether it could.
func (e *erasure) catchUp(ctx context.Context, with func(func(*replica.Replica)) bool) (has []*wire.Volume) {
	var page *wire.Docket
	for learned := true; with(func(r *replica.Replica) {
		learned, has = page == nil || r.LearnRulings(page), r.Docket().Has()
	}) && learned; {
		var err error
		if page, err = e.client.DocketPage(ctx, has); err != nil {
			e.warn("this home may not have heard of the latest deletions: %v", err)
			break
		}
	}
	return has
}

func (e *erasure) mindRestore(r *replica.Replica) {
	if r.MayLackRulings() {
		e.warn("this manager has been restored, and may not have heard of deletions since the backup; erase again when `kairan status` shows all groups back")
	}
}

func (e *erasure) ofRunning(ctx context.Context) error {
	t := e.server.keeper.current()
	t.with(e.mindRestore)
	has := e.catchUp(ctx, t.with)
	for {
		var enforced, damaged bool
		if !t.with(func(r *replica.Replica) { enforced, damaged = r.Enforced(), r.Damaged() }) || damaged {
			return board.Errorf(board.ErrDamaged, "this home's store is damaged, so deleted text cannot be told from the rest").
				WithHint("leave the peer running: it deletes the store once others hold its threads")
		} else if enforced {
			break
		} else if err := board.Sleep(ctx, groups.TickInterval); err != nil {
			return err
		}
	}
	err := eraseStore(t.store)
	if seat := e.server.manager.seat.Load(); seat != nil {
		waiting, cancel := context.WithTimeout(ctx, recordsPatience)
		defer cancel()
		for waiting.Err() == nil && !manager.HasRulings(seat.store, has) {
			_ = board.Sleep(waiting, groups.TickInterval) // the loop sees its end
		}
		err = cmp.Or(err, e.ofRecords(seat.store, has))
	}
	return err
}

func (e *erasure) ofRecords(records *storage.Store, has []*wire.Volume) error {
	switch dir := e.home.ManagerDir(); {
	case manager.HasRulings(records, has):
	case e.IsManager():
		e.warn("the managers' records in %s may keep deleted titles until this peer has run beside the other managers", dir)
	default:
		e.warn("this peer is no longer a manager, and its old records may keep deleted titles; stop it and delete %s", dir)
	}
	return eraseStore(records)
}

// ofStopped keeps the peer from starting meanwhile.
func (e *erasure) ofStopped(ctx context.Context) (err error) {
	claim, err := e.home.Claim()
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, claim.Release()) }()
	ofStore := func(recorded *wire.Docket) (has []*wire.Volume, _ error) {
		err := e.inStore(e.home.StoreDir(), func(store *storage.Store) (err error) {
			has, err = e.redactStopped(ctx, store, recorded)
			return cmp.Or(err, eraseStore(store))
		})
		return has, err
	}
	if !storage.Exists(e.home.ManagerDir()) {
		_, err = ofStore(nil)
		return err
	}
	return e.inStore(e.home.ManagerDir(), func(records *storage.Store) error {
		recorded, unread := manager.RulingsOn(records)
		has, err := ofStore(recorded)
		return cmp.Or(unread, err, e.ofRecords(records, has))
	})
}

func (e *erasure) inStore(dir string, use func(*storage.Store) error) error {
	store, err := storage.Open(dir, e.log)
	if err != nil {
		return err
	}
	return cmp.Or(use(store), store.Close())
}

// redactStopped enforces the rulings that a manager's own records have, if any, and those that the network has.
func (e *erasure) redactStopped(ctx context.Context, store *storage.Store, recorded *wire.Docket) ([]*wire.Volume, error) {
	key, err := e.home.CertifiedPeerKey(e.identity.Certificate)
	if err != nil {
		return nil, err
	}
	r, err := replica.Load(replica.Config{Network: e.identity.Network, Key: key, Mandate: e.Mandate(), Store: store.ID(), Disk: store})
	if err != nil {
		return nil, err
	}
	e.mindRestore(r)
	r.LearnRulings(recorded)
	if !e.client.Mandate().HasOnly(e.ID()) {
		e.catchUp(ctx, func(do func(*replica.Replica)) bool {
			do(r)
			return true
		})
	}
	for first := true; (first || !r.Enforced()) && ctx.Err() == nil; first = false {
		output := r.Redact()
		if err := cmp.Or(output.Err, store.Write(output.Save)); err != nil {
			return nil, err
		}
		r.Saved(output.Write)
	}
	return r.Docket().Has(), ctx.Err()
}
