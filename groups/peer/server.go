package peer

import (
	"context"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/manager"
	"kairan/groups/replica"
	"kairan/groups/wire"
)

// A server hands what other peers send to this one's machines.
type server struct {
	*Peer
	alive   context.Context
	replica *driver
	manager *driver // nil unless this peer is the manager
}

// serve loads the machines from the store and sets them running.
func (p *Peer) serve(ctx context.Context, key board.Key, willing bool) error {
	s := &server{Peer: p, alive: ctx}
	member, err := replica.Load(replica.Config{
		Network: p.identity.Network,
		Key:     key,
		Manager: p.manager(),
		Store:   p.store.ID(),
		Disk:    p.store,
		Willing: willing,
	})
	if err != nil {
		return err
	}
	s.replica = newDriver(member, p)
	drivers := []*driver{s.replica}
	if p.IsManager() {
		authority := board.Authority{Network: p.identity.Network, Key: key, Warrant: p.membership.Warrant}
		managing, err := manager.Load(manager.Config{Authority: authority, Name: p.Name(), Store: p.store.ID(), Disk: p.store})
		if err != nil {
			return err
		}
		s.manager = newDriver(managing, p)
		drivers = append(drivers, s.manager)
	}
	p.host.Serve(s)
	for _, d := range drivers {
		p.running.Go(d.write)
		p.running.Go(func() {
			if err := d.step(ctx); err != nil {
				p.fail(err)
			}
		})
	}
	return nil
}

// Message implements [p2p.Handler].
func (s *server) Message(from board.Caller, frame []byte) {
	var message wire.Message
	if board.Decode(frame, &message) != nil {
		return
	}
	for _, contact := range message.GetContacts() {
		s.host.Learn(board.ContactFrom(contact))
	}
	if !groups.IsForManager(&message) {
		s.replica.receive(s.alive, groups.Sender{Caller: from}, &message)
	} else if s.manager != nil {
		s.manager.receive(s.alive, groups.Sender{Caller: from, IP: s.host.RemoteIP(from.Peer)}, &message)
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
		return replica.Fill(s.store, s.identity.Network, request, s.replica.ask(ctx, from, request))
	case s.manager != nil:
		return s.manager.ask(ctx, from, request)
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
		if send(board.Encode(response)) != nil || response.GetPage() == nil {
			return
		}
		request.Kind = &wire.Request_Read{Read: request.GetRead().Beyond(response.GetPage().GetHead())}
	}
}
