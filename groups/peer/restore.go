package peer

import (
	"cmp"
	"context"
	"log/slog"
	"math/rand/v2"
	"slices"
	"time"

	"kairan/board"
	"kairan/groups/backup"
	"kairan/groups/cabinet"
	"kairan/groups/client"
	"kairan/groups/home"
	"kairan/groups/wire"
	"kairan/storage"
	"kairan/storage/kv"
)

const (
	restoreBatchBytes = 4 << 20
	// rollCallPatience is how long a manager may be silent before it is taken for lost.
	rollCallPatience = 3 * time.Second
)

// RestoreOptions are the owner's choices for [Restore].
type RestoreOptions struct {
	Generation board.Generation // 0 for the one after the highest that is seen
	Force      bool             // even if a manager still answers
	Progress   backup.Progress
}

// Restored says how a restore went.
type Restored struct {
	Peer       board.PeerID
	Generation board.Generation
	Heard      bool            // some peer of the network answered
	Deposed    []board.PeerID  // the other managers
	Answering  []board.PeerID  // managers that were still running
	Taken      []board.Address // old addresses whose ports are in use, and are given up
	Foreign    []board.Address // old addresses that this machine does not have
}

// Restore makes an empty home the only manager of a backup's network, in a new
// generation. If it fails, the home stays empty.
func Restore(ctx context.Context, h home.Home, from *backup.File, options RestoreOptions) (Restored, error) {
	r := restoration{from: from, options: options}
	err := h.Fill(func(draft home.Home) error { return r.build(ctx, draft) })
	return r.Restored, err
}

type restoration struct {
	Restored
	from    *backup.File
	options RestoreOptions
}

func (r *restoration) build(ctx context.Context, draft home.Home) error {
	owner, key, author := board.KeyFromSeed(r.from.Owner), board.KeyFromSeed(r.from.Peer), board.KeyFromSeed(r.from.Author)
	r.Peer = key.Peer()
	old, err := r.from.OpenMandate()
	if err != nil {
		return err
	}
	// Whoever has the owner's key is the owner, whichever manager made the backup.
	authority := board.Authority{Network: owner.Network(), Key: key, Warrant: board.Appoint(owner, r.Peer)}
	membership := home.Membership{
		Name:        r.from.Network,
		Network:     owner.Network(),
		Certificate: authority.Certify(board.Certificate{Author: author.Author(), Peer: r.Peer, Owner: true}).Seal,
		Managers:    []board.Contact{{Peer: r.Peer, Addresses: r.from.Reached}},
		Mandate:     old,
	}
	err = cmp.Or(
		draft.PutKey(home.OwnerKey, owner), draft.PutKey(home.PeerKey, key), draft.PutKey(home.AuthorKey, author),
		draft.NoteContacts(home.Sightings{Met: r.from.Contacts}),
		draft.SaveOptions(r.from.Options),
		draft.SaveMembership(membership),
	)
	if err != nil {
		return err
	}
	newest, err := r.askAround(ctx, draft)
	if err != nil {
		return err
	}
	if err := r.decide(newest); err != nil {
		return err
	}
	membership.Managers = []board.Contact{{Peer: r.Peer}}
	membership.Mandate = board.FirstMandate(owner, r.Generation, board.Lineage(rand.Uint64()), r.Peer)
	if err := r.fillStores(ctx, draft, membership.Mandate); err != nil {
		return err
	}
	return cmp.Or(draft.SaveOptions(r.fit(r.from.Options)), draft.SaveMembership(membership))
}

// askAround returns the newest mandate that any peer shows, and finds out which managers still run.
func (r *restoration) askAround(ctx context.Context, draft home.Home) (board.Mandate, error) {
	visitor, err := Visit(draft)
	if err != nil {
		return board.Mandate{}, err
	}
	_, err = visitor.client.Boards(ctx) // whoever answers shows its mandate
	r.Heard = err == nil
	// A manager in a minority answers no client, but it does answer this.
	consult := &wire.Request{Kind: &wire.Request_Consult{Consult: &wire.Survey{}}}
	managers := visitor.client.Mandate().Managers
	responses := make([]*wire.Response, len(managers))
	calls := overlay{visitor.host}
	calls.Together(len(managers), func(i int) {
		responses[i], _ = calls.Call(ctx, client.Call{To: managers[i], Request: consult, Patience: rollCallPatience}) // nil says it all
	})
	for i, response := range responses {
		if mandate, err := board.OpenMandate(r.from.NetworkID(), response.GetMandate()); err == nil {
			visitor.client.Heed(mandate)
			r.Heard, r.Answering = true, append(r.Answering, managers[i])
		}
	}
	return visitor.client.Mandate(), cmp.Or(visitor.Close(), ctx.Err())
}

// decide chooses the generation, unless the restore should not go ahead.
func (r *restoration) decide(newest board.Mandate) error {
	r.Generation = cmp.Or(r.options.Generation, newest.Generation+1)
	r.Deposed = slices.DeleteFunc(slices.Clone(newest.Managers), func(manager board.PeerID) bool { return manager == r.Peer })
	switch {
	case len(r.Answering) > 0 && !r.options.Force:
		return board.Errorf(board.ErrExists, "a manager of this network still answers: %s", board.ShortList(r.Answering)).
			WithHint("a restore deposes every manager, and forgets the invites made since the backup; " +
				"if most managers are running, use `kairan admin add-manager` instead, and else stop them or add `--force`")
	case r.Generation > board.MaxGeneration:
		return board.Errorf(board.ErrFull, "generation %d is past the last that a network can have, %d", r.Generation, board.MaxGeneration)
	case r.Generation <= newest.Generation:
		return board.Errorf(board.ErrInvalid, "the network has reached generation %d, so its peers would ignore generation %d", newest.Generation, r.Generation).
			WithHint("give a higher `--generation`, or leave it out")
	default:
		return nil
	}
}

// fillStores uses new stores, since the old IDs stand for promises that were made after the backup.
func (r *restoration) fillStores(ctx context.Context, draft home.Home, mandate board.Mandate) (err error) {
	stores := map[backup.Store]*loader{}
	for which, dir := range map[backup.Store]string{backup.Records: draft.ManagerDir(), backup.Archive: draft.StoreDir()} {
		store, openErr := storage.Open(dir, slog.New(slog.DiscardHandler))
		if openErr != nil {
			return openErr
		}
		defer func() { err = cmp.Or(err, store.Close()) }()
		stores[which] = &loader{Store: store}
	}
	err = r.from.Entries(ctx, backup.Restoring, r.options.Progress)(func(e backup.Entry) error {
		if store, known := stores[e.Store]; known {
			return store.put(e.Key, e.Value)
		}
		return board.Errorf(board.ErrDamaged, "the backup has changed since it was checked")
	})
	if err != nil {
		return err
	}
	records := stores[backup.Records]
	records.batch = append(records.batch, cabinet.Found(mandate, records.ID())...)
	return cmp.Or(stores[backup.Archive].flush(), records.flush())
}

// A loader writes to a store in batches of a bounded size.
type loader struct {
	*storage.Store
	batch kv.Batch
	bytes int
}

func (l *loader) put(key, value []byte) error {
	l.batch.Put(slices.Clone(key), slices.Clone(value))
	if l.bytes += len(key) + len(value); l.bytes < restoreBatchBytes {
		return nil
	}
	return l.flush()
}

func (l *loader) flush() error {
	batch := l.batch
	l.batch, l.bytes = nil, 0
	return l.Write(batch)
}

// fit keeps the old ports, where old invites lead, unless they are taken. An
// address that this machine lacks is left for the owner to replace.
func (r *restoration) fit(options home.Options) home.Options {
	options.Listen = slices.Clone(options.Listen)
	for i, address := range options.Listen {
		anyPort := onAnyPort(address)
		switch {
		case CheckListen([]board.Address{address}) == nil:
		case CheckListen([]board.Address{anyPort}) == nil:
			options.Listen[i], r.Taken = anyPort, append(r.Taken, address)
		default:
			r.Foreign = append(r.Foreign, address)
		}
	}
	return options
}
