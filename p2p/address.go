package p2p

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"net/netip"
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
	directPattern  = mafmt.Or(tcpPattern, quicPattern)
	circuitPattern = mafmt.And(mafmt.Base(ma.P_P2P), mafmt.Base(ma.P_CIRCUIT))
	relayedPattern = mafmt.And(directPattern, circuitPattern) // where the relay is, and who
)

// maxAddressLength is the longest DNS name, and the protocols around it.
const maxAddressLength = 300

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

// IsPublic reports whether an address leads straight to a peer from the Internet.
func IsPublic(address board.Address) bool {
	parsed, err := parseAddress(address)
	return err == nil && isPublic(parsed)
}

// IsPublicIP is [IsPublic] for an IP address.
func IsPublicIP(ip netip.Addr) bool { return isPublic(tcpAt(ip, 0)) }

func parseAddress(address board.Address) (ma.Multiaddr, error) {
	const hint = "write it like /ip4/192.0.2.7/tcp/4001 or /ip4/192.0.2.7/udp/4001/quic-v1"
	parsed, err := ma.NewMultiaddr(string(address))
	if err != nil || len(address) > maxAddressLength {
		return nil, board.Errorf(board.ErrInvalid, "%.*q is not a multiaddr", maxAddressLength, address).WithHint(hint)
	}
	if !isDirect(parsed) {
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
		if parsed, err := ma.NewMultiaddr(string(address)); err == nil && isUsable(parsed) {
			usable = append(usable, parsed)
		}
	}
	return usable
}

// isUsable reports whether an address is fit to be kept for a peer, and passed on.
func isUsable(address ma.Multiaddr) bool {
	if relayedPattern.Matches(address) {
		_, address = splitRelayed(address)
	}
	return isDirect(address) && len(address.String()) <= maxAddressLength
}

func isDirect(address ma.Multiaddr) bool { return directPattern.Matches(address) }

// isPublic reports whether an address leads straight to a peer from anywhere.
func isPublic(address ma.Multiaddr) bool { return isDirect(address) && scopeOf(address) == publicScope }

func leavesMachine(address ma.Multiaddr) bool { return scopeOf(address) != loopbackScope }

// ipOf is zero for a name.
func ipOf(address ma.Multiaddr) netip.Addr {
	ip, _ := manet.ToIP(address)
	converted, _ := netip.AddrFromSlice(ip)
	return converted.Unmap()
}

func portOf(direct ma.Multiaddr) uint16 { return binary.BigEndian.Uint16(direct[1].RawValue()) }

// portsOf lists the ports of direct addresses, without repeats.
func portsOf(addresses []ma.Multiaddr) (ports []uint32) {
	for _, address := range addresses {
		if port := uint32(portOf(address)); !slices.Contains(ports, port) {
			ports = append(ports, port)
		}
	}
	return ports
}

// tcpAt is nil for the zero IP address, as is quicAt.
func tcpAt(ip netip.Addr, port uint32) ma.Multiaddr { return addressAt(ip, "/tcp/%d", port) }

func quicAt(ip netip.Addr, port uint32) ma.Multiaddr { return addressAt(ip, "/udp/%d/quic-v1", port) }

func addressAt(ip netip.Addr, transport string, port uint32) ma.Multiaddr {
	machine, err := manet.FromIP(ip.AsSlice())
	if err != nil {
		return nil
	}
	return machine.Encapsulate(ma.StringCast(fmt.Sprintf(transport, port)))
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
		return isUsable(address) && !ip.IsLinkLocalUnicast() && !ip.IsUnspecified()
	})
	slices.SortFunc(useful, func(a, b ma.Multiaddr) int {
		return cmp.Or(cmp.Compare(rank(b), rank(a)), a.Compare(b))
	})
	return useful
}

// rank puts a relayed address just behind the direct ones of its scope.
func rank(address ma.Multiaddr) int {
	if hasCircuit(address) {
		return 2 * int(scopeOf(address))
	}
	return 2*int(scopeOf(address)) + 1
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
