package peer

import (
	"math/rand/v2"
	"regexp"
	"slices"

	"kairan/board"
)

// A port that is to be kept comes from this range. Linux lends out those from
// 32768 to outgoing connections, and macOS and Windows those from 49152, so one
// of them could be taken whenever the peer is down.
const (
	firstKeptPort = 12000
	lastKeptPort  = 29999
	portsToTry    = 100
)

// PortsToKeep yields some random ports that are fit to be kept. Only listening
// on one shows that it is free: another program may take it after any probe.
func PortsToKeep(yield func(uint16) bool) {
	for range portsToTry {
		if !yield(firstKeptPort + rand.N[uint16](lastKeptPort-firstKeptPort+1)) {
			return
		}
	}
}

var portPattern = regexp.MustCompile(`/(tcp|udp)/[0-9]+`)

func onAnyPort(address board.Address) board.Address {
	return board.Address(portPattern.ReplaceAllString(string(address), "/$1/0"))
}

// keepPorts gives each address with port 0 the port that it got before, since
// that is where invites and other peers look for this one.
func keepPorts(wanted, before []board.Address) []board.Address {
	kept := slices.Clone(orDefault(wanted))
	for _, old := range before {
		if at := slices.Index(kept, onAnyPort(old)); at >= 0 {
			kept[at] = old
		}
	}
	return kept
}
