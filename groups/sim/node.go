package sim

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/cabinet"
	"kairan/groups/replica"
	"kairan/groups/wire"
)

// A node is a peer's computer.
type node struct {
	*world
	name        string
	key         board.Key
	sender      groups.Sender
	disk        *disk
	lostDisks   []*disk
	managerDisk *disk // nil until it is a manager
	joinedUnder board.Mandate
	managed     bool // it has been a manager
	skew        time.Duration
	lie         func(*wire.Response) // what a dishonest node does to its answers; may be nil
	uplink      *uplink              // nil for one that is never the limit
	quota       int64
	closes      bool           // while it is down, it refuses connections rather than ignoring them
	deaf        map[*node]bool // whose messages do not reach it

	dozing       bool // it has no duties, and is ticked seldom so that thousands can be simulated
	served, said int  // bytes, to clients and to other peers

	*process // nil while it is down
}

// A process is one life of a node.
type process struct {
	replica, manager *driver
	member           *replica.Replica
	pages            pageCache
	cabinet          *cabinet.Cabinet
	judge            *person
	leaving          bool
	paused           bool
	backlog          []func() // what came while it was paused
}

func (w *world) addNode(key board.Key) *node {
	n := &node{world: w, name: fmt.Sprintf("n%d", len(w.nodes)), key: key, joinedUnder: w.mandate, deaf: map[*node]bool{}}
	n.sender = groups.Sender{
		Caller: board.Caller{Peer: key.Peer(), Certificate: w.authority.Certify(board.Certificate{Peer: key.Peer()})},
		IP:     netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, 10<<24+uint32(len(w.nodes))))),
	}
	n.disk = w.newDisk()
	w.nodes, w.byPeer[key.Peer()] = append(w.nodes, n), n
	w.log("%s is %s", n.name, key.Peer().Short())
	return n
}

func (n *node) peer() board.PeerID { return n.sender.Peer }

func (n *node) now() time.Time { return dawn.Add(n.elapsed + n.skew) }

func (n *node) start() {
	if n.process != nil {
		return
	}
	n.log("%s starts", n.name)
	member, err := n.loadReplica()
	if errors.Is(err, board.ErrDamaged) {
		n.wipe()
		member, err = n.loadReplica()
	}
	p := &process{member: member, pages: pageCache{}}
	if err != nil {
		n.fail("%s cannot start: %w", n.name, err)
		return
	}
	n.process = p
	p.replica = newDriver(n, member, n.disk, n.tend)
	n.convene()
}

func (n *node) loadReplica() (*replica.Replica, error) {
	return replica.Load(replica.Config{
		Network:    n.authority.Network,
		Key:        n.key,
		Mandate:    n.joinedUnder,
		Store:      n.disk.id,
		Disk:       n.disk,
		Willing:    true,
		Quota:      n.quota,
		ScrubEvery: n.scrubEvery,
	})
}

// tend does for the replica what a real peer does after each tick.
func (n *node) tend() {
	n.member.SetDiskRoom(n.disk.room)
	if n.member.Orphaned() {
		n.member.Heed(n.mandate) // a real peer asks around for it
	}
	n.joinedUnder = n.member.Mandate()
	n.convene()
	if left, _ := n.member.HasLeft(); left {
		n.log("%s has left", n.name)
		n.crash()
	} else if n.member.WantsNewStore() {
		n.wipe()
		n.start()
	}
}

// leave hands over and stops, within the time that a real peer allows.
func (n *node) leave() {
	const patience = 8 * time.Second
	life := n.process
	n.within(life, func() {
		n.log("%s is leaving", n.name)
		n.leaving = true
		n.member.Leave()
		n.after(patience, func() { n.within(life, n.crash) })
	})
}

func (n *node) disks() []*disk { return append([]*disk{n.disk}, n.lostDisks...) }

func (n *node) wipe() {
	n.crash()
	n.log("%s loses its store", n.name)
	n.lostDisks, n.disk = append(n.lostDisks, n.disk), n.newDisk()
}

func (p *process) drivers() []*driver {
	if p.manager == nil {
		return []*driver{p.replica}
	}
	return []*driver{p.replica, p.manager}
}

// crash loses the node's memory and, of its unsynced writes, any last few.
func (n *node) crash() {
	if n.process == nil {
		return
	}
	n.log("%s crashes", n.name)
	// A killed process closes its connections. A machine that loses power does not.
	n.closes = n.chance(n.weather.tidyDeaths)
	for _, d := range n.drivers() {
		d.crash()
	}
	if n.process = nil; n.closes {
		for _, other := range n.nodes {
			n.refuse(other)
		}
	}
}

// refuse lets another node find that this one cannot be dialled.
func (n *node) refuse(dialler *node) {
	life := dialler.process
	n.carry(func() {
		dialler.within(life, func() {
			for _, d := range life.drivers() {
				d.step(func() { d.machine.Unreachable(dialler.now(), n.peer()) })
			}
		})
	})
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
	life, backlog := n.process, n.backlog
	n.paused, n.backlog = false, nil
	for _, do := range backlog {
		n.within(life, do)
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
		if to.process == nil && to.closes {
			to.refuse(n)
		}
		to.within(to.process, func() {
			message := decode[wire.Message](encoded)
			if probe := message.GetProbe(); probe != nil {
				to.send(n, replica.Echo(to.disk.id, probe))
				return
			}
			forReplica, forManager := groups.Addressees(message)
			for _, d := range to.drivers() {
				if (d == to.replica && forReplica) || (d == to.manager && forManager) {
					d.step(func() { d.machine.Receive(to.now(), n.sender, message) })
				}
			}
		})
	}
	if to == n {
		n.after(0, arrive)
	} else {
		n.said += len(encoded) + addressBytes*len(message.GetContacts())
		n.upload(to.peer(), len(encoded), func() { n.carry(arrive) })
	}
}

// serve puts a request to the machine that it is for.
func (n *node) serve(from board.Caller, request *wire.Request, respond func(*wire.Response)) {
	life := n.process
	n.within(life, func() {
		d := n.replica
		if groups.IsForManager(request) && n.manager != nil {
			d = n.manager
		}
		d.ask(from, request, func(response *wire.Response) {
			n.auditor.responded(request, response)
			response, err := replica.Fill(context.Background(), n.disk, life.pages, n.authority.Network, request, response)
			if err != nil {
				n.member.Doubt(request, err)
			}
			if n.lie != nil {
				n.lie(response)
			}
			respond(response)
		})
	})
}
