package p2p

import (
	"context"
	"slices"
	"time"

	dht "github.com/libp2p/go-libp2p-kad-dht"
	"github.com/libp2p/go-libp2p/core/peer"

	"kairan/board"
)

// serve makes the host one of the DHT's servers. It calls on every peer that it
// knows, since it may have moved, and again on some whenever it is left alone.
func (f *finder) serve() error {
	kademlia, err := f.start(dht.ModeServer)
	if err != nil {
		return err
	}
	f.attended = map[peer.ID]context.CancelFunc{}
	f.attend()
	ctx, known := f.host.tasks.ctx, f.candidates()
	f.host.tasks.start(func() {
		f.sweep(ctx, kademlia, func() []peer.ID { return known }, len(known))
		kademlia.RefreshRoutingTable()
		for pause := f.host.rejoin; board.Sleep(ctx, pause) == nil; {
			if f.inTouch() {
				pause = f.host.rejoin
				continue
			}
			<-f.enter()
			kademlia.RefreshRoutingTable()
			pause = min(2*pause, longestRejoin)
		}
	})
	return nil
}

// attend keeps a server in touch with the present managers, so that they know
// where it is even after a restart of theirs.
func (f *finder) attend() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.attended == nil {
		return
	}
	kademlia, managers := f.kademlia, f.host.others(f.host.hints.managerIDs())
	for former, stop := range f.attended {
		if !slices.Contains(managers, former) {
			stop()
			delete(f.attended, former)
		}
	}
	for _, manager := range managers {
		if f.attended[manager] == nil {
			ctx, stop := context.WithCancel(f.host.tasks.ctx)
			f.attended[manager] = stop
			f.host.tasks.start(func() { f.stayJoined(ctx, kademlia, manager) })
		}
	}
}

func (f *finder) stayJoined(ctx context.Context, kademlia *dht.IpfsDHT, manager peer.ID) {
	for joined := false; ctx.Err() == nil; _ = board.Beat(ctx, f.host.rejoin) {
		if joined && f.host.connected(manager) {
			continue
		}
		if joined = f.join(ctx, kademlia, manager); joined {
			kademlia.RefreshRoutingTable()
		} else if f.inTouch() {
			f.lookUp(manager)
		}
	}
}

// inTouch reports whether the host is connected to a server of the DHT.
func (f *finder) inTouch() bool { return slices.ContainsFunc(f.table(), f.host.connected) }

// candidates lists the ways into the DHT, likeliest first.
func (f *finder) candidates() []peer.ID {
	h := f.host
	return h.others(h.listeners(), h.hints.managerIDs(), h.hints.peers(), f.table())
}

// enter seeks ways into the DHT in the background. The channel closes when it
// has enough of them, or has tried every known peer.
func (f *finder) enter() <-chan struct{} {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.joining != nil {
		return f.joining
	}
	over := make(chan struct{})
	seek := func() {
		defer close(over)
		if kademlia, err := f.start(dht.ModeClient); err == nil { // a lookup logs the error
			f.sweep(f.host.tasks.ctx, kademlia, f.candidates, enoughJoined)
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		f.joining = nil
	}
	if f.host.tasks.start(seek) {
		f.joining = over
	} else {
		close(over)
	}
	return over
}

// sweep joins candidates in turn until enough have answered. It does not wait
// for a slow one, and takes in those that are learned of meanwhile.
func (f *finder) sweep(ctx context.Context, kademlia *dht.IpfsDHT, candidates func() []peer.ID, enough int) {
	tried, results := map[peer.ID]bool{}, make(chan bool, maxJoins)
	for pending := 0; enough > 0 && ctx.Err() == nil; {
		known := candidates()
		next := slices.IndexFunc(known, func(id peer.ID) bool { return !tried[id] })
		if next >= 0 && pending < maxJoins && f.host.tasks.start(func() { results <- f.join(ctx, kademlia, known[next]) }) {
			tried[known[next]] = true
			pending++
		}
		if pending == 0 {
			return
		}
		select {
		case joined := <-results:
			if pending--; joined {
				enough--
			}
		case <-time.After(joinStagger):
		}
	}
}

// join puts a peer in the routing table if it answers, and else takes it out.
func (f *finder) join(ctx context.Context, kademlia *dht.IpfsDHT, id peer.ID) bool {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	if f.host.untilSettled(ctx, id, f.host.dialDirect) != nil || kademlia.Ping(ctx, id) != nil {
		kademlia.RoutingTable().RemovePeer(id)
		return false
	}
	_, _ = kademlia.RoutingTable().TryAddPeer(id, true, false) // a full bucket does as well
	return true
}
