package wire

import (
	"math"

	"kairan/board"
)

const (
	// SearchShares is how many members can share the search of one group. The shares count from 1.
	SearchShares = 3
	// WholeSearch is the share that is all of them.
	WholeSearch = 0
)

// Bounds returns the first bytes of the IDs of the first and last threads in the search's share.
func (s *Search) Bounds() (first, last byte) {
	if s.GetShare() == WholeSearch {
		return 0, math.MaxUint8
	}
	share := min(s.GetShare(), SearchShares)
	return byte((share - 1) * 256 / SearchShares), byte(share*256/SearchShares - 1)
}

// Covers reports whether a thread is in the search's share.
func (s *Search) Covers(thread board.ThreadID) bool {
	first, last := s.Bounds()
	return first <= thread[0] && thread[0] <= last
}
