package sim

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/client"
)

// A cleanup is a spammer and a moderator at work beside the others in a storm.
type cleanup struct {
	*world
	spammer, moderator *person
	spam               []spam
	acts               []*board.Ruling // that the moderator has had an answer to
}

// Spam is a post that has a receipt. If it starts a thread, its text is the title too.
type spam struct {
	client.Receipt
	text string
}

// startCleanup sets both going for as long as going holds, and returns them.
func (w *world) startCleanup(going func() bool) []*person {
	c := &cleanup{world: w, spammer: w.addPerson(false), moderator: w.addPerson(true)}
	w.cleanup = c
	c.spammer.do(func(ctx context.Context) {
		for turn := 0; going() && c.spammer.Sleep(ctx, w.between(0, 500*time.Millisecond)) == nil; turn++ {
			c.write(ctx, fmt.Sprintf("spam-%d.", turn))
		}
	})
	c.moderator.do(func(ctx context.Context) {
		_ = c.moderator.enrol(ctx, c.spammer) // else the manager cannot tell whom to ban
		for going() && c.moderator.Sleep(ctx, w.between(0, time.Second)) == nil {
			if len(c.spam) > 0 {
				c.punish(ctx, pick(w, c.spam...))
			}
		}
	})
	return []*person{c.spammer, c.moderator}
}

// enrol has an owner enter somebody in the manager's records, as joining does.
func (p *person) enrol(ctx context.Context, newcomer *person) error {
	invite, err := p.client.Invite(ctx, 0, time.Hour)
	if err == nil {
		_, _, err = p.client.As(newcomer.identity).Join(ctx, invite.Secret, board.PeerID{})
	}
	return err
}

// write posts to anybody's thread, or starts one that only the spammer and the moderator know of.
func (c *cleanup) write(ctx context.Context, text string) {
	p, draft := c.spammer, client.Draft{Content: board.Content{Text: text}, Key: text, Timeout: 3 * time.Second}
	send := func() (client.Receipt, error) { return p.client.NewThread(ctx, board.General, text, draft) }
	shared := len(c.auditor.threads) > 0 && c.chance(0.8)
	if shared {
		thread := pick(c.world, c.auditor.threads...).alias
		script := client.Script{Statements: []board.Statement{{Verb: board.Reply, Thread: thread, Content: draft.Content}}, Key: text, Timeout: draft.Timeout}
		send = pick(c.world, func() (client.Receipt, error) { return p.client.Post(ctx, thread, draft) }, func() (client.Receipt, error) {
			effects, err := p.client.Transact(ctx, script)
			return append(effects, client.Effect{})[0].Receipt, err
		})
	}
	for ctx.Err() == nil {
		receipt, err := send()
		if isEnded(err) || errors.Is(err, board.ErrDenied) || errors.Is(err, board.ErrPartial) || errors.Is(err, board.ErrExists) {
			return
		} else if p.check(ctx, "spam", err) != nil {
			continue
		}
		if c.spam = append(c.spam, spam{receipt, text}); shared {
			c.auditor.shown(p, receipt.Thread, receipt.Number, receipt.ID)
		}
		return
	}
}

func (c *cleanup) punish(ctx context.Context, s spam) {
	order := client.Order{Kind: board.ActDelete, Thread: s.Thread, Number: s.Number}
	if c.chance(0.3) {
		order = client.Order{Kind: pick(c.world, board.ActPurge, board.ActBan, board.ActUnban, board.ActUnban), Member: c.spammer.identity.Key.Author().String()}
	} else if s.Number == 1 {
		order = client.Order{Kind: board.ActDeleteThread, Thread: s.Thread}
	}
	outcome, err := c.moderator.client.Moderate(ctx, order)
	if c.log("%s orders %+v: %v", c.moderator.name, order, err); err == nil {
		c.acts = append(c.acts, outcome.Ruling)
	} else if !errors.Is(err, board.ErrNotFound) { // such as an unban without a ban
		_ = c.moderator.check(ctx, "moderate", err)
	}
}

// inspect waits until every running peer has every ruling, and then makes sure that
// just what they delete is gone, from every page and from every disk.
func (c *cleanup) inspect() {
	var docket groups.Docket
	c.expect("every peer to enforce the same rulings", func() bool {
		count := -1
		for _, n := range c.nodes {
			if n.process == nil || n.member.Damaged() {
				continue
			} else if own := len(n.member.Docket().Rulings()); !n.member.Enforced() || (count >= 0 && own != count) {
				return false
			} else if count = own; n == c.auditor.leader {
				docket = *n.member.Docket()
			}
		}
		return true
	})
	for _, act := range c.acts {
		// A restore can lose one that had reached no disk that is left.
		if docket.Count(act.Lineage) < act.Serial && act.Lineage == c.mandate.Lineage {
			c.fail("the ruling that ID:%s %s is lost", act.By, act.Words())
		}
	}
	gone := map[string]bool{}
	c.perform(c.addPerson(false), "just what is deleted to be gone", func(ctx context.Context, p *person) error {
		for _, s := range c.spam {
			// A closed group's archive may lack it.
			_ = p.client.Read(ctx, s.Thread, client.ReadOptions{}, func(page client.Page) error {
				c.checkPage(&docket, page)
				at := slices.IndexFunc(page.Posts, func(post board.Post) bool { return post.ID == s.ID })
				untitled := page.Title == "" && page.Next == board.Alias{} // a successor keeps the title until it is deleted too
				gone[s.text] = at >= 0 && page.Posts[at].IsErased() && (s.Number > 1 || untitled)
				return nil
			})
		}
		return nil
	})
	c.runFor(2 * groups.ReportInterval) // for a checkpoint, and for idle copies to be released
	for _, text := range slices.Sorted(maps.Keys(gone)) {
		if holders := c.holdersOf(text); gone[text] && len(holders) > 0 {
			c.fail("%s is deleted, and %v still have it", text, holders)
		}
	}
}

func (c *cleanup) checkPage(docket *groups.Docket, page client.Page) {
	for _, post := range page.Posts {
		if docket.Deleting(&post) != nil || (post.IsErased() && post.Author != c.spammer.identity.Key.Author()) {
			c.fail("%s >>%d is not as the rulings say", page.Thread, post.Number)
		}
	}
}

// holdersOf names the running peers whose stores have some text anywhere. The records
// of a former manager are left out, since nothing keeps them up.
func (w *world) holdersOf(text string) (names []string) {
	for _, n := range w.nodes {
		if n.process == nil || n.member.Damaged() {
			continue
		}
		values := n.disk.contents(nil)
		if n.isManager() && n.managerDisk != nil {
			values = append(values, n.managerDisk.contents(nil)...)
		}
		for _, change := range values {
			if bytes.Contains(change.Value, []byte(text)) {
				names = append(names, fmt.Sprintf("%s at %.8q", n.name, change.Key))
			}
		}
	}
	return names
}
