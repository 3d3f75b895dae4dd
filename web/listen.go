package web

import (
	"cmp"
	"errors"
	"iter"
	"net"
	"net/netip"
	"os"
	"strings"
	"syscall"

	"kairan/board"
	"kairan/groups/peer"
)

// defaultAddress is any free port on loopback.
const defaultAddress = "127.0.0.1:0"

// windowsAddressInUse is a number that package syscall does not name.
const windowsAddressInUse = syscall.Errno(10048)

// A Door is something that listens on loopback.
type Door struct {
	Name  string
	Moved string // what to know while it is not at its usual address
	flag  string // that says where
}

// The doors.
var (
	APIDoor     = Door{"the API", "the page has your drafts and marks only at its usual address", "--http"}
	GatewayDoor = Door{"the 2channel gateway", "browsers send its secret to whatever has that port; if that is not yours, delete api.token and restart", "--2ch"}
)

// Parse reads HOST:PORT, and refuses a host that other machines reach.
func (d Door) Parse(text string) (netip.AddrPort, error) {
	numeric := text
	if port, ok := strings.CutPrefix(text, "localhost:"); ok {
		numeric = "127.0.0.1:" + port
	}
	address, err := netip.ParseAddrPort(numeric)
	if err != nil || !address.Addr().IsLoopback() {
		return address, board.Errorf(board.ErrInvalid, "%s listens only on loopback, and %.60q is not a loopback address with a port", d.Name, text).
			WithHint("write it like 127.0.0.1:8080; port 0 picks a free one")
	}
	return address, nil
}

// Listen binds the door's address, and returns the one to keep for next time.
// No address, or port 0, stands for the previous one, or else for a new port. While
// that previous port is taken another stands in, since others depend on this peer.
func (d Door) Listen(text, previous string) (_ net.Listener, keep string, _ error) {
	wanted, err := d.Parse(cmp.Or(text, previous, defaultAddress))
	if err != nil {
		return nil, "", err
	}
	if text != "" && wanted.Port() != 0 {
		listener, err := d.bind(wanted)
		return listener, wanted.String(), err
	}
	if kept, err := d.Parse(previous); err == nil && kept.Addr() == wanted.Addr() {
		if listener, err := d.bind(kept); err == nil {
			return listener, listener.Addr().String(), nil
		}
		keep = kept.String()
	}
	listener, err := d.bindAny(wanted.Addr(), peer.PortsToKeep)
	if err != nil {
		return nil, "", err
	}
	return listener, cmp.Or(keep, listener.Addr().String()), nil
}

// bindAny takes the first of the ports that is free, or else leaves it to the system.
func (d Door) bindAny(ip netip.Addr, ports iter.Seq[uint16]) (net.Listener, error) {
	for port := range ports {
		if listener, err := d.bind(netip.AddrPortFrom(ip, port)); err == nil {
			return listener, nil
		}
	}
	return d.bind(netip.AddrPortFrom(ip, 0))
}

func (d Door) bind(address netip.AddrPort) (net.Listener, error) {
	listener, err := net.Listen("tcp", address.String())
	if errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, windowsAddressInUse) {
		return nil, board.Errorf(board.ErrInvalid, "cannot serve %s on %s: the port is taken", d.Name, address).
			WithHint("stop the program that uses it, or choose another port with `%s 127.0.0.1:PORT`", d.flag)
	}
	if call, ok := errors.AsType[*os.SyscallError](err); ok {
		return nil, board.Errorf(board.ErrInvalid, "cannot serve %s on %s: %v", d.Name, address, call.Err).
			WithHint("choose another address with `%s 127.0.0.1:PORT`", d.flag)
	}
	return listener, err
}
