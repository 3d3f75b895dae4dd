package manager

import (
	"cmp"
	"slices"

	"kairan/board"
)

// spread reorders candidates for a group. Those come first who share no outside
// address with a member or an earlier pick, since peers behind one router vanish
// together, and then those who are least likely to need a relay. Repeat offenders
// stay last, and otherwise the order given stands.
func (c *census) spread(candidates, members []board.Member, picks int) []board.Member {
	chosen := slices.Clone(members)
	neighbours := func(peer board.Member) int {
		return len(without(chosen, func(other board.Member) bool { return !c.shareAddress([]board.Member{peer, other}) }))
	}
	for next := range min(picks, len(candidates)) {
		slices.SortStableFunc(candidates[next:], func(a, b board.Member) int {
			return cmp.Or(
				cmp.Compare(max(c.strikes(a.Peer), 1), max(c.strikes(b.Peer), 1)),
				cmp.Compare(neighbours(a), neighbours(b)),
				cmp.Compare(c.of(a.Peer).reach, c.of(b.Peer).reach),
			)
		})
		chosen = append(chosen, candidates[next])
	}
	return candidates
}
