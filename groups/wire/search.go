package wire

import "kairan/board"

// SearchShares is how many members can share the search of one group. The shares
// count from 1, and WholeSearch is all of them.
const SearchShares, WholeSearch = 3, 0

// Covers reports whether a thread is in the search's share.
func (s *Search) Covers(thread board.ThreadID) bool {
	return s.GetShare() == WholeSearch || s.GetShare() == 1+uint32(thread[0])%SearchShares
}
