package replica

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"kairan/board"
	"kairan/groups/wire"
)

// cachedPageBytes holds the busy threads of a large board.
const cachedPageBytes = 32 << 20

// A span is the posts of a page: from one to another, with content between
// first and last. The head's link makes it name the same bytes for ever.
type span struct {
	thread                board.ThreadID
	head                  board.Head
	from, to, first, last board.Number
	bare                  bool
}

func spanOf(read *wire.Read, head board.Head) span {
	s := span{thread: read.ThreadID(), head: head, bare: read.GetBare()}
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

// contents is what [Fill] adds to a page.
type contents struct {
	before []byte
	posts  [][]byte
}

func (c contents) size() int {
	const overhead, sliceHeader = 256, 24
	size := overhead
	for _, post := range c.posts {
		size += sliceHeader + len(post)
	}
	return size
}

// A PageCache keeps the pages served lately, since everyone reads the same few
// threads. It is safe for concurrent use, and nil keeps nothing.
type PageCache struct {
	mu    sync.Mutex
	pages *simplelru.LRU[span, contents]
	bytes int
}

// NewPageCache returns an empty cache.
func NewPageCache() *PageCache {
	c := &PageCache{}
	c.pages, _ = simplelru.NewLRU(math.MaxInt, func(_ span, evicted contents) { c.bytes -= evicted.size() }) // fails only for a size below 1
	return c
}

func (c *PageCache) get(s span) (contents, bool) {
	if c == nil {
		return contents{}, false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.pages.Get(s)
}

func (c *PageCache) add(s span, page contents) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pages.Remove(s)
	c.pages.Add(s, page)
	for c.bytes += page.size(); c.bytes > cachedPageBytes; {
		c.pages.RemoveOldest()
	}
}
