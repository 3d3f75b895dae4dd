//go:build unix && chaos

package e2e

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// threadLength is the post after which the crowd moves to a new thread.
	threadLength = 500

	commandPace = 200 * time.Millisecond
	apiPace     = 25 * time.Millisecond
)

var lastPosts = fmt.Sprint("l", tailLength)

// A crowd is users who post and read, and record all that they see.
type crowd struct {
	network *network
	threads [chaosThreads]atomic.Pointer[alias]
	texts   atomic.Int64
	working sync.WaitGroup

	began   time.Time
	history *history
}

func newCrowd(n *network) *crowd {
	c := &crowd{network: n, began: time.Now(), history: newHistory()}
	for slot := range c.threads {
		if err := c.startThread(n.manager, slot); err != nil {
			n.t.Fatal(err)
		}
	}
	return c
}

// A user does one thing to the thread in a slot.
type user struct {
	pace time.Duration
	act  func(slot int) error
}

// start sets the users to work until the context ends. Any error fails the test,
// and calls abort.
func (c *crowd) start(ctx context.Context, abort func()) {
	spared := c.network.addPeer("--no-serve")
	var users []user
	for range 2 {
		writer, reader := c.network.addClient(), c.network.addClient()
		users = append(users,
			user{commandPace, c.writing(writer, func(thread alias, text string) (receipt, error) {
				return writer.tryPost(thread, text)
			})},
			user{commandPace, c.reading(func(thread alias) (string, error) {
				return reader.try("read", string(thread), lastPosts, "--fresh")
			})},
			user{apiPace, c.writing(spared, func(thread alias, text string) (receipt, error) {
				return spared.postByAPI(thread, draft{Text: text})
			})},
			user{apiPace, c.reading(func(thread alias) (string, error) {
				return spared.request(http.MethodGet, thread.postsPath()+"?fresh&range="+lastPosts, nil)
			})})
	}
	for i, u := range users {
		choices := rand.New(rand.NewPCG(*chaosSeed, uint64(1+i)))
		c.working.Go(func() {
			for pace := time.Tick(u.pace); ctx.Err() == nil; <-pace {
				called := time.Now()
				if err := u.act(choices.IntN(chaosThreads)); err != nil {
					c.network.t.Errorf("from %s to %s: %v", called.Format(time.StampMilli), time.Now().Format(time.StampMilli), err)
					abort()
				}
			}
		})
	}
}

func (c *crowd) now() time.Duration { return time.Since(c.began) }

func (c *crowd) newText() string { return fmt.Sprint("text ", c.texts.Add(1)) }

// send records a new post.
func (c *crowd) send(deliver func(text string) (receipt, error)) (receipt, error) {
	text, called := c.newText(), c.now()
	confirmed, err := deliver(text)
	if err != nil {
		return confirmed, err
	}
	c.history.record(confirmed.Thread, called, c.now(), posted{confirmed.Number, confirmed.ID, text})
	return confirmed, nil
}

func (c *crowd) startThread(author *home, slot int) error {
	first, err := c.send(func(title string) (receipt, error) { return author.tryNewThread(title) })
	if err == nil {
		c.threads[slot].Store(&first.Thread)
	}
	return err
}

func (c *crowd) writing(author *home, post func(alias, string) (receipt, error)) func(slot int) error {
	return func(slot int) error {
		confirmed, err := c.send(func(text string) (receipt, error) { return post(*c.threads[slot].Load(), text) })
		if confirmed.Number == threadLength {
			return c.startThread(author, slot)
		}
		return err
	}
}

func (c *crowd) reading(read func(alias) (string, error)) func(slot int) error {
	return func(slot int) error {
		thread, called := *c.threads[slot].Load(), c.now()
		output, readErr := read(thread)
		returned := c.now()
		posts, err := decode[post](output)
		if err = cmp.Or(readErr, err); err != nil {
			return fmt.Errorf("reading %s: %w", thread, err)
		}
		var seen shown
		for _, p := range posts {
			seen = append(seen, p.entry())
		}
		c.history.record(thread, called, returned, seen)
		return nil
	}
}

// String sums up the history, once the users have stopped.
func (c *crowd) String() string {
	var posts, reads struct {
		count   int
		longest time.Duration
	}
	for _, operations := range c.history.threads {
		for _, o := range operations {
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
