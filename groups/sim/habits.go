package sim

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kairan/board"
	"kairan/groups/client"
)

const maxThreads = 4

// chat posts and reads at random for as long as going holds.
func (p *person) chat(ctx context.Context, going func() bool) {
	for turn := 0; going() && ctx.Err() == nil; turn++ {
		threads, key := p.auditor.threads, fmt.Sprintf("%s-%d", p.name, turn)
		switch {
		case len(threads) == 0 || (len(threads) < maxThreads && p.chance(0.1)):
			p.write(ctx, nil, key)
		case p.chance(p.scripting):
			_ = p.transact(ctx, p.compose(key)) // the auditor knows what it was told
		case p.chance(0.65):
			p.write(ctx, pick(p.world, threads...), key)
		default:
			options := client.ReadOptions{Fresh: p.chance(0.4), Range: pick(p.world, board.Range{}, board.Range{Last: 2}, board.Range{From: 1, To: 1})}
			_ = p.read(ctx, pick(p.world, threads...), options) // a storm may well keep a read from being answered
		}
		if p.chance(0.1) {
			p.newClient()
		}
		_ = p.Sleep(ctx, p.between(0, pick(p.world, 10*time.Millisecond, 800*time.Millisecond)))
	}
}

// write replies to a thread, or starts one, and insists until it has a receipt.
func (p *person) write(ctx context.Context, thread *threadRecord, key string) {
	draft := client.Draft{Content: board.Content{Text: key}, Key: key, Timeout: p.between(100*time.Millisecond, 3*time.Second)}
	for ctx.Err() == nil {
		var (
			receipt client.Receipt
			err     error
		)
		if thread == nil {
			receipt, err = p.client.NewThread(ctx, board.General, key, draft)
		} else {
			receipt, err = p.client.Post(ctx, thread.alias, draft)
		}
		if errors.Is(err, board.ErrFull) && len(p.auditor.threads) < 2*maxThreads {
			p.carryOn(ctx, thread)
		}
		if isEnded(err) {
			return
		}
		if p.check(ctx, "post", err) != nil {
			continue
		}
		p.log("%s posts %s as %s >>%d, with %d copies", p.name, key, receipt.Thread, receipt.Number, receipt.Copies)
		p.auditor.shown(p, receipt.Thread, receipt.Number, receipt.ID)
		// Now and then the receipt never reaches whoever asked, and they ask again.
		if !p.chance(0.1) {
			return
		}
		_ = p.Sleep(ctx, p.between(0, time.Second))
	}
}

func (p *person) read(ctx context.Context, thread *threadRecord, options client.ReadOptions) error {
	atLeast := thread.seen[p]
	if options.Fresh {
		atLeast = thread.count
	}
	return p.check(ctx, "read", p.client.Read(ctx, thread.alias, options, func(page client.Page) error {
		if (p.auditor.closed(thread) && options.Fresh) || (page.Archived && options.Range.To != 0) {
			atLeast = 0 // the end of the thread may be away, and was not promised
		}
		p.auditor.page(p, page, atLeast)
		return nil
	}))
}

// follow watches the first thread, and must be shown each post once, in order.
func (p *person) follow(ctx context.Context) {
	for len(p.auditor.threads) == 0 {
		if p.Sleep(ctx, 100*time.Millisecond) != nil {
			return
		}
	}
	thread := p.auditor.threads[0]
	for started := false; !started && ctx.Err() == nil; {
		err := p.client.Read(ctx, thread.alias, client.ReadOptions{Follow: true}, func(page client.Page) error {
			if started = true; len(page.Posts) > 0 && page.Posts[0].Number != thread.seen[p]+1 {
				p.fail("a follower was shown >>%d after >>%d", page.Posts[0].Number, thread.seen[p])
			}
			p.auditor.page(p, page, 0)
			return nil
		})
		if errors.Is(err, board.ErrClosed) && (p.auditor.closed(thread) || thread.ending) {
			return
		}
		if p.check(ctx, "follow", err) != nil && started && ctx.Err() == nil {
			p.fail("a follower gave up: %w", err)
		}
	}
}

func (p *person) recover(ctx context.Context, group board.GroupID) error {
	return p.client.Recover(ctx, group, func(c client.Continuation) error {
		p.log("%s goes on as %s", c.Closed, c.Next)
		return nil
	})
}

// check fails the run on any error that the weather cannot explain.
func (p *person) check(ctx context.Context, act string, err error) error {
	for _, excuse := range []error{nil, ctx.Err(), board.ErrUnreachable, board.ErrBusy, board.ErrMisrouted, board.ErrUnconfirmed, board.ErrClosed} {
		if errors.Is(err, excuse) {
			return err
		}
	}
	if errors.Is(err, board.ErrNotFound) && slices.ContainsFunc(p.auditor.threads, p.auditor.closed) {
		return err // the archive may lack the whole thread
	}
	if errors.Is(err, board.ErrNotFound) && slices.ContainsFunc(p.auditor.groups, p.isUnheardOf) {
		return err // a restored manager knows nothing of that group yet
	}
	p.fail("%s could not %s: %w", p.name, act, err)
	p.yield(struct{}{}) // the run is over
	return err
}
