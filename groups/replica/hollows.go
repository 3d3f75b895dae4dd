package replica

import (
	"slices"
	"time"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/wire"
)

// Nothing in a hollow post shows that its thread has really moved away, and a copier
// never fetches a batch twice. So it takes one only on the word of two members.

// A gap is a thread whose posts came hollow in one batch.
type gap struct {
	seq    uint64
	thread board.ThreadID
}

// corroborate cuts what a member has sent before the first batch that is hollow on
// its word alone, and then turns to another member.
func (c *copier) corroborate(from board.PeerID, fetched *wire.Fetched) *wire.Fetched {
	witnesses := slices.DeleteFunc(c.sources(), func(peer board.PeerID) bool { return peer == from })
	if c.roster.Closed || c.atlas.mandate.Has(from) || len(witnesses) == 0 {
		return fetched
	}
	stretch, gaps := fetched.GetStretch(), map[gap]bool{}
	believed := len(stretch.GetBatches())
	for i, b := range stretch.GetBatches() {
		for _, post := range b.GetPosts() {
			g := gap{stretch.GetAfter().GetSeq() + uint64(i) + 1, board.From[board.ThreadID](post.GetThread())}
			switch at := slices.IndexFunc(witnesses, func(peer board.PeerID) bool { return c.gaps[peer][g] }); {
			case g.seq <= c.matched:
			case post.GetHollow() != nil:
				if gaps[g] = true; at < 0 {
					believed = min(believed, i)
				}
			case at >= 0:
				c.Note(groups.Note{Event: groups.HistoryRefused, Group: c.group, Peer: witnesses[at], Why: "it left out posts"},
					"peer %s left posts out of group %d that peer %s has", witnesses[at].Short(), c.group, from.Short())
				delete(c.gaps, witnesses[at])
			}
		}
	}
	if believed == len(stretch.GetBatches()) {
		return fetched
	}
	if !c.repeats(from, gaps) { // else a second chain of fetches would begin
		c.source, c.turn, c.resting, c.fetchDue = witnesses[c.turn%len(witnesses)], c.turn+1, false, time.Time{}
	}
	c.gaps[from] = gaps
	return &wire.Fetched{More: true, Stretch: &wire.Stretch{After: stretch.GetAfter(), Batches: stretch.GetBatches()[:believed], Confirmed: stretch.GetConfirmed()}}
}

func (c *copier) repeats(from board.PeerID, gaps map[gap]bool) bool {
	for g := range gaps {
		if !c.gaps[from][g] {
			return false
		}
	}
	return true
}
