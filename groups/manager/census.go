package manager

import (
	"net/netip"
	"slices"
	"time"

	"kairan/board"
	"kairan/coord/detect"
	"kairan/groups"
	"kairan/groups/wire"
)

const (
	// absentAfter lets one report go missing.
	absentAfter = 2*groups.ReportInterval + time.Second
	forgetAfter = time.Hour
	// reportsPerSecond is how many the peers that hold nothing send between them.
	reportsPerSecond = 200

	// A peer that keeps being evicted waits twice as long each time before it is
	// recruited again, until it has behaved for a while.
	firstBackoff   = 500 * time.Millisecond
	longestBackoff = 30 * time.Second
	pardonAfter    = 10 * time.Minute
)

// A presence is what the manager knows of one peer.
type presence struct {
	board.Member              // with the store of its latest report
	report       *wire.Report // nil until it has reported
	ip           netip.Addr
	reach        board.Reach
	heard        detect.Instant
	rest         time.Duration // that it was last granted
	gone         bool          // it could not be dialled since

	link      detect.Link
	echoed    detect.Instant // when the last probe that it answered was sent
	echoStore board.StoreID

	testified      bool // to a restored manager
	testifiedStore board.StoreID

	copied  headway // as a recruit
	strikes int
	struck  detect.Instant
}

// A census is what the manager has heard from peers since it started.
type census struct {
	detect.Clock
	began detect.Instant
	peers map[board.PeerID]*presence
	order []*presence   // longest known first
	rest  time.Duration // that peers which hold nothing are granted
}

func newCensus(clock detect.Clock) census {
	return census{Clock: clock, began: clock.At(), peers: map[board.PeerID]*presence{}}
}

// age is how long this manager has led.
func (c *census) age() time.Duration { return c.At() - c.began }

func (c *census) of(peer board.PeerID) *presence {
	p, known := c.peers[peer]
	if !known {
		p = &presence{Member: board.Member{Peer: peer}, heard: c.At()}
		c.peers[peer], c.order = p, append(c.order, p)
	}
	return p
}

func (c *census) record(from groups.Sender, report *wire.Report) {
	p := c.of(from.Peer)
	p.Store, p.report, p.ip, p.heard, p.gone = board.From[board.StoreID](report.GetStore()), report, from.IP, c.At(), false
	p.reach = from.Reach
}

func (c *census) recordEcho(from board.PeerID, echo *wire.Echo) {
	p, sent := c.of(from), detect.Instant(echo.GetSent())
	p.link.Pong(c.At(), sent)
	if sent >= p.echoed && sent <= c.At() {
		p.echoed, p.echoStore = sent, board.From[board.StoreID](echo.GetStore())
	}
}

// recount forgets the peers that have long been away, and paces the others by their number.
func (c *census) recount() {
	c.order = slices.DeleteFunc(c.order, func(p *presence) bool {
		forgotten := c.At()-p.heard > forgetAfter
		if forgotten {
			delete(c.peers, p.Peer)
		}
		return forgotten
	})
	c.rest = min(max(time.Duration(c.headcount())*time.Second/reportsPerSecond-groups.ReportInterval, 0), groups.LongestRest)
}

// headcount returns how many peers are around.
func (c *census) headcount() (count int) {
	for _, p := range c.order {
		if c.around(p) {
			count++
		}
	}
	return count
}

// around reports whether a peer is running, as far as its rest lets that be known.
func (c *census) around(p *presence) bool {
	return p.report != nil && !p.gone && c.At()-p.heard < absentAfter+p.rest
}

// complete reports whether every running peer that holds anything has had time to report.
func (c *census) complete() bool { return c.age() >= absentAfter }

// present reports whether that very member, store and all, has just shown that it is running.
func (c *census) present(member board.Member) bool {
	p := c.of(member.Peer)
	return p.report != nil && !p.gone && c.At()-p.heard < absentAfter && p.Store == member.Store
}

func (c *census) allPresent(members []board.Member) bool {
	return len(without(members, c.present)) == 0
}

// fit reports whether a peer can take on more.
func (c *census) fit(member board.Member) bool {
	return c.present(member) && c.of(member.Peer).isSound()
}

func (p *presence) isSound() bool {
	return !p.report.GetLeaving() && p.report.GetAilment() == wire.Report_AILMENT_UNSPECIFIED
}

func (c *census) unwilling(member board.Member) bool {
	report := c.of(member.Peer).report
	return report != nil && !report.GetWilling()
}

func (c *census) strike(peer board.PeerID) {
	p := c.of(peer)
	p.strikes, p.struck = c.strikes(peer)+1, c.At()
}

func (c *census) strikes(peer board.PeerID) int {
	if p := c.of(peer); c.At()-p.struck < pardonAfter {
		return p.strikes
	}
	return 0
}

// backingOff reports whether a repeat offender must still wait.
func (c *census) backingOff(peer board.PeerID) bool {
	const enoughDoublings = 10
	strikes := c.strikes(peer)
	return strikes > 1 && c.At()-c.of(peer).struck < min(firstBackoff<<min(strikes-2, enoughDoublings), longestBackoff)
}

// holding returns what a peer last said that it holds of a group, or nil.
func (c *census) holding(peer board.PeerID, group board.GroupID) *wire.Holding {
	for _, holding := range c.of(peer).report.GetHoldings() {
		if board.GroupID(holding.GetGroup()) == group {
			return holding
		}
	}
	return nil
}

// says returns what a peer says as of the roster's own epoch, or nil. Heeding
// nothing older is what makes each change a compare-and-set on the epoch.
func (c *census) says(peer board.PeerID, roster board.Roster) *wire.Holding {
	if holding := c.holding(peer, roster.Group); board.Epoch(holding.GetEpoch()) == roster.Epoch {
		return holding
	}
	return nil
}

// opened reports whether every member has stamped the opening of the roster's epoch.
func (c *census) opened(roster board.Roster) bool {
	return c.says(roster.Main(), roster).GetState() == wire.Holding_STATE_OPENED
}

// running reports whether any of a group's full members is.
func (c *census) running(roster board.Roster) bool {
	return slices.ContainsFunc(roster.Members, func(member board.Member) bool { return !member.Joining && c.present(member) })
}

// silent reports whether it is known that none is.
func (c *census) silent(roster board.Roster) bool { return c.complete() && !c.running(roster) }

// shareAddress reports whether the members are all behind one outside address,
// and so would vanish together.
func (c *census) shareAddress(members []board.Member) bool {
	var shared netip.Addr
	for _, member := range members {
		ip := c.of(member.Peer).ip
		if !ip.IsValid() || ip.IsLoopback() || (shared.IsValid() && ip != shared) {
			return false
		}
		shared = ip
	}
	return true
}
