package board

import "time"

// A Head is the end of a thread's chain of links. Whoever agrees on a head
// agrees on every post up to it.
type Head struct {
	Count Number
	Link  Hash
}

// EmptyHead is where a thread's chain starts.
func EmptyHead(thread ThreadID) Head { return Head{Link: Hash(thread)} }

// Append gives the post the next number, a time and a link, and returns the
// new head.
func (h Head) Append(post *Post, at time.Time) Head {
	post.Number = h.Count + 1
	post.Time = time.UnixMilli(at.UnixMilli())
	post.Link = h.linkTo(post)
	return post.Head()
}

// Precedes reports whether the post is numbered and linked right after h.
func (h Head) Precedes(post *Post) bool {
	return post.Number == h.Count+1 && post.Link == h.linkTo(post)
}

func (h Head) linkTo(post *Post) Hash {
	return NewDigest("link").Hash(post.ID).Hash(post.Author).
		Number(uint64(post.Number)).Number(uint64(post.Time.UnixMilli())).Hash(h.Link).Sum()
}

// Digest is what a member signs to vouch that the thread reaches this head.
func (h Head) Digest(network NetworkID, thread ThreadID) Hash {
	return NewDigest("head").Hash(network).Hash(thread).Number(uint64(h.Count)).Hash(h.Link).Sum()
}

// Head is the head of the thread just after this post.
func (p *Post) Head() Head { return Head{Count: p.Number, Link: p.Link} }
