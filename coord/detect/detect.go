// Package detect tells a peer that has failed from one that is only slow. It
// learns each link's round trip from pings, and is quick while something waits
// on the answer and quiet otherwise.
//
// Its opinion may be wrong, so it must only ever decide how soon to act.
package detect

import "time"

const (
	leastPatience = 175 * time.Millisecond
	// A longer path has routers on it, which hold packets for many times the
	// quiet round trip as soon as somebody uploads, but hold only so many.
	bufferedTrips = 50
	longestQueue  = 700 * time.Millisecond
	firstPatience = 1500 * time.Millisecond // until a round trip has been measured
	mostPatience  = 3 * time.Second         // and always, when nothing is waiting

	urgentPings  = 50 * time.Millisecond
	anxiousPings = 250 * time.Millisecond // after one has gone unanswered
	idlePings    = 2 * time.Second

	// startGrace is how long a process waits for peers that may be starting with it.
	startGrace = 3 * time.Second
	// freshRefusal is how long a failed dial counts as having just happened.
	freshRefusal = 250 * time.Millisecond
	// longestStep is the most that a Clock advances at once.
	longestStep = 75 * time.Millisecond
)

// An Instant is how long a process has been running and awake.
type Instant = time.Duration

// A Clock counts only the time that its owner was there to see. A process that
// was asleep or starved of CPU, or whose clock jumped, blames nobody for that.
// It must be read many times a second, or else be told of the naps.
type Clock struct {
	Nap time.Duration // how much longer its owner means to sleep between readings

	last time.Time
	at   Instant
}

// Advance moves the clock on to now.
func (c *Clock) Advance(now time.Time) {
	if !c.last.IsZero() {
		c.at += min(max(now.Sub(c.last), 0), longestStep+c.Nap)
	}
	c.last = now
}

// At returns the time as of the last Advance.
func (c *Clock) At() Instant { return c.at }

// A Link watches one peer. The zero Link has not yet heard from it.
type Link struct {
	answered                     bool
	quiet, mean, deviation, peak time.Duration // of the round trip
	stallEnded                   Instant

	pinged    bool
	lastPing  Instant
	waiting   bool
	since     Instant // the first ping after the last pong
	refused   bool
	refusedAt Instant
	late      bool
	down      bool
}

// Due reports whether it is time for a ping.
func (l *Link) Due(at Instant, urgent bool) bool {
	pause := idlePings
	if urgent {
		pause = urgentPings
	} else if l.waiting {
		pause = anxiousPings
	}
	return !l.pinged || at-l.lastPing >= pause
}

// Ping notes that a ping was sent. The peer is to echo its instant.
func (l *Link) Ping(at Instant) {
	l.pinged, l.lastPing = true, at
	if !l.waiting {
		l.waiting, l.since = true, at
	}
}

// Pong notes the echo of a ping.
func (l *Link) Pong(at, sent Instant) {
	if sent < 0 || sent > at {
		return // it answers an earlier process
	}
	l.waiting, l.refused, l.late, l.down = false, false, false, false
	trip := min(at-sent, mostPatience)
	switch {
	case !l.answered:
		l.answered, l.quiet, l.mean, l.deviation = true, trip, trip, trip/2
	case sent < l.stallEnded:
		return
	case trip > l.Patience():
		// A peer that was frozen answers all its pings late. That counts once,
		// and only doubles the patience. If the link is really slower, the next
		// pings will say so.
		trip, l.stallEnded = l.Patience(), at
	}
	// The weights are TCP's. The peak covers links that stall now and then.
	l.deviation += ((trip - l.mean).Abs() - l.deviation) / 4
	l.mean += (trip - l.mean) / 8
	l.quiet = min(trip, l.quiet+(trip-l.quiet)/64)
	l.peak = max(trip, l.peak-l.peak/8)
}

// Refuse notes that the peer could not even be dialled.
func (l *Link) Refuse(at Instant) { l.refused, l.refusedAt = true, at }

// Reopen drops old evidence against the peer, so that it is judged afresh.
func (l *Link) Reopen(at Instant) {
	l.refused = l.refused && at-l.refusedAt < freshRefusal
	l.pinged, l.waiting, l.late, l.down = false, false, false, false
}

// Patience is how long an answer may take.
func (l *Link) Patience() time.Duration {
	if !l.answered {
		return firstPatience
	}
	return min(max(l.expected(), leastPatience+min(bufferedTrips*l.quiet, l.quiet+longestQueue)), mostPatience)
}

// expected is how long an answer may take unless a queue has just built up.
func (l *Link) expected() time.Duration {
	return max(l.mean+4*l.deviation, 2*l.peak, leastPatience)
}

// Judge brings Late and Down up to date.
func (l *Link) Judge(at Instant, urgent bool) {
	patience := mostPatience
	if urgent {
		patience = l.Patience()
	}
	l.late = urgent && l.answered && l.waiting && at-l.since > l.expected()
	if l.answered || at >= startGrace {
		l.down = l.down || l.refused || (l.waiting && at-l.since > patience)
	}
}

// Late reports whether something waits on an answer that is unusually slow. It
// is the time to ask for a second opinion, which will then be ready with the first.
func (l *Link) Late() bool { return l.late }

// Down reports whether the peer seems to have failed. Only a pong clears it.
func (l *Link) Down() bool { return l.down }
