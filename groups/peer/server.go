package peer

import (
	"context"
	"errors"
	"time"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/home"
	"kairan/groups/replica"
	"kairan/groups/wire"
)

// A server hands what other peers send to this one's machines.
type server struct {
	*Peer
	keeper  *keeper
	manager *managing // nil unless this peer is the manager
}

// openServer loads the machines from the home's stores.
func openServer(p *Peer, h home.Home, key board.Key, options home.Options) (*server, error) {
	s := &server{Peer: p}
	var err error
	if p.IsManager() {
		if s.manager, err = openManager(p, h.ManagerDir()); err != nil {
			return nil, err
		}
	}
	if s.keeper, err = openKeeper(p, h.StoreDir(), key, options); err == nil && p.IsManager() {
		err = s.manager.load(key, s.keeper.current().store.ID())
	}
	if err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *server) start(ctx context.Context) {
	s.host.Serve(s)
	s.running.Go(func() { s.fail(s.keeper.run(ctx)) })
	if s.manager != nil {
		s.running.Go(func() { s.fail(s.manager.run(ctx)) })
	}
}

func (s *server) close() (err error) {
	if s.keeper != nil {
		err = s.keeper.current().store.Close()
	}
	if s.manager != nil {
		err = errors.Join(err, s.manager.store.Close())
	}
	return err
}

// Message implements [p2p.Handler].
func (s *server) Message(from board.Caller, frame []byte) {
	var message wire.Message
	if board.Decode(frame, &message) != nil {
		return
	}
	s.crashFile.pass("receive", &message)
	for _, contact := range message.GetContacts() {
		s.host.Learn(board.ContactFrom(contact))
	}
	if probe := message.GetProbe(); probe != nil {
		if t := s.keeper.current(); from.Peer == s.Peer.manager() && !t.hung() {
			s.host.Send(from.Peer, board.Encode(replica.Echo(t.store.ID(), probe)))
		}
		return
	}
	to, sender := s.keeper.current().driver, groups.Sender{Caller: from}
	if groups.IsForManager(&message) {
		if s.manager == nil {
			return
		}
		to, sender.IP = s.manager.driver, s.host.RemoteIP(from.Peer)
	}
	to.post(func(now time.Time) { to.machine.Receive(now, sender, &message) })
}

// Unreachable implements [p2p.Handler].
func (s *server) Unreachable(peer board.PeerID) {
	tell := func(d *driver) { d.post(func(now time.Time) { d.machine.Unreachable(now, peer) }) }
	if tell(s.keeper.current().driver); s.manager != nil {
		tell(s.manager.driver)
	}
}

// Call implements [p2p.Handler].
func (s *server) Call(ctx context.Context, from board.Caller, frame []byte) []byte {
	var request wire.Request
	if err := board.Decode(frame, &request); err != nil {
		return board.Encode(wire.Refusal(err))
	}
	return board.Encode(s.respond(ctx, from, &request))
}

func (s *server) respond(ctx context.Context, from board.Caller, request *wire.Request) *wire.Response {
	switch {
	case request.GetGroup() != 0:
		return s.keeper.current().respond(ctx, from, request)
	case s.manager != nil:
		return s.manager.driver.ask(ctx, from, request)
	default:
		return wire.Refusal(board.Errorf(board.ErrDenied, "peer %s is not the manager", s.ID().Short()))
	}
}

// Feed implements [p2p.Handler]. It pushes a thread's posts as they are confirmed.
func (s *server) Feed(ctx context.Context, from board.Caller, frame []byte, send func([]byte) error) {
	var request wire.Request
	if board.Decode(frame, &request) != nil {
		return
	}
	for {
		response := s.respond(ctx, from, &request)
		if send(board.Encode(response)) != nil || response.GetPage() == nil || response.GetPage().GetClosed() {
			return
		}
		request.Kind = &wire.Request_Read{Read: request.GetRead().Beyond(response.GetPage().GetHead())}
	}
}
