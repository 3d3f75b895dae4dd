package p2p

import (
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"kairan/board"
)

// An allowance bounds what the streams that one member has opened make this host
// hold. It goes by author, since a member can make a pass for any number of peer
// keys. All strangers share the allowance of the zero author.
type allowance struct {
	arriving *semaphore.Weighted // large frames being read or handed over
	calls    *semaphore.Weighted // requests being answered
	unsent   atomic.Int64        // bytes of replies waiting to be written
	streams  int                 // guarded by allowances.mu
}

type allowances struct {
	mu      sync.Mutex
	holders map[board.AuthorID]*allowance
}

// take counts a stream against its opener, until release.
func (a *allowances) take(from board.Caller) (_ *allowance, release func(), _ error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	author := from.Certificate.Author
	held := a.holders[author]
	if held == nil {
		held = &allowance{arriving: semaphore.NewWeighted(maxMemberArriving), calls: semaphore.NewWeighted(maxMemberCallBytes)}
		a.holders[author] = held
	}
	if held.streams >= maxMemberStreams {
		return nil, nil, board.Errorf(board.ErrBusy, "%d streams are already open to one peer, which is the limit", maxMemberStreams).
			WithHint("try again when some of this home's other commands have ended")
	}
	held.streams++
	return held, func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		if held.streams--; held.streams == 0 {
			delete(a.holders, author)
		}
	}, nil
}
