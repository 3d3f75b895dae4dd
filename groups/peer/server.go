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
	"kairan/p2p"
)

// A server hands what other peers send to this one's machines.
type server struct {
	*Peer
	keeper  *keeper
	manager *managing
	options home.Options
}

// openServer loads the machines from the home's stores.
func openServer(p *Peer, h home.Home, key board.Key, options home.Options) (*server, error) {
	keeper, err := openKeeper(p, h, key, options)
	if err != nil {
		return nil, err
	}
	s := &server{Peer: p, options: options, keeper: keeper, manager: &managing{peer: p, dir: h.ManagerDir(), key: key, keeper: keeper, appointed: make(chan struct{}, 1)}}
	p.mandate.Store(new(keeper.current().replica.Mandate()))
	if err := s.manager.open(); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *server) start(ctx context.Context) {
	s.running.Go(func() { s.fail(s.keeper.run(ctx)) })
	s.running.Go(func() { s.fail(s.manager.run(ctx)) })
}

func (s *server) close() error {
	return errors.Join(s.keeper.current().store.Close(), s.manager.close())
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
		if t := s.keeper.current(); s.Mandate().Has(from.Peer) && !t.hung() {
			s.host.Send(from.Peer, board.Encode(replica.Echo(t.store.ID(), probe)))
		}
		return
	}
	deliver := func(to *driver, sender groups.Sender) {
		to.post(func(now time.Time) { to.machine.Receive(now, sender, &message) })
	}
	forReplica, forManager := groups.Addressees(&message)
	if forReplica {
		deliver(s.keeper.current().driver, groups.Sender{Caller: from})
	}
	if seat := s.manager.seat.Load(); forManager && seat != nil {
		deliver(seat.driver, groups.Sender{Caller: from, IP: s.host.RemoteIP(from.Peer), Reach: s.host.Reach(from.Peer)})
	}
}

// Unreachable implements [p2p.Handler].
func (s *server) Unreachable(peer board.PeerID) {
	tell := func(d *driver) { d.post(func(now time.Time) { d.machine.Unreachable(now, peer) }) }
	tell(s.keeper.current().driver)
	if seat := s.manager.seat.Load(); seat != nil {
		tell(seat.driver)
	}
}

// Call implements [p2p.Handler].
func (s *server) Call(ctx context.Context, from board.Caller, frame []byte) p2p.Reply {
	var request wire.Request
	if err := board.Decode(frame, &request); err != nil {
		return replyOf(wire.Refusal(err))
	}
	return replyOf(s.respond(ctx, from, &request))
}

func replyOf(response *wire.Response) p2p.Reply {
	return func(buffer []byte) []byte { return board.AppendEncoded(buffer, response) }
}

func (s *server) respond(ctx context.Context, from board.Caller, request *wire.Request) *wire.Response {
	if seat := s.manager.seat.Load(); seat != nil && groups.IsForManager(request) {
		return seat.ask(ctx, from, request)
	}
	return s.keeper.current().respond(ctx, from, request)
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

// vet refuses a removed member. A replica that is not stepping cannot say, and lets it pass.
func (s *server) vet(caller board.Caller) (err error) {
	if t := s.keeper.current(); !t.hung() {
		t.with(func(r *replica.Replica) { err = r.Docket().CheckCaller(caller) })
	}
	return err
}
