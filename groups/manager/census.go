package manager

import (
	"net/netip"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/wire"
)

const (
	// absentAfter lets one report go missing.
	absentAfter = 2*groups.ReportInterval + time.Second
	forgetAfter = time.Hour
)

// A presence is a peer's latest report.
type presence struct {
	board.Member
	report *wire.Report
	ip     netip.Addr
	heard  time.Time
}

// A census is what the manager has heard from running peers since it started.
type census struct {
	peers map[board.PeerID]*presence
	order []*presence // longest known first
}

func newCensus() census { return census{peers: map[board.PeerID]*presence{}} }

// record notes a report, and says whether it is news.
func (c *census) record(now time.Time, from groups.Sender, report *wire.Report) bool {
	p, known := c.peers[from.Peer]
	if !known {
		p = &presence{}
		c.peers[from.Peer], c.order = p, append(c.order, p)
	}
	news := !p.present(now) || !proto.Equal(p.report, report)
	member := board.Member{Peer: from.Peer, Store: board.From[board.StoreID](report.GetStore())}
	*p = presence{Member: member, report: report, ip: from.IP, heard: now}
	return news
}

func (c *census) forgetAbsent(now time.Time) {
	c.order = slices.DeleteFunc(c.order, func(p *presence) bool {
		gone := now.Sub(p.heard) > forgetAfter
		if gone {
			delete(c.peers, p.Peer)
		}
		return gone
	})
}

func (p *presence) present(now time.Time) bool { return p != nil && now.Sub(p.heard) < absentAfter }

func (c *census) allPresent(now time.Time, members []board.Member) bool {
	return !slices.ContainsFunc(members, func(m board.Member) bool { return !c.peers[m.Peer].present(now) })
}

// holding returns what a peer says that it holds of a group, or nil.
func (c *census) holding(peer board.PeerID, group board.GroupID) *wire.Holding {
	if p, known := c.peers[peer]; known {
		for _, holding := range p.report.GetHoldings() {
			if board.GroupID(holding.GetGroup()) == group {
				return holding
			}
		}
	}
	return nil
}

// says reports whether a peer is in a state as of the roster's own epoch.
func (c *census) says(peer board.PeerID, roster board.Roster, state wire.Holding_State) bool {
	holding := c.holding(peer, roster.Group)
	return board.Epoch(holding.GetEpoch()) == roster.Epoch && holding.GetState() == state
}

// opened reports whether every member has stamped the opening of the roster's epoch.
func (c *census) opened(roster board.Roster) bool {
	return c.says(roster.Main(), roster, wire.Holding_STATE_OPENED)
}

// lostStore reports whether a member's peer has come back with another store.
func (c *census) lostStore(member board.Member) bool {
	p, known := c.peers[member.Peer]
	return known && p.Store != member.Store
}

func (c *census) unwilling(member board.Member) bool {
	p, known := c.peers[member.Peer]
	return known && !p.report.GetWilling()
}

// shareAddress reports whether the members are all behind one outside address,
// and so would vanish together.
func (c *census) shareAddress(members []board.Member) bool {
	var shared netip.Addr
	for _, member := range members {
		p, known := c.peers[member.Peer]
		if !known || !p.ip.IsValid() || p.ip.IsLoopback() || (shared.IsValid() && p.ip != shared) {
			return false
		}
		shared = p.ip
	}
	return true
}
