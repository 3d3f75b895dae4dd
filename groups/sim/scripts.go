package sim

import (
	"context"
	"errors"
	"fmt"
	"time"

	"kairan/board"
	"kairan/groups/client"
)

// A scriptRecord is a transaction, and what its author was told of it.
type scriptRecord struct {
	name       string
	statements []board.Statement
	depths     []int // of each statement, in blocks
	effects    []client.Effect
	committed  bool
}

func (r *scriptRecord) add(depth int, statement board.Statement) {
	statement.Line = len(r.statements) + 1
	if statement.Verb == board.Reply || statement.Verb == board.Start {
		statement.Text = fmt.Sprintf("%s:%d", r.name, statement.Line)
	}
	r.statements, r.depths = append(r.statements, statement), append(r.depths, depth)
}

// compose makes up a script. It expects what its author last saw, which is often still so.
func (p *person) compose(name string) *scriptRecord {
	r, threads := &scriptRecord{name: name}, p.auditor.threads
	expect := func(depth int) {
		t := pick(p.world, threads...)
		r.add(depth, board.Statement{Verb: board.Expect, Thread: t.alias, Posts: t.count})
	}
	reply := func(depth int) {
		r.add(depth, board.Statement{Verb: board.Reply, Thread: pick(p.world, threads...).alias})
	}
	for range p.IntN(3) {
		expect(0)
	}
	for range 1 + p.IntN(3) {
		reply(0)
	}
	if p.chance(0.3) {
		r.add(0, board.Statement{Verb: board.Begin})
		if reply(1); p.chance(0.5) {
			expect(1)
		}
		r.add(0, board.Statement{Verb: pick(p.world, board.End, board.Abort)})
	}
	if len(threads) < maxThreads && p.chance(0.2) {
		r.add(0, board.Statement{Verb: board.Start, Board: board.General, Title: name})
	}
	return r
}

// transact runs a script, and insists until it knows what has become of it.
func (p *person) transact(ctx context.Context, r *scriptRecord) (err error) {
	p.auditor.scripts = append(p.auditor.scripts, r)
	script := client.Script{Statements: r.statements, Key: r.name, Timeout: p.between(100*time.Millisecond, 3*time.Second)}
	for ctx.Err() == nil {
		r.effects, err = p.client.Transact(ctx, script)
		p.log("%s runs %s: %v", p.name, r.name, err)
		if errors.Is(err, board.ErrAborted) || errors.Is(err, board.ErrPartial) || isEnded(err) || (errors.Is(err, board.ErrExists) && p.mandate.Generation > 0) {
			return err
		}
		if p.check(ctx, "run a script", err) == nil {
			break
		}
	}
	r.committed = err == nil
	for _, effect := range r.effects {
		if effect.Undone == nil && effect.Verb != board.Close {
			p.auditor.shown(p, effect.Receipt.Thread, effect.Number, effect.ID)
		}
	}
	return err
}

func isEnded(err error) bool { return errors.Is(err, board.ErrClosed) || errors.Is(err, board.ErrFull) }

// carryOn asks for a full thread's successor, which must be the same for all who do.
func (p *person) carryOn(ctx context.Context, full *threadRecord) {
	full.ending = true
	receipt, opened, err := p.client.Next(ctx, full.alias, "", client.Draft{Timeout: 3 * time.Second})
	if errors.Is(err, board.ErrDenied) && p.auditor.closed(full) {
		return
	} else if p.check(ctx, "open the next thread", err) != nil {
		return
	}
	if full.next != (board.Alias{}) && full.next != receipt.Thread {
		p.fail("%s goes on as both %s and %s", full.alias, full.next, receipt.Thread)
	}
	if full.next = receipt.Thread; opened {
		p.auditor.shown(p, receipt.Thread, receipt.Number, receipt.ID)
	}
}

// meddle has an owner split, merge and move at random for as long as going holds.
func (p *person) meddle(ctx context.Context, going func() bool) {
	quietly := func(client.Progress) error { return nil }
	for going() && p.Sleep(ctx, p.between(0, time.Second)) == nil {
		if len(p.auditor.threads) == 0 {
			continue
		}
		var err error
		// It stops waiting at the first word of progress, as the plan must go on without it.
		each := pick(p.world, quietly, func(client.Progress) error { return board.ErrUnconfirmed })
		switch thread := pick(p.world, p.auditor.threads...); p.IntN(4) {
		case 0:
			err = p.client.Split(ctx, p.someGroup(), each)
		case 1:
			err = p.client.Merge(ctx, p.someGroup(), p.someGroup(), each)
		default:
			err = p.client.Move(ctx, thread.alias, p.someGroup(), each)
		}
		p.log("%s has meddled: %v", p.name, err)
		if !errors.Is(err, board.ErrInvalid) && !errors.Is(err, board.ErrNotFound) && !errors.Is(err, board.ErrFull) {
			_ = p.check(ctx, "split, merge or move", err)
		}
	}
}
