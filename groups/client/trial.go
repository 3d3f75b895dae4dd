package client

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kairan/board"
	"kairan/groups/wire"
)

// adjournment outlasts the time by which an archive may trail.
const adjournment = 6 * time.Second

// A trial looks into an accusation. It believes only what it sees for itself,
// and what the accused has signed.
type trial struct {
	*reading
	accused board.PeerID
}

// Try has the manager replace an accused peer if it turns out to lie. It is for
// the leading manager's own peer.
func (c *Client) Try(ctx context.Context, accusation *wire.Accusation) error {
	thread, err := c.findThread(ctx, c.lookupDeadline(), board.Alias{Board: board.Name(accusation.GetBoard()), Key: board.ThreadKey(accusation.GetKey())})
	if err != nil {
		return err
	}
	t := trial{c.newReading(newView(thread.placement), func(Page) error { return nil }), board.From[board.PeerID](accusation.GetPeer())}
	t.onTrial = true
	head := accusation.GetHead().Value()
	signed := board.Claim{Signer: t.accused, Digest: head.Digest(c.identity.Network, thread.id), Signature: accusation.GetSignature()}
	var finding error
	if head.Count > 0 && signed.Holds() {
		finding = t.refute(ctx, head)
	}
	asked := board.Range{From: board.Number(accusation.GetFrom()), To: board.Number(accusation.GetTo()), Last: board.Number(accusation.GetLast())}
	if finding == nil {
		finding = t.reread(ctx, asked)
	}
	if finding == nil && t.network.Sleep(ctx, adjournment) == nil {
		finding = t.reread(ctx, asked)
	}
	if finding == nil {
		return nil
	}
	verdict := &wire.Verdict{Peer: t.accused[:], Lie: fmt.Sprintf("%s: %v", t.alias, finding)}
	_, err = c.askManager(ctx, c.lookupDeadline(), &wire.Request{Kind: &wire.Request_Verdict{Verdict: verdict}})
	return err
}

// reread returns the lie that the accused tells when it is asked again, if any.
func (t trial) reread(ctx context.Context, asked board.Range) (finding error) {
	if roster, _ := t.memory.roster(t.group); roster.Closed || !slices.Contains(roster.Full(), t.accused) {
		return nil
	}
	// The archive's copy must pass the same checks, and says how far the accused's must reach.
	t.thread.progress = progress{}
	if t.read(ctx, ReadOptions{Range: asked, From: t.managers()[0].String()}) != nil {
		return nil
	}
	t.thread.checked = span{}
	caught, isLie := errors.AsType[lie](t.read(ctx, ReadOptions{Range: asked, From: t.accused.String()}))
	switch other, dissents := errors.AsType[dissent](caught.cause); {
	case dissents:
		return t.refute(ctx, other.head)
	case isLie:
		return caught.cause
	case t.thread.voucher.member == t.accused:
		return t.refute(ctx, t.thread.read)
	default:
		return nil
	}
}

// refute returns a lie if most copies lack a head that the accused has signed.
// The archive alone does not decide, since a liar may have fed it.
func (t trial) refute(ctx context.Context, head board.Head) (finding error) {
	isRefuted := func(lackCounts bool) (refuted, lacked bool) {
		roster, _ := t.memory.roster(t.group)
		lead := -1 // the accused speaks for itself
		for _, witness := range append(roster.Full(), t.managers()[0]) {
			if witness == t.accused || roster.Closed {
				continue
			}
			switch page := t.askFor(ctx, roster, witness, head.Count); {
			case page == nil:
			case len(page.GetPosts()) == 0:
				if lacked = true; lackCounts && (!page.GetStale() || t.isManager(witness)) {
					lead++
				}
			case t.startsAt(page, head):
				lead--
			default:
				lead++
			}
		}
		return lead > 0, lacked
	}
	refuted, lacked := isRefuted(false)
	if !refuted && lacked && t.network.Sleep(ctx, adjournment) == nil {
		refuted, _ = isRefuted(true)
	}
	if !refuted {
		return nil
	}
	return fmt.Errorf("it vouched for %d posts that most copies do not have in that form", head.Count)
}

func (t trial) startsAt(page *wire.Page, head board.Head) bool {
	post, err := board.DecodePost(t.identity.Network, t.thread.id, page.GetPosts()[0])
	return err == nil && post.Head() == head
}
