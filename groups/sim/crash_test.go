package sim

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/client"
)

var repeats = flag.Bool("repeats", false, "have TestDeathAtEveryStep try each message, not just the first of each name")

// An errand is something for the owner to have done, in a network of two groups.
type errand struct {
	name  string
	run   func(context.Context, *scene) error
	check func(*scene)
}

func quietly(client.Progress) error { return nil }

var errands = []errand{{
	name: "commit",
	run: func(ctx context.Context, s *scene) error {
		threads, r := s.auditor.threads, &scriptRecord{name: "all"}
		r.add(0, board.Statement{Verb: board.Expect, Thread: threads[1].alias, Posts: 1})
		r.add(0, board.Statement{Verb: board.Reply, Thread: threads[0].alias})
		r.add(0, board.Statement{Verb: board.Reply, Thread: threads[1].alias})
		r.add(0, board.Statement{Verb: board.Start, Board: board.General, Title: "new"})
		return s.owner.transact(ctx, r)
	},
	check: func(s *scene) { assert.Len(s.t, s.auditor.scripts[0].effects, 3) },
}, {
	name:  "split",
	run:   func(ctx context.Context, s *scene) error { return s.owner.client.Split(ctx, 1, quietly) },
	check: func(s *scene) { assert.ElementsMatch(s.t, []board.GroupID{2, 2, 3, 4}, s.holders()) },
}, {
	name:  "merge",
	run:   func(ctx context.Context, s *scene) error { return s.owner.client.Merge(ctx, 2, 1, quietly) },
	check: func(s *scene) { assert.Equal(s.t, []board.GroupID{2, 2, 2, 2}, s.holders()) },
}, {
	name:  "move",
	run:   func(ctx context.Context, s *scene) error { return s.owner.client.Move(ctx, s.thread.alias, 2, quietly) },
	check: func(s *scene) { assert.Equal(s.t, []board.GroupID{2, 2, 1, 2}, s.holders()) },
}}

// newTwoGroups has threads 0 and 2 in group 1, threads 1 and 3 in group 2, and idle peers.
func newTwoGroups(t *testing.T, keysAndValues ...string) *scene {
	s := newScene(t, 10, append(keysAndValues, "group-threads", "1")...)
	for i, title := range []string{"coffee", "juice", "water"} {
		s.perform(s.owner, "a thread", func(ctx context.Context, p *person) error {
			p.write(ctx, nil, title)
			return nil
		})
		if i == 0 {
			s.set("group-threads", "100")
		}
	}
	require.Equal(t, []board.GroupID{1, 2, 1, 2}, s.holders())
	return s
}

func (s *scene) holders() (holders []board.GroupID) {
	for _, thread := range s.auditor.threads {
		holders = append(holders, s.auditor.roster(thread).Group)
	}
	return holders
}

// TestDeathAtEveryStep first counts the messages that an errand takes. Then, for
// each, it has the sender die just after sending it, and the addressee just before
// getting it. A volunteer dies for good, and the manager for a second. The errand
// must be done all the same, and a writer beside it must see no error.
func TestDeathAtEveryStep(t *testing.T) {
	for _, e := range errands {
		setOut := func(t *testing.T) (s *scene, outcome *error) {
			s, outcome = newTwoGroups(t), new(error)
			s.keepPosting(100 * time.Millisecond)
			s.owner.do(func(ctx context.Context) { *outcome = e.run(ctx, s) })
			return s, outcome
		}
		var steps []string
		s, _ := setOut(t)
		s.count(func(_ *node, letter groups.Letter) bool {
			if step := letter.Message.Step(); step != "" {
				steps = append(steps, string(step))
			}
			return false
		}, func() {
			s.await("the errand", func() bool { return !s.owner.busy })
			s.pass(100 * time.Millisecond)
		})
		require.Subset(t, steps, []string{"access", "granted", "prepare", "log-vote", "yes", "commit", "log-decision", "done"})

		for i, step := range steps {
			if slices.Index(steps, step) < i && !*repeats {
				continue
			}
			for _, role := range []string{"sender", "addressee"} {
				t.Run(fmt.Sprintf("%s/%s/%s/%d", e.name, step, role, i), func(t *testing.T) {
					t.Parallel()
					s, outcome := setOut(t)
					s.dieAt(i, role == "sender")
					s.await("the errand", func() bool { return !s.owner.busy })
					require.NoError(t, *outcome)
					s.conclude()
					e.check(s)
				})
			}
		}
	}
}

// dieAt kills one end of the named message that follows so many others.
func (s *scene) dieAt(before int, sender bool) {
	// Every other death is a power cut, of which nobody is told.
	s.weather.tidyDeaths = float64(before % 2)
	from, victim := s.at(func(_ *node, letter groups.Letter) bool {
		if letter.Message.Step() != "" {
			before--
		}
		return before < 0
	})
	if sender {
		victim = from
	}
	if victim.crash(); victim.isManager() {
		s.pass(time.Second)
		victim.start()
	}
}
