package peer

import (
	"context"
	"slices"
	"time"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/replica"
	"kairan/storage"
	"kairan/storage/kv"
)

const (
	// eraseWithin is how long deleted text may stay in a running peer's files. Each
	// erasure copies a whole store, so they are kept this far apart.
	eraseWithin = time.Hour
	// eraseRetry follows an erasure that has failed, and eraseCheck a look that found none due.
	eraseRetry = time.Minute
	eraseCheck = 2 * time.Second
)

func eraseStore(store *storage.Store) error {
	end, err := beginErasure(store)
	if err != nil {
		return err
	}
	if err := store.Erase(); err != nil {
		return err
	}
	return store.Write(end)
}

// beginErasure replaces all calls for an erasure by a mark of its own, and returns the
// write that removes it. So no deletion is missed for a crash, nor because it came
// while this erasure or another was under way.
func beginErasure(store *storage.Store) (end kv.Batch, _ error) {
	var begin kv.Batch
	if err := store.Scan(groups.ErasureDueKey, nil, func(key, _ []byte) bool {
		begin.Delete(slices.Clone(key))
		return true
	}); err != nil {
		return nil, err
	}
	nonce := board.Random[board.Nonce]()
	mark := slices.Concat(groups.ErasureDueKey, nonce[:])
	begin.Put(mark, []byte{1})
	end.Delete(mark)
	return end, store.Write(begin)
}

func isErasureDue(store *storage.Store) (due bool) {
	_ = store.Scan(groups.ErasureDueKey, nil, func(_, _ []byte) bool { // a store that cannot be read is replaced whole
		due = true
		return false
	})
	return due
}

// keepErasing wipes deleted text from a running peer's files, until ctx ends.
func (p *Peer) keepErasing(ctx context.Context) {
	forgotten := 0 // rulings that the cache has been cleared of
	for pause := eraseCheck; board.Sleep(ctx, pause) == nil; {
		t, began := p.server.keeper.current(), time.Now()
		stores := []*storage.Store{t.store}
		if seat := p.server.manager.seat.Load(); seat != nil {
			stores = append(stores, seat.store)
		}
		var (
			enforced bool
			news     []*board.Ruling
		)
		if stores = slices.DeleteFunc(stores, func(s *storage.Store) bool { return !isErasureDue(s) }); len(stores) > 0 {
			t.with(func(r *replica.Replica) {
				rulings := r.Docket().Rulings()
				enforced, news = r.Enforced(), rulings[min(forgotten, len(rulings)):]
			})
		}
		if pause = eraseCheck; !enforced {
			continue
		}
		if !slices.ContainsFunc(news, func(r *board.Ruling) bool { return r.Kind.ErasesTitles() }) || p.forgetTitles(ctx) == nil {
			forgotten += len(news)
		}
		pause = p.eraseAll(ctx, stores) - time.Since(began)
	}
}

// eraseAll returns how long to wait for the next time.
func (p *Peer) eraseAll(ctx context.Context, stores []*storage.Store) time.Duration {
	for _, store := range stores {
		done := make(chan error, 1)
		go func() { done <- eraseStore(store) }()
		select {
		case <-ctx.Done():
			return 0 // closing the store cuts it short
		case err := <-done:
			if err != nil {
				p.log.Warn("cannot erase deleted text from the files yet", "cause", err)
				return eraseRetry
			}
		}
	}
	p.log.Info("erased deleted text from this home's files")
	return eraseWithin
}
