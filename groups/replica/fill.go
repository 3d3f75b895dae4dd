package replica

import (
	"cmp"
	"context"
	"slices"

	"kairan/board"
	"kairan/groups/wire"
	"kairan/storage/kv"
)

const (
	// maxPageBytes is the content after which a page has only outlines. With
	// those of the longest thread, it still fits one frame.
	maxPageBytes = 1 << 20
	// blockBytes is how much content shares one allocation.
	blockBytes = 32 << 10
)

// Fill adds the posts to a page or a search that a [Replica] has granted, and returns any
// other response as it is. A confirmed post changes only by being erased, so it
// needs no lock and may run beside the machine. When the posts cannot be read, the response
// is a refusal, and the caller should pass the error to [Replica.Doubt].
// A search that ctx cuts short says so, with what it has found.
func Fill(ctx context.Context, disk kv.Reader, cache PageCache, network board.NetworkID, request *wire.Request, response *wire.Response) (*wire.Response, error) {
	group := newLedger(disk, network, board.GroupID(request.GetGroup()))
	if finds := response.GetFinds(); finds != nil {
		if err := group.search(ctx, request.GetSearch(), finds); err != nil {
			return wire.Refusal(unreadable(err)), err
		}
	}
	page := response.GetPage()
	if page == nil {
		return response, nil
	}
	s := spanOf(request.GetRead(), page)
	found, err := cache.Load(s, func() (Contents, error) { return group.readSpan(s) })
	if err != nil {
		return wire.Refusal(unreadable(err)), err
	}
	page.Before, page.Posts = found.before, found.posts
	return response, nil
}

func (l ledger) readSpan(s Span) (page Contents, err error) {
	if s.from > 1 {
		before, err := l.readEntry(s.thread, s.from-1)
		if err != nil {
			return Contents{}, err
		}
		page.before = slices.Clone(before.Link[:])
	}
	if s.from > s.to {
		return page, nil
	}

	page.posts = make([][]byte, 0, s.to-s.from+1)
	var (
		damage error
		block  []byte
	)
	number, room := s.from, maxPageBytes
	err = l.disk.Scan(l.shelf.posts(s.thread), l.shelf.post(s.thread, s.from), func(_, value []byte) bool {
		switch {
		case number >= s.first && number <= s.last && room > 0:
			if len(value) > cap(block)-len(block) {
				block = make([]byte, 0, max(len(value), min(blockBytes, len(value)*int(s.last-number+1))))
			}
			block = append(block, value...)
			page.posts, room = append(page.posts, block[len(block)-len(value):]), room-len(value)
		case s.bare:
			s.to = number - 1
			return false
		default:
			var post board.Post
			post, damage = board.DecodePost(l.network, s.thread, value)
			outline := post.Outline()
			page.posts = append(page.posts, outline.Encode())
		}
		number++
		return number <= s.to && damage == nil
	})
	if err == nil && number <= s.to {
		err = l.damaged("posts are missing")
	}
	return page, cmp.Or(damage, err)
}
