package sim

import (
	"context"
	"io"
	"slices"
	"time"

	"kairan/board"
)

const healWithin = 90 * time.Second

// Run plays out the storm and the calm that a seed stands for, and returns the
// first broken promise. It tells the story to trace, unless that is nil.
func Run(seed uint64, trace io.Writer) error {
	w := newWorld(seed, trace)
	defer w.end()
	w.auditor.honest = true
	w.scrubEvery = pick(w, 4*time.Second, time.Hour, time.Hour, time.Hour)
	// In half of the storms threads stay put, and the faults are all for the ring.
	volunteers, moving := 1+w.IntN(6), w.chance(0.5)
	rules := []string{"replicas", pick(w, "2", "3", "3", "3", "4"), "group-threads", pick(w, "1", "100"), "election", pick(w, "bully", "ring")}
	if moving {
		volunteers, w.scripting = 4+w.IntN(5), pick(w, 0.1, 0.5)
		rules = append(rules, "replicas", pick(w, "2", "2", "3"), "concurrency", pick(w, "locking", "timestamp", "optimistic"),
			"max-posts", pick(w, "1000", "1000", "8"), "split-load", pick(w, "1000", "1"), "merge-after", "5s")
	}
	settings := w.found(rules...)
	// Some networks grow in the storm, and the rest meet it fully grown.
	growing := w.chance(0.3)
	for range volunteers {
		if n := w.addNode(w.newKey()); growing {
			w.after(w.between(0, 5*time.Second), n.start)
		} else {
			n.start()
		}
	}
	if !growing {
		w.expect("the group to form", func() bool { return w.healed(settings) })
	}

	if !growing && volunteers >= 2 && w.chance(0.5) {
		w.perform(w.owner, "two more managers", func(ctx context.Context, owner *person) error {
			owner.appoint(ctx, w.nodes[1], true)
			owner.appoint(ctx, w.nodes[len(w.nodes)-1], true)
			return nil
		})
	}

	follower := w.addPerson(false)
	follower.do(follower.follow)
	chatters := w.storm(moving)

	w.calm()
	w.expect("every post to be confirmed", func() bool {
		w.rescue()
		return !w.owner.busy && !slices.ContainsFunc(chatters, func(p *person) bool { return p.busy })
	})
	// The last posts are not to start another split.
	w.perform(w.addPerson(true), "the groups to be left as they are", func(ctx context.Context, owner *person) error {
		_, err := owner.client.Set(ctx, "split-load", "0")
		return err
	})
	w.expect("every group to heal", func() bool {
		w.rescue()
		return !w.owner.busy && w.healed(settings)
	})
	w.inspect()
	if w.cleanup != nil {
		w.cleanup.inspect()
	}
	w.expect("the follower to catch up", func() bool {
		threads := w.auditor.threads
		return len(threads) == 0 || w.auditor.closed(threads[0]) || threads[0].seen[follower] == threads[0].count
	})
	return w.failure
}

// found starts the manager, and has the owner set each key to the value after it.
func (w *world) found(keysAndValues ...string) (settings board.Settings) {
	w.weather, settings = fairWeather, board.DefaultSettings()
	w.nodes[0].start()
	w.perform(w.owner, "the owner to choose the settings", func(ctx context.Context, owner *person) (err error) {
		for pair := range slices.Chunk(keysAndValues, 2) {
			if settings, err = owner.client.Set(ctx, pair[0], pair[1]); err != nil {
				return err
			}
		}
		return nil
	})
	return settings
}

// storm has people chat while faults strike, and returns those people.
func (w *world) storm(moving bool) (chatters []*person) {
	length := 6 * time.Second
	if w.chance(0.05) {
		length = 12 * time.Second
		w.after(w.between(0, 2*time.Second), w.abandon)
	}
	if w.chance(0.15) {
		length = pick(w, length, length, 14*time.Second)
		w.after(w.between(0, 2*time.Second), w.loseManager)
	}
	w.weather, w.stormy = w.stormyWeather(), true
	w.log("the storm begins: %+v", w.weather)
	// Faults come in clusters, so that they strike while others are being mended.
	for range w.IntN(5) {
		first := w.between(0, length)
		for range 1 + w.IntN(4) {
			w.after(min(first+w.between(0, pick(w, 10*time.Millisecond, 100*time.Millisecond, time.Second)), length), w.strike)
		}
	}
	ends := w.elapsed + length
	for range 3 {
		p := w.addPerson(false)
		p.do(func(ctx context.Context) { p.chat(ctx, func() bool { return w.elapsed < ends }) })
		chatters = append(chatters, p)
	}
	if moving {
		p := w.addPerson(true)
		p.do(func(ctx context.Context) { p.meddle(ctx, func() bool { return w.elapsed < ends }) })
		chatters = append(chatters, p)
	}
	if w.chance(0.3) {
		chatters = append(chatters, w.startCleanup(func() bool { return w.elapsed < ends })...)
	}
	w.runFor(length)
	return chatters
}

// rescue has the owner recover a group that has lost every full copy. That
// takes a fault in the instant when the manager was counting on that copy.
func (w *world) rescue() {
	if w.owner.busy || w.elapsed < w.nextRescue {
		return
	}
	w.nextRescue = w.elapsed + time.Second
	for _, roster := range w.rosters() {
		if !roster.Closed && !slices.ContainsFunc(roster.Members, w.holdsAll) {
			for _, n := range w.members(roster.Group) {
				if n.disk.rotten {
					n.wipe()
					n.start()
				}
			}
			w.owner.do(func(ctx context.Context) { _ = w.owner.recover(ctx, roster.Group) }) // refused until the manager knows
			return
		}
	}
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

// end lets the people's coroutines finish.
func (w *world) end() {
	for _, p := range w.people {
		p.stop()
	}
}
