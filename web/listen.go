package web

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"strings"
	"sync"
	"syscall"

	"kairan/board"
)

// DefaultAddress is any free port on loopback.
const DefaultAddress = "127.0.0.1:0"

// windowsAddressInUse is a number that package syscall does not name.
const windowsAddressInUse = syscall.Errno(10048)

// ParseAddress reads HOST:PORT, and refuses a host that other machines reach.
func ParseAddress(text string) (netip.AddrPort, error) {
	numeric := text
	if port, ok := strings.CutPrefix(text, "localhost:"); ok {
		numeric = "127.0.0.1:" + port
	}
	address, err := netip.ParseAddrPort(numeric)
	if err != nil || !address.Addr().IsLoopback() {
		return address, board.Errorf(board.ErrInvalid, "the API listens only on loopback, and %.60q is not a loopback address with a port", text).
			WithHint("write it like 127.0.0.1:8080; port 0 picks a free one")
	}
	return address, nil
}

// Listen binds the API's address. Port 0 stands for the port of the previous
// address, if there is one, so that a port chosen once is kept.
func Listen(text, previous string) (net.Listener, error) {
	address, err := ParseAddress(text)
	if err != nil {
		return nil, err
	}
	if kept, err := ParseAddress(previous); err == nil && address.Port() == 0 && address.Addr() == kept.Addr() {
		address = kept
	}
	listener, err := net.Listen("tcp", address.String())
	if errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, windowsAddressInUse) {
		return nil, board.Errorf(board.ErrInvalid, "cannot serve the API on %s: the port is taken", address).
			WithHint("stop the program that uses it, or choose another port with `--http 127.0.0.1:PORT`")
	}
	if call, ok := errors.AsType[*os.SyscallError](err); ok {
		return nil, board.Errorf(board.ErrInvalid, "cannot serve the API on %s: %v", address, call.Err).
			WithHint("choose another address with `--http 127.0.0.1:PORT`")
	}
	return listener, err
}

// A pipeListener accepts the connections that its dial method makes.
type pipeListener struct {
	pipes  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func newPipeListener() *pipeListener {
	return &pipeListener{pipes: make(chan net.Conn), closed: make(chan struct{})}
}

func (l *pipeListener) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case l.pipes <- far:
		return near, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case pipe := <-l.pipes:
		return pipe, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (l *pipeListener) Addr() net.Addr { return &net.UnixAddr{Net: "pipe", Name: "pipe"} }
