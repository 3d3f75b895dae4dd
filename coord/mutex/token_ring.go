package mutex

import (
	"time"

	"kairan/coord"
)

// NewTokenRing returns the token ring mutex. One token goes round, and a node
// enters at most once each time that it has it. An unwanted token stays for rest
// at each node, so an idle ring sends three messages per rest: the token is
// offered first, and then addressed to one life of its receiver, so that a
// repeated message cannot give it to a restarted node again.
//
// A node that wants the token, and has had no sign of it for the time of a slow
// lap, claims a new generation, and makes a token once all have promised to let
// the older ones die. The first token is made in that way too, without the wait.
//
// The fence is the token's generation and count of passes. With a wrong Down,
// a new token's fences exceed all those of every token known to a node that
// promised. Sides that are wholly cut off have distinct fences in either order.
func NewTokenRing(g coord.Group, rest time.Duration) Mutex {
	return &tokenRing{member: newMember(g), rest: rest}
}

type tokenRing struct {
	member
	rest  time.Duration
	life  uint64 // the serial by which tokens are addressed to this instance
	token uint64 // the stamp of the last token that came here, or 0 once passed on
	used  bool   // this node has had its turn with that token
	claim *poll  // nil unless this node is replacing the token

	offeredTo coord.Node  // Self until the token is offered
	arrived   coord.Timer // since the token came
	repeat    coord.Timer // since the last offer or busy
	sighted   coord.Timer // since the last sign of a token, or of a claim
}

func (t *tokenRing) Acquire(now time.Time) {
	t.wanted = true
	t.Tick(now)
}

func (t *tokenRing) Release(now time.Time) {
	t.wanted, t.fence = false, 0
	t.Tick(now)
}

func (t *tokenRing) Receive(now time.Time, from coord.Node, m coord.Message) {
	news := m.Stamp > t.clock.Latest()
	if !t.hear(from, m) {
		return
	}
	current := m.Stamp == t.clock.Latest()
	if news || m.Kind == busy {
		t.sighted.Reset(now)
	}
	switch {
	case m.Kind == offer && t.caughtUp():
		t.answer(from, ready, t.life)
	case m.Kind == ready && t.hasToken() && from == t.offeredTo && current:
		t.Send(from, coord.Message{Kind: token, Stamp: t.token + 1, Serial: m.Serial})
		t.token = 0
		t.sighted.Reset(now)
	case m.Kind == token && t.caughtUp() && m.Serial == t.life && news:
		t.take(now, m.Stamp)
	case m.Kind == claim && t.caughtUp() && !t.holding():
		t.answer(from, promise, m.Serial)
	case m.Kind == promise:
		t.claim.count(from, m)
	case m.Kind == hello && t.claim != nil:
		t.claim.restart(now) // the sender has forgotten any promise
	}
	t.Tick(now)
}

func (t *tokenRing) Tick(now time.Time) {
	if t.life == 0 {
		t.life = t.newSerial(now)
	}
	if !t.catchUp(now) {
		return
	}
	t.regenerate(now)
	if t.hasToken() && !t.holding() {
		t.circulate(now)
	}
	if t.holding() && t.repeat.Due(now, t.Patience()) {
		t.repeat.Reset(now)
		t.Broadcast(coord.Message{Kind: busy, Stamp: uint64(t.fence)})
	}
}

// hasToken reports whether a live token is here. Any later stamp kills it.
func (t *tokenRing) hasToken() bool { return t.token != 0 && t.token == t.clock.Latest() }

func (t *tokenRing) take(now time.Time, stamp uint64) {
	t.clock.Witness(stamp)
	t.token, t.used, t.offeredTo = stamp, false, t.Self
	t.arrived.Reset(now)
	t.sighted.Reset(now)
}

// circulate uses the token, lets it rest or offers it to the next node.
func (t *tokenRing) circulate(now time.Time) {
	if !t.wanted && !t.used && !t.arrived.Due(now, t.rest) {
		return
	}
	others := t.Others()
	if t.used && len(others) == 0 {
		t.take(now, t.token+1) // a lap of a ring of one
	}
	switch {
	case t.wanted && !t.used:
		t.fence, t.used, t.offeredTo = Fence(t.token), true, t.Self
		t.repeat.Reset(now)
	case len(others) > 0 && (others[0] != t.offeredTo || t.repeat.Due(now, t.Patience())):
		t.offeredTo = others[0]
		t.repeat.Reset(now)
		t.Send(t.offeredTo, coord.Message{Kind: offer, Stamp: t.token})
	}
}

// regenerate replaces a token that seems lost. Of two claims the later wins.
func (t *tokenRing) regenerate(now time.Time) {
	if t.claim != nil && t.claim.question.Stamp < t.clock.Latest() {
		t.claim = nil
	}
	// At each node a token rests, is used unannounced, is offered and is sent.
	slowLap := time.Duration(t.Size) * (t.rest + 3*t.Patience())
	if t.claim == nil && t.wanted && !t.holding() && !t.hasToken() && t.sighted.Due(now, slowLap) {
		t.claim = t.ask(now, claim, t.newGeneration())
	}
	if t.claim != nil && t.claim.advance(now) {
		t.take(now, t.claim.question.Stamp+1)
		t.claim = nil
	}
}
