package cabinet

import (
	"slices"
	"time"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"

	"kairan/board"
	"kairan/coord/detect"
	"kairan/groups/manager"
	"kairan/groups/wire"
)

const (
	parcelBytes = 32 << 10
	// A parcel is sent again after a pause that doubles and is kept for a slow link, until the snapshot is given up.
	firstParcelPatience   = time.Second
	longestParcelPatience = 16 * time.Second
)

// shipping carries snapshots, a parcel at a time, since one may be far larger
// than a frame and must not hold up the heartbeats.
type shipping struct {
	outgoing []*shipment
	incoming *wire.Parcel // what has come of one so far
}

type shipment struct {
	id          uint64
	seat        uint64
	to          board.PeerID
	message     []byte
	offset      uint64         // of the parcel under way
	first, sent detect.Instant // when that was first and last sent
	patience    time.Duration
}

func (c *Cabinet) ship(to board.PeerID, snapshot *raftpb.Message) {
	s := &shipment{seat: snapshot.GetTo(), to: to, message: board.Encode(snapshot), first: c.clock.At(), patience: firstParcelPatience}
	s.id = snapshot.GetTerm()<<40 ^ uint64(c.clock.At()/time.Millisecond)
	c.outgoing = append(slices.DeleteFunc(c.outgoing, func(other *shipment) bool { return other.to == to }), s)
	c.sendParcel(s)
}

func (c *Cabinet) sendParcel(s *shipment) {
	size := uint64(len(s.message))
	s.sent = c.clock.At()
	c.tell(s.to, &wire.Cabinet{Kind: &wire.Cabinet_Parcel{Parcel: &wire.Parcel{
		Id: s.id, Size: size, Offset: s.offset, Data: s.message[s.offset:min(s.offset+parcelBytes, size)],
	}}})
}

func (c *Cabinet) takeParcel(from uint64, parcel *wire.Parcel) {
	// The records must fit one write of the store.
	if parcel.GetOffset() == 0 && parcel.GetId() != c.incoming.GetId() && parcel.GetSize() <= 2*manager.MaxRecordBytes {
		c.incoming = &wire.Parcel{Id: parcel.GetId(), Size: parcel.GetSize()}
	}
	whole := c.incoming
	if whole == nil || parcel.GetId() != whole.GetId() {
		return
	}
	if parcel.GetOffset() == whole.GetOffset() && whole.GetOffset() < whole.GetSize() {
		whole.Data, whole.Offset = append(whole.Data, parcel.GetData()...), whole.GetOffset()+uint64(len(parcel.GetData()))
		if whole.GetOffset() >= whole.GetSize() {
			c.step(from, whole.GetData())
			whole.Data = nil
		}
	}
	if to, known := c.peerOf(from); known {
		c.tell(to, &wire.Cabinet{Kind: &wire.Cabinet_Received{Received: &wire.Parcel{Id: whole.GetId(), Offset: whole.GetOffset()}}})
	}
}

func (c *Cabinet) takeReceipt(from uint64, receipt *wire.Parcel) {
	c.outgoing = slices.DeleteFunc(c.outgoing, func(s *shipment) bool {
		if s.seat != from || s.id != receipt.GetId() || receipt.GetOffset() <= s.offset {
			return false
		}
		s.offset, s.patience = receipt.GetOffset(), max(firstParcelPatience, min(s.patience, 3*(c.clock.At()-s.first)))
		if s.offset < uint64(len(s.message)) {
			s.first = c.clock.At()
			c.sendParcel(s)
			return false
		}
		c.node.ReportSnapshot(s.seat, raft.SnapshotFinish)
		return true
	})
}

func (c *Cabinet) checkShipments() {
	c.outgoing = slices.DeleteFunc(c.outgoing, func(s *shipment) bool {
		if c.clock.At()-s.sent < s.patience {
			return false
		}
		if s.patience *= 2; s.patience <= longestParcelPatience {
			c.sendParcel(s)
			return false
		}
		c.node.ReportSnapshot(s.seat, raft.SnapshotFailure)
		return true
	})
}
