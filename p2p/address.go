package p2p

import (
	"cmp"
	"slices"

	ma "github.com/multiformats/go-multiaddr"
	mafmt "github.com/multiformats/go-multiaddr-fmt"
	manet "github.com/multiformats/go-multiaddr/net"

	"kairan/board"
)

var (
	machinePattern = mafmt.Or(mafmt.IP, mafmt.Base(ma.P_DNS), mafmt.DNS4, mafmt.DNS6)
	tcpPattern     = mafmt.And(machinePattern, mafmt.Base(ma.P_TCP))
	quicPattern    = mafmt.And(machinePattern, mafmt.Base(ma.P_UDP), mafmt.Base(ma.P_QUIC_V1))
)

// DefaultListen returns addresses for TCP and QUIC on every interface and any
// free port. They include IPv6 only if this machine has it.
func DefaultListen() []board.Address {
	addresses := []board.Address{"/ip4/0.0.0.0/tcp/0", "/ip4/0.0.0.0/udp/0/quic-v1"}
	interfaces, _ := manet.InterfaceMultiaddrs() // without the list, IPv4 will do
	if slices.ContainsFunc(interfaces, mafmt.Base(ma.P_IP6).Matches) {
		addresses = append(addresses, "/ip6/::/tcp/0", "/ip6/::/udp/0/quic-v1")
	}
	return addresses
}

// CheckAddress refuses anything but a TCP or QUIC multiaddr.
func CheckAddress(address board.Address) error {
	_, err := parseAddress(address)
	return err
}

// IsLoopback reports whether an address is a loopback IP address.
func IsLoopback(address board.Address) bool {
	parsed, err := parseAddress(address)
	return err == nil && manet.IsIPLoopback(parsed)
}

func parseAddress(address board.Address) (ma.Multiaddr, error) {
	const (
		maxLength = 300 // the longest DNS name, and the protocols around it
		hint      = "write it like /ip4/192.0.2.7/tcp/4001 or /ip4/192.0.2.7/udp/4001/quic-v1"
	)
	parsed, err := ma.NewMultiaddr(string(address))
	if err != nil || len(address) > maxLength {
		return nil, board.Errorf(board.ErrInvalid, "%.*q is not a multiaddr", maxLength, address).WithHint(hint)
	}
	if !tcpPattern.Matches(parsed) && !quicPattern.Matches(parsed) {
		return nil, board.Errorf(board.ErrInvalid, "%q is not a TCP or QUIC address", address).WithHint(hint)
	}
	return parsed, nil
}

// parseAddresses also drops repeats, since libp2p panics when it is asked to
// listen twice on one QUIC address.
func parseAddresses(addresses []board.Address) ([]ma.Multiaddr, error) {
	var parsed []ma.Multiaddr
	for _, address := range addresses {
		one, err := parseAddress(address)
		if err != nil {
			return nil, err
		}
		parsed = append(parsed, one)
	}
	return unique(parsed), nil
}

// usableAddresses skips what it cannot parse: a newer peer may know more transports.
func usableAddresses(addresses []board.Address) []ma.Multiaddr {
	var usable []ma.Multiaddr
	for _, address := range addresses[:min(len(addresses), board.MaxAddresses)] {
		if parsed, err := parseAddress(address); err == nil {
			usable = append(usable, parsed)
		}
	}
	return usable
}

func formatAddresses(addresses []ma.Multiaddr) []board.Address {
	var formatted []board.Address
	for _, address := range addresses {
		formatted = append(formatted, board.Address(address.String()))
	}
	return formatted
}

func allLoopback(addresses []ma.Multiaddr) bool {
	return len(addresses) > 0 && len(ma.FilterAddrs(addresses, manet.IsIPLoopback)) == len(addresses)
}

// unique drops repeats and, unlike [ma.Unique], keeps the order.
func unique(addresses []ma.Multiaddr) []ma.Multiaddr {
	var kept []ma.Multiaddr
	for _, address := range addresses {
		if !ma.Contains(kept, address) {
			kept = append(kept, address)
		}
	}
	return kept
}

// shortlist joins lists of addresses, up to the most that one peer may have.
func shortlist(lists ...[]ma.Multiaddr) []ma.Multiaddr {
	joined := unique(slices.Concat(lists...))
	return joined[:min(len(joined), board.MaxAddresses)]
}

// bestFirst orders addresses by how widely they can be reached, and drops
// those that are of no use to another peer.
func bestFirst(addresses []ma.Multiaddr) []ma.Multiaddr {
	useful := ma.FilterAddrs(addresses, func(address ma.Multiaddr) bool {
		ip, _ := manet.ToIP(address) // nil for a name
		return CheckAddress(board.Address(address.String())) == nil && !ip.IsLinkLocalUnicast() && !ip.IsUnspecified()
	})
	slices.SortFunc(useful, func(a, b ma.Multiaddr) int {
		return cmp.Or(cmp.Compare(scopeOf(b), scopeOf(a)), a.Compare(b))
	})
	return useful
}

// A scope is how far an address reaches.
type scope int

const (
	loopbackScope scope = iota
	lanScope
	publicScope
)

func scopeOf(address ma.Multiaddr) scope {
	switch {
	case manet.IsIPLoopback(address):
		return loopbackScope
	case manet.IsPublicAddr(address):
		return publicScope
	default:
		return lanScope
	}
}
