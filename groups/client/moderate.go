package client

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/wire"
)

// searchedThreads is how many are read for an author whom a restored manager does not know.
const searchedThreads = 200

// An Order is an act as a person names it. The kind's subject says which fields count.
type Order struct {
	Kind   board.ActKind
	Thread board.Alias
	Number board.Number
	Member string // an author's ID as it is shown; for a removal, also a peer's ID or its end
	Invite string // an invite, or its ID as [Client.Invites] shows it
}

// An Outcome is what has become of an [Order].
type Outcome struct {
	*board.Ruling
	Earlier bool           // the ruling is an earlier one, which had done the same
	Lagging int            // running servers that have not confirmed it yet
	Invite  board.InviteID // the one that its member joined by, if that is known
}

var errFalseRuling = board.Errorf(board.ErrContradiction, "the manager sent a false record of moderation")

// Moderate signs an act, and returns once the servers enforce it. Closing a thread
// is for [Client.Close]. Giving an order twice does no harm.
func (c *Client) Moderate(ctx context.Context, order Order) (Outcome, error) {
	act, invite, err := c.draftAct(ctx, order)
	if err != nil {
		return Outcome{}, err
	}
	act = c.signAct(act)
	response, err := c.askManager(ctx, c.moderationDeadline(), &wire.Request{Kind: &wire.Request_Act{Act: act.Proto()}})
	if err != nil {
		return Outcome{}, err
	}
	ruling, err := board.OpenRuling(c.identity.Network, response.GetRuled().GetRuling())
	if err != nil {
		return Outcome{}, errFalseRuling
	}
	if thread, known := c.memory.thread(order.Thread); known {
		thread.placement, _ = thread.placement.Under(ruling)
		c.memory.learnThread(thread)
	}
	return Outcome{Ruling: ruling, Earlier: ruling.Nonce != act.Nonce, Lagging: int(response.GetRuled().GetLagging()), Invite: invite}, nil
}

// moderationDeadline outlasts the time for which a restored manager listens for rulings.
func (c *Client) moderationDeadline() time.Time { return c.network.Now().Add(readTimeout) }

func (c *Client) signAct(act board.Act) board.Act {
	return act.SignedBy(c.identity.Network, c.identity.Key, board.Random[board.Nonce]())
}

func (c *Client) draftAct(ctx context.Context, order Order) (act board.Act, joinedBy board.InviteID, err error) {
	act.Kind = order.Kind
	switch subject := order.Kind.Subject(); subject {
	case board.OnPost, board.OnThread:
		var thread view
		thread, err = c.locate(ctx, c.lookupDeadline(), order.Thread)
		if act.Thread, act.Alias = thread.id, order.Thread; err == nil && subject == board.OnPost {
			err = c.namePost(ctx, &act, order.Number)
		}
	case board.OnAuthor, board.OnMember:
		var member board.Certificate
		member, err = c.identify(ctx, strings.TrimPrefix(order.Member, "ID:"))
		if act.Author, joinedBy = member.Author, member.Invite; subject == board.OnMember {
			act.Peer = member.Peer
		}
		if err == nil && order.Kind == board.ActPurge {
			act.Latest, err = c.latestPost(ctx)
		}
	case board.OnInvite:
		act.Invite, err = c.findInvite(ctx, order.Invite)
	default:
		err = board.Errorf(board.ErrInvalid, "%.40q is not a kind of act", order.Kind).WithHint("`kairan mod --help` shows them")
	}
	return act, joinedBy, err
}

// namePost reads the post, so that the act is of no use against any other.
func (c *Client) namePost(ctx context.Context, act *board.Act, number board.Number) error {
	if number == 0 {
		return board.Errorf(board.ErrInvalid, "the post's number is missing or 0").WithHint("posts are numbered from 1")
	}
	return c.Read(ctx, act.Alias, ReadOptions{Range: board.Range{From: number, To: number}}, func(page Page) error {
		act.Number, act.Post, act.Author = number, page.Posts[0].ID, page.Posts[0].Author
		return nil
	})
}

// latestPost lets a purge reach the posts of a group whose clock is ahead.
func (c *Client) latestPost(ctx context.Context) (latest time.Time, _ error) {
	listing, err := c.list(ctx, c.lookupDeadline(), "", "")
	for _, thread := range listing.Threads {
		if thread.Updated.After(latest) {
			latest = thread.Updated
		}
	}
	return latest, err
}

func (c *Client) identify(ctx context.Context, name string) (board.Certificate, error) {
	if err := board.CheckName(name); err != nil {
		return board.Certificate{}, err
	}
	response, err := c.askManager(ctx, c.moderationDeadline(), &wire.Request{Kind: &wire.Request_Identify{Identify: &wire.Identify{Name: name}}})
	if errors.Is(err, board.ErrNotFound) {
		if author, found := c.findAuthor(ctx, name); found {
			return board.Certificate{Author: author}, nil
		}
	}
	if err != nil {
		return board.Certificate{}, err
	}
	certificate, err := board.OpenCertificate(c.identity.Network, response.GetCertificate())
	if err != nil {
		return board.Certificate{}, errFalseRuling
	}
	return certificate, nil
}

// findAuthor looks in the latest threads for somebody who has joined since the backup.
func (c *Client) findAuthor(ctx context.Context, name string) (author board.AuthorID, found bool) {
	_, _ = c.lastCharter(ctx, c.lookupDeadline()) // for the newest mandate, which a refusal does not bring
	if c.Mandate().Generation == 0 {
		return author, false
	}
	listing, _ := c.list(ctx, c.lookupDeadline(), "", "") // what cannot be read is not searched
	for i := 0; i < min(len(listing.Threads), searchedThreads) && !found; i++ {
		_ = c.Read(ctx, listing.Threads[i].Thread, ReadOptions{}, func(page Page) error {
			if at := slices.IndexFunc(page.Posts, func(post board.Post) bool { return post.Author.String() == name }); at >= 0 {
				author, found = page.Posts[at].Author, true
			}
			return nil
		})
	}
	return author, found
}

// DocketPage returns the first rulings that follow those which the caller has, unchecked.
func (c *Client) DocketPage(ctx context.Context, has []*wire.Volume) (*wire.Docket, error) {
	response, err := c.askManager(ctx, c.lookupDeadline(), &wire.Request{Kind: &wire.Request_Docket{Docket: &wire.Docket{Has: has}}})
	return response.GetDocket(), err
}

// Log returns every ruling, oldest first. It checks each one's signatures, and that none is left out.
func (c *Client) Log(ctx context.Context) ([]*board.Ruling, error) {
	var docket groups.Docket
	if err := c.fillDocket(ctx, &docket); err != nil {
		return nil, err
	}
	return slices.SortedFunc(slices.Values(docket.Rulings()), func(a, b *board.Ruling) int { return a.Compare(b.Edition) }), nil
}

// fillDocket adds the rulings that a docket lacks.
func (c *Client) fillDocket(ctx context.Context, docket *groups.Docket) error {
	for more := true; more; {
		page, err := c.DocketPage(ctx, docket.Has())
		if err != nil {
			return err
		}
		for _, seal := range page.GetRulings() {
			if ruling, _ := docket.Next(c.identity.Network, seal); ruling == nil || !docket.Add(ruling) {
				return errFalseRuling
			}
		}
		if more = docket.Lacks(page.GetHas()); more && len(page.GetRulings()) == 0 {
			return errFalseRuling
		}
	}
	return nil
}
