package peer

import (
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"kairan/board"
	"kairan/groups/home"
	"kairan/p2p"
)

var (
	directPattern = regexp.MustCompile(`^/(ip[46]|dns[46]?)/([^/]+)/(tcp|udp)/([0-9]+)(/quic-v1)?$`)
	// The last label starts with a letter, or a mistyped IP address would pass.
	namePattern = regexp.MustCompile(`^(?i)([a-z0-9_-]+\.)*[a-z][a-z0-9-]*\.?$`)
)

// An endpoint is a TCP or QUIC multiaddr in parts.
type endpoint struct{ family, machine, network, port string }

func endpoints(addresses []board.Address) (parsed []endpoint) {
	for _, address := range addresses {
		if parts := directPattern.FindStringSubmatch(string(address)); parts != nil {
			parsed = append(parsed, endpoint{parts[1], parts[2], parts[3], parts[4]})
		}
	}
	return parsed
}

func (e endpoint) address() board.Address {
	address := fmt.Sprintf("/%s/%s/%s/%s", e.family, e.machine, e.network, e.port)
	if e.network == "udp" {
		address += "/quic-v1"
	}
	return board.Address(address)
}

// announced turns what was given to --announce into multiaddrs. HOST:PORT stands
// for TCP and QUIC on that port, and HOST alone for the listen ports.
func announced(given, listen []board.Address) (addresses []board.Address, _ error) {
	for _, text := range given {
		expanded, err := expandHost(string(text), listen)
		if err != nil {
			return nil, err
		}
		for _, address := range expanded {
			if err := p2p.CheckAddress(address); err != nil {
				return nil, err
			}
			if !slices.Contains(addresses, address) {
				addresses = append(addresses, address)
			}
		}
	}
	return addresses, nil
}

// reachedAt lists the addresses of a peer that has started with these options.
func reachedAt(options home.Options) []board.Address {
	announce, _ := announced(options.Announce, options.Listen)
	return slices.Concat(announce, options.Listen)
}

func expandHost(text string, listen []board.Address) (addresses []board.Address, _ error) {
	if strings.HasPrefix(text, "/") {
		return []board.Address{board.Address(text)}, nil
	}
	machine, port, err := net.SplitHostPort(text)
	if err != nil {
		machine = text
	}
	family := familyOf(machine)
	if _, badPort := netip.ParseAddrPort("127.0.0.1:" + port); family == "" || (err == nil && badPort != nil) {
		return nil, board.Errorf(board.ErrInvalid, "%.100q is not a name, an IP address or a multiaddr", text).
			WithHint("write it like board.example.org, board.example.org:4001 or /ip4/192.0.2.7/tcp/4001")
	}
	if err == nil {
		return []board.Address{endpoint{family, machine, "tcp", port}.address(), endpoint{family, machine, "udp", port}.address()}, nil
	}
	for _, at := range endpoints(listen) {
		if family == "dns" { // IPv4 and IPv6 may have different ports
			at.family = strings.Replace(at.family, "ip", "dns", 1)
		} else if family != at.family {
			continue
		}
		at.machine = machine
		addresses = append(addresses, at.address())
	}
	if len(addresses) == 0 {
		return nil, board.Errorf(board.ErrInvalid, "this peer listens on no port for %s", text).WithHint("give the port too, as in %s", net.JoinHostPort(text, "4001"))
	}
	return addresses, nil
}

// familyOf names the multiaddr protocol for a machine, or is empty.
func familyOf(machine string) string {
	switch ip, err := netip.ParseAddr(machine); {
	case err == nil && ip.Is4():
		return "ip4"
	case err == nil && ip.Zone() == "":
		return "ip6"
	case namePattern.MatchString(machine):
		return "dns"
	default:
		return ""
	}
}
