package p2p

import (
	"context"
	"errors"
	"net/netip"
	"time"

	ma "github.com/multiformats/go-multiaddr"

	"kairan/board"
)

// A gateway is a router that forwards ports on request.
type gateway interface {
	outside(ctx context.Context) (netip.Addr, error)
	// forward asks for the same port outside, and returns the one that it got.
	forward(ctx context.Context, protocol string, port uint16, life time.Duration) (uint16, error)
	release(ctx context.Context, protocol string, port uint16) error
}

// keepPortsMapped has the router forward the listen ports for as long as the host
// runs. libp2p's own mapper picks new outside ports at each start, which would
// strand every invite and address book that names this host.
func (h *Host) keepPortsMapped(listen []ma.Multiaddr) {
	listen = ma.FilterAddrs(listen, func(a ma.Multiaddr) bool { return ipOf(a).Is4() && !ipOf(a).IsLoopback() })
	var router, used gateway
	for ctx, warned := h.tasks.ctx, false; ctx.Err() == nil; _ = board.Sleep(ctx, mappingRenewal) {
		var (
			mapped []ma.Multiaddr
			err    error
		)
		if router == nil {
			router, err = findGateway(ctx)
		}
		if err == nil {
			used = router
			mapped, err = mapPorts(ctx, router, listen)
		}
		h.node.whereabouts.set(&h.node.whereabouts.mapped, mapped)
		if err != nil && !warned && ctx.Err() == nil {
			h.log.Warn("the router does not forward ports on request", "cause", err)
		}
		if warned = err != nil; warned {
			router = nil // it may have restarted, or this machine moved
		}
	}
	if used != nil {
		ctx, cancel := context.WithTimeout(context.Background(), gatewayTimeout)
		defer cancel()
		for _, address := range listen {
			_ = used.release(ctx, address[1].Protocol().Name, portOf(address)) // else it expires
		}
	}
}

func mapPorts(ctx context.Context, router gateway, listen []ma.Multiaddr) (mapped []ma.Multiaddr, _ error) {
	ctx, cancel := context.WithTimeout(ctx, gatewayTimeout*time.Duration(1+len(listen)))
	defer cancel()
	ip, err := router.outside(ctx)
	if err != nil {
		return nil, err
	}
	for _, address := range listen {
		switch port, refusal := router.forward(ctx, address[1].Protocol().Name, portOf(address), mappingLife); {
		case refusal != nil:
			err = errors.Join(err, refusal)
		case tcpPattern.Matches(address):
			mapped = append(mapped, tcpAt(ip, uint32(port)))
		default:
			mapped = append(mapped, quicAt(ip, uint32(port)))
		}
	}
	return mapped, err
}
