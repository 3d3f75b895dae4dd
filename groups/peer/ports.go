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
)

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

func onAnyPort(address board.Address) board.Address {
	return board.Address(portPattern.ReplaceAllString(string(address), "/$1/0"))
}

// keepPorts gives each address with port 0 the port that it got before, since
// that is where invites and other peers look for this one, or else a new one.
func keepPorts(wanted, before []board.Address) []board.Address {
	kept := slices.Clone(orDefault(wanted))
	for _, old := range before {
		if at := slices.Index(kept, onAnyPort(old)); at >= 0 {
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
