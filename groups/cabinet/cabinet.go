package cabinet

import (
	"bytes"
	"io"
	"log"
	"time"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"

	"kairan/board"
	"kairan/coord/detect"
	"kairan/groups"
	"kairan/groups/manager"
	"kairan/groups/record"
	"kairan/groups/wire"
	"kairan/storage/kv"
)

const (
	heartbeat = 200 * time.Millisecond
	// A leader steps down when a majority has not answered so many heartbeats.
	patientBeats = 10
	// maxMessageBytes is a second or two of a poor uplink, since heartbeats queue behind a message.
	maxMessageBytes = 256 << 10
)

// Config is what a cabinet is made from.
type Config struct {
	Network board.NetworkID
	Key     board.Key
	Name    string        // the network's
	Mandate board.Mandate // the newest that the home knows
	Store   board.StoreID // of Disk
	Archive board.StoreID // of the peer's replica
	Disk    kv.Reader
}

// A Cabinet is one manager's part in managing a network.
type Cabinet struct {
	groups.Effects
	config  Config
	self    board.PeerID
	id      uint64
	mandate board.Mandate
	clock   detect.Clock

	node    *raft.RawNode
	minutes *minutes
	pieces  []*record.Change // of a write whose last piece is yet to be applied
	unsaved *unsaved
	beat    detect.Instant
	ticked  bool

	office *office // nil unless it leads
	colleagues
	campaign   campaign
	nextReseat detect.Instant // Raft takes one change of seats at a time
	shipping
}

// Load makes a cabinet from what its disk holds. With an empty disk it asks the
// other managers for a seat.
func Load(config Config) (*Cabinet, error) {
	c := &Cabinet{config: config, self: config.Key.Peer()}
	c.id = seatID(c.self, config.Store)
	return c, c.convene(config.Mandate)
}

func (c *Cabinet) convene(mandate board.Mandate) (err error) {
	c.closeOffice()
	if c.minutes, err = loadMinutes(c.config.Disk, &c.Effects, mandate.Lineage); err != nil {
		return err
	}
	c.mandate, c.pieces, c.unsaved = mandate, nil, nil
	c.colleagues, c.campaign, c.nextReseat, c.shipping = colleagues{}, campaign{}, 0, shipping{}
	c.node, err = raft.NewRawNode(&raft.Config{
		ID:                        c.id,
		Storage:                   c.minutes,
		Applied:                   c.minutes.stored.GetApplied().GetIndex(),
		HeartbeatTick:             1,
		ElectionTick:              patientBeats,
		PreVote:                   true,
		CheckQuorum:               true,
		StepDownOnRemoval:         true,
		DisableProposalForwarding: true,
		MaxSizePerMsg:             maxMessageBytes,
		MaxInflightMsgs:           64,
		MaxInflightBytes:          4 * maxMessageBytes,
		Logger:                    &raft.DefaultLogger{Logger: log.New(io.Discard, "", 0)},
	})
	return err
}

// Heed takes a mandate that the peer has come by otherwise. With one of a new
// lineage, this manager starts from nothing.
func (c *Cabinet) Heed(mandate board.Mandate) {
	switch {
	case !mandate.Supersedes(c.mandate.Edition):
	case mandate.Lineage == c.minutes.lineage():
		c.mandate = mandate
	case mandate.Has(c.self) && mandate.Founder != c.self: // else this is the copy that has been replaced
		if err := c.convene(mandate); err != nil {
			c.Fail(err)
		}
	default:
		c.mandate = mandate
		c.closeOffice()
	}
}

// isDormant reports whether the log is of a lineage that has been superseded.
func (c *Cabinet) isDormant() bool {
	return c.minutes.lineage() != c.mandate.Lineage
}

// Manager returns the manager, or nil unless this one leads.
func (c *Cabinet) Manager() *manager.Manager {
	if c.office == nil {
		return nil
	}
	return c.office.manager
}

// Receive implements [groups.Machine].
func (c *Cabinet) Receive(now time.Time, from groups.Sender, message *wire.Message) {
	c.clock.Advance(now)
	word := message.GetCabinet()
	if word == nil {
		if c.office != nil {
			c.office.manager.Receive(now, from, message)
		} else if groups.ExpectsAnswer(message) {
			c.Send(from.Peer, &wire.Message{}) // or the sender would take the connection for dead
		}
		return
	}
	mandate := c.mandate
	if !bytes.Equal(word.GetMandate(), mandate.Seal) {
		mandate, _ = board.OpenMandate(c.config.Network, word.GetMandate()) // a false one is of no lineage
		c.Heed(mandate)
	}
	if mandate.Generation < c.mandate.Generation && mandate.Has(from.Peer) { // it has not heard of a restore
		c.Send(from.Peer, &wire.Message{Atlas: &wire.Atlas{Mandate: c.mandate.Seal}, Contacts: wire.Name(c.mandate.Managers...)})
	}
	id := seatID(from.Peer, board.From[board.StoreID](word.GetStore()))
	if c.isDormant() || mandate.Lineage != c.mandate.Lineage || (!c.mandate.Has(from.Peer) && c.seat(id) == nil) {
		return
	}
	c.hear(id, from.Peer, c.clock.At())
	switch kind := word.GetKind().(type) {
	case *wire.Cabinet_Raft:
		c.step(id, kind.Raft)
	case *wire.Cabinet_Parcel:
		c.takeParcel(id, kind.Parcel)
	case *wire.Cabinet_Received:
		c.takeReceipt(id, kind.Received)
	}
}

func (c *Cabinet) step(from uint64, encoded []byte) {
	var message raftpb.Message
	if board.Decode(encoded, &message) != nil || message.GetFrom() != from || message.GetTo() != c.id {
		return
	}
	// Raft would panic on being reminded of entries that it has confirmed and lost.
	if message.GetType() == raftpb.MsgHeartbeat && message.GetCommit() > c.minutes.last() {
		if c.unsaved == nil && !c.node.HasReady() {
			c.Fail(damaged("it is an old copy, which lacks what this manager has confirmed"))
		}
		return
	}
	before, stands := c.node.BasicStatus(), message.GetType() == raftpb.MsgPreVote
	if stands && before.Lead == from {
		_ = c.node.ForgetLeader() // it has restarted or stepped down; this never fails
	}
	_ = c.node.Step(&message) // it refuses only what is from a stranger or not for the network
	if after := c.node.BasicStatus(); after.Lead == from || after.GetVote() != before.GetVote() {
		c.awaitLeader(after.Lead == from, after.GetTerm())
	}
}

func (c *Cabinet) tell(to board.PeerID, word *wire.Cabinet) {
	word.Mandate, word.Store = c.mandate.Seal, c.config.Store[:]
	c.Send(to, &wire.Message{Kind: &wire.Message_Cabinet{Cabinet: word}})
}

func (c *Cabinet) sendAll(messages []*raftpb.Message) {
	for _, message := range messages {
		if to, known := c.peerOf(message.GetTo()); known && message.GetType() == raftpb.MsgSnap {
			c.ship(to, message)
		} else if known {
			c.tell(to, &wire.Cabinet{Kind: &wire.Cabinet_Raft{Raft: board.Encode(message)}})
		}
	}
}

// Ask implements [groups.Machine].
func (c *Cabinet) Ask(now time.Time, question groups.Question) {
	if c.office == nil {
		c.turnAway(question.Ticket)
		return
	}
	c.office.asked[question.Ticket] = true
	c.office.manager.Ask(now, question)
}

func (c *Cabinet) turnAway(ticket groups.Ticket) {
	response := wire.Refusal(groups.ErrNotLeader).WithMandate(c.mandate)
	if leader, known := c.leader(); known && !c.isDormant() {
		response.Leader = leader[:]
	}
	c.Answer(ticket, response)
}

// Unreachable implements [groups.Machine].
func (c *Cabinet) Unreachable(now time.Time, peer board.PeerID) {
	c.clock.Advance(now)
	if leader, known := c.leader(); known && leader == peer {
		c.campaign.quiet = c.clock.At()
	}
	if c.office != nil {
		c.office.manager.Unreachable(now, peer)
	}
}

func (c *Cabinet) leads() bool { return c.node.BasicStatus().RaftState == raft.StateLeader }

// Tick implements [groups.Machine].
func (c *Cabinet) Tick(now time.Time) {
	c.clock.Advance(now)
	c.ticked = true
	if c.office != nil {
		c.office.manager.Tick(now)
	}
	if c.isDormant() || !c.leads() {
		return
	}
	if at := c.clock.At(); at-c.beat >= heartbeat {
		c.beat = at
		c.node.Tick()
		c.checkShipments()
	}
	c.arrangeSeats()
}

// Flush implements [groups.Machine].
func (c *Cabinet) Flush(now time.Time) groups.Output {
	if c.isDormant() {
		return c.Take()
	}
	if !c.leads() {
		c.watchLeader()
	}
	for again := true; again; {
		c.runOffice(now)
		again = c.drive()
	}
	// What is applied is in the log already, so it can wait for company.
	if c.Saving() || c.ticked {
		c.minutes.save()
	}
	c.ticked = false
	return c.Take()
}
