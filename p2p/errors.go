package p2p

import (
	"context"
	"errors"
	"net"
	"os"
	"slices"
	"syscall"

	"github.com/libp2p/go-libp2p/core/protocol"
	"github.com/libp2p/go-libp2p/core/sec"
	"github.com/libp2p/go-libp2p/p2p/net/swarm"
	ma "github.com/multiformats/go-multiaddr"
	manet "github.com/multiformats/go-multiaddr/net"
	"github.com/multiformats/go-multistream"

	"kairan/board"
)

const (
	hintJoin    = "get an invite to this network and run `kairan join INVITE`"
	hintRunning = "check that the peer is running and that this machine can reach it"
)

var (
	errClosed      = board.Errorf(board.ErrUnreachable, "this peer is shutting down")
	errOffLoopback = errors.New("no loopback address")
	errNotAnIP     = errors.New("it is a name, not an IP address")
)

// Windows has numbers of its own for these, which package syscall does not name.
var (
	connectionRefused = []syscall.Errno{syscall.ECONNREFUSED, 10061}
	addressInUse      = []syscall.Errno{syscall.EADDRINUSE, 10048}
)

func isErrno(err error, numbers []syscall.Errno) bool {
	errno, ok := errors.AsType[syscall.Errno](err)
	return ok && slices.Contains(numbers, errno)
}

func isTimeout(err error) bool {
	timeout, ok := errors.AsType[net.Error](err)
	return ok && timeout.Timeout()
}

// isRefusal reports whether trying again is pointless until someone steps in.
func isRefusal(err error) bool {
	return errors.Is(err, board.ErrDenied) || errors.Is(err, board.ErrVersion)
}

func unreachable(peer board.PeerID, what string) *board.Error {
	return board.Errorf(board.ErrUnreachable, "peer %s %s", peer.Short(), what).WithHint(hintRunning)
}

func timedOut(peer board.PeerID) error { return unreachable(peer, "did not answer in time") }

func notServing(peer board.PeerID) error { return unreachable(peer, "is not serving") }

// gaveUp explains why a caller's context ended. One that keeps a deadline of its
// own cancels with [context.DeadlineExceeded] as the cause.
func gaveUp(ctx context.Context, peer board.PeerID) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) || errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		return timedOut(peer)
	}
	return ctx.Err()
}

func checkSize(what string, size, limit int) error {
	if size > limit {
		return board.Errorf(board.ErrInvalid, "the %s is too large: %d bytes, and the limit is %d", what, size, limit)
	}
	return nil
}

// dialError boils libp2p's report on every address down to one line.
func dialError(peer board.PeerID, err error) error {
	if errors.Is(err, errOffLoopback) {
		return unreachable(peer, "has no loopback address, and this peer dials only loopback").
			WithHint("to reach other machines, start the peer with `--listen /ip4/0.0.0.0/tcp/0`")
	}
	report, ok := errors.AsType[*swarm.DialError](err)
	if !ok {
		return streamError(peer, err)
	}
	tried := slices.DeleteFunc(slices.Clone(report.DialErrors), func(attempt swarm.TransportError) bool {
		return errors.Is(attempt.Cause, swarm.ErrGaterDisallowedConnection) || errors.Is(attempt.Cause, swarm.ErrNoTransport) ||
			hasCircuit(attempt.Address)
	})
	if len(tried) == 0 && errors.Is(err, errNoCircuit) {
		return unreachable(peer, "has no known address, and no relay reaches it")
	}
	if len(tried) == 0 {
		return unreachable(peer, "has no known address")
	}
	// The loopback addresses of a peer on another machine say nothing about it.
	first := tried[max(0, slices.IndexFunc(tried, func(attempt swarm.TransportError) bool { return !manet.IsIPLoopback(attempt.Address) }))]
	_, mismatch := errors.AsType[sec.ErrPeerIDMismatch](first.Cause)
	what := "could not be reached"
	switch {
	case mismatch:
		what = "is gone: another peer answers"
	case isErrno(first.Cause, connectionRefused):
		what = "refused the connection"
	case isTimeout(first.Cause):
		what = "did not answer"
	}
	if what += " at " + first.Address.String(); errors.Is(err, errNoCircuit) {
		what += ", and no relay reaches it"
	}
	return unreachable(peer, what)
}

// streamError explains why a stream did not open, or ended.
func streamError(peer board.PeerID, err error) error {
	if explained, ok := errors.AsType[*board.Error](err); ok {
		return explained
	}
	switch {
	case errors.Is(err, multistream.ErrNotSupported[protocol.ID]{}):
		return notServing(peer)
	case errors.Is(err, errBadFrame):
		return unreachable(peer, "sent a malformed frame")
	case isTimeout(err):
		return timedOut(peer)
	default:
		return unreachable(peer, "dropped the connection")
	}
}

func listenError(address ma.Multiaddr, err error) error {
	failed := func(cause string) *board.Error {
		return board.Errorf(board.ErrInvalid, "cannot listen on %s: %s", address, cause)
	}
	const hint = "give `--listen` an IP address of this machine and a free port"
	if isErrno(err, addressInUse) {
		return failed("the port is taken").
			WithHint("stop the program that uses it, or choose another port with `--listen`")
	}
	if call, ok := errors.AsType[*os.SyscallError](err); ok {
		err = call.Err
	}
	return failed(err.Error()).WithHint(hint)
}
