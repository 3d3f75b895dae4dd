package client

import (
	"kairan/board"
	"kairan/groups/record"
	"kairan/groups/wire"
)

// A view is what a client knows of one thread.
type view struct {
	id        board.ThreadID
	placement board.Placement
	progress
}

// progress is how much of a thread a client has seen, which no later answer
// may contradict.
type progress struct {
	read    board.Head   // the furthest head read
	voucher voucher      // who signed that head
	checked span         // the posts under that head whose signatures were checked
	posted  board.Head   // the furthest receipt
	linked  board.Number // the furthest receipt that a read has linked through

	disowned uint32 // how often what it had seen has turned out to be false
}

// A span is a run of post numbers. The zero span is empty.
type span struct{ from, to board.Number }

func (s span) contains(number board.Number) bool { return s.from <= number && number <= s.to }

// with returns both spans if they touch, and else the other.
func (s span) with(other span) span {
	if other.to == 0 {
		return s
	}
	if s.to == 0 || other.from > s.to+1 || s.from > other.to+1 {
		return other
	}
	return span{min(s.from, other.from), max(s.to, other.to)}
}

func newView(placement board.Placement) view { return view{id: placement.ID(), placement: placement} }

// heads returns those that the next answer must link through.
func (p progress) heads() []*wire.Head {
	var heads []*wire.Head
	if p.read.Count > 0 {
		heads = append(heads, wire.HeadOf(p.read))
	}
	if p.posted.Count > p.linked {
		heads = append(heads, wire.HeadOf(p.posted))
	}
	return heads
}

// merge keeps the newer placement, and the further of each head.
func (v view) merge(other view) view {
	if other.placement.Ownership > v.placement.Ownership {
		v.placement = other.placement
	}
	if other.disowned != v.disowned {
		if other.disowned > v.disowned {
			v.progress = other.progress
		}
		return v
	}
	if other.read == v.read {
		v.checked = v.checked.with(other.checked)
	} else if other.read.Count > v.read.Count {
		v.read, v.voucher, v.checked = other.read, other.voucher, other.checked
	}
	if other.posted.Count > v.posted.Count {
		v.posted = other.posted
	}
	v.linked = max(v.linked, other.linked)
	return v
}

func (v view) encode() []byte {
	return board.Encode(&record.KnownThread{
		Placement:   v.placement.Seal,
		Read:        wire.HeadOf(v.read),
		CheckedFrom: uint32(v.checked.from),
		CheckedTo:   uint32(v.checked.to),
		Posted:      wire.HeadOf(v.posted),
		Linked:      uint32(v.linked),
		Voucher:     v.voucher.member[:],
		Signature:   []byte(v.voucher.signature),
		Disowned:    v.disowned,
	})
}

func decodeView(encoded []byte) (view, bool) {
	var known record.KnownThread
	if board.Decode(encoded, &known) != nil || known.GetPlacement() == nil {
		return view{}, false
	}
	placement, err := board.OpenPlacement(board.Stored{}, known.GetPlacement())
	decoded := newView(placement)
	decoded.progress = progress{
		read:     known.GetRead().Value(),
		voucher:  voucher{board.From[board.PeerID](known.GetVoucher()), string(known.GetSignature())},
		disowned: known.GetDisowned(),
		checked:  span{board.Number(known.GetCheckedFrom()), board.Number(known.GetCheckedTo())},
		posted:   known.GetPosted().Value(),
		linked:   board.Number(known.GetLinked()),
	}
	return decoded, err == nil
}
