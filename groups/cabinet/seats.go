package cabinet

import (
	"slices"
	"time"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
	"go.etcd.io/raft/v3/tracker"

	"kairan/board"
	"kairan/coord/detect"
	"kairan/groups"
	"kairan/groups/manager"
	"kairan/groups/record"
)

// reseatPatience is how long a change of seats is waited for before another is tried.
const reseatPatience = time.Second

// colleagues are the other managers, each with the store that it last spoke from.
type colleagues []colleague

type colleague struct {
	id    uint64
	peer  board.PeerID
	heard detect.Instant
}

func (c *colleagues) hear(id uint64, peer board.PeerID, at detect.Instant) {
	*c = append(slices.DeleteFunc(*c, func(other colleague) bool { return other.peer == peer }), colleague{id, peer, at})
}

func (c *Cabinet) seats() []*record.Seat { return c.minutes.stored.GetSeats() }

func holderOf(seat *record.Seat) board.PeerID { return board.From[board.PeerID](seat.GetPeer()) }

func (c *Cabinet) leader() (_ board.PeerID, known bool) { return c.peerOf(c.node.BasicStatus().Lead) }

func (c *Cabinet) peerOf(id uint64) (_ board.PeerID, known bool) {
	if seat := c.seat(id); seat != nil {
		return holderOf(seat), true
	}
	if at := slices.IndexFunc(c.colleagues, func(other colleague) bool { return other.id == id }); at >= 0 {
		return c.colleagues[at].peer, true
	}
	return board.PeerID{}, false
}

func (c *Cabinet) isLive(id uint64) bool {
	return id == c.id || slices.ContainsFunc(c.colleagues, func(other colleague) bool {
		return other.id == id && c.clock.At()-other.heard < leaderSilence
	})
}

func (c *Cabinet) seat(id uint64) *record.Seat {
	seats := c.seats()
	if at := slices.IndexFunc(seats, func(seat *record.Seat) bool { return seat.GetId() == id }); at >= 0 {
		return seats[at]
	}
	return nil
}

// arrangeSeats takes Raft's members one step towards the mandate's. A newcomer,
// or a manager with a new store, learns until it has the whole log, and then votes.
func (c *Cabinet) arrangeSeats() {
	mandate := c.mandate
	if c.office != nil {
		mandate = c.office.manager.Mandate()
		c.showSeats()
	}
	if c.clock.At() < c.nextReseat {
		return
	}
	if !mandate.Has(c.self) {
		c.abdicate(mandate)
	} else if change, peer, id := c.nextChange(mandate); id != 0 && c.office != nil {
		c.nextReseat = c.clock.At() + reseatPatience
		_ = c.node.ProposeConfChange(&raftpb.ConfChange{Type: &change, NodeId: &id, Context: peer[:]}) // else it is tried again
	}
}

func (c *Cabinet) nextChange(mandate board.Mandate) (_ raftpb.ConfChangeType, _ board.PeerID, id uint64) {
	for _, seat := range c.seats() {
		peer := holderOf(seat)
		renewed := slices.ContainsFunc(c.colleagues, func(other colleague) bool { return other.peer == peer && other.id != seat.GetId() })
		if !mandate.Has(peer) || renewed {
			return raftpb.ConfChangeRemoveNode, peer, seat.GetId()
		}
		if !seat.GetVoter() && c.isLive(seat.GetId()) && c.hasWholeLog(seat.GetId()) {
			return raftpb.ConfChangeAddNode, peer, seat.GetId()
		}
	}
	for _, other := range c.colleagues {
		if mandate.Has(other.peer) && c.seat(other.id) == nil && c.isLive(other.id) {
			return raftpb.ConfChangeAddLearnerNode, other.peer, other.id
		}
	}
	return 0, board.PeerID{}, 0
}

func (c *Cabinet) hasWholeLog(id uint64) (whole bool) {
	const justBehind = 16 // entries that may be on their way
	commit := c.node.BasicStatus().GetCommit()
	c.node.WithProgress(func(other uint64, _ raft.ProgressType, progress tracker.Progress) {
		whole = whole || (other == id && progress.State == tracker.StateReplicate && progress.Match+justBehind >= commit)
	})
	return whole
}

// abdicate hands the lead to a manager that the mandate keeps, which then takes this one's seat away.
func (c *Cabinet) abdicate(mandate board.Mandate) {
	for _, seat := range c.seats() {
		if seat.GetVoter() && mandate.Has(holderOf(seat)) && c.isLive(seat.GetId()) {
			c.nextReseat = c.clock.At() + reseatPatience
			c.node.TransferLeader(seat.GetId())
			return
		}
	}
}

func (c *Cabinet) reseat(entry *raftpb.Entry) error {
	var change raftpb.ConfChange
	if err := board.Decode(entry.GetData(), &change); err != nil {
		return err
	}
	c.node.ApplyConfChange(&change)
	stored, peer := c.minutes.stored, board.From[board.PeerID](change.GetContext())
	stored.Seats = slices.DeleteFunc(slices.Clone(stored.GetSeats()), func(seat *record.Seat) bool { return seat.GetId() == change.GetNodeId() })
	news := "has lost its seat"
	if kind := change.GetType(); kind != raftpb.ConfChangeRemoveNode {
		stored.Seats = append(stored.Seats, &record.Seat{Id: change.GetNodeId(), Peer: peer[:], Voter: kind == raftpb.ConfChangeAddNode})
		if news = "is copying the managers' records"; kind == raftpb.ConfChangeAddNode {
			news = "has all the records, and votes"
		}
	}
	c.minutes.reseated, c.nextReseat = entry.GetIndex(), 0
	if c.office != nil {
		c.Note(groups.Note{Event: groups.SeatChanged, Peer: peer, Term: c.office.term}, "manager %s %s", peer.Short(), news)
	}
	return nil
}

func (c *Cabinet) showSeats() {
	var seats []manager.Seat
	for _, seat := range c.seats() {
		seats = append(seats, manager.Seat{Peer: holderOf(seat), Voter: seat.GetVoter(), Live: c.isLive(seat.GetId())})
	}
	c.office.manager.SetSeats(seats)
}
