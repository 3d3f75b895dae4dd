package replica

import (
	"kairan/board"
	"kairan/groups/wire"
)

// A Span is the posts of a page: from one to another, with content between
// first and last. The head's link and the peer's revision make it name the same bytes for ever.
type Span struct {
	thread                board.ThreadID
	head                  board.Head
	from, to, first, last board.Number
	bare                  bool
	revision              uint64
}

func spanOf(read *wire.Read, page *wire.Page) Span {
	head := page.GetHead().Value()
	s := Span{thread: read.ThreadID(), head: head, bare: read.GetBare(), revision: page.GetRevision()}
	s.first, s.last = read.Range().Within(head.Count)
	s.from, s.to = min(s.first, head.Count+1), s.last
	if !s.bare {
		s.to = head.Count
		for _, seen := range read.GetSeen() {
			s.from = min(s.from, seen.Value().Count+1)
		}
	}
	return s
}

// Contents is what [Fill] adds to a page.
type Contents struct {
	before []byte
	posts  [][]byte
}

// Size returns roughly how much memory the contents take.
func (c Contents) Size() int {
	const overhead, sliceHeader = 256, 24
	size := overhead
	for _, post := range c.posts {
		size += sliceHeader + len(post)
	}
	return size
}

// A PageCache keeps the contents of pages that were served lately.
type PageCache interface {
	// Load returns a span's contents, from read unless it has them.
	Load(_ Span, read func() (Contents, error)) (Contents, error)
}
