package p2p

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	dht "github.com/libp2p/go-libp2p-kad-dht"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/peerstore"
	"github.com/libp2p/go-libp2p/core/protocol"
	"github.com/libp2p/go-libp2p/core/routing"
	ma "github.com/multiformats/go-multiaddr"
)

// A finder looks up peers in the network's Kademlia DHT, which stores nothing
// and only says where peers listen.
type finder struct {
	host *Host

	mu       sync.Mutex
	kademlia *dht.IpfsDHT // nil until needed, so that a command starts quickly
	running  map[peer.ID]chan struct{}
	absences *lru.Cache[peer.ID, absence]
	joining  chan struct{}                  // nil unless a way into the DHT is being sought
	attended map[peer.ID]context.CancelFunc // the managers kept in touch with; nil unless serving
}

// An absence is a run of lookups for one peer.
type absence struct{ first, last time.Time }

// due spaces lookups out as an absence goes on. Every peer misses a manager at
// once, and all their lookups end at the same few servers.
func (a absence) due(now time.Time) bool {
	const share = 4
	return now.Sub(a.last) >= min(max(a.last.Sub(a.first)/share, lookupPause), longestLookupPause)
}

func (a absence) extended(now time.Time) absence {
	if now.Sub(a.last) > 2*longestLookupPause {
		a.first = now
	}
	return absence{first: a.first, last: now}
}

func newFinder(h *Host) *finder {
	return &finder{host: h, running: map[peer.ID]chan struct{}{}, absences: newPeerCache[peer.ID, absence]()}
}

// start returns the DHT, starting it in the given mode if it is not running.
func (f *finder) start(mode dht.ModeOpt) (*dht.IpfsDHT, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.kademlia != nil {
		return f.kademlia, nil
	}
	options := []dht.Option{dht.Mode(mode), dht.ProtocolPrefix(protocolPrefix), dht.DisableValues(), dht.DisableProviders()}
	if mode == dht.ModeClient {
		options = append(options, dht.DisableAutoRefresh())
	}
	kademlia, err := dht.New(dhtNode{f.host.guarded()}, options...)
	if err != nil {
		return nil, fmt.Errorf("starting the DHT: %w", err)
	}
	f.kademlia = kademlia
	return kademlia, nil
}

// started returns the DHT, or nil if nothing has needed it yet.
func (f *finder) started() *dht.IpfsDHT {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.kademlia
}

func (f *finder) close() error {
	if kademlia := f.started(); kademlia != nil {
		return kademlia.Close()
	}
	return nil
}

// table lists the routing table, which is empty until the DHT starts.
func (f *finder) table() []peer.ID {
	if kademlia := f.started(); kademlia != nil {
		return kademlia.RoutingTable().ListPeers()
	}
	return nil
}

// lookUp searches for a peer in the background and dials it. The channel
// closes when the search is over: at once, if the limits allow none just now.
func (f *finder) lookUp(target peer.ID) <-chan struct{} {
	f.mu.Lock()
	defer f.mu.Unlock()
	if over, ok := f.running[target]; ok {
		return over
	}
	over := make(chan struct{})
	absent, _ := f.absences.Get(target)
	allowed := f.host.self.Admitted() && len(f.running) < maxLookups && absent.due(time.Now())
	search := func() {
		defer close(over)
		if err := f.search(target); err != nil {
			f.host.log.Debug("a lookup failed", "peer", target, "cause", err)
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.running, target)
		if !f.host.connected(target) {
			f.absences.Add(target, absent.extended(time.Now()))
		}
	}
	if allowed && f.host.tasks.start(search) {
		f.running[target] = over
	} else {
		close(over)
	}
	return over
}

// found ends a peer's absence.
func (f *finder) found(id peer.ID) { f.absences.Remove(id) }

func (f *finder) seeks(id peer.ID) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.running[id] != nil
}

// search dials each address as soon as a server names it. The DHT would try only
// the first answer, which may be an old address that takes seconds to fail.
func (f *finder) search(target peer.ID) error {
	ctx, cancel := context.WithTimeout(f.host.tasks.ctx, lookupTimeout)
	defer cancel()
	kademlia, err := f.start(dht.ModeClient)
	if err != nil {
		return err
	}
	if !f.inTouch() {
		await(ctx, f.enter(), f.inTouch)
	}
	ctx, events := routing.RegisterForQueryEvents(ctx)
	go func() {
		defer cancel() // which closes events
		_, _ = kademlia.FindPeer(ctx, target)
	}()
	var tried []ma.Multiaddr
	for event := range events {
		for _, named := range event.Responses {
			if named.ID == target && slices.ContainsFunc(named.Addrs, func(a ma.Multiaddr) bool { return !ma.Contains(tried, a) }) {
				tried = append(tried, named.Addrs...)
				f.try(*named)
			}
		}
	}
	if len(tried) == 0 && !f.host.connected(target) {
		return routing.ErrNotFound
	}
	return nil
}

// try dials in the background. A connection wakes whoever waits for that peer.
func (f *finder) try(named peer.AddrInfo) {
	if h := f.host; !h.connected(named.ID) {
		h.node.Peerstore().AddAddrs(named.ID, shortlist(named.Addrs), peerstore.TempAddrTTL)
		h.tasks.start(func() { _ = h.dial(h.tasks.ctx, named.ID) })
	}
}

// A dhtNode is the node as the DHT sees it. The DHT lets a peer into its table
// only after a query to it has worked, so the guard keeps outsiders out of the
// table too. It dials through no relay: its upkeep would tie every peer behind a
// router to dozens of others.
type dhtNode struct{ guardedNode }

var errSought = errors.New("the peer is being looked up")

// Connect leaves a peer that is being looked up to [finder.search], so that its
// dead address holds up no query.
func (n dhtNode) Connect(ctx context.Context, to peer.AddrInfo) error {
	if n.guard.finder.seeks(to.ID) && !n.guard.connected(to.ID) {
		return errSought
	}
	return n.Host.Connect(ctx, to)
}

func (n dhtNode) NewStream(ctx context.Context, to peer.ID, ids ...protocol.ID) (network.Stream, error) {
	if err := n.guard.dialDirect(ctx, to); err != nil {
		return nil, err
	}
	return n.guardedNode.NewStream(ctx, to, ids...)
}
