package main

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"kairan/board"
	"kairan/groups/client"
)

const (
	followers     = 1000
	followedPosts = 20
	// followedPause is between the last follower's getting a post and the next post.
	followedPause = 250 * time.Millisecond
)

// follow has a thread followed by people who each have their own keys and
// connection, and check what they get. The time is from just before a post is sent.
func follow(ctx context.Context, t *trial) error {
	c := t.cluster.(*kairanCluster)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	following, ctx := errgroup.WithContext(ctx)
	shown := make(chan time.Time, followers)
	err := prepare(ctx, load{workers: joinsAtOnce, steps: followers, step: func(joining context.Context, _, i int) error {
		follower, err := c.newClient(joining, fmt.Sprint("follower-", i))
		if err == nil {
			following.Go(func() error {
				return follower.Read(ctx, c.aliases[0], client.ReadOptions{Follow: true}, func(page client.Page) error {
					for range page.Posts {
						shown <- time.Now()
					}
					return nil
				})
			})
		}
		return err
	}})

	var waits []time.Duration
	for post := 0; post <= followedPosts && err == nil; post++ { // the first is there already
		if post == 1 {
			runtime.GC() // the garbage of joining is not the posts'
		}
		sent := time.Now()
		if post > 0 {
			err = prepare(ctx, t.sending(c.post, 1, 1, 1))
		}
		for i := 0; i < followers && err == nil; i++ {
			select {
			case at := <-shown:
				waits = append(waits, at.Sub(sent))
			case <-ctx.Done():
				err = context.Cause(ctx)
			}
		}
		if err == nil {
			err = board.Sleep(ctx, followedPause)
		}
	}
	if err != nil {
		return err
	}
	waits = slices.Sorted(slices.Values(waits[followers:]))
	t.note("followers-median", milliseconds, inMilliseconds(median(waits)))
	t.note("followers-99", milliseconds, inMilliseconds(waits[len(waits)*99/100]))
	return nil
}
