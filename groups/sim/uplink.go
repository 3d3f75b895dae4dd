package sim

import (
	"slices"
	"time"

	"kairan/board"
)

const packetBytes = 1400

// An uplink is a home's way out. Its connections take turns packet by packet,
// each in order, and its router queues a little more than it can send.
type uplink struct {
	bytesPerSecond int
	buffer         time.Duration

	flows   []*flow
	free    time.Duration // when the router's queue will be empty
	waiting bool
}

// A flow is what is still to go on one connection.
type flow struct {
	to      board.PeerID
	parcels []*parcel
}

type parcel struct {
	bytes int
	sent  func()
}

// upload calls sent when the last of so many bytes has left the node.
func (n *node) upload(to board.PeerID, bytes int, sent func()) {
	if n.uplink == nil {
		sent()
		return
	}
	f := n.uplink.flowTo(to)
	if f == nil {
		f = &flow{to: to}
		n.uplink.flows = slices.Insert(n.uplink.flows, 0, f)
	}
	f.parcels = append(f.parcels, &parcel{max(bytes, 1), sent})
	n.pump()
}

func (u *uplink) flowTo(to board.PeerID) *flow {
	if u != nil {
		if at := slices.IndexFunc(u.flows, func(f *flow) bool { return f.to == to }); at >= 0 {
			return u.flows[at]
		}
	}
	return nil
}

// pump fills the router's queue.
func (n *node) pump() {
	u := n.uplink
	for len(u.flows) > 0 && u.free-n.elapsed <= u.buffer {
		f := u.flows[0]
		for room := packetBytes; room > 0 && len(f.parcels) > 0; {
			next := f.parcels[0]
			bytes := min(room, next.bytes)
			room, next.bytes = room-bytes, next.bytes-bytes
			u.free = max(u.free, n.elapsed) + time.Duration(bytes)*time.Second/time.Duration(u.bytesPerSecond)
			if next.bytes == 0 {
				f.parcels = f.parcels[1:]
				n.after(u.free-n.elapsed, next.sent)
			}
		}
		if u.flows = u.flows[1:]; len(f.parcels) > 0 {
			u.flows = append(u.flows, f)
		}
	}
	if len(u.flows) > 0 && !u.waiting {
		u.waiting = true
		n.after(u.free-u.buffer-n.elapsed, func() {
			u.waiting = false
			n.pump()
		})
	}
}
