package cabinet

import (
	"slices"
	"time"

	"kairan/coord/detect"
	"kairan/groups"
	"kairan/groups/record"
	"kairan/groups/wire"
)

const (
	// leaderSilence is how long a leader that has not refused a dial is waited for.
	leaderSilence = 6 * heartbeat
	// A new leader is silent while it loads the records, for a second in 150,000 threads.
	loadingSilence = 10 * time.Second
	// Managers stand in the order of their seats, this far apart at first. The gap
	// doubles with each try, until it is longer than an election takes.
	firstGap   = 250 * time.Millisecond
	longestGap = 2 * time.Second
	knockEvery = 500 * time.Millisecond
)

// A campaign is a follower's watch on its leader. Raft's own would draw on
// chance, so that no simulated run could be replayed; a follower is never ticked.
type campaign struct {
	quiet detect.Instant // until when it waits for the leader
	gap   time.Duration  // 0 until it has given up on it
	next  detect.Instant // when it stands, or asks for a seat

	begun bool           // it has heard a leader or given a vote since it started
	term  uint64         // of the leader
	young detect.Instant // until when that may be about to load the records
}

// awaitLeader puts the campaign off, on a word from the leader or on giving a vote.
func (c *Cabinet) awaitLeader(leads bool, term uint64) {
	at, last := c.clock.At(), c.campaign
	c.campaign = campaign{quiet: at + leaderSilence, begun: true, term: last.term, young: last.young}
	if leads && term != last.term {
		// A leader that was there before this manager started is not a new one.
		if c.campaign.term = term; last.begun {
			c.campaign.young = at + 2*heartbeat
		}
	}
	if leads && at < c.campaign.young {
		c.campaign.quiet = at + loadingSilence
	}
}

func (c *Cabinet) watchLeader() {
	at := c.clock.At()
	if at < c.campaign.quiet {
		return
	}
	lost := c.node.BasicStatus().Lead
	voters := slices.DeleteFunc(slices.Clone(c.seats()), func(s *record.Seat) bool { return !s.GetVoter() || s.GetId() == lost })
	rank := slices.IndexFunc(voters, func(s *record.Seat) bool { return s.GetId() == c.id })
	if c.campaign.gap == 0 {
		if leader, known := c.peerOf(lost); known {
			c.Note(groups.Note{Event: groups.LeaderLost, Peer: leader, Term: c.node.BasicStatus().GetTerm()},
				"the leading manager, %s, has fallen silent", leader.Short())
		}
		_ = c.node.ForgetLeader() // so as to vote for others; it never fails
		c.campaign.gap, c.campaign.next = firstGap, at+time.Duration(max(rank, 0))*firstGap
	}
	if at < c.campaign.next {
		return
	}
	if rank < 0 {
		c.campaign.next = at + knockEvery
		c.knock()
		return
	}
	// It cannot stand while it has a change of seats to apply, and then tries again.
	_ = c.node.Campaign()
	c.campaign.gap = min(2*c.campaign.gap, longestGap)
	c.campaign.next = at + time.Duration(len(voters)+rank)*c.campaign.gap
}

// knock asks whichever manager leads for a seat.
func (c *Cabinet) knock() {
	for _, peer := range c.mandate.Managers {
		if peer != c.self && c.mandate.Has(c.self) {
			c.tell(peer, &wire.Cabinet{})
		}
	}
}
