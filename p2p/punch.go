package p2p

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"
	"github.com/libp2p/go-libp2p/p2p/protocol/holepunch"
	ma "github.com/multiformats/go-multiaddr"

	"kairan/board"
)

// A puncher replaces relayed connections with direct ones, by libp2p's hole
// punching. That takes QUIC, since only there do dials leave from the listen port.
type puncher struct {
	host *Host

	mu     sync.Mutex
	latest outlook
	taken  time.Time
}

// An outlook is how this host's QUIC ports look from outside its router.
type outlook struct {
	outside   []ma.Multiaddr
	punchable bool
}

func (p *puncher) sockets() []ma.Multiaddr {
	return ma.FilterAddrs(p.host.node.Network().ListenAddresses(), quicPattern.Matches)
}

func (p *puncher) start() error {
	h := p.host
	if len(p.sockets()) == 0 {
		return nil
	}
	// The service waits until it is given addresses. FilterLocal gives the real ones.
	service, err := holepunch.NewService(punchNode{h.guarded()}, h.node.IDService(), p.sockets,
		holepunch.WithAddrFilter(p), holepunch.DirectDialTimeout(punchTimeout))
	if err != nil {
		return fmt.Errorf("starting hole punching: %w", err)
	}
	h.services = append(h.services, service)
	h.node.Network().Notify(&network.NotifyBundle{ConnectedF: func(_ network.Network, conn network.Conn) {
		if isRelayed(conn) && conn.Stat().Direction == network.DirInbound {
			h.tasks.start(func() { p.persist(service, conn) })
		}
	}})
	return nil
}

// A punchNode is the node as hole punching sees it.
type punchNode struct{ guardedNode }

// NewStream ends the stream with the host, whose Close would wait a minute for a silent peer.
func (n punchNode) NewStream(ctx context.Context, to peer.ID, ids ...protocol.ID) (network.Stream, error) {
	stream, err := n.guardedNode.NewStream(ctx, to, ids...)
	if err == nil {
		context.AfterFunc(n.guard.conns.stateOf(stream.Conn()).ctx, func() { _ = stream.Reset() })
	}
	return stream, err
}

// persist tries again, ever less often. libp2p tries only when the connection opens.
func (p *puncher) persist(service *holepunch.Service, conn network.Conn) {
	lasts := p.host.conns.stateOf(conn).ctx
	for wait := firstPunchRetry; board.Sleep(lasts, wait) == nil; wait = min(3*wait, longestPunchRetry) {
		_ = service.DirectConnect(conn.RemotePeer()) // the relay goes on serving
	}
}

// FilterLocal implements [holepunch.AddrFilter].
func (p *puncher) FilterLocal(peer.ID, []ma.Multiaddr) []ma.Multiaddr {
	own := ma.FilterAddrs(p.host.node.Addrs(), quicPattern.Matches, leavesMachine)
	return shortlist(p.look(p.host.tasks.ctx).outside, own)
}

// FilterRemote implements [holepunch.AddrFilter].
func (p *puncher) FilterRemote(_ peer.ID, offered []ma.Multiaddr) []ma.Multiaddr {
	return punchTargets(offered, p.FilterLocal("", nil))
}

// punchTargets keeps LAN addresses only of a peer behind this host's own router,
// which seldom passes packets from inside back in, or if neither has been outside.
func punchTargets(offered, own []ma.Multiaddr) []ma.Multiaddr {
	offered = shortlist(ma.FilterAddrs(offered, quicPattern.Matches))
	theirs, ours := ma.FilterAddrs(offered, isPublic), ma.FilterAddrs(own, isPublic)
	shared := func(a ma.Multiaddr) bool {
		return slices.ContainsFunc(ours, func(b ma.Multiaddr) bool { return a[0].Equal(&b[0]) })
	}
	if slices.ContainsFunc(theirs, shared) || len(theirs)+len(ours) == 0 {
		return ma.FilterAddrs(offered, leavesMachine)
	}
	return theirs
}

// look asks the relays afresh, since a router forgets an idle UDP port within a minute.
func (p *puncher) look(ctx context.Context) outlook {
	p.mu.Lock()
	defer p.mu.Unlock()
	ports := portsOf(p.sockets())
	if len(ports) == 0 || time.Since(p.taken) < outlookLife {
		return p.latest
	}
	observed := p.observe(ctx)
	p.latest, p.taken = outlook{outside: unique(observed), punchable: steady(observed, ports)}, time.Now()
	if len(observed) == 0 {
		// No relay takes UDP. Most routers keep the port, so that is worth a try.
		for _, seen := range p.host.lodger.sightings() {
			for _, port := range ports {
				if guess := quicAt(seen.ip, port); isPublic(guess) {
					p.latest.outside = append(p.latest.outside, guess)
				}
			}
		}
	}
	return p.latest
}

// observe returns the public addresses that a few relays see this host's QUIC come from.
func (p *puncher) observe(ctx context.Context) []ma.Multiaddr {
	ctx, cancel := context.WithTimeout(ctx, observeTimeout)
	defer cancel()
	var (
		asking   sync.WaitGroup
		observed [maxObservers]ma.Multiaddr
		asked    int
	)
	for _, conn := range p.host.lodger.relays() {
		listed := bestFirst(ma.FilterAddrs(p.host.node.Peerstore().Addrs(conn.RemotePeer()), quicPattern.Matches))
		if len(listed) > 0 && asked < maxObservers && isPublic(conn.RemoteMultiaddr()) {
			at, answer := quicAt(ipOf(conn.RemoteMultiaddr()), portsOf(listed)[0]), &observed[asked]
			asked++
			asking.Go(func() { *answer, _ = p.host.node.scout.observed(ctx, conn.RemotePeer(), at) })
		}
	}
	asking.Wait()
	return ma.FilterAddrs(observed[:], quicPattern.Matches, isPublic)
}

// steady reports whether a router seems to use one outside port for all
// destinations: it keeps the inside port, or two observers see the same.
// Without an observer, it gets the benefit of the doubt.
func steady(observed []ma.Multiaddr, inside []uint32) bool {
	outside := portsOf(observed)
	changed := slices.ContainsFunc(outside, func(port uint32) bool { return !slices.Contains(inside, port) })
	return !changed || len(observed) > len(outside)
}
