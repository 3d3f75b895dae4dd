package p2p

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kairan/board"
)

const (
	overTCP  board.Address = "/ip4/127.0.0.1/tcp/0"
	overQUIC board.Address = "/ip4/127.0.0.1/udp/0/quic-v1"

	// tooLong only stops a broken test from hanging.
	tooLong   = 30 * time.Second
	pollEvery = 5 * time.Millisecond
)

// onEachTransport runs a test over TCP alone and over QUIC alone.
func onEachTransport(t *testing.T, test func(t *testing.T, listen board.Address)) {
	t.Run("tcp", func(t *testing.T) { test(t, overTCP) })
	t.Run("quic", func(t *testing.T) { test(t, overQUIC) })
}

// onEachPath runs a test between two hosts on each transport, and between a
// host and itself. The test calls connect with the server's handler.
func onEachPath(t *testing.T, test func(t *testing.T, connect connector)) {
	onEachTransport(t, func(t *testing.T, listen board.Address) {
		test(t, func(handler stub) (client, server *Host) { return newVillage(t).pair(listen, handler) })
	})
	t.Run("self", func(t *testing.T) {
		test(t, func(handler stub) (client, server *Host) {
			v := newVillage(t)
			host := v.serve(v.resident(), handler)
			return host, host
		})
	})
}

type connector func(handler stub) (client, server *Host)

// A village is a network whose hosts stay on loopback and close with the test.
type village struct {
	t         testing.TB
	authority board.Authority
	tuning    tuning // of the hosts started from now on
}

func newVillage(t testing.TB) *village {
	owner, manager := board.NewKey(), board.NewKey()
	return &village{
		t:         t,
		authority: board.Authority{Network: owner.Network(), Key: manager, Warrant: board.Appoint(owner, manager.Peer())},
		tuning:    standard,
	}
}

// stranger describes a host that has no pass.
func (v *village) stranger(listen ...board.Address) Config {
	return Config{Network: v.authority.Network, Key: board.NewKey(), Listen: listen, LoopbackOnly: true}
}

// resident describes a host that has joined.
func (v *village) resident(listen ...board.Address) Config {
	config := v.stranger(listen...)
	config.Pass = v.identity(config.Key.Peer()).Pass(config.Key.Peer())
	return config
}

// command describes a host that dials under a throwaway key.
func (v *village) command(managers ...board.Contact) Config {
	config := v.stranger()
	config.Pass = v.identity(board.NewKey().Peer()).Pass(config.Key.Peer())
	config.Managers = managers
	return config
}

func (v *village) identity(home board.PeerID) board.Identity {
	author := board.NewKey()
	certificate := v.authority.Certify(board.Certificate{Author: author.Author(), Peer: home})
	return board.Identity{Network: v.authority.Network, Key: author, Certificate: certificate}
}

// start starts a host that knows where the given ones listen.
func (v *village) start(config Config, known ...*Host) *Host {
	v.t.Helper()
	host, err := newHost(config, v.tuning)
	require.NoError(v.t, err)
	v.t.Cleanup(func() { require.NoError(v.t, host.Close()) })
	for _, other := range known {
		host.Learn(contactOf(other))
	}
	return host
}

func (v *village) serve(config Config, handler stub, known ...*Host) *Host {
	v.t.Helper()
	host := v.start(config, known...)
	host.Serve(handler)
	return host
}

func (v *village) pair(listen board.Address, handler stub) (client, server *Host) {
	server = v.serve(v.resident(listen), handler)
	return v.start(v.resident(), server), server
}

func contactOf(host *Host) board.Contact { return host.Contact(host.ID()) }

// A stub is a handler made of functions. By default it echoes.
type stub struct {
	unreachable func(peer board.PeerID)
	message     func(from board.Caller, frame []byte)
	call        func(ctx context.Context, from board.Caller, request []byte) []byte
	feed        func(ctx context.Context, request []byte, send func([]byte) error)
}

func (s stub) Message(from board.Caller, frame []byte) {
	if s.message != nil {
		s.message(from, frame)
	}
}

func (s stub) Unreachable(peer board.PeerID) {
	if s.unreachable != nil {
		s.unreachable(peer)
	}
}

func (s stub) Call(ctx context.Context, from board.Caller, request []byte) Reply {
	reply := request
	if s.call != nil {
		reply = s.call(ctx, from, request)
	}
	return func(buffer []byte) []byte { return append(buffer, reply...) }
}

func (s stub) Feed(ctx context.Context, _ board.Caller, request []byte, send func([]byte) error) {
	if s.feed == nil {
		_ = send(request)
		return
	}
	s.feed(ctx, request, send)
}

// mailbox returns a handler that passes on its messages.
func mailbox() (stub, <-chan string) {
	messages := make(chan string, maxQueuedFrames)
	return stub{message: func(_ board.Caller, frame []byte) { messages <- string(frame) }}, messages
}

// A staller is a handler whose calls and feeds last until their context ends.
type staller struct {
	stub
	began, ended chan struct{}
}

func newStaller() staller {
	s := staller{began: make(chan struct{}, 2*maxCalls), ended: make(chan struct{}, 2*maxCalls)}
	stall := func(ctx context.Context) {
		s.began <- struct{}{}
		<-ctx.Done()
		s.ended <- struct{}{}
	}
	s.call = func(ctx context.Context, _ board.Caller, request []byte) []byte {
		if string(request) != ping {
			stall(ctx)
		}
		return request
	}
	s.feed = func(ctx context.Context, _ []byte, _ func([]byte) error) { stall(ctx) }
	return s
}

// ping is the one request that a staller answers at once.
const ping = "ping"

func bounded(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), tooLong)
	t.Cleanup(cancel)
	return ctx
}

func tryPing(t testing.TB, from *Host, to board.PeerID) error {
	_, err := from.Call(bounded(t), to, []byte(ping))
	return err
}

func ignoreFrame([]byte) error { return nil }

func inBackground(work func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- work() }()
	return result
}

func callInBackground(ctx context.Context, from, to *Host) <-chan error {
	return inBackground(func() error {
		_, err := from.Call(ctx, to.ID(), nil)
		return err
	})
}

func subscribeInBackground(ctx context.Context, from, to *Host) <-chan error {
	return inBackground(func() error { return from.Subscribe(ctx, to.ID(), nil, ignoreFrame) })
}

// together runs count copies of work at once, and waits for them.
func together(count int, work func(i int)) {
	var running sync.WaitGroup
	for i := range count {
		running.Go(func() { work(i) })
	}
	running.Wait()
}

func receive[T any](t testing.TB, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(tooLong):
		require.FailNow(t, "nothing arrived")
	}
	return value
}

func eventually(t testing.TB, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, tooLong, pollEvery)
}

// requireProblem checks an error's kind and message, and returns its hint.
func requireProblem(t testing.TB, err error, kind board.Kind, says string) (hint string) {
	t.Helper()
	require.ErrorIs(t, err, kind)
	require.ErrorContains(t, err, says)
	return board.Explain(err).Hint
}
