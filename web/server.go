package web

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/http"
	"time"

	"kairan/board"
	"kairan/groups/peer"
	"kairan/web/api"
)

const (
	requestTimeout = 30 * time.Second // for reading a request, not for answering it
	idleTimeout    = 5 * time.Minute
	maxHeaderBytes = 64 << 10
	// stopGrace is given first for posts in flight to be confirmed, and then
	// for followers to be told why they end.
	stopGrace = 400 * time.Millisecond
)

var errStopping = board.Errorf(api.ErrPeerGone, "this home's peer is stopping").
	WithHint("ask again when it is back, or use a command, which needs no running peer")

// A Server serves one peer's API.
type Server struct {
	http      *http.Server
	url       string
	interrupt context.CancelCauseFunc
	gateway   *gatewayRoot
	porch     porch
}

// Serve starts serving a peer's page, and its API to those who hold the token.
func Serve(listener net.Listener, p *peer.Peer, owner OwnerKey, token string) *Server {
	return serve(listener, p, owner, token, "http://"+listener.Addr().String())
}

// ServeInProcess serves a visiting peer's API to the returned client alone.
// Nothing listens: their connections are pipes in memory.
func ServeInProcess(p *peer.Peer, owner OwnerKey) (*Server, *api.Client) {
	pipes, token := newPipeListener(), rand.Text()
	return serve(pipes, p, owner, token, ""), api.NewClient("http://localhost", token, pipes.dial)
}

func serve(listener net.Listener, p *peer.Peer, owner OwnerKey, token, url string) *Server {
	h := handler{peer: p, client: p.Client(), lines: newPostLines(), owner: owner, url: url, feeds: feedsRoot(url, token), gateway: new(gatewayRoot)}
	h.porch = h.newPorch(token)
	routes := h.routes()
	server := start(listener, guard(h.withFeeds(token, h.porch.before(routes, requireToken(token, routes)))), url)
	server.gateway, server.porch = h.gateway, h.porch
	return server
}

func start(listener net.Listener, handler http.Handler, url string) *Server {
	ctx, interrupt := context.WithCancelCause(context.Background())
	server := &Server{url: url, interrupt: interrupt, http: &http.Server{
		Handler:        handler,
		BaseContext:    func(net.Listener) context.Context { return ctx },
		ReadTimeout:    requestTimeout,
		IdleTimeout:    idleTimeout,
		MaxHeaderBytes: maxHeaderBytes,
	}}
	go server.http.Serve(listener) //nolint:errcheck // it retries what can be retried, and ends at Close
	return server
}

// URL returns the API's base URL, which is empty inside a process.
func (s *Server) URL() string { return s.url }

// Close stops the server within a second, whoever is still attached.
func (s *Server) Close() error {
	s.drain()
	s.interrupt(errStopping)
	s.drain()
	if err := s.http.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

func (s *Server) drain() {
	ctx, cancel := context.WithTimeout(context.Background(), stopGrace)
	defer cancel()
	_ = s.http.Shutdown(ctx) // whoever outlasts it is cut off next
}
