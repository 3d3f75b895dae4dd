package client

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"kairan/board"
	"kairan/board/words"
	"kairan/groups/wire"
)

// A Find is a post that a search has found. Its author, text and thread are
// proved, but its number and time are a member's word until the thread is read.
type Find struct {
	Thread  board.Alias
	Title   string
	Post    board.Post
	InTitle bool // the title has the words, and the post stands for the thread

	updated time.Time
}

// Finds are threads whose title has the words and then posts that have them,
// each from the thread that was posted to last.
type Finds struct {
	Posts    []Find
	More     bool     // further posts match
	Warnings []string // why others may
}

// Search has members of each group look through a board, or all boards, and
// returns up to limit posts.
func (c *Client) Search(ctx context.Context, name board.Name, typed string, limit int) (Finds, error) {
	query, err := board.ParseSearch(typed, limit)
	if err != nil {
		return Finds{}, err
	}
	parts, warnings, err := askEachGroup(ctx, c, c.lookupDeadline(), name, func(group board.GroupID) (Finds, error) {
		return c.inShares(func(share uint32) (Finds, error) {
			return c.searchGroup(ctx, group, &wire.Search{Words: typed, Board: string(name), Limit: uint32(limit), Share: share}, query)
		})
	})
	finds := Finds{Warnings: warnings}.with(parts)
	slices.SortStableFunc(finds.Posts, findOrder)
	seen := map[board.PostID]bool{} // two groups have a thread that has just moved
	finds.Posts = slices.DeleteFunc(finds.Posts, func(f Find) (again bool) {
		again, seen[f.Post.ID] = seen[f.Post.ID], true
		return again
	})
	if len(finds.Posts) > limit {
		finds.Posts, finds.More = finds.Posts[:limit], true
	}
	return finds, err
}

// inShares has the members of a group share a search, unless there are groups enough to share it.
func (c *Client) inShares(search func(share uint32) (Finds, error)) (Finds, error) {
	if len(c.memory.outline().charter.Groups) > wire.SearchShares {
		return search(wire.WholeSearch)
	}
	parts, failures := make([]Finds, wire.SearchShares), make([]error, wire.SearchShares)
	c.network.Together(len(parts), func(i int) { parts[i], failures[i] = search(uint32(i + 1)) })
	if slices.Contains(failures, error(errRetired)) {
		return Finds{}, errRetired
	}
	warnings, err := tolerate(failures)
	return Finds{Warnings: warnings}.with(parts), err
}

func (f Finds) with(parts []Finds) Finds {
	for _, part := range parts {
		f = Finds{append(f.Posts, part.Posts...), f.More || part.More, append(f.Warnings, part.Warnings...)}
	}
	f.Warnings = slices.Compact(f.Warnings) // each share gives the same
	return f
}

func findOrder(a, b Find) int {
	switch {
	case a.InTitle == b.InTitle:
		return b.updated.Compare(a.updated)
	case a.InTitle:
		return -1
	default:
		return 1
	}
}

func (c *Client) searchGroup(ctx context.Context, group board.GroupID, search *wire.Search, query words.Query) (finds Finds, _ error) {
	got, err := (&way{Client: c, group: group}).askMembers(ctx, c.anyMember, &wire.Request{Kind: &wire.Request_Search{Search: search}})
	if err != nil {
		return Finds{}, err
	}
	if finds.Posts, err = c.checkFinds(got.GetFinds(), search, query); err != nil {
		return Finds{}, board.Errorf(board.ErrContradiction, "peer %s of group %d has sent a false result: %v", got.member.Short(), group, err)
	}
	if finds.More = got.GetFinds().GetMore(); got.GetFinds().GetCut() {
		finds.Warnings = append(finds.Warnings, fmt.Sprintf("group %d has not searched its older threads, which would take too long; try a longer word", group))
	}
	if got.stale() {
		finds.Warnings = append(finds.Warnings, fmt.Sprintf("group %d is stalled or silent, so its newest posts may be missing", group))
	}
	return finds, nil
}

func (c *Client) checkFinds(sent *wire.Finds, search *wire.Search, query words.Query) (finds []Find, _ error) {
	var claims []board.Claim
	for _, found := range sent.GetThreads() {
		placement, err := board.OpenPlacement(c.identity.Network, found.GetPlacement())
		if err != nil || placement.Deleted || len(found.GetPosts()) == 0 || cmp.Or(search.GetBoard(), string(placement.Alias.Board)) != string(placement.Alias.Board) {
			return nil, errFalsePlacement
		}
		for _, encoded := range found.GetPosts() {
			post, err := board.DecodePost(c.identity.Network, placement.ID(), encoded)
			text := post.Text
			if found.GetInTitle() {
				text = placement.Title
			}
			if err != nil || post.Text == "" || !query.Matches(words.Fold(nil, []byte(text))) || len(finds) == int(search.GetLimit()) {
				return nil, fmt.Errorf("a post of %s is not one that was asked for", placement.Alias)
			}
			post.CheckImport(c.identity.Network, placement)
			claims = append(claims, post.Claim())
			finds = append(finds, Find{placement.Alias, placement.Title, post, found.GetInTitle(), time.UnixMilli(found.GetUpdatedMs())})
		}
	}
	if forged := slices.Index(c.verify(claims), false); forged >= 0 {
		return nil, fmt.Errorf("a post of %s was not signed by its author", finds[forged].Thread)
	}
	return finds, nil
}
