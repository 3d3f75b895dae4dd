package peer

import (
	"context"
	"time"

	"kairan/board"
	"kairan/groups/client"
	"kairan/groups/manager"
	"kairan/storage"
)

// recoveryPause leaves a recovery that the owner began to the owner's command,
// and paces the retries of one that fails.
const recoveryPause = 2 * time.Second

// managing runs the manager on its own store.
type managing struct {
	peer    *Peer
	store   *storage.Store
	machine *manager.Manager
	driver  *driver
}

// openManager refuses a store that is missing or damaged, since nobody else has
// what it held.
func openManager(p *Peer, dir string) (*managing, error) {
	if !storage.Exists(dir) {
		return nil, board.Errorf(board.ErrDamaged, "%s is gone, and it held the network's boards and member lists", dir).
			WithHint("put it back, or found a new network in another home with `--home DIR`")
	}
	store, err := storage.Open(dir, p.log)
	if err != nil {
		return nil, err
	}
	return &managing{peer: p, store: store}, nil
}

func (m *managing) load(key board.Key, ownStore board.StoreID) (err error) {
	authority := board.Authority{Network: m.peer.identity.Network, Key: key, Warrant: m.peer.membership.Warrant}
	m.machine, err = manager.Load(manager.Config{Authority: authority, Name: m.peer.Name(), Store: ownStore, Disk: m.store})
	m.driver = newDriver(m.machine, m.store, m.peer)
	return err
}

func (m *managing) run(ctx context.Context) error {
	recovering := make(chan struct{})
	m.peer.running.Go(func() { m.finishRecoveries(ctx, recovering) })
	defer close(recovering)
	return m.driver.run(ctx, func() error {
		if m.machine.Recovering() {
			select {
			case recovering <- struct{}{}:
			default: // it is being seen to
			}
		}
		return nil
	})
}

// finishRecoveries starts the continuations of closed threads, as the owner.
func (m *managing) finishRecoveries(ctx context.Context, recovering <-chan struct{}) {
	log := m.peer.log
	for range recovering {
		if board.Sleep(ctx, recoveryPause) != nil {
			return
		}
		err := m.peer.client.FinishRecoveries(ctx, func(c client.Continuation) error {
			log.Info("continued a closed thread", "closed", c.Closed, "next", c.Next)
			return nil
		})
		if err != nil && ctx.Err() == nil {
			log.Warn("cannot continue the closed threads yet", "cause", err)
		}
	}
}
