package p2p

import (
	"context"
	"fmt"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	dht "github.com/libp2p/go-libp2p-kad-dht"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"

	"kairan/board"
)

// A finder looks up peers in the network's Kademlia DHT, which stores nothing
// and only says where peers listen.
type finder struct {
	host     *Host
	managers []peer.ID

	mu       sync.Mutex
	kademlia *dht.IpfsDHT // nil until needed, so that a command starts quickly
	running  map[peer.ID]chan struct{}
	finished *lru.Cache[peer.ID, time.Time]
}

func newFinder(h *Host, managers []board.Contact) *finder {
	f := &finder{host: h, running: map[peer.ID]chan struct{}{}, finished: newPeerCache[peer.ID, time.Time]()}
	for _, manager := range managers {
		if manager.Peer != h.ID() {
			f.managers = append(f.managers, libp2pID(manager.Peer))
		}
	}
	return f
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
	kademlia, err := dht.New(guardedNode{Host: f.host.node, guard: f.host}, options...)
	if err != nil {
		return nil, fmt.Errorf("starting the DHT: %w", err)
	}
	f.kademlia = kademlia
	return kademlia, nil
}

func (f *finder) close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.kademlia == nil {
		return nil
	}
	return f.kademlia.Close()
}

// serve makes the host one of the DHT's servers. It keeps in touch with every
// manager, so that they know where it is even after a restart of theirs.
func (f *finder) serve() error {
	kademlia, err := f.start(dht.ModeServer)
	if err != nil {
		return err
	}
	for _, manager := range f.managers {
		f.host.tasks.start(func() { f.stayJoined(f.host.tasks.ctx, kademlia, manager) })
	}
	return nil
}

func (f *finder) stayJoined(ctx context.Context, kademlia *dht.IpfsDHT, manager peer.ID) {
	for joined := false; ctx.Err() == nil; _ = board.Sleep(ctx, f.host.rejoin) {
		if joined && f.host.connected(manager) {
			continue
		}
		if joined = f.join(ctx, kademlia, manager); joined {
			kademlia.RefreshRoutingTable()
		}
	}
}

// join puts a manager in the routing table, if it answers.
func (f *finder) join(ctx context.Context, kademlia *dht.IpfsDHT, manager peer.ID) bool {
	if err := kademlia.Ping(ctx, manager); err != nil {
		return false
	}
	_, _ = kademlia.RoutingTable().TryAddPeer(manager, true, false) // a full bucket does as well
	return true
}

// joinAny returns once one manager has answered, or none has.
func (f *finder) joinAny(ctx context.Context, kademlia *dht.IpfsDHT) {
	results := make(chan bool, len(f.managers))
	for _, manager := range f.managers {
		if !f.host.tasks.start(func() { results <- f.join(ctx, kademlia, manager) }) {
			return
		}
	}
	for range f.managers {
		if <-results {
			return
		}
	}
}

// lookUp searches for a peer in the background and connects to it. The channel
// closes when the search is over: at once, if the limits allow none just now.
func (f *finder) lookUp(target peer.ID) <-chan struct{} {
	f.mu.Lock()
	defer f.mu.Unlock()
	if over, ok := f.running[target]; ok {
		return over
	}
	over := make(chan struct{})
	last, _ := f.finished.Get(target)
	allowed := f.host.self.Admitted() && len(f.running) < maxLookups && time.Since(last) >= lookupPause
	search := func() {
		defer close(over)
		f.search(target)
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.running, target)
		f.finished.Add(target, time.Now())
	}
	if allowed && f.host.tasks.start(search) {
		f.running[target] = over
	} else {
		close(over)
	}
	return over
}

func (f *finder) search(target peer.ID) {
	ctx, cancel := context.WithTimeout(f.host.tasks.ctx, lookupTimeout)
	defer cancel()
	kademlia, err := f.start(dht.ModeClient)
	if err == nil {
		if kademlia.RoutingTable().Size() == 0 {
			f.joinAny(ctx, kademlia)
		}
		_, err = kademlia.FindPeer(ctx, target)
	}
	if err == nil {
		// The query may have tried an old address before it heard the new one.
		err = f.host.dial(ctx, target)
	}
	if err != nil {
		f.host.log.Debug("a lookup failed", "peer", target, "cause", err)
	}
}

// A guardedNode is the node as the DHT sees it: every stream, in or out, opens
// with the hello of an admitted peer. The DHT lets a peer into its table only
// after a query to it has worked, so that keeps outsiders out of the table too.
type guardedNode struct {
	host.Host
	guard *Host
}

func (g guardedNode) NewStream(ctx context.Context, to peer.ID, ids ...protocol.ID) (network.Stream, error) {
	if err := g.guard.dial(ctx, to); err != nil {
		return nil, err
	}
	stream, _, err := g.guard.greet(ctx, to, ids[0])
	return stream, err
}

func (g guardedNode) SetStreamHandler(id protocol.ID, serve network.StreamHandler) {
	g.guard.handle(id, func(stream network.Stream) {
		if _, ok := g.guard.welcome(stream, admittedOnly); ok {
			serve(stream)
		}
	})
}
