package replica

import (
	"cmp"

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

// Fill adds the posts to a page that a [Replica] has granted, and returns any
// other response as it is. Confirmed posts never change, so it needs no lock
// and may run beside the machine. When the posts cannot be read, the response
// is a refusal, and the caller should pass the error to [Replica.Doubt].
func Fill(disk kv.Reader, network board.NetworkID, request *wire.Request, response *wire.Response) (*wire.Response, error) {
	page := response.GetPage()
	if page == nil {
		return response, nil
	}
	if err := newLedger(disk, network, board.GroupID(request.GetGroup())).fill(request.GetRead(), page); err != nil {
		return wire.Refusal(unreadable(err)), err
	}
	return response, nil
}

func (l ledger) fill(read *wire.Read, page *wire.Page) error {
	thread, count := read.ThreadID(), page.GetHead().Value().Count
	first, last := read.Range().Within(count)
	from, to := min(first, count+1), last
	if !read.GetBare() {
		to = count
		for _, seen := range read.GetSeen() {
			from = min(from, seen.Value().Count+1)
		}
	}
	if from > 1 {
		before, err := l.readEntry(thread, from-1)
		if err != nil {
			return err
		}
		page.Before = before.Link[:]
	}
	if from > to {
		return nil
	}

	page.Posts = make([][]byte, 0, to-from+1)
	var (
		damage error
		block  []byte
	)
	number, room := from, maxPageBytes
	err := l.disk.Scan(l.shelf.posts(thread), l.shelf.post(thread, from), func(_, value []byte) bool {
		switch {
		case number >= first && number <= last && room > 0:
			if len(value) > cap(block)-len(block) {
				block = make([]byte, 0, max(len(value), min(blockBytes, len(value)*int(last-number+1))))
			}
			block = append(block, value...)
			page.Posts, room = append(page.Posts, block[len(block)-len(value):]), room-len(value)
		case read.GetBare():
			to = number - 1
			return false
		default:
			var post board.Post
			post, damage = board.DecodePost(l.network, thread, value)
			outline := post.Outline()
			page.Posts = append(page.Posts, outline.Encode())
		}
		number++
		return number <= to && damage == nil
	})
	if err == nil && number <= to {
		err = l.damaged("posts are missing")
	}
	return cmp.Or(damage, err)
}
