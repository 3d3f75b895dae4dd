package p2p

import (
	"io"
	"sync/atomic"
	"time"

	"kairan/board"
)

// A pulse is the signs of life from one peer, over all its streams.
type pulse struct {
	lastBulk  atomic.Pointer[time.Time]
	owedSince atomic.Pointer[time.Time] // nil unless it has been silent since Expect
	timing    atomic.Bool               // a call of checkPulse is due
	hangUps   atomic.Uint64
}

func (h *Host) pulseOf(peer board.PeerID) *pulse {
	if p, ok := h.pulses.Get(peer); ok {
		return p
	}
	fresh := &pulse{}
	if raced, ok, _ := h.pulses.PeekOrAdd(peer, fresh); ok {
		return raced
	}
	return fresh
}

func (p *pulse) answered() { p.owedSince.Store(nil) }

// A meter takes a peer's pulse from one of its streams.
type meter struct {
	io.Reader
	host *Host
	from board.PeerID
	via  board.PeerID // a relay, whose own answers may wait behind what it carries; or zero
}

func (m meter) Read(into []byte) (int, error) {
	const bulky = 1000 // bytes: too many for small talk, and less than a packet
	n, err := m.Reader.Read(into)
	if n > 0 {
		p := m.host.pulseOf(m.from)
		if m.via != (board.PeerID{}) {
			m.host.pulseOf(m.via).answered()
		}
		if p.answered(); n >= bulky {
			p.lastBulk.Store(new(time.Now()))
		}
	}
	return n, err
}

// LastBulk returns when part of a large frame last came from a peer. That tells
// a reply that is crawling over a slow link from one that is not coming.
func (h *Host) LastBulk(from board.PeerID) time.Time {
	if last := h.pulseOf(from).lastBulk.Load(); last != nil {
		return *last
	}
	return time.Time{}
}

// Expect says that a peer owes this one an answer. If nothing at all comes from
// it for some seconds, its connections are closed, so that the next frame dials
// afresh. That is how a change of address is noticed, at either end.
func (h *Host) Expect(from board.PeerID) {
	p := h.pulseOf(from)
	if p.owedSince.Load() == nil && p.owedSince.CompareAndSwap(nil, new(time.Now())) && !p.timing.Swap(true) {
		time.AfterFunc(h.silence, func() { h.checkPulse(from, p) })
	}
}

// checkPulse runs on one timer for each peer, however many answers it owes.
func (h *Host) checkPulse(from board.PeerID, p *pulse) {
	p.timing.Store(false)
	since := p.owedSince.Load()
	if since == nil || h.pulseOf(from) != p {
		return
	}
	if left := h.silence - time.Since(*since); left > 0 {
		if !p.timing.Swap(true) {
			time.AfterFunc(left, func() { h.checkPulse(from, p) })
		}
		return
	}
	p.owedSince.Store(nil)
	for _, conn := range h.node.Network().ConnsToPeer(libp2pID(from)) {
		if conn.Stat().Opened.Before(*since) {
			p.hangUps.Add(1)
			_ = conn.Close()
		}
	}
}
