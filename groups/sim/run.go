package sim

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"kairan/board"
	"kairan/groups/client"
)

const (
	stormLength = 10 * time.Second
	healWithin  = 90 * time.Second
)

// Run plays out the storm and the calm that a seed stands for, and returns the
// first broken promise. It tells the story to trace, unless that is nil.
func Run(seed uint64, trace io.Writer) error {
	w := newWorld(seed, trace)
	defer w.end()
	settings := w.found(pick(w, 2, 3, 3, 3, 4), pick(w, 1, 100))

	w.weather = w.stormyWeather()
	w.log("the storm begins: %+v", w.weather)
	for range 1 + w.IntN(6) {
		w.after(w.between(0, pick(w, 0, stormLength)), w.addNode(w.newKey()).start)
	}
	for range w.IntN(12) {
		w.after(w.between(0, stormLength), w.strike)
	}
	follower, stormEnds := w.addPerson(false), w.elapsed+stormLength
	follower.do(follower.follow)
	var chatters []*person
	for range 3 {
		p := w.addPerson(false)
		p.do(func(ctx context.Context) { p.chat(ctx, func() bool { return w.elapsed < stormEnds }) })
		chatters = append(chatters, p)
	}
	w.runFor(stormLength)

	w.calm()
	w.expect("every post to be confirmed", func() bool { return !slices.ContainsFunc(chatters, func(p *person) bool { return p.busy }) })
	w.expect("every group to heal", func() bool { return w.healed(settings) })
	w.inspect()
	w.expect("the follower to catch up", func() bool {
		return len(w.auditor.threads) == 0 || w.auditor.threads[0].seen[follower] == w.auditor.threads[0].count
	})
	return w.failure
}

// found starts the manager, and has the owner choose the settings.
func (w *world) found(replicas, groupThreads int) (settings board.Settings) {
	w.weather = fairWeather
	w.nodes[0].start()
	w.perform(w.addPerson(true), "the owner to choose the settings", func(ctx context.Context, owner *person) (err error) {
		if _, err = owner.client.Set(ctx, "replicas", fmt.Sprint(replicas)); err == nil {
			settings, err = owner.client.Set(ctx, "group-threads", fmt.Sprint(groupThreads))
		}
		return err
	})
	return settings
}

func (w *world) expect(what string, done func() bool) {
	if !w.runUntil(healWithin, done) {
		w.fail("waited in vain for %s", what)
	}
}

// perform runs the world until a person has done something that must succeed.
func (w *world) perform(p *person, what string, script func(context.Context, *person) error) {
	p.do(func(ctx context.Context) {
		if err := script(ctx, p); err != nil {
			w.fail("expected %s: %w", what, err)
		}
	})
	w.expect(what, func() bool { return !p.busy })
}

// healed reports whether each group has all the full members that it can get,
// and no manager that it does not need.
func (w *world) healed(settings board.Settings) bool {
	serving, short := 0, false
	for _, roster := range w.managing().Rosters() {
		volunteers := 0
		for _, member := range roster.Members {
			if member.Joining || w.byPeer[member.Peer].store != member.Store {
				return false
			}
			if !w.byPeer[member.Peer].isManager() {
				volunteers++
			}
		}
		if fillsIn := volunteers < len(roster.Members); fillsIn != (volunteers < 2) {
			return false
		}
		serving, short = serving+volunteers, short || volunteers < int(settings.Replicas)
	}
	return !short || serving == len(w.nodes)-1
}

// inspect has a newcomer post to each thread, and read all of it from every member.
func (w *world) inspect() {
	w.perform(w.addPerson(false), "every member to return every post", func(ctx context.Context, p *person) error {
		for i, thread := range w.auditor.threads {
			p.write(ctx, thread, fmt.Sprintf("last-%d", i))
			for _, member := range w.auditor.latest[w.auditor.groups[thread.alias]].Full() {
				if err := p.readFrom(ctx, thread, member); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (p *person) readFrom(ctx context.Context, thread *threadRecord, member board.PeerID) error {
	var posts board.Number
	err := p.client.Read(ctx, thread.alias, client.ReadOptions{From: member.String()}, func(page client.Page) error {
		p.auditor.page(p, page, thread.count)
		posts += board.Number(len(page.Posts))
		return nil
	})
	if err == nil && posts != thread.count {
		err = fmt.Errorf("%s returned %d of the %d posts of %s", p.byPeer[member].name, posts, thread.count, thread.alias)
	}
	return err
}

// end lets the people's coroutines finish.
func (w *world) end() {
	for _, p := range w.people {
		p.stop()
	}
}
