package peer

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"kairan/board"
	"kairan/groups/home"
	"kairan/groups/replica"
	"kairan/groups/wire"
	"kairan/storage"
)

const measureRoomEvery = time.Second

var (
	errStoreSpent    = board.Errorf(board.ErrDamaged, "the store is damaged, and others hold all that it had")
	errStoreDisowned = board.Errorf(board.ErrRemoved, "this member has been removed, and is retiring")
)

// A keeper runs the peer's replica, and gives it a new store when the old one
// is damaged. To the network that makes the peer a newcomer.
type keeper struct {
	peer   *Peer
	home   home.Home
	dir    string
	config replica.Config
	tenure atomic.Pointer[tenure]

	orphaned atomic.Bool // no manager has been heard of late
	leaving  atomic.Bool
	left     chan error
}

// A tenure is a replica on one store.
type tenure struct {
	*driver
	replica  *replica.Replica
	pages    *pageCache
	searches *searches
	// firstRevision keeps readers from taking a revision for one of an earlier tenure.
	firstRevision uint64
	disowned      atomic.Bool // its member has been removed, and is retiring
}

func openKeeper(p *Peer, h home.Home, key board.Key, options home.Options) (*keeper, error) {
	k := &keeper{peer: p, home: h, dir: h.StoreDir(), left: make(chan error, 1), config: replica.Config{
		Network:    p.identity.Network,
		Key:        key,
		Willing:    !options.NoServe,
		Quota:      options.Quota,
		ScrubEvery: replica.DefaultScrubEvery,
	}}
	err := k.open()
	if errors.Is(err, board.ErrDamaged) {
		err = k.renew(err)
	}
	if err != nil {
		return nil, err
	}
	return k, nil
}

func (k *keeper) current() *tenure { return k.tenure.Load() }

func (k *keeper) open() error {
	store, err := storage.Open(k.dir, k.peer.log)
	if err != nil {
		return err
	}
	config := k.config
	config.Store, config.Disk, config.Mandate = store.ID(), store, k.peer.Mandate()
	loaded, err := replica.Load(config)
	if err != nil {
		return errors.Join(err, store.Close())
	}
	t := &tenure{driver: newDriver(loaded, store, k.peer), replica: loaded, pages: newPageCache(), searches: newSearches(), firstRevision: rand.Uint64()}
	t.setNap = loaded.SetNap // unlike a manager, whose Raft counts ticks
	k.tenure.Store(t)
	return nil
}

// renew starts on an empty store. The old one may be a group's only copy, so it
// is kept until the manager says otherwise.
func (k *keeper) renew(cause error) error {
	kept, err := storage.SetAside(k.dir)
	if err != nil {
		return errors.Join(cause, err)
	}
	k.peer.log.Warn("starting on an empty store; the old one is kept until other peers are known to hold its threads", "cause", cause, "kept", kept)
	return k.open()
}

func (k *keeper) run(ctx context.Context) error {
	for {
		t := k.current()
		// A store that has found itself damaged refuses all else.
		cause := t.run(ctx, k.tend(t))
		if replace := errors.Is(cause, board.ErrDamaged) || errors.Is(cause, errStoreDisowned); !replace || ctx.Err() != nil {
			return cause
		}
		_ = t.store.Close() // it may well fail, and its files stay as they are
		if err := k.renew(cause); err != nil {
			return err
		}
	}
}

// tend returns what is to be done for a replica after each tick.
func (k *keeper) tend(t *tenure) func() error {
	var measured time.Time
	discard := sync.OnceFunc(func() { k.peer.running.Go(k.discardOldStores) })
	leave := sync.OnceFunc(t.replica.Leave)
	return func() error {
		if time.Since(measured) >= measureRoomEvery {
			room, err := t.store.Room()
			if err != nil {
				return err
			}
			t.replica.SetDiskRoom(room)
			measured = time.Now()
			t.pages.emptyIfUnused()
			t.replica.Heed(k.peer.client.Mandate())
			k.orphaned.Store(t.replica.Orphaned())
		}
		k.peer.follow(t.replica.Mandate())
		if t.replica.MayDiscardOldStores() {
			discard()
		}
		if left, err := t.replica.HasLeft(); left && k.leaving.Swap(false) {
			k.left <- err
		} else if k.leaving.Load() {
			leave()
		}
		if t.replica.WantsNewStore() {
			return errStoreSpent
		} else if t.disowned.Load() {
			return errStoreDisowned
		}
		return nil
	}
}

func (k *keeper) discardOldStores() {
	removed, err := storage.DiscardSetAside(k.dir)
	for _, dir := range removed {
		k.peer.log.Info("deleted a damaged store, now that other peers hold its threads", "dir", dir)
	}
	if err != nil {
		k.peer.log.Warn("cannot delete a damaged store", "cause", err)
	}
}

func (k *keeper) leave(ctx context.Context) error {
	k.leaving.Store(true)
	k.current().rouse()
	select {
	case err := <-k.left:
		return err
	case <-ctx.Done():
		return board.Errorf(board.ErrBusy, "nobody took over in time, so this peer's group may wait for it to return")
	}
}

func (t *tenure) respond(ctx context.Context, from board.Caller, request *wire.Request) *wire.Response {
	reading := ctx
	if request.GetSearch() != nil && from.Admitted() {
		var cancel context.CancelFunc
		reading, cancel = context.WithTimeout(ctx, searchWithin)
		defer cancel()
		end, err := t.searches.begin(ctx, from.Certificate.Author, request)
		if err != nil {
			return wire.Refusal(err)
		}
		defer end()
	}
	response, err := replica.Fill(reading, t.store, t.pages, t.peer.identity.Network, request, t.ask(ctx, from, request))
	if err != nil {
		t.post(func(time.Time) { t.replica.Doubt(request, err) })
	}
	if page := response.GetPage(); page != nil {
		page.Revision += t.firstRevision
	}
	return response
}

// with runs something on the replica's own goroutine, unless that has stopped.
func (t *tenure) with(do func(*replica.Replica)) (done bool) {
	finished := make(chan struct{})
	t.post(func(time.Time) {
		do(t.replica)
		close(finished)
	})
	select {
	case <-finished:
		return true
	case <-t.stopped:
		return false
	}
}
