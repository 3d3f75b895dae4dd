package peer

import (
	"context"
	"sync"
	"time"

	"kairan/board"
	"kairan/groups/wire"
)

const (
	// searchesAtOnce leaves a small machine a core for posts.
	searchesAtOnce = 2
	// searchWithin has the answer come before the client takes the peer for silent.
	searchWithin = 2 * time.Second
)

var errSearching = board.Errorf(board.ErrBusy, "the peer is still at work on your last search").WithRetryAfter(0)

// searches has them take turns, in which one author has one place for each share of a group.
type searches struct {
	askers  sync.Map
	running chan struct{}
}

func newSearches() *searches { return &searches{running: make(chan struct{}, searchesAtOnce)} }

func (s *searches) begin(ctx context.Context, author board.AuthorID, request *wire.Request) (end func(), _ error) {
	type asker struct {
		author       board.AuthorID
		group, share uint32
	}
	who := asker{author, request.GetGroup(), min(request.GetSearch().GetShare(), wire.SearchShares)}
	if _, waiting := s.askers.LoadOrStore(who, nil); waiting {
		return nil, errSearching
	}
	select {
	case s.running <- struct{}{}:
		return func() { <-s.running; s.askers.Delete(who) }, nil
	case <-ctx.Done():
		s.askers.Delete(who)
		return nil, errSearching
	}
}
