package client

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"kairan/board"
	"kairan/groups/wire"
)

// maxListingPages stops a server that would page for ever.
const maxListingPages = 1000

// Listed is a thread's line in a [Listing].
type Listed struct {
	Thread  board.Alias
	Title   string
	Posts   board.Number
	Group   board.GroupID
	Bumped  time.Time // the last post without sage
	Updated time.Time // the last post
	Closed  bool      // it takes no more posts
	Pinned  bool
	Deleted bool // nothing is left of it to show

	MaxPosts board.Number // the count at which it is full

	ownership board.Ownership
}

// A Listing is threads, the pinned and then the last bumped first, and why it may be incomplete.
type Listing struct {
	Threads  []Listed
	Warnings []string
}

// List returns the threads of a board, or of all boards. It asks the groups
// themselves, so a post shows as soon as it is confirmed.
func (c *Client) List(ctx context.Context, name board.Name) (Listing, error) {
	listing, err := c.list(ctx, c.lookupDeadline(), name, "")
	var pinned, others []Listed
	for _, thread := range listing.Threads {
		switch {
		case thread.Deleted:
		case thread.Pinned:
			pinned = append(pinned, thread)
		default:
			others = append(others, thread)
		}
	}
	listing.Threads = slices.Concat(pinned, others)
	return listing, err
}

func (c *Client) list(ctx context.Context, deadline time.Time, name board.Name, query string) (Listing, error) {
	parts, warnings, err := askEachGroup(ctx, c, deadline, name, func(group board.GroupID) (Listing, error) {
		return c.listGroup(ctx, &wire.List{Board: string(name), Query: query, Group: uint32(group)})
	})
	if err != nil {
		return Listing{}, err
	}
	listing := Listing{Warnings: warnings}
	for _, part := range parts {
		listing.Threads = append(listing.Threads, part.Threads...)
		listing.Warnings = append(listing.Warnings, part.Warnings...)
	}
	listing.Threads = newestOfEach(listing.Threads)
	slices.SortFunc(listing.Threads, bumpOrder)
	c.memory.learnListing(listing.Threads)
	return listing, nil
}

// askEachGroup asks about a board, or all boards. It fails only if no group
// answers, and else warns of what is missing.
func askEachGroup[T any](ctx context.Context, c *Client, deadline time.Time, name board.Name, ask func(board.GroupID) (T, error)) (parts []T, warnings []string, _ error) {
	charter, managerErr := c.lastCharter(ctx, deadline)
	if charter.Seal == nil {
		return nil, nil, managerErr
	}
	if name != "" {
		if _, err := board.Find(charter.Boards, name); err != nil {
			return nil, nil, cmp.Or(managerErr, err)
		}
	}
	parts, failures := make([]T, len(charter.Groups)), make([]error, len(charter.Groups))
	c.network.Together(len(parts), func(i int) { parts[i], failures[i] = ask(charter.Groups[i]) })
	if managerErr == nil && c.network.Now().Before(deadline) && slices.Contains(failures, error(errRetired)) {
		return askEachGroup(ctx, c, deadline, name, ask)
	}
	warnings, err := tolerate(failures)
	if err != nil {
		return nil, nil, cmp.Or(managerErr, err)
	} else if managerErr != nil {
		warnings = slices.Insert(warnings, 0, fmt.Sprintf("the newest threads may be missing: %v", managerErr))
	}
	return parts, warnings, nil
}

// tolerate turns the failures of some parts into warnings, unless all have failed.
func tolerate(failures []error) (warnings []string, _ error) {
	if !slices.Contains(failures, nil) {
		return nil, cmp.Or(failures...)
	}
	for _, failure := range failures {
		if failure != nil {
			warnings = append(warnings, fmt.Sprintf("some threads are missing: %v", failure))
		}
	}
	return warnings, nil
}

// newestOfEach keeps one line of a thread that two groups list, as they do just after a move.
func newestOfEach(threads []Listed) []Listed {
	slices.SortFunc(threads, func(a, b Listed) int {
		return cmp.Or(cmp.Compare(a.Thread.Key, b.Thread.Key), cmp.Compare(a.Thread.Board, b.Thread.Board),
			cmp.Compare(b.ownership, a.ownership), cmp.Compare(b.Posts, a.Posts))
	})
	return slices.CompactFunc(threads, func(a, b Listed) bool { return a.Thread == b.Thread })
}

func bumpOrder(a, b Listed) int {
	return cmp.Or(b.Bumped.Compare(a.Bumped), cmp.Compare(b.Thread.Key, a.Thread.Key), cmp.Compare(a.Thread.Board, b.Thread.Board))
}

func (c *Client) listGroup(ctx context.Context, list *wire.List) (Listing, error) {
	group, archived := board.GroupID(list.GetGroup()), false
	listing, err := c.gather(list, func(request *wire.Request) (*wire.Response, error) {
		got, err := (&way{Client: c, group: group}).askMembers(ctx, c.anyMember, request)
		archived = got.stale() && c.isArchive(group, got.member)
		return got.Response, err
	})
	for i, thread := range listing.Threads {
		listing.Threads[i].Closed = thread.Closed || c.memory.isClosed(thread.Group)
		listing.Threads[i].MaxPosts = c.memory.maxPosts(thread.Group)
	}
	if archived {
		listing.Warnings = []string{fmt.Sprintf("group %d is silent, so its threads are listed from the archive, which may lack the newest", group)}
	}
	return listing, err
}

// directory lists the threads that the manager has placed, without their posts.
func (c *Client) directory(ctx context.Context, deadline time.Time, list *wire.List) (Listing, error) {
	return c.gather(list, func(request *wire.Request) (*wire.Response, error) { return c.askManager(ctx, deadline, request) })
}

// gather asks for one page after another.
func (c *Client) gather(list *wire.List, ask func(*wire.Request) (*wire.Response, error)) (Listing, error) {
	var listing Listing
	for range maxListingPages {
		response, err := ask(&wire.Request{Kind: &wire.Request_List{List: list}})
		if err != nil {
			return Listing{}, err
		}
		page := response.GetListing()
		for _, row := range page.GetRows() {
			listed, err := listedFrom(row)
			if err != nil {
				continue
			} else if err := c.checkMarks(&listed, row); err != nil {
				return Listing{}, err
			}
			listing.Threads = append(listing.Threads, listed)
		}
		if list.After = page.GetNext(); len(list.GetAfter()) > 0 {
			continue
		}
		if page.GetStale() {
			listing.Warnings = []string{fmt.Sprintf("group %d is stalled, so it may have more threads and posts than are shown", list.GetGroup())}
		}
		return listing, nil
	}
	return Listing{}, board.Errorf(board.ErrContradiction, "the list of group %d does not end", list.GetGroup())
}

func listedFrom(row *wire.Row) (Listed, error) {
	alias, err := board.ParseAlias(fmt.Sprintf("%s/%d", row.GetBoard(), row.GetKey()))
	listed := Listed{
		Thread:    alias,
		Title:     row.GetTitle(),
		Posts:     board.Number(row.GetPosts()),
		Group:     board.GroupID(row.GetGroup()),
		Closed:    row.GetClosed(),
		ownership: board.Ownership(row.GetOwnership()),
		Bumped:    time.UnixMilli(row.GetBumpedMs()),
		Updated:   time.UnixMilli(row.GetUpdatedMs()),
	}
	return listed, err
}

// Boards returns the network's boards, by name.
func (c *Client) Boards(ctx context.Context) ([]board.Board, error) {
	charter, err := c.lastCharter(ctx, c.lookupDeadline())
	if charter.Seal == nil {
		return nil, err
	}
	return charter.Boards, nil
}
