package p2p

import (
	"context"
	"math"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	ma "github.com/multiformats/go-multiaddr"

	"kairan/board"
	"kairan/p2p/p2ppb"
)

// A check asks another peer where this one's packets come from, and whether it
// can be dialled there. libp2p's AutoNAT would answer outsiders, and wants more
// observers than a small network has.

// A sighting is how another peer sees this one.
type sighting struct {
	ip   netip.Addr     // zero through a relay
	open []ma.Multiaddr // where it could dial this one
}

// askToDialBack checks every TCP port that may lead to this host.
func (h *Host) askToDialBack(ctx context.Context, other peer.ID) (sighting, error) {
	ports := portsOf(ma.FilterAddrs(h.node.Addrs(), tcpPattern.Matches))
	check := &p2ppb.Check{Ports: ports[:min(len(ports), maxCheckedPorts)], Punchable: h.puncher.look(ctx).punchable}
	return h.ask(ctx, other, check)
}

func (h *Host) ask(ctx context.Context, other peer.ID, check *p2ppb.Check) (sighting, error) {
	stream, _, err := h.greet(ctx, other, checkProtocol)
	if err != nil {
		return sighting{}, err
	}
	defer stream.Close()
	defer context.AfterFunc(ctx, func() { _ = stream.Reset() })()
	_ = stream.SetDeadline(time.Now().Add(helloTimeout))
	if err := writeRecord(stream, check); err != nil {
		return sighting{}, err
	}
	var finding p2ppb.Finding
	if err := readRecord(stream, &finding); err != nil {
		return sighting{}, err
	}
	return sightingFrom(&finding, check.GetPorts()), nil
}

// sightingFrom believes nothing about a port that was not asked about.
func sightingFrom(finding *p2ppb.Finding, asked []uint32) sighting {
	ip, ok := netip.AddrFromSlice(finding.GetIp())
	seen := sighting{ip: ip.Unmap()}
	for _, port := range asked {
		if ok && slices.Contains(finding.GetOpen(), port) {
			seen.open = append(seen.open, tcpAt(seen.ip, port))
		}
	}
	return seen
}

// serveCheck dials only the IP address that the request came from, so nobody
// can aim it at a third party.
func (h *Host) serveCheck(stream network.Stream) {
	defer stream.Close()
	_ = stream.SetDeadline(time.Now().Add(helloTimeout))
	var check p2ppb.Check
	if readRecord(stream, &check) != nil {
		return
	}
	conn, finding := stream.Conn(), &p2ppb.Finding{}
	if !isRelayed(conn) {
		ip := ipOf(conn.RemoteMultiaddr())
		finding.Ip = ip.AsSlice()
		if ports := portsToCheck(&check); len(ports) > 0 || check.GetPunchable() {
			finding.Open = h.grade(conn, ports, check.GetPunchable())
		}
	}
	_ = writeRecord(stream, finding)
}

func portsToCheck(check *p2ppb.Check) []uint32 {
	ports := check.GetPorts()[:min(len(check.GetPorts()), maxCheckedPorts)]
	return slices.DeleteFunc(ports, func(port uint32) bool { return port == 0 || port > math.MaxUint16 })
}

// grade dials a connection's peer back, notes its reach, and returns the open ports.
func (h *Host) grade(conn network.Conn, ports []uint32, punchable bool) (open []uint32) {
	reach := board.ReachRelayed
	if punchable {
		reach = board.ReachPunched
	}
	// A router keeps the dial waiting, and meanwhile the peer may be recruited.
	h.conns.setReach(conn, reach)
	ctx, cancel := context.WithTimeout(h.tasks.ctx, dialBackTimeout)
	defer cancel()
	answers := make([]bool, len(ports))
	var dials sync.WaitGroup
	for i, port := range ports {
		if at := tcpAt(ipOf(conn.RemoteMultiaddr()), port); h.gate.allows(at) {
			dials.Go(func() { answers[i] = h.node.scout.answers(ctx, conn.RemotePeer(), at) })
		}
	}
	dials.Wait()
	for i, port := range ports {
		if answers[i] {
			open = append(open, port)
		}
	}
	// A neighbour on this host's own LAN is still behind the router for all others.
	if len(open) > 0 && (isPublic(conn.RemoteMultiaddr()) || !slices.ContainsFunc(h.node.Addrs(), isPublic)) {
		h.conns.setReach(conn, board.ReachDirect)
	}
	return open
}

// Reach says how easily others connect to a connected peer, by the last check
// that it asked of this host. One that has asked for none counts as direct.
func (h *Host) Reach(of board.PeerID) board.Reach {
	if conn := h.directConn(libp2pID(of)); conn != nil {
		return h.conns.stateOf(conn).reach
	}
	if h.connected(libp2pID(of)) {
		return board.ReachRelayed
	}
	return board.ReachDirect
}
