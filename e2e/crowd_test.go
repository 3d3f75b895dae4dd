//go:build unix

package e2e

import (
	"fmt"
	"time"
)

var lastPosts = fmt.Sprint("l", tailLength)

// A crowd is users who post and read, and record all that they see.
type crowd struct {
	network *network
	began   time.Time
	history *history
}

func newCrowd(n *network) *crowd { return &crowd{network: n, began: time.Now(), history: newHistory()} }

func (c *crowd) now() time.Duration { return time.Since(c.began) }

// A pen is a way to post, and a lens is a way to read a thread's tail afresh.
type (
	pen  func(thread alias, text string) (receipt, error)
	lens func(thread alias) ([]post, error)
)

func (h *home) commandPen(thread alias, text string) (receipt, error) { return h.tryPost(thread, text) }

func (h *home) apiPen(thread alias, text string) (receipt, error) {
	return h.postByAPI(thread, draft{Text: text})
}

func (h *home) commandLens(thread alias) ([]post, error) {
	return decodeReply[post](h.try("read", string(thread), lastPosts, "--fresh"))
}

func (h *home) apiLens(thread alias) ([]post, error) {
	return h.readByAPI(thread, "fresh&range="+lastPosts)
}

func (c *crowd) startThread(author *home) (alias, error) {
	first, err := c.post(func(_ alias, title string) (receipt, error) { return author.tryNewThread(title) }, "")
	return first.Thread, err
}

func (c *crowd) post(write pen, thread alias) (receipt, error) {
	text, called := c.network.newText(), c.now()
	confirmed, err := write(thread, text)
	if err == nil {
		c.history.record(confirmed.Thread, called, c.now(), posted{confirmed.Number, confirmed.ID, text})
	}
	return confirmed, err
}

func (c *crowd) read(look lens, thread alias) error {
	called := c.now()
	posts, err := look(thread)
	if err != nil {
		return fmt.Errorf("reading %s: %w", thread, err)
	}
	var seen shown
	for _, p := range posts {
		seen = append(seen, p.entry())
	}
	c.history.record(thread, called, c.now(), seen)
	return nil
}

// String sums up the history, once the users have stopped.
func (c *crowd) String() string { return c.summary(0, c.now()) }

// summary covers what ended in a span of time.
func (c *crowd) summary(from, to time.Duration) string {
	var posts, reads struct {
		count   int
		longest time.Duration
	}
	for _, operations := range c.history.threads {
		for _, o := range operations {
			if ended := time.Duration(o.Return); ended < from || ended > to {
				continue
			}
			tally := &reads
			if _, isPost := o.Output.(posted); isPost {
				tally = &posts
			}
			tally.count++
			tally.longest = max(tally.longest, time.Duration(o.Return-o.Call).Round(time.Millisecond))
		}
	}
	return fmt.Sprintf("%d posts and %d fresh reads in %d threads\nLongest stall: %s for a post, %s for a read",
		posts.count, reads.count, len(c.history.threads), posts.longest, reads.longest)
}
