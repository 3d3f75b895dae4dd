package client

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"kairan/board"
	"kairan/groups/wire"
)

// A Continuation is a closed thread and the one that carries it on.
type Continuation struct {
	Title        string
	Closed, Next board.Alias
}

// Recover gives up on a silent group: it has the manager close the group's
// threads, and starts a continuation of each elsewhere. Only the owner may. If
// it is cut short, doing it again finishes the job and doubles nothing.
func (c *Client) Recover(ctx context.Context, group board.GroupID, each func(Continuation) error) error {
	tell := func(finished bool) error {
		request := &wire.Request{Kind: &wire.Request_Recover{Recover: &wire.Recover{Group: uint32(group), Finished: finished}}}
		_, err := c.askManager(ctx, c.network.Now().Add(readTimeout), request)
		return err
	}
	if err := tell(false); err != nil {
		return err
	}
	// The directory also has the threads that are too new for the archive.
	listing, err := c.directory(ctx, c.lookupDeadline(), &wire.List{Group: uint32(group)})
	if err != nil {
		return err
	}
	slices.SortFunc(listing.Threads, func(a, b Listed) int { return bumpOrder(b, a) })
	for _, closed := range listing.Threads {
		text := fmt.Sprintf("This continues %s, which was closed when all the peers that held it went silent.", closed.Thread)
		receipt, err := c.startThread(ctx, closed.Thread, closed.Title, Draft{Content: board.Content{Text: text}, Key: "continuation"})
		if errors.Is(err, board.ErrClosed) {
			continue // its continuation's own group was closed, and that recovery carries it on
		}
		if err == nil {
			err = each(Continuation{Title: closed.Title, Closed: closed.Thread, Next: receipt.Thread})
		}
		if err != nil {
			return err
		}
	}
	return tell(true)
}

// FinishRecoveries does the rest of [Client.Recover] for each group that the
// manager has closed by itself, or whose recovery was cut short.
func (c *Client) FinishRecoveries(ctx context.Context, each func(Continuation) error) error {
	overview, err := c.survey(ctx, c.network.Now())
	for _, group := range overview.GetGroups() {
		if group.GetRecovering() {
			err = errors.Join(err, c.Recover(ctx, board.GroupID(group.GetGroup()), each))
		}
	}
	return err
}
