package peer

import (
	"math"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"kairan/groups"
	"kairan/groups/replica"
)

// cachedPageBytes holds the busy threads of a large board.
const cachedPageBytes = 32 << 20

// A pageCache is a [replica.PageCache] that is bounded in bytes and safe for
// concurrent use. A thread's followers all want a new page at once, and one reads it.
type pageCache struct {
	mu    sync.Mutex
	pages *simplelru.LRU[replica.Span, *cachedPage]
	bytes int
	used  time.Time
}

type cachedPage struct {
	read  func() (replica.Contents, error)
	bytes int // 0 until it has been read
}

func newPageCache() *pageCache {
	c := &pageCache{}
	forget := func(_ replica.Span, evicted *cachedPage) { c.bytes -= evicted.bytes }
	c.pages, _ = simplelru.NewLRU(math.MaxInt, forget) // fails only for a size below 1
	return c
}

func (c *pageCache) Load(span replica.Span, read func() (replica.Contents, error)) (replica.Contents, error) {
	c.mu.Lock()
	page, known := c.pages.Get(span)
	if c.used = time.Now(); !known {
		page = &cachedPage{read: sync.OnceValues(read)}
		c.pages.Add(span, page)
	}
	c.mu.Unlock()

	contents, err := page.read()
	if !known {
		c.weigh(span, page, contents.Size(), err)
	}
	return contents, err
}

// weigh counts a page that has just been read, or forgets one that could not be.
func (c *pageCache) weigh(span replica.Span, page *cachedPage, size int, failure error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if kept, _ := c.pages.Peek(span); kept != page {
		return
	}
	if page.bytes, c.bytes = size, c.bytes+size; failure != nil {
		c.pages.Remove(span)
	}
	for c.bytes > cachedPageBytes {
		c.pages.RemoveOldest()
	}
}

func (c *pageCache) emptyIfUnused() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.used) > groups.KeepUnused {
		c.pages.Purge()
	}
}
