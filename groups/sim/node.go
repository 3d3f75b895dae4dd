package sim

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"time"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/manager"
	"kairan/groups/replica"
	"kairan/groups/wire"
	"kairan/storage/kv"
)

// A node is a peer's computer.
type node struct {
	*world
	name      string
	key       board.Key
	sender    groups.Sender
	store     board.StoreID
	disk      *kv.Memory // what has been synced
	lostDisks []*kv.Memory
	skew      time.Duration
	deaf      map[*node]bool // whose messages do not reach it

	*process // nil while it is down
}

// A process is one life of a node.
type process struct {
	replica, manager *driver
	paused           bool
	backlog          []func() // what came while it was paused
}

func (w *world) addNode(key board.Key) *node {
	n := &node{world: w, name: fmt.Sprintf("n%d", len(w.nodes)), key: key, deaf: map[*node]bool{}}
	n.sender = groups.Sender{
		Caller: board.Caller{Peer: key.Peer(), Certificate: w.authority.Certify(board.Certificate{Peer: key.Peer()})},
		IP:     netip.AddrFrom4([4]byte{192, 0, 2, byte(len(w.nodes))}),
	}
	n.newDisk()
	w.nodes, w.byPeer[key.Peer()] = append(w.nodes, n), n
	w.log("%s is %s", n.name, key.Peer().Short())
	return n
}

func (n *node) peer() board.PeerID { return n.sender.Peer }

func (n *node) isManager() bool { return n == n.nodes[0] }

func (n *node) now() time.Time { return dawn.Add(n.elapsed + n.skew) }

func (n *node) newDisk() {
	n.disk = &kv.Memory{}
	binary.BigEndian.PutUint64(n.store[:], n.Uint64())
}

func (n *node) start() {
	if n.process != nil {
		return
	}
	n.log("%s starts", n.name)
	p := &process{}
	n.process = p
	member, err := replica.Load(replica.Config{
		Network: n.authority.Network,
		Key:     n.key,
		Manager: n.nodes[0].peer(),
		Store:   n.store,
		Disk:    n.disk,
		Willing: true,
	})
	if err == nil && n.isManager() {
		var managing *manager.Manager
		if managing, err = manager.Load(manager.Config{Authority: n.authority, Name: "sim", Store: n.store, Disk: n.disk}); err == nil {
			p.manager = newDriver(n, managing)
		}
	}
	if err != nil {
		n.fail("%s cannot start: %w", n.name, err)
		return
	}
	p.replica = newDriver(n, member)
}

// crash loses the node's memory and, of its unsynced writes, any last few.
func (n *node) crash() {
	if n.process == nil {
		return
	}
	n.log("%s crashes", n.name)
	for _, d := range []*driver{n.replica, n.manager} {
		if d != nil {
			d.crash()
		}
	}
	n.process = nil
}

func (n *node) pause() {
	if n.process != nil {
		n.log("%s pauses", n.name)
		n.paused = true
	}
}

func (n *node) resume() {
	if n.process == nil || !n.paused {
		return
	}
	n.log("%s resumes", n.name)
	backlog := n.backlog
	n.paused, n.backlog = false, nil
	for _, do := range backlog {
		do()
	}
}

// within does something in one life of the node, as soon as it is not paused.
func (n *node) within(p *process, do func()) {
	switch {
	case p == nil || p != n.process:
	case p.paused:
		p.backlog = append(p.backlog, do)
	default:
		do()
	}
}

func (n *node) send(to *node, message *wire.Message) {
	encoded := board.Encode(message)
	arrive := func() {
		if to.deaf[n] {
			return
		}
		to.within(to.process, func() {
			message, d := decode[wire.Message](encoded), to.replica
			if groups.IsForManager(message) {
				d = to.manager
			}
			d.step(func() { d.machine.Receive(to.now(), n.sender, message) })
		})
	}
	if to == n {
		n.after(0, arrive)
	} else {
		n.carry(arrive)
	}
}

// serve puts a request to the machine that it is for.
func (n *node) serve(from board.Caller, request *wire.Request, respond func(*wire.Response)) {
	n.within(n.process, func() {
		d := n.replica
		if request.GetGroup() == 0 {
			d = n.manager
		}
		d.ask(from, request, func(response *wire.Response) {
			n.auditor.responded(request, response)
			respond(replica.Fill(n.disk, n.authority.Network, request, response))
		})
	})
}
