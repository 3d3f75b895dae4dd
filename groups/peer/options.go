package peer

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"regexp"
	"slices"
	"strconv"

	"kairan/board"
	"kairan/groups/home"
	"kairan/p2p"
)

// CheckOptions refuses options that no peer could use.
func CheckOptions(options home.Options) error {
	for _, addresses := range [][]board.Address{options.Listen, options.Announce} {
		if len(addresses) > board.MaxAddresses {
			return board.Errorf(board.ErrInvalid, "%d addresses are too many: the limit is %d", len(addresses), board.MaxAddresses).
				WithHint("0.0.0.0 stands for every interface")
		}
	}
	for _, address := range options.Listen {
		if err := p2p.CheckAddress(address); err != nil {
			return err
		}
	}
	if (options.PortMap || options.LAN) && loopbackOnly(options.Listen) {
		return board.Errorf(board.ErrInvalid, "a peer that listens only on loopback cannot use --port-map or --lan").
			WithHint("give `--listen /ip4/0.0.0.0/tcp/0`, or `--port-map=false --lan=false`")
	}
	_, err := announced(options.Announce, orDefault(options.Listen))
	return err
}

// hostConfig describes the host of a running peer. Its options have been checked.
func hostConfig(key board.Key, options, saved home.Options) p2p.Config {
	listen := keepPorts(options.Listen, saved.Listen)
	announce, _ := announced(options.Announce, listen)
	return p2p.Config{Key: key, Listen: listen, Announce: announce, Relay: !options.NoServe, MapPorts: options.PortMap, LAN: options.LAN}
}

func orDefault(listen []board.Address) []board.Address {
	if len(listen) == 0 {
		return p2p.DefaultListen()
	}
	return listen
}

// CheckListen refuses addresses on which a peer could not listen now.
func CheckListen(listen []board.Address) error {
	host, err := p2p.New(p2p.Config{Key: board.NewKey(), Listen: listen})
	if err != nil {
		return err
	}
	return host.Close()
}

// A port that is to be kept comes from this range. Linux lends out those from
// 32768 to outgoing connections, and macOS and Windows those from 49152, so one
// of them could be taken whenever the peer is down.
const (
	firstKeptPort = 12000
	lastKeptPort  = 29999
)

// ChoosePort returns a free "tcp" or "udp" port that is fit to be kept. If it
// finds none it returns 0, and listening on that will show what is wrong.
func ChoosePort(network, ip string) uint16 {
	const tries = 100
	for range tries {
		port := firstKeptPort + rand.N(lastKeptPort-firstKeptPort+1)
		if probe, err := bind(network, net.JoinHostPort(ip, strconv.Itoa(port))); err == nil && probe.Close() == nil {
			return uint16(port)
		}
	}
	return 0
}

func bind(network, address string) (io.Closer, error) {
	if network == "udp" {
		return net.ListenPacket(network, address)
	}
	return net.Listen(network, address)
}

var (
	portPattern    = regexp.MustCompile(`/(tcp|udp)/[0-9]+`)
	anyPortPattern = regexp.MustCompile(`^/(ip[46])/([^/]+)/(tcp|udp)/0(/.*)?$`)
)

// keepPorts gives each address with port 0 the port that it got before, since
// that is where invites and other peers look for this one, or else a new one.
func keepPorts(wanted, before []board.Address) []board.Address {
	kept := slices.Clone(orDefault(wanted))
	for _, old := range before {
		anyPort := board.Address(portPattern.ReplaceAllString(string(old), "/$1/0"))
		if at := slices.Index(kept, anyPort); at >= 0 {
			kept[at] = old
		}
	}
	for i, address := range kept {
		if parts := anyPortPattern.FindStringSubmatch(string(address)); parts != nil {
			family, ip, network, rest := parts[1], parts[2], parts[3], parts[4]
			kept[i] = board.Address(fmt.Sprintf("/%s/%s/%s/%d%s", family, ip, network, ChoosePort(network, ip), rest))
		}
	}
	return kept
}

// loopbackOnly reports whether a home's traffic must stay on this machine.
func loopbackOnly(listen []board.Address) bool {
	return len(listen) > 0 && !slices.ContainsFunc(listen, func(a board.Address) bool { return !p2p.IsLoopback(a) })
}
