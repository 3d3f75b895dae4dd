package peer

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/backup"
	"kairan/groups/home"
	"kairan/groups/manager"
	"kairan/storage"
	"kairan/storage/kv"
)

// How long a backup, and a peer that is stopping, wait for the replica's disk.
const (
	checkpointPatience     = 30 * time.Second
	lastCheckpointPatience = time.Second
)

var (
	errNotManager = board.Errorf(board.ErrDenied, "this home's peer is not a manager, so it lacks what a backup needs").
			WithHint("make the backup on a manager's home; `kairan status` shows them")
	errStillCopying = board.Errorf(board.ErrBusy, "this manager has yet to copy the managers' records").
			WithHint("leave its peer running until `kairan status` shows that it follows, or make the backup on another manager")
)

// Manifest gathers what a backup takes from a manager's home.
func Manifest(h home.Home, ownerKey func() (board.Key, error)) (backup.Manifest, error) {
	p, options, err := load(h, nil)
	if err != nil {
		return backup.Manifest{}, err
	}
	// The home hears of a new mandate a moment after its peer has begun on the store.
	if !p.IsManager() && !storage.Exists(h.ManagerDir()) {
		return backup.Manifest{}, errNotManager
	}
	key, keyErr := h.CertifiedPeerKey(p.identity.Certificate)
	owner, ownerErr := ownerKey()
	if err := cmp.Or(keyErr, ownerErr); err != nil {
		return backup.Manifest{}, err
	}
	if err := board.CheckOwner(p.identity.Network, owner); err != nil {
		return backup.Manifest{}, err
	}
	return backup.Manifest{
		Made:     time.Now().UTC().Truncate(time.Second),
		Network:  p.Name(),
		Owner:    owner.Seed(),
		Peer:     key.Seed(),
		Author:   p.identity.Key.Seed(),
		Mandate:  p.Mandate().Seal,
		Reached:  reachedAt(options),
		Contacts: h.Contacts(),
		Options:  options,
	}, nil
}

// Contacts returns this peer's, and then those that it knows, which may be too new
// for the address book.
func (p *Peer) Contacts() (contacts []board.Contact) {
	for _, contact := range slices.Concat([]board.Contact{p.host.Contact(p.ID())}, p.host.Met(), p.host.Heard()) {
		if at := slices.IndexFunc(contacts, func(c board.Contact) bool { return c.Peer == contact.Peer }); at >= 0 {
			contacts[at] = contacts[at].With(contact.Addresses)
		} else {
			contacts = append(contacts, contact)
		}
	}
	return contacts
}

// Stores copies a running manager's stores, while it carries on.
func (p *Peer) Stores(ctx context.Context, visit func(backup.Entry) error) error {
	if p.server == nil || !p.IsManager() {
		return errNotManager
	}
	seat, tenure := p.server.manager.seat.Load(), p.server.keeper.current()
	if seat == nil {
		return errStillCopying
	}
	return copyStores(seat.store, tenure.store, func() error { return tenure.checkpoint(ctx, checkpointPatience) }, visit)
}

// StoppedStores is [Peer.Stores] for a home whose peer is not running, and
// cannot be started meanwhile.
func StoppedStores(h home.Home, visit func(backup.Entry) error) (err error) {
	p, _, err := load(h, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	} else if !p.IsManager() {
		return errNotManager
	}
	claim, err := h.Claim()
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, claim.Release()) }()
	var stores []*storage.Store
	for _, dir := range []string{h.ManagerDir(), h.StoreDir()} {
		if !storage.Exists(dir) {
			return board.Errorf(board.ErrDamaged, "there is no store at %s", dir).WithHint("run `kairan peer`, which makes it or says what to do")
		}
		store, openErr := storage.Open(dir, p.log)
		if openErr != nil {
			return openErr
		}
		defer func() { err = cmp.Or(err, store.Close()) }()
		stores = append(stores, store)
	}
	return copyStores(stores[0], stores[1], func() error { return nil }, visit)
}

// copyStores takes the records first. A restored manager learns what they lack
// from the groups, whereas nothing could supply a thread that only they have.
func copyStores(records, archive kv.Reader, checkpoint func() error, visit func(backup.Entry) error) error {
	held := false
	err := copyStore(backup.Records, records, manager.RecordPrefix, func(e backup.Entry) error {
		held = true
		return visit(e)
	})
	if err != nil {
		return err
	} else if !held {
		return errStillCopying
	}
	if err := checkpoint(); err != nil {
		return err
	}
	return copyStore(backup.Archive, archive, nil, visit)
}

// copyStore makes a single scan, which sees the store at one moment.
func copyStore(store backup.Store, disk kv.Reader, prefix []byte, visit func(backup.Entry) error) (failure error) {
	err := disk.Scan(prefix, nil, func(key, value []byte) bool {
		failure = visit(backup.Entry{Store: store, Key: key, Value: value})
		return failure == nil
	})
	return cmp.Or(err, failure)
}

// Checkpoint comes before a manager's Close, so that a backup of the stopped home
// shows the last posts too. The peer itself starts as well without it.
func (p *Peer) Checkpoint(ctx context.Context) error {
	return p.server.keeper.current().checkpoint(ctx, lastCheckpointPatience)
}

// checkpoint returns once the store says how much has been confirmed until now.
func (t *tenure) checkpoint(ctx context.Context, patience time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var write groups.WriteID // only the stepping goroutine touches it
	t.post(func(time.Time) { write = t.replica.Checkpoint() })
	for durable := make(chan bool, 1); ctx.Err() == nil; _ = board.Sleep(ctx, groups.TickInterval) {
		t.post(func(time.Time) { durable <- t.replica.Durable(write) })
		select {
		case done := <-durable:
			if done {
				return nil
			}
		case <-ctx.Done():
		}
	}
	return board.Errorf(board.ErrBusy, "the peer cannot write to its store").WithHint("see whether its disk is full, or stop the peer and try again")
}
