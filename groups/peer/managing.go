package peer

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"kairan/board"
	"kairan/groups/cabinet"
	"kairan/groups/client"
	"kairan/groups/wire"
	"kairan/storage"
)

// recoveryPause leaves a recovery that the owner began to the owner's command,
// and paces the retries of one that fails.
const recoveryPause = 2 * time.Second

// managing runs the peer's cabinet on a store of its own, from the time that the
// peer is first made a manager.
type managing struct {
	peer      *Peer
	dir       string
	key       board.Key
	keeper    *keeper
	seat      atomic.Pointer[seat] // nil until then
	appointed chan struct{}        // gets a signal whenever the mandate changes
}

// A seat is a cabinet on one store.
type seat struct {
	*driver
	cabinet *cabinet.Cabinet
}

func (m *managing) isSole() bool { return m.peer.Mandate().HasOnly(m.peer.ID()) }

// open refuses a sole manager's store that is missing or damaged, since nobody
// else has what it held. One of several copies the records from the others.
func (m *managing) open() error {
	const hint = "put it back, or run `kairan admin restore FILE` in a new home"
	switch exists := storage.Exists(m.dir); {
	case !exists && m.isSole():
		return board.Errorf(board.ErrDamaged, "%s is gone, and it held the network's boards and member lists", m.dir).WithHint(hint)
	case !exists && !m.peer.IsManager():
		return nil
	default:
		return m.renewIfDamaged(m.load())
	}
}

func (m *managing) renewIfDamaged(cause error) error {
	if !errors.Is(cause, board.ErrDamaged) {
		return cause
	} else if m.isSole() {
		return board.Errorf(board.ErrDamaged, "%v", cause).WithHint("no other peer has these records; run `kairan admin restore FILE` in a new home")
	}
	kept, err := storage.SetAside(m.dir)
	if err != nil {
		return errors.Join(cause, err)
	}
	m.peer.log.Warn("copying the managers' records afresh from the others", "cause", cause, "kept", kept)
	return m.load()
}

func (m *managing) load() error {
	store, err := storage.Open(m.dir, m.peer.log)
	if err != nil {
		return err
	}
	loaded, err := cabinet.Load(cabinet.Config{
		Network: m.peer.identity.Network,
		Key:     m.key,
		Name:    m.peer.Name(),
		Mandate: m.peer.Mandate(),
		Store:   store.ID(),
		Archive: m.keeper.current().store.ID(),
		Disk:    store,
	})
	if err != nil {
		return errors.Join(err, store.Close())
	}
	m.seat.Store(&seat{driver: newDriver(loaded, store, m.peer), cabinet: loaded})
	return nil
}

func (m *managing) run(ctx context.Context) error {
	recovering := make(chan struct{})
	m.peer.running.Go(func() { m.finishRecoveries(ctx, recovering) })
	defer close(recovering)
	accusations := make(chan *wire.Accusation, 1)
	m.peer.running.Go(func() { m.holdTrials(ctx, accusations) })
	defer close(accusations)
	for {
		var err error
		if s := m.seat.Load(); s != nil {
			if err = s.run(ctx, m.tend(s, recovering, accusations)); !errors.Is(err, board.ErrDamaged) || ctx.Err() != nil {
				return err
			}
			m.seat.Store(nil)
			_ = s.store.Close() // it may well fail, and its files stay as they are
			err = m.renewIfDamaged(err)
		} else {
			select {
			case <-ctx.Done():
				return nil
			case <-m.appointed:
				err = m.open()
			}
		}
		if err != nil {
			return err
		}
	}
}

// tend returns what is to be done for a cabinet after each tick.
func (m *managing) tend(s *seat, recovering chan<- struct{}, accusations chan<- *wire.Accusation) func() error {
	return func() error {
		s.cabinet.Heed(m.peer.Mandate())
		leader := s.cabinet.Manager()
		if leader == nil {
			return nil
		}
		if len(accusations) == 0 {
			if next := leader.NextAccusation(); next != nil {
				accusations <- next
			}
		}
		if leader.Recovering() {
			select {
			case recovering <- struct{}{}:
			default: // it is being seen to
			}
		}
		return nil
	}
}

func (m *managing) close() error {
	if s := m.seat.Load(); s != nil {
		return s.store.Close()
	}
	return nil
}

// finishRecoveries starts the continuations of closed threads, as this home's author.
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

// holdTrials rests as long as each one took, so that idle accusations cost the members little.
func (m *managing) holdTrials(ctx context.Context, accusations <-chan *wire.Accusation) {
	for accusation := range accusations {
		began := time.Now()
		if err := m.peer.client.Try(ctx, accusation); err != nil && ctx.Err() == nil {
			m.peer.log.Warn("cannot look into an accusation", "cause", err)
		}
		_ = board.Sleep(ctx, time.Since(began)) // the channel closes when ctx ends
	}
}
