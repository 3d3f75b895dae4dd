package sim

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
)

const openingBalance = 100

// TestSerializable runs each control on two kinds of work over two groups, while
// ordinary posts go to the same threads. The auditor looks for a serial order.
func TestSerializable(t *testing.T) {
	works := map[string]func(context.Context, *person, string) error{
		"bank":    transfer,
		"scripts": func(ctx context.Context, p *person, name string) error { return p.transact(ctx, p.compose(name)) },
	}
	for _, method := range []string{"locking", "timestamp", "optimistic"} {
		for name, work := range works {
			t.Run(method+"/"+name, func(t *testing.T) {
				t.Parallel()
				s := newTwoGroups(t, "concurrency", method)
				s.weather.delay, s.weather.jitter, s.weather.repeat = 2*time.Millisecond, 2*time.Millisecond, 0.05
				commits, aborts := s.contend(work)
				s.conclude()
				assert.Greater(t, commits, 30)
				assert.Positive(t, aborts, "nothing was contended")
				assert.Equal(t, openingBalance*len(s.auditor.threads), s.auditor.money())
			})
		}
	}
}

// contend has several people work at once, and others post beside them.
func (s *scene) contend(work func(context.Context, *person, string) error) (commits, aborts int) {
	var people []*person
	for i := range 6 {
		p := s.addPerson(false)
		p.do(func(ctx context.Context) {
			for turn := 0; turn < 30 && p.Sleep(ctx, p.between(0, 60*time.Millisecond)) == nil; turn++ {
				if name := fmt.Sprintf("%s-%d", p.name, turn); i < 2 {
					p.write(ctx, pick(p.world, s.auditor.threads...), name)
				} else if err := work(ctx, p, name); errors.Is(err, board.ErrAborted) {
					aborts++
				} else if assert.NoError(s.t, err) {
					commits++
				}
			}
		})
		people = append(people, p)
	}
	s.await("the work", func() bool { return !slices.ContainsFunc(people, func(p *person) bool { return p.busy }) })
	return commits, aborts
}

// transfer takes threads for accounts. It reads two, and posts their new balances
// unless either has had a post since. A lost update would change the total.
func transfer(ctx context.Context, p *person, name string) error {
	r, amount := &scriptRecord{name: name}, 1+p.IntN(9)
	accounts := p.Perm(len(p.auditor.threads))[:2]
	var balances []int
	for _, account := range accounts {
		thread := p.auditor.threads[account]
		if err := p.read(ctx, thread, plainly); err != nil {
			return err
		}
		r.add(0, board.Statement{Verb: board.Expect, Thread: thread.alias, Posts: thread.seen[p]})
		balances = append(balances, thread.balance(thread.seen[p]))
	}
	for i, change := range []int{-amount, amount} {
		r.add(0, board.Statement{Verb: board.Reply, Thread: p.auditor.threads[accounts[i]].alias})
		r.statements[2+i].Text = fmt.Sprintf("%s:%d balance %d", name, i, balances[i]+change)
	}
	return p.transact(ctx, r)
}

// balance is what the last statement of it says, among a thread's first posts.
func (t *threadRecord) balance(posts board.Number) (balance int) {
	for ; posts > 0; posts-- {
		var script string
		if _, err := fmt.Sscanf(t.texts[posts], "%s balance %d", &script, &balance); err == nil {
			return balance
		}
	}
	return openingBalance
}

func (a *auditor) money() (total int) {
	for _, t := range a.threads {
		total += t.balance(t.count)
	}
	return total
}

func TestTheAuditorFindsWriteSkew(t *testing.T) {
	s := newTwoGroups(t)
	for i, name := range []string{"left", "right"} {
		// Each claims to have seen the other's thread before the other posted there.
		r := &scriptRecord{name: name}
		r.add(0, board.Statement{Verb: board.Reply, Thread: s.auditor.threads[i].alias})
		require.NoError(t, s.act(s.owner, func(ctx context.Context) error { return s.owner.transact(ctx, r) }))
		r.add(0, board.Statement{Verb: board.Expect, Thread: s.auditor.threads[1-i].alias, Posts: 1})
	}
	s.inspect()
	assert.ErrorContains(t, s.failure, "no serial order fits")
}
