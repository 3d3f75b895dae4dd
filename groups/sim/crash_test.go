package sim

import (
	"context"
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups"
)

var everyStep = flag.Bool("every-step", false, "have TestDeathAtEveryStep try each message, not a sample")

// An errand is something for the owner to have done, in a network of two groups.
type errand struct {
	name  string
	run   func(context.Context, *scene) error
	check func(*scene)
}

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
	check: func(s *scene) { assert.Equal(s.t, "all:3", s.auditor.threads[1].texts[2]) },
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

// A fate is how a victim dies at some message of an errand.
type fate struct {
	name     string
	managers int
	strike   func(s *scene, sender, addressee *node, saved backup)
}

var fates = []fate{
	{"sender", 1, func(s *scene, sender, _ *node, _ backup) { s.kill(sender) }},
	{"addressee", 1, func(s *scene, _, addressee *node, _ backup) { s.kill(addressee) }},
	{"leader", 3, func(s *scene, _, _ *node, _ backup) { s.auditor.leader.crash() }},
	{"restored", 1, func(s *scene, _, _ *node, saved backup) { s.restore(saved) }},
}

// TestDeathAtEveryStep first counts the messages that an errand takes. Then, just
// after each is sent, it has its sender die, or its addressee, or the leader of
// three managers for good, or a sole manager that is then restored from a backup.
// The errand must be done all the same, and a writer beside it must see no error.
func TestDeathAtEveryStep(t *testing.T) {
	for _, e := range errands {
		for offset, f := range fates {
			for i, step := range e.steps(t, f) {
				const sample = 32
				if (i+offset*sample/len(fates))%sample != 0 && !*everyStep {
					continue
				}
				t.Run(fmt.Sprintf("%s/%s/%s/%d", e.name, step, f.name, i), func(t *testing.T) {
					t.Parallel()
					e.interrupt(t, f, i)
				})
			}
		}
	}
}

func (e errand) setOut(t *testing.T, f fate) (s *scene, saved backup, outcome *error) {
	if s, outcome = newTwoGroups(t), new(error); f.managers > 1 {
		s.addManagers()
	}
	saved = s.manager.backUp()
	s.keepPosting(100 * time.Millisecond)
	s.owner.do(func(ctx context.Context) { *outcome = e.run(ctx, s) })
	return s, saved, outcome
}

func (e errand) steps(t *testing.T, f fate) (steps []string) {
	s, _, _ := e.setOut(t, f)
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
	return steps
}

// interrupt strikes at the named message that follows so many others.
func (e errand) interrupt(t *testing.T, f fate, before int) {
	s, saved, outcome := e.setOut(t, f)
	// Every other death is a power cut, of which nobody is told.
	s.weather.tidyDeaths = float64(before % 2)
	sender, addressee := s.at(func(_ *node, letter groups.Letter) bool {
		if letter.Message.Step() != "" {
			before--
		}
		return before < 0
	})
	f.strike(s, sender, addressee, saved)
	s.await("the errand", func() bool { return !s.owner.busy })
	s.conclude()
	// A restored manager has forgotten the request, and may refuse to do it twice.
	if f.name != "restored" {
		require.NoError(t, *outcome)
	}
	e.check(s)
}
