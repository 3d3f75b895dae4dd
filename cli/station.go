package cli

import (
	"errors"
	"log/slog"
	"net"

	"kairan/groups/home"
	"kairan/groups/peer"
	"kairan/web"
)

// A station is a home's peer in this process, with its faces. Its owner claims it,
// gives it its listeners, starts it and, however far that has come, closes it.
type station struct {
	home    home.Home
	options home.Options
	claim   *home.Claim

	api, gateway net.Listener // the gateway is nil if it is off

	// These are set by start.
	token                 string
	peer                  *peer.Peer
	server, gatewayServer *web.Server
}

func claimStation(h home.Home, options home.Options) (*station, error) {
	claim, err := h.Claim()
	return &station{home: h, options: options, claim: claim}, err
}

// start runs the peer, which saves the options, and tells commands where it is.
func (s *station) start(log *slog.Logger) (err error) {
	if s.token, err = s.home.Token(); err != nil {
		return err
	}
	if s.peer, err = peer.Start(s.home, s.options, log); err != nil {
		return err
	}
	s.server = web.Serve(s.api, s.peer, s.home.Owner, s.token)
	if s.gateway != nil {
		s.gatewayServer = s.server.OpenGateway(s.gateway, s.peer, s.home, s.token)
	}
	return s.claim.Publish(s.server.URL())
}

func (s *station) close() (err error) {
	if s.gatewayServer != nil {
		err = s.gatewayServer.Close()
	}
	if s.server != nil {
		err = errors.Join(err, s.server.Close(), s.peer.Close())
	}
	for _, listener := range []net.Listener{s.api, s.gateway} {
		if listener != nil {
			_ = listener.Close() // its server may have done so
		}
	}
	return errors.Join(err, s.claim.Release())
}

// listen opens a door at the address that was given, or else at the kept one, and
// updates that. It warns if another has to stand in.
func listen(door web.Door, given string, kept *string, remark func(string, ...any)) (net.Listener, error) {
	listener, keep, err := door.Listen(given, *kept)
	if err != nil {
		return nil, err
	}
	if *kept = keep; keep != listener.Addr().String() {
		remark("warning: %s's usual address, %s, is taken, so it is on %s this time", door.Name, keep, listener.Addr())
		remark("hint: %s", door.Moved)
	}
	return listener, nil
}
